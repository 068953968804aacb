//! The exams for route and itinerary jobs.

use npcgrid_protocol::route::{
    DISTRICT_SIDE, DISTRICT_TILES, Door, Endpoint, ItineraryGlimpse, RouteGlimpse, Spot, Square,
    Summary, Window,
};
use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, Cell};

use crate::exam_random::ExamRandom;

const STARTS: usize = 12;

/// Through rubble and across an open tile.
pub(super) fn write_route(glimpse: &mut Vec<u8>) -> Blob {
    let random = &mut ExamRandom::new();
    let tile = random.tile(3);
    let window = Window { columns: 2, squares: Packed(&[Square(0), Square::OPEN]) };
    let starts = [(); STARTS].map(|()| Spot::new(random.cell(TILE_SIDE)));
    wire::encode(
        &RouteGlimpse { window, goal: Cell::new(100, 9), starts: Packed(&starts) },
        glimpse,
    );
    tile.to_blob()
}

/// Towards a goal far outside the window, where distances are at their least exact.
pub(super) fn write_itinerary(glimpse: &mut Vec<u8>) -> Blob {
    let random = &mut ExamRandom::new();
    let (tile, mut district) = (random.tile(5), Vec::new());
    let summary = Summary::of(&tile);
    for _ in 0..DISTRICT_TILES * DISTRICT_TILES {
        if random.below(5) == 0 { &Summary::SOLID } else { &summary }.write(&mut district);
    }
    let mut ends = vec![Endpoint::new(Cell::new(70_001, 30_011), None)];
    let starts = [(); STARTS].map(|()| random.cell(DISTRICT_SIDE));
    ends.extend(starts.map(|start| Endpoint::new(start, Door::reached_from(&tile, start))));
    let window = Window { columns: 2, squares: Packed(&[Square(0); 2]) };
    wire::encode(&ItineraryGlimpse { window, ends: Packed(&ends) }, glimpse);
    Blob::new(&district)
}
