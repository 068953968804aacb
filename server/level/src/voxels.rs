//! A box of voxels, as a game hands it over.

use std::fmt;
use std::sync::Arc;

use npcgrid_engine::ground::{Ground, GroundSet};

use crate::error::{LevelError, invalid};
use crate::limits;

/// What one cube of the world is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Voxel {
    /// NPCs walk and see through it.
    Air,
    /// A block. Its top is open ground.
    Solid,
    /// Not loaded by the game. NPCs neither enter it nor see through it.
    Unknown,
    /// A block whose top is this ground.
    Floor(Ground),
    /// Air that gives this ground to the floor that it stands on, such as a door or a hedge.
    Filled(Ground),
    /// A block on which nobody stands, such as a fence or lava.
    Barrier,
    /// Air in which no head may be: NPCs wade, but do not go under.
    Water,
}

/// A box of voxels, in the game's own axes. It is cheap to clone.
///
/// Voxel `[i, j, k]` is the cube from `[i, j, k] * size` to `[i + 1, j + 1, k + 1] * size`.
#[derive(Clone, PartialEq)]
pub struct Voxels {
    pub(crate) first: [i32; 3],
    pub(crate) counts: [u32; 3],
    pub(crate) size: f64,
    /// The first axis runs fastest.
    pub(crate) voxels: Arc<[Voxel]>,
    pub(crate) grounds: GroundSet,
}

impl Voxels {
    /// The box of so many `counts` that starts at the voxel `first`. `size` is a voxel's width in
    /// world units. `voxel` is called with each offset from `first`, and the first axis runs fastest.
    ///
    /// A box has at most 67,108,864 voxels, and 1 to 16,384 along each side.
    pub fn from_fn(
        first: [i32; 3],
        counts: [u32; 3],
        size: f64,
        voxel: impl FnMut([u32; 3]) -> Voxel,
    ) -> Result<Self, LevelError> {
        counts.into_iter().try_for_each(|count| limits::VOXEL_SIDE.check(count))?;
        limits::VOXELS.check(counts.map(u64::from).iter().product::<u64>())?;
        if counts.contains(&0) {
            return Err(invalid(format!("a box of {counts:?} voxels is empty")));
        } else if !(size.is_finite() && size > 0.0) {
            return Err(invalid(format!("a voxel's size must be more than zero, not {size}")));
        }
        let [across, along, _] = counts;
        let offset = |index| [index % across, index / across % along, index / across / along];
        let voxels: Arc<[Voxel]> = (0..counts.iter().product()).map(offset).map(voxel).collect();
        let grounds = voxels.iter().filter_map(|voxel| match voxel {
            Voxel::Floor(ground) | Voxel::Filled(ground) => Some(*ground),
            _ => None,
        });
        Ok(Self { first, counts, size, grounds: grounds.collect(), voxels })
    }
}

impl fmt::Debug for Voxels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Voxels({:?} from {:?})", self.counts, self.first)
    }
}
