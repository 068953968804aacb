//! The module's state from map to map, and the guard that keeps its faults from the game.

use std::collections::BTreeMap;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use npcgrid::{Server, Settings, StateDir};

use crate::DEFAULT_SETTINGS;
use crate::background::{Background, Reply, lines_of};
use crate::bots::Bots;
use crate::client;
use crate::command::Command;
use crate::engine::Engine;
use crate::level::{CLIENTS, Level, Tables};
use crate::options::{self, Driver, Options};

/// A longer pause between frames counts as this long.
const LONGEST_FRAME_SECONDS: f64 = 1.0;

static HOST: Mutex<Option<Host>> = Mutex::new(None);

/// Does `work` on the host. `None` if that panics, or if the host is busy, as it is when a signal
/// has the engine shut down in the middle of a frame.
pub fn with<T>(engine: Engine, work: impl FnOnce(&mut Host) -> T) -> Option<T> {
    HOST.try_lock().ok()?.get_or_insert_with(|| Host::new(engine)).guard(work)
}

#[derive(Debug)]
pub struct Host {
    pub engine: Engine,
    /// `None` while the bots are left to themselves.
    pub steering: Option<(Bots, Driver)>,
    /// The commands about tickets that are under way.
    pub background: Background,
    /// What the last of them printed.
    pub last_reply: Vec<String>,
    tables: Option<Tables>,
    level: Level,
    /// The list of chosen bots, while their commands are being gathered.
    names: Option<String>,
    held: BTreeMap<u8, Command>,
    last_frame_milliseconds: Option<i32>,
}

impl Host {
    fn new(engine: Engine) -> Self {
        let (steering, tables, level, names, held, last_frame_milliseconds) = Default::default();
        let (background, last_reply) = Default::default();
        Self {
            engine,
            steering,
            background,
            last_reply,
            tables,
            level,
            names,
            held,
            last_frame_milliseconds,
        }
    }

    fn guard<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        if result.is_err() {
            // Dropping a server that was left half-way through a tick may panic in turn.
            let _ = catch_unwind(AssertUnwindSafe(|| self.give_up("the module panicked")));
        }
        result.ok()
    }

    fn give_up(&mut self, cause: impl std::fmt::Display) {
        self.engine.say(format_args!("error: {cause}; the bots steer themselves"));
        self.stop_server();
    }

    fn stop_server(&mut self) {
        self.finish_commands();
        self.steering = None;
    }

    /// Prints the replies of the commands that have finished.
    pub fn poll_commands(&mut self) {
        let replies = self.background.poll();
        self.print(replies);
    }

    fn finish_commands(&mut self) {
        let replies = self.background.finish();
        self.print(replies);
    }

    fn print(&mut self, replies: Vec<Reply>) {
        for reply in replies {
            self.last_reply = lines_of(reply);
            self.last_reply.iter().for_each(|line| self.engine.say(line));
        }
    }

    /// Takes up the options, and returns the seed that the game should get, if there is one.
    pub fn enter_map(&mut self) -> Option<i32> {
        self.configure();
        let seed = options::seed(|name| self.engine.variable(name));
        seed.unwrap_or_else(|error| {
            self.engine.say(format_args!("error: {error}"));
            None
        })
    }

    pub fn leave_map(&mut self) {
        // The engine unloads the module next, and may be about to exit.
        self.finish_commands();
        (self.tables, self.names, self.last_frame_milliseconds) = (None, None, None);
        self.held.clear();
        if let Some((bots, _)) = &mut self.steering {
            bots.clear();
        }
    }

    /// Reads the options and the settings, and says what came of it.
    pub fn configure(&mut self) {
        match (self.try_configure(), &self.steering) {
            (Ok(()), _) => self.engine.say("ready"),
            (Err(error), None) => self.give_up(error),
            (Err(error), Some(_)) => {
                self.engine.say(format_args!("error: {error}; the old settings stay in force"));
            }
        }
    }

    fn try_configure(&mut self) -> Result<(), Box<dyn Error>> {
        let Options { settings, driver } = Options::read(|name| self.engine.variable(name))?;
        let settings =
            settings.map_or_else(|| Settings::from_toml(DEFAULT_SETTINGS), Settings::load)?;
        // A server that can take the settings as it runs keeps its workers.
        if let Some((bots, old)) = &mut self.steering
            && *old == driver
            && bots.server.reload(&settings).is_ok()
        {
            return Ok(());
        }
        // The old server should outlive settings that have no bots.
        settings.kind("bot")?;
        // It must go before the new one starts, since it holds the port and the state folder.
        self.stop_server();
        let server = match &driver {
            Driver::Local => Server::local(&settings)?,
            Driver::Lockstep(delay) => Server::lockstep(&settings, *delay),
            Driver::Listen { address, state } => {
                Server::listen_with(&settings, *address, &StateDir::open(state)?)?
            }
        };
        self.steering = Some((Bots::new(server)?, driver));
        Ok(())
    }

    pub fn locate(&mut self, tables: Option<Tables>) {
        self.tables = tables;
        if tables.is_none() && self.steering.is_some() {
            self.give_up("the game's entities are not laid out as OpenArena's");
        }
    }

    pub fn begin_frame(&mut self) {
        self.names = self.steering.is_some().then(|| self.engine.variable(c"npcgrid_bots"));
    }

    /// Keeps a bot's command until the end of the frame, and says so, if the bot is a chosen one.
    pub fn hold(&mut self, client: i32, command: Command) -> bool {
        let client = u8::try_from(client).ok().filter(|&client| usize::from(client) < CLIENTS);
        let (Some(client), Some(names)) = (client, &self.names) else { return false };
        let is_chosen = options::is_chosen(names, &self.engine.user_info(client));
        if is_chosen {
            self.held.insert(client, command);
        }
        is_chosen
    }

    /// Steers the commands that are held.
    pub fn steer(&mut self, milliseconds: i32) {
        self.names = None;
        let last = self.last_frame_milliseconds.replace(milliseconds).unwrap_or(milliseconds);
        let seconds = (f64::from(milliseconds) - f64::from(last)) / 1000.0;
        let (Some((bots, driver)), Some(tables)) = (&mut self.steering, &self.tables) else {
            return;
        };
        if matches!(driver, Driver::Listen { .. }) {
            // Each bot has a copy of a player, with an id of its own, and a level is small.
            let clients = client::connected(self.engine);
            bots.server.exclude_players(clients.iter().filter_map(|client| client.player));
        }
        tables.read(&mut self.level);
        let seconds = seconds.min(LONGEST_FRAME_SECONDS);
        if let Err(error) = bots.steer(&mut self.held, seconds, &self.level, &self.engine) {
            self.give_up(error);
        }
    }

    /// The next command that is held, whether or not it could be steered.
    pub fn release(&mut self) -> Option<(u8, Command)> {
        self.held.pop_first()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::engine::SystemCall;

    #[test]
    fn after_a_panic_nobody_is_steered_and_the_held_commands_still_go_out() {
        extern "C" fn deaf(_: isize) -> isize {
            0
        }
        // SAFETY: the function reads only its first word, which a variadic call passes as any
        // other does, and an engine may leave the buffers that it is given as they are.
        let engine =
            unsafe { Engine::new(std::mem::transmute::<*const (), SystemCall>(deaf as _)) };
        let server =
            Server::lockstep(&Settings::from_toml(DEFAULT_SETTINGS).unwrap(), Duration::ZERO);
        let mut host = Host::new(engine);
        host.steering = Some((Bots::new(server).unwrap(), Driver::Local));
        host.names = Some("*".to_owned());
        assert!(host.hold(3, Command::default()));

        assert_eq!(host.guard(|_| -> u8 { panic!("a planted fault") }), None);
        assert_eq!(host.guard(Host::release), Some(Some((3, Command::default()))));
        host.begin_frame();
        assert!(!host.hold(3, Command::default()));
    }
}
