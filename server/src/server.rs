//! What a game holds: an engine, and the driver that gets its jobs done.

use std::net::SocketAddr;
use std::time::Duration;

use npcgrid_engine::Engine;
use npcgrid_protocol::Cell;

use crate::driver::{Driver, Lockstep, Threaded};
use crate::{
    Changes, Ground, InputError, Inspection, JoinUrl, Kind, Map, NetworkError, Order, Settings,
    Status, Tag, TerrainError,
};

/// The AI of one world.
///
/// The three constructors differ only in where advice is computed; a game's code is the same over
/// all of them. Dropping a server closes its port and joins its threads.
#[derive(Debug)]
pub struct Server {
    engine: Engine,
    driver: Box<dyn Driver>,
}

/// A server over any driver.
pub fn with_driver(settings: &Settings, driver: Box<dyn Driver>) -> Server {
    Server { engine: Engine::new(settings.rulebook.clone(), settings.grid.deadline()), driver }
}

impl Server {
    /// A server that workers can join over QUIC, at a UDP `address`. Port 0 picks a free port.
    pub fn listen(settings: &Settings, address: SocketAddr) -> Result<Self, NetworkError> {
        Ok(with_driver(settings, Box::new(Threaded::listen(&settings.grid, address)?)))
    }

    /// A server with no port, which computes advice on a thread of its own.
    pub fn local(settings: &Settings) -> Result<Self, NetworkError> {
        Ok(with_driver(settings, Box::new(Threaded::local(&settings.grid)?)))
    }

    /// A server with no port and no thread, for tests, replays and lockstep games.
    ///
    /// Advice is computed within the tick, and takes effect `advice_delay` of game time later.
    /// Equal input gives equal output, at any speed and on any machine.
    pub fn lockstep(settings: &Settings, advice_delay: Duration) -> Self {
        with_driver(settings, Box::new(Lockstep::new(advice_delay)))
    }

    /// The kind called `name` in the settings.
    pub fn kind(&self, name: &str) -> Result<Kind, InputError> {
        self.engine.rulebook().kind(name).ok_or_else(|| InputError::UnknownKind(name.to_owned()))
    }

    /// The tag called `name` in the settings.
    pub fn tag(&self, name: &str) -> Result<Tag, InputError> {
        self.engine.rulebook().tag(name).ok_or_else(|| InputError::UnknownTag(name.to_owned()))
    }

    /// Applies `changes`, and returns an order for each NPC to hold for the next `dt` seconds.
    ///
    /// It never waits for the network. After an error nothing has changed, and no time has passed.
    pub fn tick(&mut self, dt: f64, changes: &Changes) -> Result<&[Order], InputError> {
        self.engine.begin_tick(dt, changes)?;
        let now = self.engine.now();
        while let Some(job) = self.engine.poll_job() {
            self.driver.submit(now, job);
        }
        self.driver.flush();
        while let Some(outcome) = self.driver.poll(now) {
            self.engine.handle(&outcome);
        }
        Ok(self.engine.end_tick())
    }

    /// Replaces a layer's terrain with `map`. Everything outside the map is blocked.
    ///
    /// A layer with no terrain is open and unbounded.
    pub fn set_map(&mut self, layer: u16, map: &Map) -> Result<(), TerrainError> {
        self.engine.set_map(layer, map)
    }

    /// Makes a whole layer one kind of ground, for a game that then reports it piece by piece.
    pub fn fill_terrain(&mut self, layer: u16, ground: Ground) {
        self.engine.fill_terrain(layer, ground);
    }

    /// Pastes `patch` into a layer's terrain, with its first cell at the cell `[column, row]`.
    pub fn edit_terrain(
        &mut self,
        layer: u16,
        [column, row]: [i32; 2],
        patch: &Map,
    ) -> Result<(), TerrainError> {
        self.engine.edit_terrain(layer, Cell::new(column, row), patch)
    }

    /// Mints a ticket, and returns the URL with which one worker joins. The URL is a secret.
    ///
    /// A `trusted` worker's advice is used without a second opinion.
    pub fn invite(&mut self, name: &str, trusted: bool) -> Result<JoinUrl, NetworkError> {
        self.driver.invite(name, trusted)
    }

    /// The workers, and what has become of the jobs so far.
    pub fn status(&self) -> Status {
        self.driver.status()
    }

    /// Why an NPC moved as it did on the last tick. `None` if `id` is not an NPC's.
    pub fn inspect(&self, id: u64) -> Option<Inspection> {
        self.engine.inspect(id)
    }
}
