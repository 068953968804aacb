//! What can be told about a mesh's triangles only from how they hang together.

use rustc_hash::FxHashMap;

use super::polygon::range_of;
use super::triangle::{Role, Triangle, cross, dot};
use crate::Mesh;
use crate::bake::recipe::Recipe;

/// A shell that spans this much of its mesh along each axis is a room or a sky, whichever way it faces.
const ROOM_SHARE: f64 = 0.9;

/// The triangles that are joined by their corners.
#[derive(Debug, Clone, Copy)]
struct Shell {
    /// The sum of a hash of each edge, signed by its direction. On a closed shell they cancel out.
    open_edges: u64,
    /// Six times its volume, if it is closed. It is negative if the faces look inwards.
    volume: f64,
    /// By axis, as the recipe places them: the least and the most.
    bounds: [[f64; 2]; 3],
}

impl Shell {
    const EMPTY: Self = Self { open_edges: 0, volume: 0.0, bounds: [[f64::MAX, f64::MIN]; 3] };

    fn extent(&self, axis: usize) -> f64 {
        self.bounds[axis][1] - self.bounds[axis][0]
    }
}

/// The role of each triangle. `is_whole` says that the mesh is all of its level.
pub(super) fn roles(mesh: &Mesh, is_whole: bool, recipe: &Recipe) -> Vec<Role> {
    let triangles = welded(mesh);
    let count = mesh.vertices().len();
    let (mut is_door, mut open_neighbours) = (vec![false; count], vec![0; count]);
    let has_door_ground = |index| recipe.doors.contains(mesh.ground(index));
    for (index, &corners) in triangles.iter().enumerate() {
        let triangle = || Triangle::new(mesh.corners(index).map(|it| recipe.place(it)), recipe);
        if has_door_ground(index) && triangle().is_some_and(|it| it.is_wall(recipe)) {
            corners.into_iter().for_each(|vertex| is_door[vertex as usize] = true);
        }
        // Away from the rim, a vertex meets each of its neighbours in two triangles.
        for [from, to] in edges(corners) {
            open_neighbours[from as usize] ^= hash([to, 0]);
            open_neighbours[to as usize] ^= hash([from, 0]);
        }
    }
    let is_solid = solids(mesh, &triangles, is_whole, recipe);
    let role = |(index, corners): (usize, &[u32; 3])| Role {
        bounds_solid: is_solid[corners[0] as usize],
        is_door: has_door_ground(index) && corners.iter().all(|&it| is_door[it as usize]),
        is_on_rim: corners.iter().any(|&it| open_neighbours[it as usize] != 0),
    };
    triangles.iter().enumerate().map(role).collect()
}

/// The triangles, with one index for all the vertices at one point.
fn welded(mesh: &Mesh) -> Vec<[u32; 3]> {
    let mut firsts = FxHashMap::default();
    // Adding zero makes both zeros alike, and the shift brings a round number's bits into the hash.
    let key = |vertex: &[f64; 3]| vertex.map(|it| (it + 0.0).to_bits()).map(|it| it ^ it >> 32);
    let first = |(index, vertex)| *firsts.entry(key(vertex)).or_insert(index);
    let firsts = Vec::from_iter((0..).zip(mesh.vertices()).map(first));
    mesh.triangles().iter().map(|corners| corners.map(|it| firsts[it as usize])).collect()
}

/// By vertex, whether it belongs to a closed shell whose faces look outwards, such as a crate.
fn solids(mesh: &Mesh, triangles: &[[u32; 3]], is_whole: bool, recipe: &Recipe) -> Vec<bool> {
    let vertices = mesh.vertices();
    let mut parents = Vec::from_iter(0..vertices.len() as u32);
    for &[a, b, c] in triangles {
        let roots = [a, b, c].map(|vertex| root(&mut parents, vertex));
        let least = roots[0].min(roots[1]).min(roots[2]);
        roots.into_iter().for_each(|root| parents[root as usize] = least);
    }
    let mut shells = FxHashMap::<u32, Shell>::default();
    for &corners in triangles {
        let root = root(&mut parents, corners[0]);
        let (shell, origin) = (shells.entry(root).or_insert(Shell::EMPTY), vertices[root as usize]);
        for [from, to] in edges(corners) {
            let signed = hash([from, to]).wrapping_sub(hash([to, from]));
            shell.open_edges = shell.open_edges.wrapping_add(signed);
            for ([least, most], at) in
                shell.bounds.iter_mut().zip(recipe.place(vertices[from as usize]))
            {
                (*least, *most) = (least.min(at), most.max(at));
            }
        }
        let [a, b, c] =
            corners.map(|it| [0, 1, 2].map(|axis| vertices[it as usize][axis] - origin[axis]));
        shell.volume += dot(a, cross(b, c));
    }
    let bounds = [0, 1, 2].map(|axis| range_of(shells.values().flat_map(|it| it.bounds[axis])));
    let spans = |shell: &Shell, axis: usize| {
        shell.extent(axis) >= ROOM_SHARE * (bounds[axis][1] - bounds[axis][0])
    };
    // A piece that is one shell is a crate or a pillar, which stands among other pieces.
    let may_have_room = is_whole || shells.len() > 1;
    let is_room = |it: &Shell| {
        may_have_room && it.extent(2) >= recipe.headroom && (0..3).all(|axis| spans(it, axis))
    };
    let is_solid = |it: &Shell| it.open_edges == 0 && it.volume > 1e-9 && !is_room(it);
    let of_vertex = |vertex| shells.get(&root(&mut parents, vertex)).is_some_and(is_solid);
    (0..vertices.len() as u32).map(of_vertex).collect()
}

fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        parents[vertex as usize] = parents[parents[vertex as usize] as usize];
        vertex = parents[vertex as usize];
    }
    vertex
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// It must not be linear, or the edges of any one triangle would cancel out.
fn hash([from, to]: [u32; 2]) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix(!(u64::from(from) << 32 | u64::from(to)))))
}
