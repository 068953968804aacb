//! The intervals, tables and plots of npcgrid's studies.
//!
//! **Internal to npcgrid.** Any release may change it.

mod axis;
mod estimate;
mod labels;
mod machine;
mod plot;
mod table;

pub use axis::Scale;
pub use estimate::{Estimate, mean, quantile};
pub use machine::{Machine, cores};
pub use plot::{Panel, svg};
pub use table::{Row, Table, Value};
