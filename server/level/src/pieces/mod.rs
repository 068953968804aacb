//! Levels that are given piece by piece while the game runs.
//!
//! [`Layers`] is on the game's thread, and a [`Baker`] on any. The owner of both carries commands one
//! way and reports the other.

mod baker;
mod layers;
mod paint;

pub use self::baker::{Baker, Command, Edit, Report};
pub use self::layers::{Arrival, Layers};
