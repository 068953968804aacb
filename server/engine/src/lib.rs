//! The per-tick half of npcgrid's AI: what the game reports goes in, orders and jobs come out.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate.

pub mod binding;
mod cache;
mod census;
mod chance;
mod change;
mod changes;
mod clock;
mod columns;
mod engine;
mod error;
mod field;
mod gear;
pub mod habit;
mod locator;
mod order;
pub mod outbox;
mod pack;
pub mod position;
pub mod route;
pub mod rules;
mod steer;
pub mod terrain;
pub mod view;
mod wide;
mod world;

pub use census::Census;
pub use change::{Change, ChangeType};
pub use changes::{Changes, Goal};
pub use engine::Engine;
pub use error::InputError;
pub use gear::Gear;
pub use order::{
    Conduct, Inspection, InspectionFields, Order, OrderFields, Source, State, lone_order,
};
