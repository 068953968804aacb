//! Who stands where when a battle begins.

use std::ops::RangeInclusive;

use crate::Random;
use crate::game::point::{Point, advanced, distance};

/// NPCs in a square kilometre, and as many players. A camp then sees about one other, and a party
/// meets a camp every quarter of a minute.
pub const USUAL_DENSITY: f64 = 400.0;
const CAMP_SIZES: RangeInclusive<usize> = 1..=20;
const PARTY_SIZES: RangeInclusive<usize> = 24..=48;
/// The ground for each body in a camp, and in a party.
const SQUARE_METRES: [f64; 2] = [40.0, 25.0];
/// No party starts closer to a camp, unless so many draws find no such place.
const HEAD_START_METRES: f64 = 90.0;
const MAX_DRAWS: usize = 20;

/// The two sides, and the ground that they fight over.
#[derive(Debug, Clone)]
pub struct Deployment {
    /// Parties keep within a square of this side, whose least corner is the origin.
    pub(super) side_metres: f64,
    pub(super) npcs: Vec<Point>,
    /// Each with its heading.
    pub(super) parties: Vec<(Vec<Point>, Point)>,
    /// The mean hit points of an NPC, and of a player.
    pub(super) hit_points: [f64; 2],
    /// Whether players leave alone the NPCs that leave them alone, and chase the others anywhere.
    pub(super) is_skirmish: bool,
}

impl Deployment {
    /// Camps of 1 to 20 NPCs and parties of two to four dozen players, as many of one as of the
    /// other and as strong, with `density` of each in a square kilometre.
    pub fn battle(each_side: usize, density: f64, random: &mut Random) -> Self {
        let side_metres = 1000.0 * (each_side as f64 / density).sqrt();
        let (mut npcs, mut camps) = (Vec::new(), Vec::new());
        for size in sizes(each_side, CAMP_SIZES, random) {
            camps.push(random.point(0.0..side_metres));
            npcs.extend(cluster(camps[camps.len() - 1], size, SQUARE_METRES[0]));
        }
        camps.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut parties = Vec::new();
        for size in sizes(each_side, PARTY_SIZES, random) {
            let is_clear = |at: &Point| {
                let [west, east] = [-HEAD_START_METRES, HEAD_START_METRES]
                    .map(|by| camps.partition_point(|camp| camp[0] < at[0] + by));
                camps[west..east].iter().all(|&camp| distance(camp, *at) > HEAD_START_METRES)
            };
            let clear = (0..MAX_DRAWS).map(|_| random.point(0.0..side_metres)).find(is_clear);
            let middle = clear.unwrap_or_else(|| random.point(0.0..side_metres));
            parties.push((cluster(middle, size, SQUARE_METRES[1]).collect(), random.direction()));
        }
        Self { side_metres, npcs, parties, hit_points: [100.0; 2], is_skirmish: false }
    }

    /// One party that walks up to a camp of four times its number and ten more. The NPCs are from
    /// half as tough as the players to half as tough again.
    pub fn skirmish(players: usize, random: &mut Random) -> Self {
        let (middle, heading) = ([1000.0; 2], random.direction());
        let npcs = cluster(middle, 4 * players + 10, SQUARE_METRES[0]).collect();
        let party = cluster(advanced(middle, heading, -150.0), players, SQUARE_METRES[1]).collect();
        let hit_points = [random.between(50.0..150.0), 100.0];
        Self {
            side_metres: 2000.0,
            npcs,
            parties: vec![(party, heading)],
            hit_points,
            is_skirmish: true,
        }
    }
}

/// Sizes drawn from `range` that add up to `total`. The last is what is left.
fn sizes(mut total: usize, range: RangeInclusive<usize>, random: &mut Random) -> Vec<usize> {
    let draw = || {
        let size = (range.start() + random.below(range.end() - range.start() + 1)).min(total);
        total -= size;
        (size > 0).then_some(size)
    };
    std::iter::from_fn(draw).collect()
}

/// A disc filled evenly, as a sunflower is with seeds.
fn cluster(middle: Point, size: usize, square_metres: f64) -> impl Iterator<Item = Point> {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    (0..size).map(move |number| {
        let (sine, cosine) = libm::sincos(GOLDEN_ANGLE * number as f64);
        advanced(
            middle,
            [cosine, sine],
            (square_metres * (number as f64 + 0.5) / std::f64::consts::PI).sqrt(),
        )
    })
}
