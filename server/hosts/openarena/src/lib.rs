//! A game module for OpenArena that steers chosen bots through npcgrid.
//!
//! The engine loads it in place of the game, and it loads the game in turn. All calls between the
//! two pass through unchanged, but for the movement in the chosen bots' commands:
//!
//! ```text
//! engine ──vmMain──▶ module ──▶ game
//!        ◀─commands─   │    ◀── each bot's command: where it looks, fires and runs
//!                   npcgrid     where it runs instead
//! ```
//!
//! `docs/openarena.md` is the manual. The module knows the engine's call numbers and the offsets of
//! a few fields, and needs none of its headers.

mod background;
mod bots;
mod client;
mod collision;
mod command;
mod console;
mod engine;
mod entry;
mod geometry;
mod host;
mod invitation;
mod item;
mod kinds;
mod level;
mod options;
mod perception;
mod target;

/// The settings that apply when the operator names no file.
pub const DEFAULT_SETTINGS: &str = include_str!("../settings/default.toml");

/// The file name under which the engine looks for a game module on this machine.
pub fn module_name() -> String {
    use std::env::consts::{ARCH, DLL_SUFFIX};
    format!("qagame{ARCH}{DLL_SUFFIX}")
}
