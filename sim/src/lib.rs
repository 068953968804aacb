//! A small game that drives npcgrid: demo, experiments and benchmarks.
//!
//! A [`scenario`] plays the [`game`] over one of the library's drivers or over a simulated
//! [`network`]. Each [`experiment`] and [`bench`](mod@bench)mark has the [`runner`] do so many times,
//! and so does a [`sweep`] that a user describes in a file.
//!
//! **Internal to npcgrid.** The `npcgrid-sim` command line is promised; the Rust names are not.
//! Linking this crate installs an allocator that counts each thread's allocations.

#[macro_use]
mod words;

pub mod bench;
pub mod demo;
pub mod experiment;
pub mod faults;
mod flags;
pub mod game;
pub mod lag;
pub mod mine;
pub mod network;
mod random;
pub mod realm;
pub mod runner;
pub mod scenario;
pub mod sweep;
mod text;

pub use random::Random;
