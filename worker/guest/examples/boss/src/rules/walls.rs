//! How bodies move among walls.

use npcgrid_guest::{Ground, Vec2};

/// Whether a body can be at `place`.
#[inline]
pub fn is_open(ground: &Ground, place: Vec2) -> bool {
    place.x >= 0.0 && place.y >= 0.0 && !ground.is_solid(place.x as i32, place.y as i32)
}

/// Where a body stops that is thrown from one place to another.
pub fn travel(ground: &Ground, from: Vec2, to: Vec2) -> Vec2 {
    let half_metres = (2.0 * from.distance(to)) as u32 + 1;
    let step = (to - from) / half_metres as f32;
    let mut place = from;
    for _ in 0..half_metres {
        if !is_open(ground, place + step) {
            return place;
        }
        place += step;
    }
    to
}

/// Where a body gets to that takes a `step` of under a metre, sliding along any wall.
pub fn slide(ground: &Ground, from: Vec2, step: Vec2) -> Vec2 {
    let ends = [step, Vec2::new(step.x, 0.0), Vec2::new(0.0, step.y)].map(|step| from + step);
    ends.into_iter().find(|&end| is_open(ground, end)).unwrap_or(from)
}
