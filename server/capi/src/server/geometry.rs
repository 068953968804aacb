//! Meshes and voxels, given piece by piece and baked off the tick.

use super::handle::{Game, Server, lock};
use super::values::{Grounds, layer_number};
use crate::error::{Code, Result, guard, guard_lookup};
use crate::memory::{Growing, Out, check, growing, list};

/// Triangles, in the game's own axes and units. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Mesh {
    /// Three numbers for each vertex.
    pub vertices: *const f64,
    /// How many vertices there are.
    pub vertex_count: usize,
    /// For each triangle, the places of its three vertices, from 0.
    pub triangles: *const u32,
    /// How many triangles there are.
    pub triangle_count: usize,
    /// The number of each triangle's ground. With null, all are open.
    pub grounds: *const u8,
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Mesh {}

impl Mesh {
    unsafe fn read(&self, known: &Grounds) -> Result<npcgrid::Mesh> {
        // SAFETY: the contract covers the lists that the mesh points to.
        let (vertices, triangles) = unsafe {
            (
                list("vertices", self.vertices.cast::<[f64; 3]>(), self.vertex_count)?,
                list("triangles", self.triangles.cast::<[u32; 3]>(), self.triangle_count)?,
            )
        };
        let mesh = npcgrid::Mesh::new(vertices.to_vec(), triangles.to_vec())?;
        if self.grounds.is_null() {
            return Ok(mesh);
        }
        // SAFETY: as above.
        let numbers = unsafe { list("grounds", self.grounds, self.triangle_count)? };
        let ground = |(index, &number): (usize, &u8)| {
            known.read(format_args!("the ground of triangle {index}"), number.into())
        };
        Ok(mesh.with_grounds(numbers.iter().enumerate().map(ground).collect::<Result<_>>()?)?)
    }
}

/// What one voxel is.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Voxel {
    /// Nothing.
    Air = 0,
    /// A block, on whose top NPCs can stand.
    Solid = 1,
    /// Not loaded by the game.
    Unknown = 2,
    /// A block on which no one stands, such as lava or a fence.
    Barrier = 3,
    /// NPCs wade through it, but do not put their heads under.
    Water = 4,
    /// Add the number of a ground: a block whose top is of that ground.
    Floor = 64,
    /// Add the number of a ground: no block, but a door or a bog. The floor under it gets that ground.
    Filled = 128,
}

/// A box of voxels, in the game's own axes. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Voxels {
    /// An `NpcgridVoxel` for each. x runs fastest, then y, then z.
    pub cells: *const u8,
    /// A voxel's width, in world units.
    pub size: f64,
    /// The least voxel, counted in voxels from the origin.
    pub first: [i32; 3],
    /// How many there are along each axis.
    pub counts: [u32; 3],
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Voxels {}

impl Voxels {
    unsafe fn read(&self, grounds: &Grounds) -> Result<npcgrid::Voxels> {
        check("cells", self.cells)?;
        let by_number: [_; 256] = std::array::from_fn(|number| voxel(number as u8, grounds));
        let ([width, height, _], mut fault) = (self.counts.map(|count| count as usize), None);
        // No slice is made, so that an absurd size is refused before anything rests on it.
        let voxels = npcgrid::Voxels::from_fn(self.first, self.counts, self.size, |at| {
            let [x, y, z] = at.map(|along| along as usize);
            // SAFETY: by the contract there is a cell for each voxel, and this is one of them.
            let cell = unsafe { self.cells.add((z * height + y) * width + x).read() };
            by_number[usize::from(cell)].unwrap_or_else(|| {
                fault.get_or_insert((at, cell));
                npcgrid::Voxel::Unknown
            })
        })?;
        let Some((at, cell)) = fault else { return Ok(voxels) };
        let cause =
            format_args!("the voxel at {at:?} in the box is {cell}, which is no NpcgridVoxel");
        Err(Code::Terrain.because(cause))
    }
}

fn voxel(number: u8, grounds: &Grounds) -> Option<npcgrid::Voxel> {
    use npcgrid::Voxel::{Air, Barrier, Filled, Floor, Solid, Unknown, Water};
    const FLOOR: u8 = Voxel::Floor as u8;
    const FILLED: u8 = Voxel::Filled as u8;
    match number {
        ..FLOOR => [Air, Solid, Unknown, Barrier, Water].get(usize::from(number)).copied(),
        FLOOR..FILLED => grounds.get(number - FLOOR).map(Floor),
        FILLED.. => grounds.get(number - FILLED).map(Filled),
    }
}

/// Adds a mesh to a layer, or replaces the one with this id. It takes effect on a later tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_set_mesh(
    server: *mut Server,
    layer: u32,
    id: u64,
    mesh: *const Mesh,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, mesh) = unsafe { (lock(server)?, growing("mesh", mesh, size)?) };
        // SAFETY: as above.
        let mesh = unsafe { mesh.read(&Grounds::of(game.server.settings()))? };
        Ok(game.server.set_mesh(layer_number(layer)?, id, &mesh)?)
    })
}

/// Takes a mesh out of a layer. That takes effect on a later tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_remove_mesh(server: *mut Server, layer: u32, id: u64) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| Ok(unsafe { lock(server)? }.server.remove_mesh(layer_number(layer)?, id)?))
}

/// Replaces a box of a layer's voxels. It takes effect on a later tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_set_voxels(
    server: *mut Server,
    layer: u32,
    voxels: *const Voxels,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, voxels) = unsafe { (lock(server)?, growing("voxels", voxels, size)?) };
        // SAFETY: as above.
        let voxels = unsafe { voxels.read(&Grounds::of(game.server.settings()))? };
        Ok(game.server.set_voxels(layer_number(layer)?, &voxels)?)
    })
}

/// Makes a box of voxels unknown, and frees its memory. `first` and `counts` have three numbers each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_unload_voxels(
    server: *mut Server,
    layer: u32,
    first: *const i32,
    counts: *const u32,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, first, counts) = unsafe {
            (lock(server)?, list("first", first.cast(), 1)?, list("counts", counts.cast(), 1)?)
        };
        Ok(game.server.unload_voxels(layer_number(layer)?, first[0], counts[0])?)
    })
}

/// Tells whether some of the meshes or voxels that a layer was given are not yet in force.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_is_baking(
    server: *mut Server,
    layer: u32,
    is_baking: *mut bool,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::new("is_baking", is_baking)?) };
        out.set(game.server.is_baking(layer_number(layer)?));
        Ok(())
    })
}

/// Fails if some meshes or voxels could not be baked since the last check, and says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_check_baking(server: *mut Server) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard_lookup(|| check_baking(&mut *unsafe { lock(server)? }))
}

/// Waits until all meshes and voxels are in force, and then does as `npcgrid_check_baking`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_finish_baking(server: *mut Server) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let mut game = unsafe { lock(server)? };
        game.server.finish_baking();
        check_baking(&mut game)
    })
}

fn check_baking(game: &mut Game) -> Result {
    let errors = game.server.take_bake_errors().into_iter();
    let causes = Vec::from_iter(errors.map(|(layer, error)| format!("layer {layer}: {error}")));
    if causes.is_empty() { Ok(()) } else { Err(Code::Terrain.because(causes.join("; "))) }
}
