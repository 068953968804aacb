//! How a game gives a server its levels, and changes them between ticks.

use npcgrid_advisor::with_default_float_mode;
use npcgrid_protocol::Cell;

use super::Server;
use crate::{Ground, Level, Link, Map, Point, TerrainError};

impl Server {
    /// The ground called `name` in the settings.
    pub fn ground(&self, name: &str) -> Result<Ground, TerrainError> {
        self.settings.ground(name)
    }

    /// Replaces a layer's terrain with `level`. The layers that are given one level share one copy.
    pub fn set_level(&mut self, layer: u16, level: &Level) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_level(layer, level))
    }

    /// Gives the layer `to` the terrain that `from` has now, as a new instance. They share one copy
    /// of all that neither changes. Links and entities are not copied.
    pub fn copy_layer(&mut self, from: u16, to: u16) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_level(to, &self.engine.level(from)))
    }

    /// Removes a layer with all in it: its entities, its terrain, and the links to and from it.
    ///
    /// Returns the ids of the entities, which are despawned at once. Report no more on them.
    pub fn remove_layer(&mut self, layer: u16) -> Vec<u64> {
        with_default_float_mode(|| self.engine.remove_layer(layer))
    }

    /// Replaces a layer's terrain with `map`. Everything outside the map is blocked.
    ///
    /// A layer with no terrain is open and unbounded. The layers that are given one map share one
    /// copy of it.
    pub fn set_map(&mut self, layer: u16, map: &Map) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_level(layer, &map.into()))?;
        self.note(|recorder| recorder.set_map(layer, map));
        Ok(())
    }

    /// Makes a whole layer one kind of ground, for a game that then reports it piece by piece.
    pub fn fill_terrain(&mut self, layer: u16, ground: Ground) {
        with_default_float_mode(|| self.engine.fill_terrain(layer, ground));
        self.note(|recorder| recorder.fill_terrain(layer, ground));
    }

    /// Pastes `patch` into a layer's terrain, with its first cell at the cell `[column, row]`.
    ///
    /// ```
    /// use npcgrid::{Ground, Map, Server, Settings};
    ///
    /// let mut server = Server::lockstep(&Settings::from_toml("")?, Default::default());
    /// server.fill_terrain(0, Ground::Unknown);
    /// let chunk = Map::from_fn(16, 16, |_, _| Ground::Open)?;
    /// server.edit_terrain(0, [-16, 32], &chunk)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn edit_terrain(
        &mut self,
        layer: u16,
        [column, row]: [i32; 2],
        patch: &Map,
    ) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.edit_terrain(layer, Cell::new(column, row), patch))?;
        self.note(|recorder| recorder.edit_terrain(layer, [column, row], patch));
        Ok(())
    }

    /// Gives one ground to the box between two `corners`, in world units.
    ///
    /// Among storeys it goes on the floors inside the box, or with two numbers on all of them.
    pub fn paint(
        &mut self,
        layer: u16,
        corners: [impl Into<Point>; 2],
        ground: Ground,
    ) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.paint(layer, corners.map(Into::into), ground))
    }

    /// Opens or shuts the door within a metre of `point`.
    ///
    /// A door is the cells that touch each other and are of one ground with `door = true`.
    pub fn set_door(
        &mut self,
        layer: u16,
        point: impl Into<Point>,
        is_open: bool,
    ) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_door(layer, point.into(), is_open))
    }

    /// Adds a link, or replaces the one with this id. Links' ids have nothing to do with entities'.
    ///
    /// ```
    /// use npcgrid::{Link, Server, Settings};
    ///
    /// let mut server = Server::lockstep(&Settings::from_toml("")?, Default::default());
    /// server.set_link(7, &Link::new((0, [36.5, 15.5]), (1, [2.5, 2.5])).two_way())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_link(&mut self, id: u64, link: &Link) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_link(id, link))
    }

    /// Switches a link on or off. NPCs that are on their way to one that goes off find another way.
    pub fn switch_link(&mut self, id: u64, is_on: bool) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.switch_link(id, is_on))
    }

    /// Removes a link.
    pub fn remove_link(&mut self, id: u64) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.remove_link(id))
    }
}
