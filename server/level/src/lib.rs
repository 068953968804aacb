//! Reads level files, and bakes triangles and voxels into floors.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate.
