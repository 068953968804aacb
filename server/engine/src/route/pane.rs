//! Which part of one layer a job is shown.
//!
//! A pane depends on its focus alone, so that all who share a goal can share a job. On a bounded
//! floor it takes in a ring of the solid fill, by which the advisor sees that no way leads out.

use npcgrid_protocol::route::{DISTRICT_SIDE, LEG_TILES, MAX_WINDOW_SIDE};
use npcgrid_protocol::{Cell, MAX_BLOBS_PER_JOB, Rect};

use crate::position::Position;
use crate::terrain::Floor;

/// The districts on each side of the middle one: the most that the limit on blobs allows.
const SURVEY_DISTRICTS: i32 = 5;

const _: () = assert!((2 * SURVEY_DISTRICTS as usize + 1).pow(2) <= MAX_BLOBS_PER_JOB);

#[derive(Debug, Clone, Copy)]
pub struct Pane {
    /// What it is drawn round. It tells the layer.
    pub focus: Position,
    /// Counted in tiles or districts.
    pub squares: Rect,
    /// The squares outside which all is solid, which is everywhere on an unbounded floor.
    bounds: Rect,
    /// The row of the window that is its first.
    pub row: i32,
}

impl Pane {
    /// The whole floor if that takes at most `room` squares of `side` cells, else those round `focus`.
    pub fn new(floor: &Floor, focus: Position, side: i32, room: u64) -> Self {
        let middle = Rect::at(floor.cell_of(focus)).in_squares(side);
        let most = if side == DISTRICT_SIDE { SURVEY_DISTRICTS } else { LEG_TILES };
        let near = middle.grown(most.min((room.isqrt() as i32 - 1) / 2));
        let extent = floor.tiles().extent().map(|extent| extent.in_squares(side));
        let bounds = extent.filter(|_| floor.is_bounded()).unwrap_or(Rect::EVERYWHERE);
        let all = extent.unwrap_or(middle).union(middle).grown(1);
        let length = all.width().max(all.height());
        let squares = if bounds.area() <= room && length * side as u64 <= MAX_WINDOW_SIDE {
            bounds.grown(1)
        } else {
            // Districts move over to take in as much of the floor's walls as they can.
            let slides = side == DISTRICT_SIDE && (floor.is_bounded() || length <= near.width());
            let near = if slides { slid_over(near, all) } else { near };
            if floor.is_bounded() { near.intersection(all) } else { near }
        };
        Self { focus, squares, bounds, row: 0 }
    }

    /// How many of its squares may not be solid.
    pub fn weight(&self) -> u64 {
        self.squares.intersection(self.bounds).area()
    }

    /// How many cells it is from `cell` to the nearest side over which a way could leave.
    pub fn cells_to_edge(&self, cell: Cell, side: i32) -> f32 {
        let (Self { squares, bounds, .. }, cells) = (self, self.squares.in_cells(side));
        let sides = [
            (squares.min.x >= bounds.min.x, cell.x - cells.min.x),
            (squares.min.y >= bounds.min.y, cell.y - cells.min.y),
            (squares.max.x <= bounds.max.x, cells.max.x - cell.x),
            (squares.max.y <= bounds.max.y, cells.max.y - cell.y),
        ];
        let open = sides.into_iter().filter(|&(is_open, _)| is_open);
        open.map(|(_, cells)| cells as f32).fold(f32::INFINITY, f32::min)
    }
}

/// The square nearest to `near` which lies within `all`, or else holds it.
fn slid_over(near: Rect, all: Rect) -> Rect {
    let last = near.width() as i32 - 1;
    let slide = |first: i32, a: i32, b: i32| first.clamp(a.min(b - last), a.max(b - last));
    let min =
        Cell::new(slide(near.min.x, all.min.x, all.max.x), slide(near.min.y, all.min.y, all.max.y));
    Rect { min, max: min.shifted(last, last) }
}
