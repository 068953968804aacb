//! The top of some fragments that touch one another, and whether a body can stand all over it.

use std::f64::consts::SQRT_2;

use super::fragment::{Fragment, Kind, hair, middle_of};
use super::triangle::{Incline, Triangle};
use crate::Ground;
use crate::bake::recipe::Recipe;

/// The samples along a cell's side. They take in its corners and its middle.
const ACROSS: usize = 7;
pub(super) const SAMPLES: usize = ACROSS * ACROSS;
pub(super) const MIDDLE: usize = SAMPLES / 2;
/// The widest crack between two triangles that is no hole.
const CRACK_METRES: f64 = 0.01;
/// A named ground shows through a plain floor that is up to this much higher.
const DECAL_METRES: f64 = 0.01;

/// A floor that covers its cell. Heights are in metres.
#[derive(Debug, Clone, Copy)]
pub(super) struct Floor {
    pub middle: f64,
    /// By axis: at the lesser side, and at the greater.
    pub sides: [[f64; 2]; 2],
    pub ground: Ground,
}

/// Where in a cell floors are looked for.
#[derive(Debug)]
pub(super) struct Samples {
    /// From the middle of the cell.
    offsets: [[f64; 2]; SAMPLES],
    /// [`CRACK_METRES`] in cells.
    pub crack: f64,
    /// What is left of a cell without its rim and one diagonal crack.
    least_area: f64,
}

impl Samples {
    pub fn new(recipe: &Recipe) -> Self {
        let along =
            |step: usize| (step as f64 / (ACROSS - 1) as f64 - 0.5) * (1.0 - 2.0 * hair(recipe));
        let offsets = std::array::from_fn(|index| [along(index % ACROSS), along(index / ACROSS)]);
        let crack = CRACK_METRES / recipe.cell;
        Self { offsets, crack, least_area: 1.0 - 4.0 * hair(recipe) - SQRT_2 * crack }
    }

    #[inline]
    pub fn point(&self, [x, y]: [f64; 2], sample: usize) -> [f64; 2] {
        [x + self.offsets[sample][0], y + self.offsets[sample][1]]
    }
}

/// The floor on top of a heap of solid fragments, if there is one.
pub(super) fn floor_of(
    heap: &[Fragment],
    triangles: &[Triangle],
    samples: &Samples,
    recipe: &Recipe,
) -> Option<Floor> {
    let centre = middle_of(heap.first()?.cell);
    let of = |fragment: &Fragment| &triangles[fragment.triangle as usize];
    if let [only @ Fragment { kind: Kind::Whole, .. }] = heap {
        let (triangle, [x, y]) = (of(only), centre);
        let sides = [[[x - 0.5, y], [x + 0.5, y]], [[x, y - 0.5], [x, y + 0.5]]];
        return (triangle.incline == Incline::Gentle).then(|| Floor {
            middle: triangle.height(centre),
            sides: sides.map(|sides| sides.map(|side| triangle.height(side))),
            ground: triangle.ground,
        });
    }
    heap.iter().find(|fragment| of(fragment).incline == Incline::Gentle)?;
    let top = Top::new(heap, triangles, samples)?;
    let is_hurdle = |fragment: &Fragment| {
        let [x, y] =
            fragment.peak.map(|it| (it.clamp(0.0, 1.0) * (ACROSS - 1) as f32 + 0.5) as usize);
        fragment.kind == Kind::Part
            && of(fragment).incline != Incline::Gentle
            && fragment.high > top.heights[y * ACROSS + x] + recipe.climb
    };
    let is_low = heap.iter().all(|fragment| fragment.high - heap[0].low <= recipe.climb);
    let is_even =
        || (0..2).all(|axis| (0..ACROSS).all(|line| top.is_even(axis, line, recipe.climb)));
    let is_floor = top.faces.iter().any(|face| face.incline == Incline::Gentle)
        && (is_low || (!heap.iter().any(is_hurdle) && is_even()));
    // A door shuts its whole cell, however thin it is.
    let mut grounds = top.faces.iter().map(|face| face.ground);
    let door = grounds.find(|&ground| recipe.doors.contains(ground));
    is_floor.then(|| Floor {
        middle: top.heights[MIDDLE],
        sides: [0, 1].map(|axis| top.sides(axis)),
        ground: door.unwrap_or(top.faces[MIDDLE].ground),
    })
}

/// The highest face at each sample.
struct Top<'a> {
    heights: [f64; SAMPLES],
    faces: [&'a Triangle; SAMPLES],
}

impl<'a> Top<'a> {
    /// `None` if there is a hole.
    fn new(heap: &[Fragment], triangles: &'a [Triangle], samples: &Samples) -> Option<Self> {
        let (centre, first) = (middle_of(heap[0].cell), &triangles[heap[0].triangle as usize]);
        let mut top = Self { heights: [f64::NEG_INFINITY; SAMPLES], faces: [first; SAMPLES] };
        let mut ranks = top.heights;
        for fragment in heap {
            let face = &triangles[fragment.triangle as usize];
            if face.incline == Incline::Upright {
                continue;
            }
            let lift = if face.ground == Ground::Open { 0.0 } else { DECAL_METRES };
            for (sample, rank) in ranks.iter_mut().enumerate() {
                let point = samples.point(centre, sample);
                if fragment.kind == Kind::Whole || face.covers(point, samples.crack) {
                    let height = face.height(point).max(fragment.low).min(fragment.high);
                    if height + lift > *rank {
                        (*rank, top.heights[sample], top.faces[sample]) =
                            (height + lift, height, face);
                    }
                }
            }
        }
        // A slit can pass between the samples, but not without leaving the faces short of area.
        let area: f64 = heap.iter().map(|fragment| f64::from(fragment.area)).sum();
        (top.heights.iter().all(|height| height.is_finite()) && area >= samples.least_area)
            .then_some(top)
    }

    /// Whether no step along one line of samples is too high. A steep face is one step from its foot
    /// to its brow, however many triangles it has.
    fn is_even(&self, axis: usize, line: usize, climb: f64) -> bool {
        let mut samples = Self::line(axis, line);
        let Some(mut foothold) = samples.next() else { return true };
        let slope = |sample: usize| match self.faces[sample].incline {
            Incline::Gentle => self.faces[sample].rise(axis) / (ACROSS - 1) as f64,
            _ => 0.0,
        };
        samples.all(|sample| {
            let step = (self.heights[sample] - self.heights[foothold]).abs();
            let is_low = step <= climb + slope(sample).max(slope(foothold));
            if self.faces[sample].incline == Incline::Gentle {
                foothold = sample;
            }
            is_low
        })
    }

    /// The first and the last foothold on the way through the middle.
    fn sides(&self, axis: usize) -> [f64; 2] {
        let is_foothold = |&sample: &usize| self.faces[sample].incline == Incline::Gentle;
        let footholds = || Self::line(axis, ACROSS / 2).filter(is_foothold);
        [footholds().next(), footholds().next_back()].map(|it| self.heights[it.unwrap_or(MIDDLE)])
    }

    fn line(axis: usize, line: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..ACROSS)
            .map(move |step| if axis == 0 { line * ACROSS + step } else { step * ACROSS + line })
    }
}
