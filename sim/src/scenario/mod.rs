//! Casts and rules for the game. Demos, experiments, benchmarks and tests all play these.

pub mod arena;
mod field;
mod hunt;

pub use field::Field;
pub use hunt::Hunt;
