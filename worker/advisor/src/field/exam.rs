//! The exam for field jobs.

use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::field::{
    BlockGrid, Centroid, Drift, Expansion, FalloffRecord, HeightRecord, NO_SOURCE, Personal,
    Profile, Region, Source, Subject, Walls,
};
use npcgrid_protocol::occluders::{Gap, Occluders};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, Cell};

use crate::exam_random::ExamRandom;

/// Each way of raising a distance to a power has its own arithmetic.
const DECAYS: [[f32; 4]; 2] = [[0.0, 1.0, 2.0, 3.0], [0.3, 1.5, 2.7, 4.1]];
/// Several vectors, and part of another.
const SOURCES: u16 = 43;
const SUBJECTS: u16 = 6;

/// The height of an upper storey: three metres.
const UPSTAIRS: i32 = 768;

/// A region for each expansion with each set of decays, and one among storeys.
pub(super) fn write(glimpse: &mut Vec<u8>) -> [Blob; 2] {
    let random = &mut ExamRandom::new();
    for expansion in [Expansion::Plain, Expansion::NearFar { lead_seconds: 0.7 }] {
        for decays in DECAYS {
            region(random, expansion, decays, None, glimpse);
        }
    }
    let grid = BlockGrid { cells_per_metre: 1.7, origin: [3.3, -1.9], level: 6, eye_level: 384 };
    region(random, Expansion::Plain, DECAYS[1], Some(grid), glimpse);
    [random.tile(6).to_blob(), gallery()]
}

/// A ramp, with pillars and a floor over a part of it.
fn gallery() -> Blob {
    Occluders::from_fn(512, |cells, gaps| {
        let Cell { x, y } = cells.min;
        if cells.area() == 1 && (x, y % 32) != (3, 5) {
            let (floor, is_covered) = (2 * x, (20..36).contains(&y));
            gaps.push(Gap::new(floor, floor, if is_covered { UPSTAIRS - 64 } else { 9999 }));
            gaps.extend(is_covered.then(|| Gap::new(UPSTAIRS, UPSTAIRS, 9999)));
        }
        cells.area() == 1
    })
}

fn region(
    random: &mut ExamRandom,
    expansion: Expansion,
    decays: [f32; 4],
    grid: Option<BlockGrid>,
    glimpse: &mut Vec<u8>,
) {
    // Steeper falloffs weigh more, so that none is lost in the rounding of a sum.
    let falloff = |weight: f32, decay: f32| FalloffRecord::from(Falloff { weight, decay });
    let falloffs = [0.7, -11.3, 170.9, -2900.1].into_iter().zip(decays).map(|(w, d)| falloff(w, d));
    let falloffs: Vec<FalloffRecord> = falloffs.collect();
    let source = |number: u16| {
        let drift = Drift::new(random.place().offset() * 0.2);
        Source { place: random.place(), drift, class: (number % 4) as u8 }
    };
    let sources: Vec<Source> = (0..SOURCES).map(source).collect();
    let subject = |(number, &Source { place, drift, .. }): (u16, _)| {
        let special = [SUBJECTS + number, NO_SOURCE].map(Into::into);
        Subject { place, drift, profile: 0, itself: number.into(), special }
    };
    let subjects: Vec<Subject> = (0..SUBJECTS).zip(&sources).map(subject).collect();
    let height = |_| HeightRecord((UPSTAIRS * random.below(2)).into());
    let heights = Vec::from_iter((0..grid.map_or(0, |_| SUBJECTS + SOURCES + 1)).map(height));
    let blob = grid.is_some().into();
    let region = Region {
        expansion,
        softening_metres: 0.3,
        profiles: Packed(&[Profile { sight: 45.0.into(), speed: 5.3.into() }]),
        falloffs: Packed(&falloffs),
        subjects: Packed(&subjects),
        sources: Packed(&sources),
        centroids: Packed(&[Centroid { place: random.place(), class: 1, count: 7.into() }]),
        personal: Packed(&[Personal { subject: 0, place: random.place(), falloff: falloffs[2] }]),
        walls: Packed(&[Walls { tile: [0, 0], blob }, Walls { tile: [-1, -1], blob }]),
        grid,
        heights: Packed(&heights),
    };
    wire::encode(&region, glimpse);
}
