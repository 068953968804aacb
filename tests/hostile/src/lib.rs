//! What npcgrid must withstand from a hostile server, worker or file.
//!
//! Each [`Target`] takes any bytes and panics if npcgrid mishandles them. The fuzzers in `fuzz/` and
//! this crate's seeded tests run the same six.

pub mod advice;
pub mod dearest;
mod frames;
pub mod game;
pub mod glimpse;
pub mod habits;
pub mod level;
pub mod link;
pub mod map;
#[path = "../../../server/engine/src/route/tests/maps.rs"]
#[expect(missing_docs, missing_debug_implementations, reason = "they are the engine's test maps")]
pub mod maps;
pub mod storeys;

use npcgrid_engine::terrain::{Ground, Map};
use npcgrid_protocol::{Cell, Rect};

/// A way into npcgrid for bytes that it cannot trust.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    /// The name of its fuzzer.
    pub name: &'static str,
    /// Panics if the bytes are mishandled, and tells whether they got past the decoder.
    pub check: fn(&[u8]) -> bool,
    /// Honest inputs, to mutate.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All of them.
pub const TARGETS: [Target; 6] = [
    Target { name: "glimpse", check: glimpse::check, seeds: glimpse::seeds },
    Target { name: "advice", check: advice::check, seeds: advice::seeds },
    Target { name: "link", check: link::check, seeds: link::seeds },
    Target { name: "map", check: map::check, seeds: map::seeds },
    Target { name: "level", check: level::check, seeds: level::seeds },
    Target { name: "habits", check: habits::check, seeds: habits::seeds },
];
