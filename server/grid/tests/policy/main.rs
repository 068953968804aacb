//! The grid's policy, played against scripted workers with a trivial job kind.

mod admission;
mod lateness;
mod modules;
mod placement;
mod privacy;
mod properties;
mod revocation;
mod tickets;
mod trust;
mod voting;
mod world;
