//! A small game that drives npcgrid: demo, experiments and benchmarks.
//!
//! **Internal to npcgrid.** The `npcgrid-sim` command line is promised; the Rust names are not.

pub mod network;
mod random;
pub mod runner;

pub use random::Random;
