//! How a game gives the engine its levels, and changes them between ticks.

use npcgrid_protocol::{Cell, Rect};

use super::Engine;
use crate::point::Point;
use crate::position::{Height, Layer, Position};
use crate::terrain::{Ground, Hop, Level, Link, Map, PlacedLink, TerrainError, Tiles};
use crate::world::{Event, Listener};

/// The most metres that a link may count as.
const MAX_LINK_METRES: f64 = 1e6;

impl Engine {
    /// Replaces a layer's terrain.
    pub fn set_level(&mut self, layer: Layer, level: &Level) -> Result<(), TerrainError> {
        self.world.terrain.set_level(layer, level)?;
        self.edited(layer, Some(Rect::EVERYWHERE));
        Ok(())
    }

    /// A layer's terrain as it is now.
    pub fn level(&self, layer: Layer) -> Level {
        let floor = self.world.terrain.layer(layer);
        floor.map_or_else(|| Tiles::flat(Ground::Open).into(), |floor| floor.level().clone())
    }

    /// Replaces those tiles of a layer that a baked `patch` has.
    pub fn paste_level(&mut self, layer: Layer, patch: &Level) -> Result<(), TerrainError> {
        self.world.terrain.paste_level(layer, patch).map(|cells| self.edited(layer, cells))
    }

    /// Makes a whole layer one kind of ground.
    pub fn fill_terrain(&mut self, layer: Layer, ground: Ground) {
        self.world.terrain.clear(layer, ground);
        self.edited(layer, Some(Rect::EVERYWHERE));
    }

    /// Pastes `patch` into a layer's terrain, with its first cell at `origin`.
    pub fn edit_terrain(
        &mut self,
        layer: Layer,
        origin: Cell,
        patch: &Map,
    ) -> Result<(), TerrainError> {
        self.world.terrain.edit(layer, origin, patch).map(|cells| self.edited(layer, cells))
    }

    /// Gives one ground to the floors whose cells have their middles in the box between two corners.
    /// A box that is too thin for that takes the cells that it lies in.
    pub fn paint(
        &mut self,
        layer: Layer,
        corners: [Point; 2],
        ground: Ground,
    ) -> Result<(), TerrainError> {
        let world = self.world.rulebook.world;
        corners.iter().try_for_each(|&corner| self.position(layer, corner).map(drop))?;
        let [(a, bottom), (b, top)] = corners.map(|corner| corner.split(world.up));
        let [(west, east), (north, south)] = [0, 1].map(|axis| {
            let [a, b] = [a[axis], b[axis]].map(|units| units / world.unit * world.cells_per_metre);
            let (first, last) = ((a.min(b) - 0.5).ceil(), (a.max(b) - 0.5).floor());
            let middle = (0.5 * (a + b)).floor();
            if first <= last { (first as i32, last as i32) } else { (middle as i32, middle as i32) }
        });
        let heights = bottom.zip(top).map_or([Height(i32::MIN), Height(i32::MAX)], |(a, b)| {
            let [low, high] = [a.min(b), a.max(b)].map(|it| Height::from_metres(it / world.unit));
            // A box that stands on a floor takes it in, however that was rounded.
            [Height(low.0 - world.climb.0), high]
        });
        let cells = Rect { min: Cell::new(west, north), max: Cell::new(east, south) };
        self.world.terrain.paint(layer, cells, heights, ground).map(|it| self.edited(layer, it))
    }

    /// Opens or shuts the door at `point`.
    pub fn set_door(
        &mut self,
        layer: Layer,
        point: Point,
        is_open: bool,
    ) -> Result<(), TerrainError> {
        let position = self.position(layer, point)?;
        let grounds = &self.world.rulebook.grounds;
        let cells = self.world.terrain.set_door(position, is_open, |ground| grounds.door(ground));
        let cells = cells.ok_or_else(|| TerrainError::NoDoor(format!("{point:?}")))??;
        self.edited(layer, cells);
        Ok(())
    }

    /// Adds a link, or replaces the one with this id.
    pub fn set_link(&mut self, id: u64, link: &Link) -> Result<(), TerrainError> {
        let Link { from, to, is_two_way, cost, ref kinds, is_on } = *link;
        let (from, to) = (self.position(from.0, from.1)?, self.position(to.0, to.1)?);
        let length = if from.layer == to.layer { from.distance(to) } else { 1.0 };
        let cost = cost.map(|units| units / self.world.rulebook.world.unit);
        if from == to {
            return Err(TerrainError::LinkToItself(id));
        } else if cost.is_some_and(|metres| !(0.0..=MAX_LINK_METRES).contains(&metres)) {
            return Err(TerrainError::LinkCost(id));
        }
        let mut kinds = kinds.clone();
        kinds.iter().try_for_each(|&kind| self.check_kind(kind))?;
        kinds.sort_unstable_by_key(|kind| kind.index());
        kinds.dedup();
        let cost = cost.map_or(length.min(MAX_LINK_METRES as f32), |metres| metres as f32);
        let hop = Hop { link: id, from, to, cost };
        self.put_link(PlacedLink { hop, is_two_way, kinds: kinds.into(), is_on })
    }

    /// Switches a link on or off.
    pub fn switch_link(&mut self, id: u64, is_on: bool) -> Result<(), TerrainError> {
        let link = self.world.terrain.links().get(id).ok_or(TerrainError::UnknownLink(id))?;
        self.put_link(PlacedLink { is_on, ..link.clone() })
    }

    /// Removes a link.
    pub fn remove_link(&mut self, id: u64) -> Result<(), TerrainError> {
        let link = self.world.terrain.remove_link(id).ok_or(TerrainError::UnknownLink(id))?;
        self.relinked(link.hop);
        Ok(())
    }

    /// Removes a layer with its entities, its links and its terrain. Gives the entities' ids.
    pub fn remove_layer(&mut self, layer: Layer) -> Vec<u64> {
        let ids = self.world.empty_layer(layer, &mut self.systems);
        for hop in Vec::from_iter(self.world.terrain.links().on(layer).map(|link| link.hop)) {
            self.world.terrain.remove_link(hop.link);
            self.relinked(hop);
        }
        self.fill_terrain(layer, Ground::Open);
        self.systems.on_event(&mut self.world, Event::LayerRemoved(layer));
        ids
    }

    fn put_link(&mut self, link: PlacedLink) -> Result<(), TerrainError> {
        let (hop, old) = (link.hop, self.world.terrain.links().get(link.hop.link));
        if old != Some(&link) {
            let old = old.map(|old| old.hop).filter(|old| *old != hop);
            self.world.terrain.set_link(link)?;
            old.into_iter().chain([hop]).for_each(|hop| self.relinked(hop));
        }
        Ok(())
    }

    /// With no height, a point among storeys is on the floor that is nearest to height zero.
    pub(super) fn position(&self, layer: Layer, point: Point) -> Result<Position, TerrainError> {
        match self.world.rulebook.world.holds(point) {
            true => Ok(self.world.place(point, Position::ORIGIN.on(layer))),
            false => Err(TerrainError::coordinates(point)),
        }
    }

    fn edited(&mut self, layer: Layer, cells: Option<Rect>) {
        if let Some(cells) = cells {
            self.systems.on_event(&mut self.world, Event::TerrainEdited { layer, cells });
        }
    }

    fn relinked(&mut self, Hop { from, to, .. }: Hop) {
        self.systems.on_event(&mut self.world, Event::LinkChanged([from.layer, to.layer]));
    }
}
