//! Reads level files, and bakes triangles and voxels into floors.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate.
//!
//! | Module | Job |
//! |---|---|
//! | `mesh`, `voxels` | Geometry, as a game hands it over |
//! | `bake` | From geometry to the engine's tiles |
//! | `pieces` | The same for a level that changes while the game runs |
//! | `file` | From a file to a mesh or a map |
//! | `survey` | A level's size, storeys and islands |

mod bake;
mod error;
pub mod file;
mod limits;
mod mesh;
pub mod pieces;
mod survey;
mod voxels;

pub use bake::{Recipe, bake_mesh, bake_voxels};
pub use error::LevelError;
pub use mesh::Mesh;
use npcgrid_engine::ground::Ground;
pub use survey::{Survey, survey};
pub use voxels::{Voxel, Voxels};
