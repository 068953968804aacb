//! Places where a body has room: the nearest, and a random one that it can walk to.

use npcgrid_protocol::{Cell, Vec2};
use rustc_hash::FxHashSet;

use super::floor::Floor;
use super::footprint::Footprint;
use super::spans::MIDDLE;
use super::walls::{Footing, Walls};
use crate::ground::GroundSet;
use crate::position::Position;

/// The nearest place is looked for no further off than this.
const MAX_NEAREST_CELLS: i32 = 256;
/// A random place is drawn from a lattice with at most this many steps from its middle to its edge.
const LATTICE_STEPS: f32 = 48.0;
/// Bounds that lattice where storeys lie over one another.
const MAX_LATTICE_POINTS: usize = 1 << 15;

impl Floor {
    /// The nearest place within `metres` of `position` at which a body of `radius` has room.
    pub(crate) fn nearest_place(
        &self,
        position: Position,
        metres: f32,
        (radius, closed): (f32, GroundSet),
    ) -> Option<Position> {
        let (cell, scale) = (self.cell_of(position), self.world.cells_per_metre as f32);
        let room_at =
            |place: Position| match Walls::unchecked(self, place, radius, closed)?.footing() {
                Footing::Free(walls) if walls.fits() => Some(place),
                _ => None,
            };
        let own = self.spans(cell).filter_map(|span| room_at(position.at_height(span.height())));
        let level = position.at_height(if self.has_heights() {
            position.height
        } else {
            Default::default()
        });
        let mut best = nearest(None, own, level);
        // A body of an even size has most room on the corner of a cell.
        let within = if Footprint::new(radius, scale).size % 2 == 1 { MIDDLE } else { Vec2::ZERO };
        for ring in 0..=((metres * scale) as i32 + 1).min(MAX_NEAREST_CELLS) {
            if best.is_some_and(|best| level.distance(best) * scale <= ring as f32 - 1.0) {
                break;
            }
            let spans = ring_of(cell, ring).flat_map(|cell| self.spans(cell));
            let open = spans.filter(|span| span.is_open(closed));
            let places = open.map(|span| self.position(span.cell, within).at_height(span.height()));
            best = nearest(best, places.filter_map(room_at), level);
        }
        best.filter(|&best| level.distance(best) <= metres)
    }

    /// A place that a body at `start`, where it has room, can walk to without going further than
    /// `metres` from there. `draw` is from 0 to 1, and spreads the places evenly over that ground.
    pub(crate) fn random_place(
        &self,
        start: Position,
        metres: f32,
        (radius, closed): (f32, GroundSet),
        draw: f32,
    ) -> Position {
        let scale = self.world.cells_per_metre as f32;
        let stride = (metres * scale / LATTICE_STEPS).ceil().max(1.0) / scale;
        // On the lattice of cells, a body lines up with every door that it fits.
        let within = if Footprint::new(radius, scale).size % 2 == 1 { MIDDLE } else { Vec2::ZERO };
        let anchors = ring_of(self.cell_of(start), 0).chain(ring_of(self.cell_of(start), 1));
        let walls = Walls::round(self, start, radius, closed);
        let first = anchors.map(|cell| start.to(self.position(cell, within))).find(|&step| {
            step.length() <= metres && walls.is_some_and(|walls| walls.is_clear(step))
        });
        let mut places = vec![self.moved(start, first.unwrap_or_default())];
        let key = |place: Position| {
            let Vec2 { x, y } = (start.to(place) - first.unwrap_or_default()) * stride.recip();
            let span = self.span_at(self.cell_of(place), place.height);
            (x.round() as i32, y.round() as i32, span.map(|span| span.height()))
        };
        let (mut seen, mut done) = (FxHashSet::from_iter([key(places[0])]), 0);
        while let Some(&place) = places.get(done).filter(|_| places.len() < MAX_LATTICE_POINTS) {
            done += 1;
            let Some(walls) = Walls::round(self, place, radius, closed) else { continue };
            for (x, y) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)] {
                let step = Vec2::new(x, y) * stride;
                let next = self.moved(place, step);
                let is_new = start.to(next).length() <= metres && !seen.contains(&key(next));
                if is_new && walls.is_clear(step) {
                    seen.insert(key(next));
                    places.push(next);
                }
            }
        }
        places[((draw * places.len() as f32) as usize).min(places.len() - 1)]
    }
}

fn nearest(
    best: Option<Position>,
    others: impl Iterator<Item = Position>,
    to: Position,
) -> Option<Position> {
    best.into_iter().chain(others).min_by(|&a, &b| to.distance(a).total_cmp(&to.distance(b)))
}

/// The cells that are `ring` from `centre` along one axis, and no further along the other.
fn ring_of(centre: Cell, ring: i32) -> impl Iterator<Item = Cell> {
    let sides = (-ring..ring).flat_map(move |i| [(i, -ring), (ring, i), (-i, ring), (-ring, -i)]);
    sides.chain((ring == 0).then_some((0, 0))).map(move |(dx, dy)| centre.shifted(dx, dy))
}
