//! Studies of behaviour. They run in game time, so one seed gives one result on any machine.

mod arena;
mod hunt;

use crate::runner::Study;

/// Every experiment.
pub const ALL: &[Study] = &[arena::STUDY, hunt::STUDY];
