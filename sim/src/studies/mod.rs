//! Measurements of npcgrid, made by playing the game many times.
//!
//! The [`runner`] plays the trials of each [`experiment`] and [`bench`](mod@bench)mark, and of a
//! [`sweep`] that a user describes in a file. [`faults`] checks invariants under injected faults,
//! and [`mine`] runs the pattern miner on a file.

pub mod bench;
pub mod experiment;
pub mod faults;
pub mod mine;
pub mod runner;
pub mod sweep;
