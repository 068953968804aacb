//! The patterns that packs keep: a place for each follower, measured from the leader.

use serde::Deserialize;

use crate::chance::draw;

/// The most members of a pack.
pub(crate) const MAX_PACK_SIZE: usize = 32;
/// The depth of a row in a lattice of triangles with sides of 1.
const ROW_DEPTH: f32 = 0.866;
/// A herd stands this much wider apart, which leaves room for its disorder.
const HERD_LOOSENESS: f32 = 1.25;
/// How far from the lattice a member of a herd may stand, along each axis, in spacings.
const HERD_DISORDER: f32 = 0.25;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Shape {
    /// A filled triangle, with the leader at its tip.
    #[default]
    Arrowhead,
    /// A loose, round bunch that is different for each pack.
    Herd,
}

/// Where one follower belongs, in metres.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Place {
    /// Along the leader's trail.
    pub(crate) back: f32,
    /// Across it.
    pub(crate) aside: f32,
    /// How far out the outermost of its row stands. A row is squeezed as a whole.
    pub(crate) half_width: f32,
    /// How much further back it falls when its row is squeezed into single file.
    pub(crate) stagger: f32,
}

/// The places of a kind's packs. A pack of any size fills them from the front.
#[derive(Debug, Clone)]
pub(crate) struct Formation {
    places: Box<[Place]>,
    disorder_metres: f32,
    /// The furthest that a place is from the leader.
    pub(crate) reach_metres: f32,
}

impl Formation {
    /// For packs of up to `size`, whose members keep `spacing` metres apart.
    pub(crate) fn new(shape: Shape, size: usize, spacing: f32) -> Self {
        // Columns count in half spacings, so that each row is offset from the last.
        let reach = size as i32;
        let mut points = Vec::from_iter(
            (1..=reach)
                .flat_map(|row| (-row - 2..=row + 2).step_by(2).map(move |column| (row, column))),
        );
        let rank = |&(row, column): &(i32, i32)| match shape {
            Shape::Arrowhead => (if column.abs() > row { i32::MAX } else { row }, column.abs()),
            // The width of the least circle that holds it and has the leader on its rim.
            Shape::Herd => (100 * (3 * row * row + column * column) / row, row),
        };
        points.sort_by_key(rank);
        points.truncate(size - 1);

        let (pitch, disorder_metres) = match shape {
            Shape::Arrowhead => (spacing, 0.0),
            Shape::Herd => (spacing * HERD_LOOSENESS, spacing * HERD_DISORDER),
        };
        let place = |(index, &(row, column)): (usize, &(i32, i32))| {
            let in_row = |point: &&(i32, i32)| point.0 == row;
            let widest = points.iter().filter(in_row).map(|point| point.1.abs()).max();
            let [before, all] =
                [&points[..index], &points].map(|it| it.iter().filter(in_row).count());
            Place {
                back: row as f32 * ROW_DEPTH * pitch,
                aside: column as f32 * 0.5 * pitch,
                half_width: widest.unwrap_or(0) as f32 * 0.5 * pitch + disorder_metres,
                stagger: before as f32 / all as f32 * ROW_DEPTH * pitch,
            }
        };
        let places = Box::from_iter(points.iter().enumerate().map(place));
        let reaches = places.iter().map(|place| libm::hypotf(place.back, place.half_width));
        Self { reach_metres: reaches.fold(0.0, f32::max), places, disorder_metres }
    }

    /// The place of a pack's `follower`, counted from zero.
    #[inline]
    pub(crate) fn place(&self, follower: usize, pack: u32) -> Place {
        let mut place = self.places[follower];
        if self.disorder_metres > 0.0 {
            let [back, aside] = [0, 1].map(|axis| draw([pack, follower as u32, axis]));
            place.back += (2.0 * back - 1.0) * self.disorder_metres;
            place.aside += (2.0 * aside - 1.0) * self.disorder_metres;
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arrowhead_of_six_is_a_triangle() {
        let places = Formation::new(Shape::Arrowhead, 6, 2.0).places;
        let rows = Vec::from_iter(places.iter().map(|it| ((it.back / 1.732).round(), it.aside)));
        assert_eq!(rows, [(1.0, -1.0), (1.0, 1.0), (2.0, 0.0), (2.0, -2.0), (2.0, 2.0)]);
    }

    #[test]
    fn no_two_places_of_any_pack_are_within_half_a_spacing() {
        for (shape, pack) in (1..40).flat_map(|id| [(Shape::Arrowhead, id), (Shape::Herd, id)]) {
            let formation = Formation::new(shape, MAX_PACK_SIZE, 1.0);
            let followers = (0..MAX_PACK_SIZE - 1).map(|follower| formation.place(follower, pack));
            let places = Vec::from_iter(followers.chain([Place::default()]));
            for (a, b) in (0..MAX_PACK_SIZE).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let (a, b) = (places[a], places[b]);
                assert!(libm::hypotf(a.back - b.back, a.aside - b.aside) > 0.5, "{a:?} {b:?}");
            }
            assert!(formation.reach_metres < 9.0, "{shape:?}");
        }
    }
}
