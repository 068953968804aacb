//! The sandbox, with modules that behave and modules that do not.

mod advisor;
mod costly;
mod limits;
mod nans;
mod purity;
mod refusals;
mod supervisor;
mod traps;
