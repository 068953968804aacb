//! A server with the boss as its advisor, its workers, and the plain jobs that it has open.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use npcgrid::{Invite, PlainJob, Server, Settings};
use npcgrid_advisor::Registry;
use npcgrid_runtime::drivers::{Driver, Threaded, with_driver};

use super::route_clock::RouteClock;
use super::workload::FUEL_SECONDS;
use crate::game::network::{Conditions, LOOPBACK, Relay};
use crate::game::scenario::Hunt;
use crate::game::{Setup, TICK};
use crate::studies::bench::fleet::{FOR_EVER, Fleet};
use crate::studies::bench::usage::Thread;

/// The fewest tickets with which the audit rate is not raised.
pub(super) const VOLUNTEERS: usize = 10;
pub(super) const ROUND_TRIP: Duration = Duration::from_millis(100);
const JITTER: Duration = Duration::from_millis(40);
/// Long enough for all the workers to share a core or two.
const DEADLINE_SECONDS: u32 = 60;
const PATIENCE: Duration = Duration::from_secs(120);

/// Where a server's jobs run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Place {
    Local,
    Grid,
    /// The grid, with one more worker, which is trusted.
    #[strum(to_string = "trusted referee")]
    Refereed,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Local, Self::Grid, Self::Refereed];

    /// The hunt's settings, with the advisor.
    pub fn setup(self) -> Result<Setup> {
        let setup = Hunt::setup()?
            .with("advisors.boss.module", "boss.wasm")?
            .with("advisors.boss.fuel", FUEL_SECONDS)?
            .with("advisors.boss.deadline", DEADLINE_SECONDS)?;
        match self {
            // The budget sets how many jobs it takes, and not what each costs.
            Self::Local => setup.with("grid.placement", "local")?.with("grid.local_budget", 1),
            Self::Grid | Self::Refereed => Ok(setup),
        }
    }
}

/// What goes with a server.
#[derive(Debug)]
pub(super) struct Host {
    pub clock: RouteClock,
    /// All that the server started.
    threads: Vec<Thread>,
    worker_count: usize,
    _workers: Option<(Relay, Fleet)>,
}

impl Host {
    /// Any workers beyond the [`VOLUNTEERS`] are trusted.
    pub fn start(place: Place, worker_count: usize) -> Result<(Server, Self)> {
        let (setup, others) = (place.setup()?, Thread::all()?);
        let files = [("boss.wasm", npcgrid_boss::MODULE)];
        let settings = Settings::from_toml_with(&setup.to_toml(), &files)?;
        let (grid, advisors) = (setup.grid_settings()?, Registry::built_in());
        let driver = match place {
            Place::Local => Threaded::local(&grid, advisors)?,
            _ => Threaded::listen(&grid, advisors, LOOPBACK, Default::default())?,
        };
        let mut threads = Thread::all()?;
        threads.retain(|thread| !others.contains(thread));

        let workers =
            (worker_count > 0).then(|| start_workers(&driver, worker_count)).transpose()?;
        let clock = RouteClock::new(driver);
        let server = with_driver(&settings, Box::new(clock.clone()));
        Ok((server, Self { clock, threads, worker_count, _workers: workers }))
    }

    /// Returns when every worker has the module.
    pub fn await_workers(&self, server: &Server) -> Result<()> {
        let started = Instant::now();
        while server.status().advisors.iter().map(|it| it.workers).sum::<usize>()
            < self.worker_count
        {
            ensure!(started.elapsed() < PATIENCE, "the workers have not compiled the module");
            thread::sleep(TICK);
        }
        Ok(())
    }

    /// The CPU time so far of the thread that runs modules, and of the server's others.
    pub fn cpu(&self) -> Result<[Duration; 2]> {
        let mut totals = [Duration::ZERO; 2];
        for thread in &self.threads {
            totals[usize::from(!thread.is_named("npcgrid-module"))] += thread.cpu()?;
        }
        Ok(totals)
    }
}

/// Starts a process of workers behind a relay.
fn start_workers(driver: &Threaded, count: usize) -> Result<(Relay, Fleet)> {
    let tickets = driver.tickets().context("the server takes no workers")?;
    let invite = |number| {
        tickets.invite(Invite::from(format!("worker-{number}")).trusted(number >= VOLUNTEERS))
    };
    let urls = (0..count).map(invite).collect::<Result<Vec<_>, _>>()?;
    let link = Conditions { round_trip: ROUND_TRIP, jitter: JITTER, ..Conditions::default() };
    let relay = Relay::start(LOOPBACK, urls[0].address().parse()?, link)?;
    let mut fleet = Fleet::of_real_workers()?;
    urls.iter().try_for_each(|url| fleet.add(&url.via(relay.address()), FOR_EVER))?;
    Ok((relay, fleet))
}

/// Keeps count of a game's plain jobs.
#[derive(Debug, Default)]
pub(super) struct JobCounter {
    pub asked: usize,
    pub answered: usize,
}

impl JobCounter {
    pub fn open(&self) -> usize {
        self.asked - self.answered
    }

    /// The jobs that bring those that are open up to `window`, as far as there are glimpses.
    pub fn top_up(
        &mut self,
        window: usize,
        glimpses: impl Iterator<Item = Vec<u8>>,
    ) -> Vec<PlainJob> {
        let glimpses = glimpses.take(window.saturating_sub(self.open()));
        let jobs =
            (self.asked as u64..).zip(glimpses).map(|(id, it)| PlainJob::new(id, "boss", it));
        let jobs = Vec::from_iter(jobs);
        self.asked += jobs.len();
        jobs
    }

    /// Counts what the last tick brought. A job that fails would flatter the cost of the rest.
    pub fn settle(&mut self, server: &Server) -> Result<()> {
        for advice in server.advice() {
            if let Err(failure) = advice.result {
                bail!("a job failed: {failure}");
            }
            self.answered += 1;
        }
        Ok(())
    }
}
