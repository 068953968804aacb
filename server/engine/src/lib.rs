//! The per-tick half of npcgrid's AI: what the game reports goes in, orders and jobs come out.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate.

pub mod outbox;
pub mod position;
pub mod route;
pub mod terrain;
