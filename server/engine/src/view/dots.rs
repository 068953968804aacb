//! The entities in a window, thinned by their slots so that the same ones stay in every frame.

use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Cell, Rect};

use super::View;
use crate::order::Source;
use crate::position::{Height, Layer};
use crate::rules::Role;
use crate::slot::Slot;
use crate::world::{Entry, World};

/// The most dots in a frame.
pub const MAX_DOTS: usize = 20_000;
/// A window of more tiles than this is not looked up in the spatial index...
const MAX_TILES: u64 = 1 << 14;
/// ...nor are more entries of the index read than this.
const MAX_ENTRIES: usize = 1 << 17;
/// Without the index, the most slots that are read.
const MAX_SLOTS: usize = 1 << 16;

/// An entity on a map.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dot {
    /// Tells it from the others for as long as it lives.
    pub key: u32,
    /// Where it is, in 65,536ths of the window's width and height.
    pub place: [u16; 2],
    /// How high it stands.
    pub height: Height,
    /// The radius of its body.
    pub radius: f32,
    /// What it is.
    pub look: Look,
}

/// What a [`Dot`] stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// With the source of its last order.
    Npc(Source),
    /// A player.
    Player,
    /// An item.
    Item,
}

impl View<'_> {
    /// The dots, and of how many entities each is one.
    pub(super) fn dots(self, layer: Layer, window: Rect) -> (Vec<Dot>, u32) {
        let (entities, slots) = (self.world.bodies.len(), self.world.bodies.slot_count());
        let nearby = if slots > MAX_DOTS { self.nearby(layer, window) } else { None };
        let count = nearby.as_ref().map_or(entities, |it| it.iter().map(|tile| tile.len()).sum());
        let mut dots = Vec::with_capacity(count.min(MAX_DOTS));
        let dot = |slot| self.dot(slot, layer, window);

        // Powers of two, so that those shown in a wider window are among those in a narrower.
        let mut thinning = count.div_ceil(MAX_DOTS).next_power_of_two();
        if let Some(tiles) = nearby.filter(|_| count <= MAX_ENTRIES) {
            let is_kept = |entry: &&Entry| {
                entry.slot.0 as usize & (thinning - 1) == 0
                    || self.world.rulebook.traits(entry.kind).role == Role::Player
            };
            let kept = tiles.into_iter().flatten().filter(is_kept);
            dots.extend(kept.take(2 * MAX_DOTS).filter_map(|entry| dot(entry.slot)).take(MAX_DOTS));
        } else {
            thinning = thinning.max(slots.div_ceil(MAX_SLOTS).next_power_of_two());
            dots.extend(
                (0..slots as u32).step_by(thinning).map(Slot).filter_map(dot).take(MAX_DOTS),
            );
        }
        (dots, thinning as u32)
    }

    /// The entries of each tile that `window` touches, unless those are too many.
    fn nearby(&self, layer: Layer, window: Rect) -> Option<Vec<&[Entry]>> {
        let (regions, tiles) = (&self.world.regions, window.in_squares(TILE_SIDE));
        let entries = |Cell { x, y }| Some(regions.entries(regions.at(layer, TileAt { x, y })?));
        (tiles.width().max(tiles.height()).max(tiles.area()) <= MAX_TILES)
            .then(|| tiles.cells().filter_map(entries).collect())
    }

    #[inline]
    fn dot(self, slot: Slot, layer: Layer, window: Rect) -> Option<Dot> {
        let World { rulebook, bodies, .. } = self.world;
        let body = &bodies.all[slot];
        if !body.is_alive()
            || body.position.layer != layer
            || !window.contains(body.position.square())
        {
            return None;
        }
        let traits = rulebook.traits(body.kind);
        let look = match traits.role {
            Role::Npc => Look::Npc(self.world.order(slot).source),
            Role::Player => Look::Player,
            Role::Item => Look::Item,
        };
        let share = |at: f64, least: i32, cells: u64| {
            ((at - f64::from(least)) * (65_536.0 / cells as f64)) as u16
        };
        let [x, y] = body.position.to_metres();
        let place =
            [share(x, window.min.x, window.width()), share(y, window.min.y, window.height())];
        Some(Dot { key: slot.0, place, height: body.position.height, radius: traits.radius, look })
    }
}
