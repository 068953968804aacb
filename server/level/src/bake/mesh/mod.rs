//! Finds the open spaces among triangles.
//!
//! Triangles are cut into fragments, one for each cell. The fragments of a cell that lie close over
//! one another make a heap, and between two heaps is a space. Recast works alike, but keeps only a
//! heap's lowest and highest point. That cannot tell a floor from a corner of one, or a stair from a
//! wall, unless the cells are much smaller than a body.

mod fragment;
mod grow;
mod lines;
mod piece;
mod polygon;
mod roles;
mod top;
mod triangle;

use npcgrid_engine::terrain::Stack;
use npcgrid_protocol::tile::TileAt;

use self::fragment::{Fragment, Kind, middle_of};
pub(crate) use self::piece::Piece;
use self::top::{Samples, floor_of};
use self::triangle::{Incline, Triangle};
use super::columns::{Columns, SIDE, Space};
use super::recipe::Recipe;
use crate::{LevelError, limits};

/// A gap that is no higher than this, or than a step, is as good as solid.
const LEAST_GAP_METRES: f64 = 0.05;
/// From a cell's middle to a point that no modeller puts an edge through.
const OFF_CENTRE: [f64; 2] = [0.012_345_678_9, 0.037_182_818_3];

/// Keeps its memory from one tile to the next.
#[derive(Debug, Default)]
pub(crate) struct Rasteriser {
    triangles: Vec<Triangle>,
    fragments: Vec<Fragment>,
    /// Those of the cell in hand.
    solids: Vec<Fragment>,
    near: Vec<Fragment>,
    columns: Columns,
}

impl Rasteriser {
    /// One tile, unless the pieces have nothing in it.
    pub fn bake<'a>(
        &mut self,
        at: TileAt,
        pieces: impl IntoIterator<Item = &'a Piece>,
        recipe: &Recipe,
    ) -> Result<Option<Stack>, LevelError> {
        let Self { triangles, fragments, solids, near, columns } = self;
        triangles.clear();
        fragments.clear();
        columns.clear();
        for triangle in pieces.into_iter().flat_map(|piece| piece.triangles(at, recipe)) {
            let before = fragments.len();
            fragment::cut(triangles.len() as u32, &triangle, recipe, fragments);
            limits::TILE_FRAGMENTS.check(fragments.len())?;
            triangles.extend((fragments.len() > before).then_some(triangle));
        }
        sort(fragments);
        if lines::settle(fragments, triangles, recipe) {
            sort(fragments);
        }
        let (samples, mut rest) = (Samples::new(recipe), &fragments[..]);
        for cell in 0..(SIDE * SIDE) as u16 {
            let all;
            (all, rest) = rest.split_at(rest.iter().take_while(|it| it.cell == cell).count());
            solids.clear();
            solids.extend(all.iter().filter(|it| it.is_solid()));
            near.clear();
            near.extend(all.iter().filter(|it| it.kind == Kind::Near));
            grow::grow(heaps(near, recipe, |_| 0), solids, triangles, &samples, recipe);
            Column { solids, all, triangles, recipe }.find_spaces(&samples, columns);
            columns.end_cell()?;
        }
        columns.stack(&recipe.world)
    }
}

fn sort(fragments: &mut [Fragment]) {
    fragments.sort_by(|a, b| a.cell.cmp(&b.cell).then_with(|| a.low.total_cmp(&b.low)));
}

/// The fragments over one cell, from the lowest up.
struct Column<'a> {
    solids: &'a [Fragment],
    all: &'a [Fragment],
    triangles: &'a [Triangle],
    recipe: &'a Recipe,
}

impl Column<'_> {
    fn find_spaces(&self, samples: &Samples, columns: &mut Columns) {
        let Self { solids, triangles, recipe, .. } = *self;
        let mut heaps = heaps(solids, recipe, |it| self.depth_gained(it)).peekable();
        let mut doors = self.all.iter().filter(|it| it.kind == Kind::Door).peekable();
        while let Some(heap) = heaps.next() {
            let over = heaps.peek().map(|heap| &heap[0]);
            let lowest = over.map_or(f64::INFINITY, |it| it.low);
            let space = floor_of(heap, triangles, samples, recipe).and_then(|floor| {
                // Over a ramp, a ceiling that slopes as well is judged at the middle like the floor.
                let face = over.filter(|it| self.triangle(it).incline != Incline::Upright);
                let dip =
                    floor.middle - floor.sides.into_iter().flatten().fold(floor.middle, f64::min);
                let ceiling = lowest + face.map_or(0.0, |it| dip.min(0.5 * (it.high - it.low)));
                let body = floor.middle + recipe.climb.min(0.5 * recipe.headroom);
                // A door that ends under this body is under all the later ones too.
                while doors.next_if(|it| it.high <= body).is_some() {}
                let door = doors.peek().filter(|it| it.low < floor.middle + recipe.headroom);
                let ground = door.map_or(floor.ground, |it| self.triangle(it).ground);
                (ceiling - floor.middle >= recipe.headroom).then(|| {
                    Space::level(floor.middle, ceiling, Some(ground)).with_sides(floor.sides)
                })
            });
            let highest = || heap.iter().map(|it| it.high).fold(f64::MIN, f64::max);
            columns.push(space.unwrap_or_else(|| Space::level(highest(), lowest, None)));
        }
    }

    /// One if going up through a fragment leads into a closed shape, and minus one if out of one.
    fn depth_gained(&self, fragment: &Fragment) -> i32 {
        let (triangle, [x, y]) = (self.triangle(fragment), middle_of(fragment.cell));
        let is_crossed = triangle.role.bounds_solid
            && triangle.covers([x + OFF_CENTRE[0], y + OFF_CENTRE[1]], 0.0);
        if is_crossed { -triangle.normal[2].signum() as i32 } else { 0 }
    }

    fn triangle(&self, fragment: &Fragment) -> &Triangle {
        &self.triangles[fragment.triangle as usize]
    }
}

/// Splits a cell's fragments at each gap that is higher than a step, and is not inside a solid.
fn heaps<'a>(
    mut rest: &'a [Fragment],
    recipe: &Recipe,
    depth_gained: impl Fn(&Fragment) -> i32,
) -> impl Iterator<Item = &'a [Fragment]> {
    let gap = recipe.climb.max(LEAST_GAP_METRES);
    std::iter::from_fn(move || {
        let (mut high, mut depth) = (rest.first()?.low, 0);
        let belongs = |fragment: &&Fragment| {
            let belongs = depth > 0 || fragment.low <= high + gap;
            (high, depth) = (high.max(fragment.high), depth + depth_gained(fragment));
            belongs
        };
        let heap;
        (heap, rest) = rest.split_at(rest.iter().take_while(belongs).count());
        Some(heap)
    })
}
