//! The realm, run as a user runs it. `tests/mpi.rs` has what takes several ranks.

mod analysis;
mod failures;
mod files;
mod log_checker;
mod rig;
mod runs;
