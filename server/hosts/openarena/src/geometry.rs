//! Points of the level, in the game's units. Z is up.

pub type Point = [f64; 3];

/// A point as npcgrid sees it, from above.
pub fn flat([x, y, _]: Point) -> [f64; 2] {
    [x, y]
}

pub fn raised([x, y, z]: Point, height: f64) -> Point {
    [x, y, z + height]
}

/// The point that is a `share` of the way from one to another.
pub fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// The way from one point to another, from above.
pub fn offset(from: Point, to: Point) -> [f64; 2] {
    [to[0] - from[0], to[1] - from[1]]
}

pub fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

pub fn length(vector: [f64; 2]) -> f64 {
    dot(vector, vector).sqrt()
}

/// The unit vector along `vector`, unless that is zero.
pub fn direction(vector: [f64; 2]) -> Option<[f64; 2]> {
    let length = length(vector);
    (length > 0.0).then(|| vector.map(|part| part / length))
}
