//! The ground of one layer: where its cells lie, and which of them are solid.

use npcgrid_protocol::tile::{TILE_SIDE, TileAt, straddle};
use npcgrid_protocol::{Cell, Rect, Vec2, floor_wide};

use super::level::{Level, Tiles, cells_of, tiles_over};
use super::stack::Stack;
use crate::ground::{Ground, GroundSet};
use crate::position::{Layer, Position};
use crate::rules::WorldRules;

/// A position that is further out than so many cells is taken to be there. No tile lies near.
const FURTHEST_CELLS: f64 = 1.5e9;

/// The ground of one layer, with all its storeys.
#[derive(Debug)]
pub struct Floor {
    pub(super) level: Level,
    pub(super) layer: Layer,
    pub(super) world: WorldRules,
    /// The named grounds that block sight.
    pub(super) opaque: GroundSet,
}

impl Floor {
    /// Its level, for another layer to share.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// What it is made of.
    #[inline]
    pub fn tiles(&self) -> &Tiles {
        &self.level.0
    }

    /// What a tile holds.
    #[inline]
    pub fn stack(&self, at: TileAt) -> &Stack {
        self.tiles().stack(at)
    }

    /// Whether it was baked, and so has heights.
    #[inline]
    pub fn has_heights(&self) -> bool {
        self.tiles().baked_for().is_some()
    }

    /// Whether it is flat and has no named ground, so that one bit says all about a cell.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.has_heights() && self.tiles().named_grounds().is_empty()
    }

    /// Whether everything outside the [`extent`](Tiles::extent) is solid.
    pub fn is_bounded(&self) -> bool {
        matches!(self.tiles().fill(), Ground::Blocked | Ground::Unknown)
    }

    /// The measures of its cells and steps.
    #[inline]
    pub fn world(&self) -> &WorldRules {
        &self.world
    }

    /// The named grounds that block sight.
    #[inline]
    pub fn opaque(&self) -> GroundSet {
        self.opaque
    }

    /// The cell that holds `position`, and the way to it from that cell's least corner, in cells.
    #[inline]
    pub fn locate(&self, position: Position) -> (Cell, Vec2) {
        let [(x, across), (y, down)] = position.to_metres().map(|metres| {
            let cells =
                (metres * self.world.cells_per_metre).clamp(-FURTHEST_CELLS, FURTHEST_CELLS);
            let whole = floor_wide(cells);
            (whole as i32, ((cells - whole as f64) as f32).min(1f32.next_down()))
        });
        (Cell::new(x, y), Vec2::new(across, down))
    }

    /// The cell alone.
    #[inline]
    pub fn cell_of(&self, position: Position) -> Cell {
        self.locate(position).0
    }

    /// The reverse of [`locate`](Self::locate), at height zero. `offset` may be several cells long.
    #[inline]
    pub fn position(&self, cell: Cell, offset: Vec2) -> Position {
        let cells =
            [f64::from(cell.x) + f64::from(offset.x), f64::from(cell.y) + f64::from(offset.y)];
        Position::of_checked(cells.map(|cells| cells / self.world.cells_per_metre)).on(self.layer)
    }

    /// The square metres that some cells touch.
    pub fn squares_of(&self, cells: Rect) -> Rect {
        let [min, max] = [(cells.min, 0.0), (cells.max, 0.999)]
            .map(|(cell, within)| self.position(cell, Vec2::new(within, within)).square());
        Rect { min, max }
    }

    /// A displacement in metres, counted in cells.
    #[inline]
    pub fn in_cells(&self, metres: Vec2) -> Vec2 {
        metres * self.world.cells_per_metre as f32
    }

    /// The cells that come within `metres` of `position` along both axes.
    pub fn cells_round(&self, position: Position, metres: f32) -> Rect {
        let cells = (f64::from(metres) * self.world.cells_per_metre) as i32;
        Rect::at(self.cell_of(position)).grown(cells.saturating_add(1))
    }

    /// On a flat floor, whether a cell is solid or of a `closed` ground.
    #[inline]
    pub fn is_solid(&self, cell: Cell, closed: GroundSet) -> bool {
        let row = self.stack(TileAt::of(cell)).first().row(cell.y, closed);
        row >> cell.x.rem_euclid(TILE_SIDE) & 1 != 0
    }

    /// The same for the 64 cells of row `y` that start at column `x`, which is bit 0.
    #[inline]
    pub fn row(&self, y: i32, x: i32, closed: GroundSet) -> u64 {
        let at = TileAt::of(Cell::new(x, y));
        let row = |at| self.stack(at).first().row(y, closed);
        straddle(row(at), row(TileAt { x: at.x + 1, ..at }), x as u32)
    }

    /// On a flat floor, whether there is no such cell from `min` to `max`, both included.
    #[inline]
    pub fn is_open(&self, min: Cell, max: Cell, closed: GroundSet) -> bool {
        if share_tile(min, max) {
            self.stack(TileAt::of(min)).first().is_open(min, max, closed)
        } else {
            self.is_open_across_tiles(Rect { min, max }, closed)
        }
    }

    #[inline(never)]
    fn is_open_across_tiles(&self, area: Rect, closed: GroundSet) -> bool {
        let is_open = |at| {
            let part = area.intersection(cells_of(at));
            self.stack(at).first().is_open(part.min, part.max, closed)
        };
        let listed = self.tiles().listed();
        if area.area() == 0 {
            true
        } else if area.in_squares(TILE_SIDE).area() <= listed.len().max(4) as u64 {
            tiles_over(area).all(is_open)
        } else {
            // The area has more tiles than are listed, so some of it is fill.
            let is_fill_open = !self.is_bounded() && !closed.contains(self.tiles().fill());
            is_fill_open && listed.filter(|&at| area.meets(cells_of(at))).all(is_open)
        }
    }
}

#[inline]
pub(super) fn share_tile(a: Cell, b: Cell) -> bool {
    (((a.x ^ b.x) | (a.y ^ b.y)) as u32) < TILE_SIDE as u32
}
