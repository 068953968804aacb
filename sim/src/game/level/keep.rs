//! A keep of three storeys inside a wall, and a river with a bridge. North is towards lesser z.

use anyhow::Result;
use npcgrid::Link;

use super::{Block, Door, Place, Shapes, level_setup};
use crate::game::{Game, Setup};

const SIDE_METRES: u32 = 96;
const STOREY_METRES: f64 = 4.0;
const STEPS: u32 = 16;
const COURSE_METRES: f64 = 1.5;

/// Its bed is shallow enough to wade, at a price.
pub const RIVER: Block = [[14.0, -0.5, 0.0], [22.0, -0.4, 96.0]];
const BRIDGE: Block = [[13.0, -0.5, 45.0], [23.0, 0.25, 51.0]];
const ROAD: Block = [[0.0, 0.0, 46.0], [54.0, 0.5, 50.0]];

/// The outer wall, with a gate to the west and one to the south, and then the keep's own.
const WALLS: [Block; 13] = [
    [[36.0, 0.0, 22.0], [88.0, 4.0, 25.0]],
    [[85.0, 0.0, 25.0], [88.0, 4.0, 71.0]],
    [[36.0, 0.0, 25.0], [39.0, 4.0, 46.0]],
    [[36.0, 0.0, 50.0], [39.0, 4.0, 71.0]],
    [[36.0, 0.0, 71.0], [60.0, 4.0, 74.0]],
    [[64.0, 0.0, 71.0], [88.0, 4.0, 74.0]],
    [[54.0, 0.0, 36.0], [64.0, 9.5, 37.0]],
    [[67.0, 0.0, 36.0], [78.0, 9.5, 37.0]],
    [[77.0, 0.0, 37.0], [78.0, 9.5, 59.0]],
    [[54.0, 0.0, 37.0], [55.0, 9.5, 46.0]],
    [[54.0, 0.0, 50.0], [55.0, 9.5, 59.0]],
    [[54.0, 0.0, 59.0], [64.0, 9.5, 60.0]],
    [[67.0, 0.0, 59.0], [78.0, 9.5, 60.0]],
];

const SLABS: [Block; 17] = [
    // Over the gates, and over the keep's doors.
    [[36.0, 3.0, 46.0], [39.0, 4.0, 50.0]],
    [[60.0, 3.0, 71.0], [64.0, 4.0, 74.0]],
    [[54.0, 3.0, 46.0], [55.0, 9.5, 50.0]],
    [[64.0, 3.0, 59.0], [67.0, 9.5, 60.0]],
    // A gangway from the outer wall, and the wall under and over its opening.
    [[64.0, 3.5, 25.0], [67.0, 4.0, 36.0]],
    [[64.0, 0.0, 36.0], [67.0, 4.0, 37.0]],
    [[64.0, 7.0, 36.0], [67.0, 9.5, 37.0]],
    // The two upper floors, each round its stairwell.
    [[55.0, 3.5, 37.0], [77.0, 4.0, 55.0]],
    [[55.0, 3.5, 55.0], [67.0, 4.0, 59.0]],
    [[75.0, 3.5, 55.0], [77.0, 4.0, 59.0]],
    [[55.0, 7.5, 41.0], [77.0, 8.0, 59.0]],
    [[55.0, 7.5, 37.0], [67.0, 8.0, 41.0]],
    [[75.0, 7.5, 37.0], [77.0, 8.0, 41.0]],
    // Walls between rooms.
    [[66.0, 0.0, 41.0], [66.5, 3.5, 52.0]],
    [[58.0, 4.0, 47.5], [64.0, 7.5, 48.0]],
    [[67.0, 4.0, 47.5], [77.0, 7.5, 48.0]],
    [[61.0, 8.0, 47.0], [71.0, 9.5, 47.5]],
];

/// Each flight rises a storey to the east: in the yard, and then one over another in the keep.
const STAIRS: [Block; 4] = [
    [[42.0, 0.0, 25.0], [50.0, 4.0, 29.0]],
    [[77.0, 0.0, 67.0], [85.0, 4.0, 71.0]],
    [[67.0, 0.0, 55.0], [75.0, 4.0, 59.0]],
    [[67.0, 4.0, 37.0], [75.0, 8.0, 41.0]],
];

/// The west gate, the keep's west door, the south gate and the keep's south door.
const DOORS: [Block; 4] = [
    [[37.0, 0.0, 46.0], [38.0, 2.5, 50.0]],
    [[54.0, 0.0, 46.0], [55.0, 2.5, 50.0]],
    [[60.0, 0.0, 72.0], [64.0, 2.5, 73.0]],
    [[64.0, 0.0, 59.0], [67.0, 2.5, 60.0]],
];

/// Up the outside of the north wall, and of the east one.
pub const LADDERS: [[Place; 2]; 2] =
    [[[58.0, 0.0, 21.0], [58.0, 4.0, 23.0]], [[89.0, 0.0, 48.0], [87.0, 4.0, 48.0]]];

/// The settings that it is played with.
pub fn setup() -> Result<Setup> {
    level_setup(0.25)?
        .with("grounds.river.cost", 6.0)?
        .with("grounds.road.cost", 0.8)?
        .with("grounds.gate.door", true)
}

/// Its floors, walls and stairs.
pub fn shapes() -> Shapes {
    let mut shapes = Shapes::default();
    let covers = |[least, most]: &Block, x: u32, z: u32| {
        (least[0]..most[0]).contains(&f64::from(x)) && (least[2]..most[2]).contains(&f64::from(z))
    };
    // Ground under a thick wall would be the floor of a room that nobody can enter.
    shapes.squares(([0.0; 2], 1.0), [SIDE_METRES; 2], |x, z| {
        let standing = WALLS.iter().chain(&STAIRS).chain([&BRIDGE]);
        let is_bare = !standing.filter(|block| block[0][1] <= 0.0).any(|it| covers(it, x, z));
        is_bare.then_some(if covers(&RIVER, x, z) { RIVER[0][1] } else { 0.0 })
    });
    WALLS.into_iter().chain([BRIDGE]).for_each(|wall| shapes.block(wall));
    SLABS.into_iter().flat_map(courses).for_each(|slab| shapes.slab(slab));
    for [[west, low, north], [east, _, south]] in STAIRS {
        let (run, rise) = ((east - west) / f64::from(STEPS), STOREY_METRES / f64::from(STEPS));
        for step in (0..STEPS).map(f64::from) {
            let top = [west + (step + 1.0) * run, low + (step + 1.0) * rise, south];
            courses([[west + step * run, low, north], top]).for_each(|it| shapes.block(it));
        }
    }
    shapes
}

/// A box as a pile of lower ones, since one that a body could stand in would be a closed room.
fn courses([[west, low, north], [east, high, south]]: Block) -> impl Iterator<Item = Block> {
    let bottoms = (0..).map(move |course| low + COURSE_METRES * f64::from(course));
    let course = move |at: f64| [[west, at, north], [east, high.min(at + COURSE_METRES), south]];
    bottoms.take_while(move |&bottom| bottom < high).map(course)
}

/// Gives a game on its [`shapes`] the river, the road, the ladders and the doors, which are shut.
pub fn furnish(game: &mut Game) -> Result<()> {
    let painted = [("road", ROAD), ("river", RIVER)].into_iter();
    for (name, corners) in painted.chain(DOORS.map(|door| ("gate", door))) {
        let ground = game.server().ground(name)?;
        game.server_mut().paint(0, corners, ground)?;
    }
    for (id, [foot, top]) in (0..).zip(LADDERS) {
        game.server_mut().set_link(id, &Link::new((0, foot), (0, top)).two_way())?;
    }
    if let Some(solids) = game.solids_mut() {
        solids.doors = DOORS.map(|block| Door { block, is_open: false }).into();
        solids.links = LADDERS.into();
    }
    Ok(())
}
