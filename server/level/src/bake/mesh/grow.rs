//! Grows a navmesh back out to the walls from which its maker kept it.

use super::fragment::{Fragment, Kind, middle_of};
use super::polygon::range_of;
use super::top::{MIDDLE, SAMPLES, Samples};
use super::triangle::{Incline, Triangle, dot};
use crate::bake::recipe::Recipe;

/// Two rims face each other if the cosine between the ways to them is less than this.
const FACING: f64 = -0.3;

/// Adds to a cell's `solids` the floors that grow from the rims near it. Both go from the lowest up.
pub(super) fn grow<'a>(
    storeys: impl Iterator<Item = &'a [Fragment]>,
    solids: &mut Vec<Fragment>,
    triangles: &[Triangle],
    samples: &Samples,
    recipe: &Recipe,
) {
    let reach = recipe.climb + recipe.cell;
    let is_face = |it: &&Fragment| {
        it.kind == Kind::Whole || triangles[it.triangle as usize].incline != Incline::Upright
    };
    let mut faces = solids.iter().filter(is_face).peekable();
    let (mut floors, mut added) = (Vec::<Fragment>::new(), Vec::new());
    for near in storeys {
        let [low, high] = range_of(near.iter().flat_map(|it| [it.low - reach, it.high + reach]));
        floors.extend(std::iter::from_fn(|| faces.next_if(|it| it.low <= high)));
        floors.retain(|it| it.high >= low);
        let floor = grown(near, &floors, triangles, samples);
        floors.extend(floor);
        added.extend(floor);
    }
    if !added.is_empty() {
        solids.append(&mut added);
        solids.sort_by(|a, b| a.low.total_cmp(&b.low));
    }
}

/// The floor that grows over a cell from the rims `near` it, which are all on one storey. `floors`
/// are the cell's own on that storey.
fn grown(
    near: &[Fragment],
    floors: &[Fragment],
    triangles: &[Triangle],
    samples: &Samples,
) -> Option<Fragment> {
    let cell = near.first()?.cell;
    let (centre, of) = (middle_of(cell), |it: &Fragment| &triangles[it.triangle as usize]);
    let is_covered = |point: &[f64; 2]| {
        floors.iter().any(|it| it.kind == Kind::Whole || of(it).covers(*point, samples.crack))
    };
    let points = (MIDDLE..SAMPLES).chain(0..MIDDLE).map(|sample| samples.point(centre, sample));
    let mut holes = points.filter(|point| !is_covered(point)).peekable();
    let probe = *holes.peek()?;
    let reaches = |triangle: &Triangle, point| {
        let way = triangle.way_from(point);
        dot(way, way).sqrt() <= triangle.growth + samples.crack
    };
    if !holes.all(|point| near.iter().any(|it| reaches(of(it), point))) {
        return None;
    }
    let ways = near.iter().map(|fragment| (fragment, of(fragment).way_from(probe)));
    let (nearest, way) = ways.clone().min_by(|a, b| dot(a.1, a.1).total_cmp(&dot(b.1, b.1)))?;
    // The gap between two rims is all that is left of a wall or a pit, and must not close.
    let faces = |other| dot(way, other) < FACING * (dot(way, way) * dot(other, other)).sqrt();
    let is_gap = ways.into_iter().any(|(_, other)| faces(other));
    (!is_gap).then(|| Fragment::whole(cell, nearest.triangle, of(nearest)))
}
