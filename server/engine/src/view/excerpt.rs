//! A part of the ground, as whole rows of its tiles. Counting their bits is left to the viewer.

use npcgrid_protocol::Rect;
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};

use crate::ground::{Ground, GroundSet};
use crate::terrain::Floor;

/// The most rows of tiles that are copied.
const MAX_ROWS: u64 = 1 << 17;
/// The most samples along either side, so that any browser can make one image of them.
const MAX_SAMPLES: u64 = 4096;
/// No world is so wide that it needs a longer step.
const MAX_STEP: u32 = 1 << 24;

/// Samples of the ground, each of which stands for a square of cells.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    /// The cells sampled.
    pub cells: Rect,
    /// The side of a square: a power of two.
    pub step: u32,
    /// The solid cells of the middle row of each square: all those rows of one tile, then the next
    /// tile to the right. A square wider than a tile has one row of its first tile.
    pub solid: Vec<u64>,
    /// Which of those cells are unknown.
    pub unknown: Vec<u64>,
}

impl Excerpt {
    /// The ground in `window` and for a quarter of its size round it, unless that is all fill.
    pub(super) fn of(floor: &Floor, window: Rect, least_step: u32) -> Option<Self> {
        let margin = (window.width().max(window.height()) / 4) as i32;
        let wanted = Some(window.grown(margin).intersection(floor.tiles().extent()?));
        let wanted = wanted.filter(|wanted| wanted.area() > 0)?;

        let mut step = least_step.min(MAX_STEP).next_power_of_two();
        let (cells, stride, rows) = loop {
            let stride = TILE_SIDE.max(step as i32);
            let cells = wanted.in_squares(stride).in_cells(stride);
            let rows = cells.width() / stride as u64 * (cells.height() / u64::from(step));
            let side = cells.width().max(cells.height()) / u64::from(step);
            if rows <= MAX_ROWS && side <= MAX_SAMPLES {
                break (cells, stride, rows as usize);
            }
            step *= 2;
        };

        let (mut solid, mut unknown) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        let (skip, tiles) = (TILE_SIDE.min(step as i32) as usize, stride / TILE_SIDE);
        for square in cells.in_squares(stride).cells() {
            let at = TileAt { x: square.x * tiles, y: square.y * tiles };
            let sheet = floor.stack(at).first();
            solid.extend(sheet.tile(GroundSet::NONE).rows[skip / 2..].iter().step_by(skip));
            unknown.extend(sheet.cells_of(Ground::Unknown).rows[skip / 2..].iter().step_by(skip));
        }
        Some(Self { cells, step, solid, unknown })
    }
}
