//! Studies of cost. They measure CPU time, one trial at a time, beside their baselines.

mod api;
mod bindings;
mod dashboard;
mod mining;
mod pacer;
mod packs;
mod peers;
mod realm;
mod tick;
mod workers;

pub use self::pacer::Pacer;
pub use self::workers::throng;
use crate::runner::Study;

/// Every benchmark.
pub const ALL: &[Study] = &[
    tick::STUDY,
    peers::STUDY,
    api::STUDY,
    dashboard::STUDY,
    workers::STUDY,
    bindings::STUDY,
    packs::STUDY,
    mining::STUDY,
    realm::STUDY,
];
