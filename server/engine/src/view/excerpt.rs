//! A part of the ground, copied as it is stored. Making a picture of it is left to the viewer.

use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Cell, Rect};

use super::floors::Floors;
use crate::ground::{Ground, GroundSet};
use crate::terrain::Floor;

/// The most rows of flat tiles that are copied, over all planes.
const MAX_ROWS: u64 = 1 << 18;
/// The most samples along either side, so that any browser can make one image of them.
const MAX_SAMPLES: u64 = 4096;
/// No world is so wide that it needs a longer step.
const MAX_STEP: u32 = 1 << 24;

/// Samples of the ground, each of which stands for a square of cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Excerpt {
    /// The cells sampled.
    pub cells: Rect,
    /// The side of a square: a power of two.
    pub step: u32,
    /// What is there.
    pub samples: Samples,
}

/// What an [`Excerpt`] holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Samples {
    /// Of a flat map: its solid cells under `Blocked`, then its unknown ones, then those of each
    /// named ground. A plane has the middle row of each square: all those rows of one tile, then
    /// the next tile to the right. A square wider than a tile has one row of its first tile.
    Planes(Vec<(Ground, Vec<u64>)>),
    /// Of a level with heights.
    Floors(Floors),
}

impl Excerpt {
    /// The ground in `window`, which counts in metres, unless that is all fill.
    pub(super) fn of(floor: &Floor, window: Rect, least_step: u32) -> Option<Self> {
        let wanted = scaled(window, floor.world().cells_per_metre);
        let wanted =
            Some(wanted.intersection(floor.tiles().extent()?)).filter(|it| it.area() > 0)?;
        let finest = least_step.min(MAX_STEP).next_power_of_two();
        std::iter::successors(Some(finest), |step| step.checked_mul(2)).find_map(|step| {
            let stride = TILE_SIDE.max(i32::try_from(step).ok()?);
            let squares = wanted.in_squares(stride);
            let side = squares.width().max(squares.height()) * (stride as u32 / step) as u64;
            let tiles = squares.cells().map(|Cell { x, y }| TileAt {
                x: x * (stride / TILE_SIDE),
                y: y * (stride / TILE_SIDE),
            });
            let samples = match floor.has_heights() {
                _ if side > MAX_SAMPLES => None,
                true => Floors::of(floor, (squares, tiles), step).map(Samples::Floors),
                false => planes(floor, (squares, tiles), step).map(Samples::Planes),
            };
            samples.map(|samples| Self { cells: squares.in_cells(stride), step, samples })
        })
    }
}

/// The rows of the first tile of each square, unless they are too many.
fn planes(
    floor: &Floor,
    (squares, tiles): (Rect, impl Iterator<Item = TileAt>),
    step: u32,
) -> Option<Vec<(Ground, Vec<u64>)>> {
    let grounds = || {
        [Ground::Blocked, Ground::Unknown].into_iter().chain(floor.tiles().named_grounds().iter())
    };
    let skip = step.min(TILE_SIDE as u32) as usize;
    let rows = squares.area() * (TILE_SIDE as usize / skip) as u64;
    if rows * grounds().count() as u64 > MAX_ROWS {
        return None;
    }
    let mut planes = Vec::from_iter(grounds().map(|it| (it, Vec::with_capacity(rows as usize))));
    for sheet in tiles.map(|at| floor.stack(at).first()) {
        for (ground, rows) in &mut planes {
            let cells = match *ground {
                Ground::Blocked => sheet.tile(GroundSet::NONE),
                ground => sheet.cells_of(ground),
            };
            rows.extend(cells.rows[skip / 2..].iter().step_by(skip));
        }
    }
    Some(planes)
}

/// The least rectangle that holds `area` once its lengths are multiplied by `factor`.
pub(super) fn scaled(area: Rect, factor: f64) -> Rect {
    let first = |at: i32| (f64::from(at) * factor).floor() as i32;
    let last = |at: i32| (((f64::from(at) + 1.0) * factor).ceil() - 1.0) as i32;
    let Rect { min, max } = area;
    Rect { min: Cell::new(first(min.x), first(min.y)), max: Cell::new(last(max.x), last(max.y)) }
}
