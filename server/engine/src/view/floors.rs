//! The floors of a level with heights. The game's thread only takes a share in their tiles, which
//! never change, and the viewer's thread samples them.

use std::sync::Arc;

use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Cell, Rect};

use crate::ground::Ground;
use crate::position::Height;
use crate::rules::WorldRules;
use crate::terrain::{Floor, Span, Stack};

/// The most tiles that are shared with a viewer.
const MAX_TILES: u64 = 1 << 14;
/// The most samples.
const MAX_COLUMNS: u64 = 1 << 19;
/// The most floors that could be found in them.
const MAX_SPANS: u64 = 1 << 20;
/// West, east, north and south.
const SIDES: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

/// Some tiles of a level with heights.
#[derive(Debug, Clone, PartialEq)]
pub struct Floors {
    /// Row by row.
    stacks: Vec<Arc<Stack>>,
    tiles_across: i32,
    /// The samples along the side of a tile.
    side: i32,
    /// What the steepest floor may rise from one sample to the next, beyond a step.
    rise: Height,
    world: WorldRules,
}

/// A floor at one sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Surface {
    /// How high it is.
    pub height: Height,
    /// What it is made of.
    pub ground: Ground,
    /// Whether it has no ceiling.
    pub is_under_sky: bool,
    /// Whether it leads on to the sample to the west, the east, the north and the south.
    pub joins: [bool; 4],
}

impl Floors {
    /// The first tile of each square, unless those hold too much at this `step`.
    pub(super) fn of(
        floor: &Floor,
        (squares, tiles): (Rect, impl Iterator<Item = TileAt>),
        step: u32,
    ) -> Option<Self> {
        let (side, world) = ((TILE_SIDE as u32 / step).max(1), *floor.world());
        let each = u64::from(side * side);
        if squares.area() > MAX_TILES.min(MAX_COLUMNS / each) {
            return None;
        }
        let stacks = Vec::from_iter(tiles.map(|at| Arc::clone(floor.tiles().stack(at))));
        let sheets: usize = stacks.iter().map(|stack| stack.sheet_count()).sum();
        let gradient = libm::tan(f64::from(world.slope_degrees).to_radians());
        let rise = (gradient * f64::from(step - 1) / world.cells_per_metre).min(1e4);
        (sheets as u64 * each <= MAX_SPANS).then(|| Self {
            stacks,
            tiles_across: squares.width() as i32,
            side: side as i32,
            rise: Height::from_metres(rise),
            world,
        })
    }

    /// The least space over a floor.
    pub fn headroom(&self) -> Height {
        self.world.headroom
    }

    /// Shows `visit` the floors of each sample from the lowest up, row by row. A sample with none
    /// gives `Blocked` or `Unknown` instead.
    pub fn sample(&self, mut visit: impl FnMut(Result<&[Surface], Ground>)) {
        let rows = self.stacks.len() as i32 / self.tiles_across;
        let max = Cell::new(self.tiles_across * self.side - 1, rows * self.side - 1);
        let (all, mut surfaces) = (Rect { min: Cell::default(), max }, Vec::new());
        for sample in all.cells() {
            let (stack, cell) = self.locate(sample);
            surfaces.clear();
            surfaces.extend(stack.spans(cell).filter_map(|span| {
                let (ground, is_under_sky) = (span.ground?, span.ceiling == Span::SKY);
                let sloping = Span { slack: Height(span.slack.0 + self.rise.0), ..span };
                let joins = SIDES.map(|(dx, dy)| {
                    let next = Some(sample.shifted(dx, dy)).filter(|&next| all.contains(next));
                    next.map(|next| self.locate(next)).is_some_and(|(stack, cell)| {
                        stack.spans(cell).any(|other| sloping.joins(&other, &self.world))
                    })
                });
                Some(Surface { height: span.floor, ground, is_under_sky, joins })
            }));
            surfaces.sort_unstable_by_key(|surface| surface.height);
            visit(match surfaces[..] {
                [] => Err(stack.first().ground(cell).unwrap_or(Ground::Blocked)),
                _ => Ok(&surfaces),
            });
        }
    }

    /// The tile of a sample, and the cell in the middle of its square.
    fn locate(&self, Cell { x, y }: Cell) -> (&Stack, Cell) {
        let skip = TILE_SIDE / self.side;
        let within = |at: i32| at % self.side * skip + skip / 2;
        let tile = y / self.side * self.tiles_across + x / self.side;
        (&self.stacks[tile as usize], Cell::new(within(x), within(y)))
    }
}
