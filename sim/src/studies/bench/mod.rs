//! Studies of cost. They measure CPU time, one trial at a time, beside their baselines.

mod advisors;
mod api;
mod bindings;
mod bursts;
mod dashboard;
mod deferred;
mod fleet;
mod levels;
mod mining;
mod offload;
mod pacer;
mod packs;
mod peers;
mod recast;
mod tick;
mod usage;
mod workers;

pub use self::advisors::run_volunteers;
pub use self::fleet::run_fleet;
pub use self::pacer::Pacer;
use crate::studies::runner::Study;

/// Every benchmark but the realm's.
pub const ALL: &[Study] = &[
    tick::STUDY,
    bursts::STUDY,
    peers::STUDY,
    levels::STUDY,
    offload::STUDY,
    advisors::STUDY,
    api::STUDY,
    dashboard::STUDY,
    workers::STUDY,
    bindings::STUDY,
    packs::STUDY,
    mining::STUDY,
];
