//! A small game that drives npcgrid: demo, experiments and benchmarks.
//!
//! It has three parts, and each uses only those before it:
//!
//! - the [`game`], with its scenarios, its simulated network and the demo;
//! - the [`studies`], which play the game many times to measure npcgrid;
//! - the [`realm`], a whole simulated online game, with its logs and their analysis.
//!
//! **Internal to npcgrid.** The `npcgrid-sim` command line is promised; the Rust names are not.
//! Linking this crate installs an allocator that counts each thread's allocations.

pub mod game;
mod random;
pub mod realm;
pub mod studies;
mod text;

pub use random::Random;
