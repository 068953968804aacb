//! How a game gives a server its levels, and changes them between ticks.

use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::ground::number_of;
use npcgrid_protocol::Cell;

use super::Server;
use crate::recording::format::Event;
use crate::recording::terrain::{NamedCells, StoredLink};
use crate::{Ground, Level, Link, Map, Point, TerrainError};

impl Server {
    /// The ground called `name` in the settings.
    pub fn ground(&self, name: &str) -> Result<Ground, TerrainError> {
        self.settings.ground(name)
    }

    /// Replaces a layer's terrain with `level`. The layers that are given one level share one copy.
    pub fn set_level(&mut self, layer: u16, level: &Level) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_level(layer, level))?;
        self.pieces.forget(layer);
        self.note(|recorder| recorder.set_level(layer, level));
        Ok(())
    }

    /// Replaces those tiles of a layer that a baked `patch` has. Call it between ticks.
    pub(crate) fn paste_level(&mut self, layer: u16, patch: &Level) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.paste_level(layer, patch))?;
        self.note(|recorder| recorder.paste_level(layer, patch));
        Ok(())
    }

    /// Gives the layer `to` the terrain that `from` has now, as a new instance. They share one copy
    /// of all that neither changes. Links and entities are not copied.
    pub fn copy_layer(&mut self, from: u16, to: u16) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.set_level(to, &self.engine.level(from)))?;
        self.pieces.copy(from, to);
        self.note_event(|| Event::CopyLayer { from, to });
        Ok(())
    }

    /// Removes a layer with all in it: its entities, its terrain, and the links to and from it.
    ///
    /// Returns the ids of the entities, which are despawned at once. Report no more on them.
    pub fn remove_layer(&mut self, layer: u16) -> Vec<u64> {
        self.pieces.forget(layer);
        self.note_event(|| Event::RemoveLayer { layer });
        with_default_float_mode(|| self.engine.remove_layer(layer))
    }

    /// Replaces a layer's terrain with `map`. Everything outside the map is blocked.
    ///
    /// A layer with no terrain is open and unbounded. The layers that are given one map share one
    /// copy of it.
    pub fn set_map(&mut self, layer: u16, map: &Map) -> Result<(), TerrainError> {
        self.set_level(layer, &map.into())
    }

    /// Makes a whole layer one kind of ground, for a game that then reports it piece by piece.
    pub fn fill_terrain(&mut self, layer: u16, ground: Ground) {
        with_default_float_mode(|| self.engine.fill_terrain(layer, ground));
        self.pieces.forget(layer);
        self.note_event(|| Event::Fill { layer, ground: number_of(ground) });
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
        let origin = [column, row];
        self.note_event(|| Event::EditNamed { layer, origin, patch: NamedCells::new(patch) });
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
        let corners = corners.map(Into::into);
        with_default_float_mode(|| self.engine.paint(layer, corners, ground))?;
        let (corners, ground) = (corners.map(Into::into), number_of(ground));
        self.note_event(|| Event::Paint { layer, corners, ground });
        Ok(())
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
        let point = point.into();
        with_default_float_mode(|| self.engine.set_door(layer, point, is_open))?;
        self.note_event(|| Event::Door { layer, point: point.into(), is_open });
        Ok(())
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
        with_default_float_mode(|| self.engine.set_link(id, link))?;
        self.note_event(|| Event::SetLink { id, link: StoredLink::new(link) });
        Ok(())
    }

    /// Switches a link on or off. NPCs that are on their way to one that goes off find another way.
    pub fn switch_link(&mut self, id: u64, is_on: bool) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.switch_link(id, is_on))?;
        self.note_event(|| Event::SwitchLink { id, is_on });
        Ok(())
    }

    /// Removes a link.
    pub fn remove_link(&mut self, id: u64) -> Result<(), TerrainError> {
        with_default_float_mode(|| self.engine.remove_link(id))?;
        self.note_event(|| Event::RemoveLink { id });
        Ok(())
    }

    fn note_event(&mut self, event: impl FnOnce() -> Event<'static>) {
        self.note(|recorder| recorder.add_and_end_frame(&event()));
    }
}
