//! Plane geometry on the plain pairs that the library takes and gives.

/// A position or a velocity, in metres.
pub type Point = [f64; 2];

/// A terrain square's column and row.
pub type Cell = [i32; 2];

/// The distance between two points.
pub fn distance(from: Point, to: Point) -> f64 {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    (dx * dx + dy * dy).sqrt()
}

/// The unit vector from one point towards another, or zero if they are the same.
pub fn direction(from: Point, to: Point) -> Point {
    let length = distance(from, to).max(f64::MIN_POSITIVE);
    [(to[0] - from[0]) / length, (to[1] - from[1]) / length]
}

/// `from + step * times`.
pub fn advanced(from: Point, step: Point, times: f64) -> Point {
    [from[0] + step[0] * times, from[1] + step[1] * times]
}

/// The point a `share` of the way from `from` to `to`.
pub fn along(from: Point, to: Point, share: f64) -> Point {
    advanced(from, [to[0] - from[0], to[1] - from[1]], share)
}

/// The square that holds `point`.
pub fn cell_of(point: Point) -> Cell {
    point.map(|coordinate| coordinate.floor() as i32)
}

/// The middle of a square.
pub fn centre_of(cell: Cell) -> Point {
    cell.map(|index| f64::from(index) + 0.5)
}
