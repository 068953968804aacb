//! What a game holds: an engine, and the driver that gets its jobs done.

mod baking;
mod habits;
mod jobs;
mod levels;
mod queries;
mod recording;
mod way_lengths;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use npcgrid_advisor::Registry;
use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::rules::{Kind, ReloadError, Tag, needs_restart};
use npcgrid_engine::view::View;
use npcgrid_engine::{Changes, Engine, InputError, Inspection, Order, SimdLevel};
use npcgrid_grid::Limits;
use npcgrid_grid::Status;
use npcgrid_level::Recipe;
use npcgrid_level::pieces::Layers;

use crate::activity::{Activity, Posted};
use crate::baker::Baking;
use crate::driver::{Driver, Lockstep, Threaded};
use crate::recording::{Fault, Recorder};
use crate::settings::Settings;
use crate::tick_threads::TickThreads;
use crate::watch::Watch;
use crate::{Level, NetworkError};

/// The AI of one world.
///
/// The constructors differ only in where advice is computed and what is stored; a game's code is
/// the same over all of them. Dropping a server closes its port and joins its threads.
#[derive(Debug)]
pub struct Server {
    engine: Engine,
    pub(crate) driver: Box<dyn Driver>,
    activity: Activity,
    watch: Option<Watch>,
    settings: Settings,
    recorder: Option<Recorder>,
    recording_fault: Fault,
    /// Players whose workers get no job at all.
    excluded_players: Vec<u64>,
    /// Whether it has had no tick and no terrain.
    is_new: bool,
    /// The layers that are given piece by piece, and their baker once there has been one.
    pieces: Layers,
    baking: Option<Baking>,
}

/// A server over any driver.
pub fn with_driver(settings: &Settings, mut driver: Box<dyn Driver>) -> Server {
    with_default_float_mode(|| {
        driver.set_modules(settings.rulebook.advisors());
        let deadline = settings.grid.deadline().max(driver.least_deadline());
        let mut engine = Engine::new(settings.rulebook.clone(), deadline);
        engine.set_executor(Box::new(TickThreads::start(settings.threads)));
        let mut activity = Activity::default();
        activity.diagnose(&engine);
        Server {
            engine,
            driver,
            activity,
            watch: None,
            settings: settings.clone(),
            recorder: None,
            recording_fault: Fault::default(),
            excluded_players: Vec::new(),
            is_new: true,
            pieces: Layers::new(Recipe::new(&settings.rulebook)),
            baking: None,
        }
    })
}

/// A handle by which other threads can look at `server`.
pub fn watch(server: &mut Server) -> Watch {
    let open = || Watch::new(&*server.driver, server.activity, server.recording_fault.clone());
    server.watch.get_or_insert_with(open).clone()
}

/// The world as the last tick left it.
pub fn view_of(server: &Server) -> View<'_> {
    server.engine.view()
}

/// Has `server` use these SIMD instructions, and not the best that the CPU has.
pub fn set_simd_level(server: &mut Server, level: SimdLevel) {
    server.engine.set_simd_level(level);
}

/// A layer's terrain as it is now.
pub fn level_of(server: &Server, layer: u16) -> Level {
    server.engine.level(layer)
}

/// Brings the [`Watch`] up to date, as each tick does. For the owner of a game that is paused.
pub fn refresh_watch(server: &Server) {
    if let Some(watch) = &server.watch {
        watch.post(&server.engine, &*server.driver, server.activity);
    }
}

impl Server {
    /// A server that workers can join over QUIC, at a UDP `address`. Port 0 picks a free port.
    ///
    /// Its key, tickets and bans end with it. [`listen_with`](Self::listen_with) keeps them.
    ///
    /// ```
    /// use npcgrid::{Server, Settings};
    ///
    /// let mut server = Server::listen(&Settings::from_toml("")?, "127.0.0.1:0".parse()?)?;
    /// println!("NPCGRID_URL={} npcgrid-worker", server.invite("alice")?);
    /// if let Some(hindrance) = server.status().hindrance {
    ///     println!("Nothing is offloaded yet: {hindrance}");
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn listen(settings: &Settings, address: SocketAddr) -> Result<Self, NetworkError> {
        Ok(with_driver(
            settings,
            Box::new(Threaded::listen(
                &settings.grid,
                Registry::built_in(),
                address,
                Limits::default(),
            )?),
        ))
    }

    /// A server with no port, which computes advice on a thread of its own.
    pub fn local(settings: &Settings) -> Result<Self, NetworkError> {
        Ok(with_driver(settings, Box::new(Threaded::local(&settings.grid, Registry::built_in())?)))
    }

    /// A server with no port and no advisor's thread, for tests, replays and lockstep games.
    ///
    /// Advice is computed within the tick, and takes effect `advice_delay` of game time later.
    /// With a delay of over a minute, none does. The tick waits for each module's job, which runs on
    /// a thread of its own for the sake of the stack.
    /// Equal input gives equal output, at any speed, on any machine and in any floating-point mode,
    /// unless a module comes close to overflowing its stack.
    pub fn lockstep(settings: &Settings, advice_delay: Duration) -> Self {
        with_driver(settings, Box::new(Lockstep::new(&Registry::built_in(), advice_delay)))
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The kind called `name` in the settings.
    pub fn kind(&self, name: &str) -> Result<Kind, InputError> {
        self.settings.kind(name)
    }

    /// The tag called `name` in the settings.
    pub fn tag(&self, name: &str) -> Result<Tag, InputError> {
        self.settings.tag(name)
    }

    /// Applies `changes`, and returns an order for each NPC to hold for the next `dt` seconds,
    /// or [only those that changed](Changes::only_changed_orders).
    ///
    /// It never waits for the network. After an error nothing has changed, and no time has passed.
    pub fn tick(&mut self, dt: f64, changes: &Changes) -> Result<&[Order], InputError> {
        with_default_float_mode(|| self.advance(dt, changes))?;
        Ok(self.engine.orders())
    }

    fn advance(&mut self, dt: f64, changes: &Changes) -> Result<(), InputError> {
        let started = Instant::now();
        if let Some(players) = self.driver.poll_players() {
            self.engine.follow_players(players);
        }
        self.engine.begin_tick(dt, changes)?;
        self.is_new = false;
        if let Some(recorder) = &mut self.recorder {
            recorder.begin_tick(dt, self.engine.spelt_out(changes));
        }
        let (now, mut posted) = (self.engine.now(), Posted::default());
        while let Some(mut job) = self.engine.poll_job() {
            if !self.excluded_players.is_empty() {
                Arc::make_mut(&mut job).players.extend(&self.excluded_players);
            }
            posted.count(&job);
            self.note(|recorder| recorder.posted(&job));
            self.driver.submit(now, job);
        }
        self.driver.flush();
        while let Some(outcome) = self.driver.poll(now) {
            self.note(|recorder| recorder.outcome(&outcome));
            self.engine.handle(&outcome);
        }
        self.engine.end_tick();
        if let Some(recorder) = &mut self.recorder {
            recorder.end_tick(self.engine.all_orders(), self.engine.predictions());
        }
        self.take_in_bakes();
        self.activity.count_tick(&self.engine, posted, started.elapsed());
        refresh_watch(self);
        Ok(())
    }

    /// Keeps every new job from the workers of these players, until the next call.
    ///
    /// It is for a game that cannot report a player as one entity with their ticket's id.
    pub fn exclude_players(&mut self, players: impl IntoIterator<Item = u64>) {
        self.excluded_players.clear();
        self.excluded_players.extend(players);
    }

    /// The orders of the last tick, again.
    pub fn orders(&self) -> &[Order] {
        self.engine.orders()
    }

    /// The order that the last tick gave one NPC. `None` if `id` is not an NPC's.
    pub fn order(&self, id: u64) -> Option<&Order> {
        self.engine.order(id)
    }

    /// Takes on new `threads`, influence rules, `[navigation]` and `[bindings]` settings, kinds' traits,
    /// what grounds cost and whom they stop, advisors, and the responses, half-lives and audits of `[prediction]`. Jobs that are under
    /// way end on the module that they began on.
    ///
    /// Settings with other kinds, roles, tags, grounds, moves, mining, `[world]` or `[grid]` are refused, and
    /// the old ones stay in force.
    pub fn reload(&mut self, settings: &Settings) -> Result<(), ReloadError> {
        with_default_float_mode(|| {
            if settings.grid != self.settings.grid {
                return Err(needs_restart("the `[grid]` table"));
            }
            self.engine.reload(settings.rulebook.clone())?;
            self.driver.set_modules(settings.rulebook.advisors());
            if settings.threads != self.settings.threads {
                self.engine.set_executor(Box::new(TickThreads::start(settings.threads)));
            }
            self.settings = settings.clone();
            self.activity.diagnose(&self.engine);
            if let Some(recorder) = &mut self.recorder {
                recorder.reload(settings);
            }
            Ok(())
        })
    }

    /// Notes something that has changed the world.
    fn note(&mut self, record: impl FnOnce(&mut Recorder)) {
        self.is_new = false;
        if let Some(recorder) = &mut self.recorder {
            record(recorder);
        }
    }

    /// The workers, and what has become of the jobs so far.
    pub fn status(&self) -> Status {
        let mut status = with_default_float_mode(|| self.driver.status());
        status.hindrance = self.activity.main_hindrance(status.hindrance);
        status.recording_fault = self.recording_fault.get();
        status
    }

    /// The size of the game, and what its ticks have cost and been advised by so far.
    pub fn activity(&self) -> Activity {
        self.activity
    }

    /// Why an NPC moved as it did on the last tick. `None` if `id` is not an NPC's.
    pub fn inspect(&self, id: u64) -> Option<Inspection> {
        with_default_float_mode(|| self.engine.inspect(id))
    }
}
