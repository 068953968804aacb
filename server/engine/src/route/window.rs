//! Which part of a floor a job is shown. Windows are given in cells.
//!
//! A window depends on its focus alone, so that all who share a goal can share a job. On a bounded
//! floor it takes in a ring of the solid fill, by which the advisor sees that no way leads out.

use npcgrid_protocol::route::{DISTRICT_SIDE, LEG_TILES, MAX_SQUARES};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, MAX_BLOBS_PER_JOB, Rect};

use crate::terrain::Floor;

/// The districts on each side of the middle one: the most that the limit on blobs allows.
const SURVEY_DISTRICTS: i32 = 5;

const _: () = assert!((2 * SURVEY_DISTRICTS as usize + 1).pow(2) <= MAX_BLOBS_PER_JOB);
const _: () = assert!(3 * (MAX_BLOBS_PER_JOB + 2) <= MAX_SQUARES);

/// The whole floor if one job can hold it, else the tiles within a leg of `focus`.
pub fn tiles_round(floor: &Floor, focus: Cell) -> Rect {
    let near = Rect::at(focus).in_squares(TILE_SIDE).grown(LEG_TILES);
    let extent = floor.tiles().extent().filter(|_| floor.is_bounded());
    let tiles = match extent.map(|extent| extent.in_squares(TILE_SIDE)) {
        Some(all) if all.area() <= MAX_BLOBS_PER_JOB as u64 => all.grown(1),
        Some(all) => near.intersection(all.grown(1)),
        None => near,
    };
    tiles.in_cells(TILE_SIDE)
}

/// The districts round `focus`, moved over to take in as much of the floor's walls as they can.
pub fn districts_round(floor: &Floor, focus: Cell) -> Rect {
    let focus = Rect::at(focus).in_squares(DISTRICT_SIDE);
    let mut districts = focus.grown(SURVEY_DISTRICTS);
    if let Some(extent) = floor.tiles().extent() {
        let all = extent.in_squares(DISTRICT_SIDE).union(focus).grown(1);
        if all.width().max(all.height()) <= districts.width() && !floor.is_bounded() {
            districts = slid_over(focus.min, all);
        } else if floor.is_bounded() {
            districts = slid_over(focus.min, all).intersection(all);
        }
    }
    districts.in_cells(DISTRICT_SIDE)
}

/// The window nearest to that round `focus` which lies within `all`, or else holds it.
fn slid_over(focus: Cell, all: Rect) -> Rect {
    let slide = |focus: i32, first: i32, last: i32| {
        let (a, b) = (first + SURVEY_DISTRICTS, last - SURVEY_DISTRICTS);
        focus.clamp(a.min(b), a.max(b))
    };
    let middle =
        Cell::new(slide(focus.x, all.min.x, all.max.x), slide(focus.y, all.min.y, all.max.y));
    Rect::at(middle).grown(SURVEY_DISTRICTS)
}
