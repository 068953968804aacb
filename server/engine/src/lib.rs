//! The per-tick half of npcgrid's AI: what the game reports goes in, orders and jobs come out.
//!
//! **Internal to npcgrid.** Games use the `npcgrid` crate.
//!
//! A module imports only from the layers below its own.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | Tick | `engine`, `view` | Owns every system and runs the steps in order; makes read-only copies |
//! | Steering | `steer` | Turns each NPC's intent into a velocity |
//! | Deciders | `advisor`; `tactics`; `pack`, above `binding`, `field` and `tasks`; `search` | Each keeps its own state, and writes intents |
//! | Services | `way_lengths`, above `route`; `habit`, above `skill`; `plain_jobs`, `locator` | Routes and their lengths, players' habits and skill, the game's own jobs, and where volunteers' players are |
//! | Contracts | `system`, above `senses`, above `intent` and `schedule` | What a system implements, knows and writes, and its time slicers |
//! | Data | `world` | Bodies, regions, gear, goals and orders. It reports changes as events. |
//! | Support | `terrain`, `jobs`, `changes`, `rules`, `order`, `inspection` | The ground, jobs in flight, input, settings and output |
//! | Base | `slot`, `point`, `position`, `ground`, `clock`, `columns`, `wide`, `executor` | Names, places, time, SIMD and threads |

mod action;
mod advisor;
pub mod binding;
mod census;
mod chance;
mod change;
mod changes;
mod clock;
mod columns;
mod engine;
mod error;
mod executor;
mod field;
mod gear;
mod goal;
pub mod ground;
pub mod habit;
mod inspection;
mod intent;
pub mod jobs;
mod locator;
mod moves;
mod noise;
mod order;
mod pack;
mod plain_jobs;
mod point;
pub mod position;
mod prefetch;
pub mod route;
pub mod rules;
mod schedule;
mod search;
pub mod senses;
mod skill;
mod slot;
mod steer;
mod system;
mod tactics;
mod tasks;
pub mod terrain;
pub mod view;
mod way_lengths;
mod wide;
mod world;

pub use action::Action;
pub use advisor::{Cause, Dropped};
pub use census::Census;
pub use change::{Change, ChangeType, StoredAim};
pub use changes::{Changes, PlainJob};
pub use engine::Engine;
pub use error::{InputError, MAX_PATROL_POINTS};
pub use executor::Executor;
pub use fearless_simd::Level as SimdLevel;
pub use gear::Gear;
pub use goal::{Aim, Goal};
pub use inspection::{
    Details, DetailsFields, Inspection, InspectionFields, Known, KnownFields, Reason, Sense,
};
pub use noise::Noise;
pub use order::{Awareness, Conduct, Order, OrderFields, Source, State, lone_order};
pub use plain_jobs::Advice;
pub use point::{Point, Up};
pub use way_lengths::{Way, WayLength};
