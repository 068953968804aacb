//! Studies of cost. They measure CPU time, one trial at a time, beside their baselines.

mod api;
mod dashboard;
mod pacer;
mod tick;

pub use self::pacer::Pacer;
use crate::runner::Study;

/// Every benchmark.
pub const ALL: &[Study] = &[tick::STUDY, api::STUDY, dashboard::STUDY];
