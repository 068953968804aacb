//! A mesh that has been checked, with its triangles sorted by tile.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use npcgrid_protocol::tile::{TILE_SIDE, TileAt};

use super::polygon::{Polygon, range_of};
use super::roles::roles;
use super::triangle::{Incline, Role, Triangle};
use crate::bake::columns::{MARGIN, origin_of};
use crate::bake::recipe::Recipe;
use crate::limits::{self, Claim, Limit, Quota};
use crate::{LevelError, Mesh};

/// What the index spends on a tile, counted in triangles.
const TRIANGLES_PER_TILE: usize = 8;
/// How much of a navmesh may be steeper than `slope`.
const MAX_STEEP_SHARE: f64 = 0.02;

/// The triangles that reach each tile or its margin.
type Index = BTreeMap<TileAt, Vec<u32>>;

#[derive(Debug)]
pub(crate) struct Piece {
    mesh: Mesh,
    roles: Vec<Role>,
    /// How many cells its rim grows by.
    growth: f64,
    tiles: Index,
    _claim: Claim,
}

impl Piece {
    /// `is_whole` says that the mesh is all of its level.
    pub fn new(
        mesh: &Mesh,
        is_whole: bool,
        recipe: &Recipe,
        quota: &Quota,
    ) -> Result<Self, LevelError> {
        let roles = LazyCell::new(|| roles(mesh, is_whole, recipe));
        let (tiles, growth) = index(mesh, recipe, |triangle| roles[triangle].is_on_rim)?;
        let count = mesh.triangles().len().max(mesh.vertices().len() / 2);
        let _claim = quota.claim(count + TRIANGLES_PER_TILE * tiles.len())?;
        Ok(Self { mesh: mesh.clone(), roles: roles.to_vec(), growth, tiles, _claim })
    }

    /// Whether a mesh is within the limits on one piece. It welds only a mesh that grows.
    pub fn check(mesh: &Mesh, recipe: &Recipe) -> Result<(), LevelError> {
        let roles = LazyCell::new(|| roles(mesh, false, recipe));
        index(mesh, recipe, |triangle| roles[triangle].is_on_rim).map(drop)
    }

    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The tiles that it bears on.
    pub fn tiles(&self) -> impl Iterator<Item = TileAt> {
        self.tiles.keys().copied()
    }

    /// The triangles that bear on a tile, in its cells.
    pub(super) fn triangles(&self, at: TileAt, recipe: &Recipe) -> impl Iterator<Item = Triangle> {
        let origin = origin_of(at);
        self.tiles.get(&at).into_iter().flatten().filter_map(move |&index| {
            let (index, role) = (index as usize, self.roles[index as usize]);
            let corners = self.mesh.corners(index).map(|corner| {
                let [x, y, height] = recipe.place(corner);
                [x - f64::from(origin.x), y - f64::from(origin.y), height]
            });
            let mut triangle = Triangle::new(corners, recipe)?;
            (triangle.ground, triangle.role) = (self.mesh.ground(index), role);
            triangle.growth = if role.is_on_rim { self.growth } else { 0.0 };
            Some(triangle)
        })
    }
}

/// Sorts a mesh's triangles by tile, within the limits. It also gives how many cells the rim grows by.
fn index(
    mesh: &Mesh,
    recipe: &Recipe,
    is_on_rim: impl Fn(usize) -> bool,
) -> Result<(Index, f64), LevelError> {
    let count = mesh.triangles().len();
    let placed = || (0..count).map(|index| mesh.corners(index).map(|it| recipe.place(it)));
    let used = || (0..count).flat_map(|index| mesh.corners(index));
    used().try_for_each(|corner| recipe.check_point(corner))?;
    let too_large = |limit: Limit| {
        let [x, y, z] = [0, 1, 2].map(|axis| range_of(used().map(|corner| corner[axis])));
        let [least, most] = [0, 1].map(|end| [x[end], y[end], z[end]]);
        LevelError::TooLarge(format!(
            "the mesh reaches from {least:?} to {most:?}, which is {}: look for a stray vertex, \
             or see to `unit` and `cell` under [world]",
            limit.error()
        ))
    };
    let usual = || if is_navmesh(placed(), recipe) { recipe.usual_inset } else { 0.0 };
    let growth = recipe.world.inset.map_or_else(usual, |inset| inset.metres()) / recipe.cell;
    let check_cells = |cells: f64| match cells <= limits::COVERED_CELLS.most as f64 {
        true => Ok(()),
        false => Err(too_large(limits::COVERED_CELLS)),
    };
    check_cells(placed().map(|corners| cells_under(corners, 0.0)).sum())?;
    let growths = || (0..count).map(|it| if growth > 0.0 && is_on_rim(it) { growth } else { 0.0 });
    check_cells(placed().zip(growths()).map(|(it, growth)| cells_under(it, growth)).sum())?;

    let mut tiles = Index::new();
    for ((index, corners), growth) in (0..).zip(placed()).zip(growths()) {
        for at in tiles_under(Polygon::new(corners), f64::from(MARGIN) + growth) {
            tiles.entry(at).or_default().push(index);
            if tiles.len() as u64 > limits::TILES.most {
                return Err(too_large(limits::TILES));
            }
        }
    }
    Ok((tiles, growth))
}

/// Whether a mesh is all floor, but for the odd sliver.
fn is_navmesh(triangles: impl Iterator<Item = [[f64; 3]; 3]>, recipe: &Recipe) -> bool {
    let (mut area, mut steep_area) = (0.0, 0.0);
    for triangle in triangles.filter_map(|corners| Triangle::new(corners, recipe)) {
        if triangle.is_wall(recipe) {
            return false;
        }
        area += triangle.area;
        steep_area += if triangle.incline == Incline::Gentle { 0.0 } else { triangle.area };
    }
    steep_area < MAX_STEEP_SHARE * area
}

/// How many cells a triangle touches, on average over where the grid may lie.
fn cells_under(corners @ [a, b, c]: [[f64; 3]; 3], growth: f64) -> f64 {
    let area = 0.5 * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs();
    let [[west, east], [north, south]] = [0, 1].map(|axis| range_of(corners.map(|it| it[axis])));
    let side = 1.0 + 2.0 * growth;
    area + (east - west + south - north) * side + side * side
}

/// The tiles that come within `reach` cells of a polygon.
fn tiles_under(polygon: Polygon, reach: f64) -> impl Iterator<Item = TileAt> {
    let side = f64::from(TILE_SIDE);
    let over = move |[least, most]: [f64; 2]| -> RangeInclusive<i32> {
        ((least - reach) / side).floor() as i32..=((most + reach) / side).floor() as i32
    };
    over(polygon.range(1)).flat_map(move |y| {
        let north = f64::from(y) * side;
        let row = polygon.between(1, [north - reach, north + side + reach]);
        row.into_iter().flat_map(move |row| over(row.range(0))).map(move |x| TileAt { x, y })
    })
}
