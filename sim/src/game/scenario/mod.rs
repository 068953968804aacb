//! Casts and rules for the game. Demos, experiments, benchmarks and tests all play these.

pub mod arena;
pub mod battle;
mod cheaters;
mod crowd;
pub mod duel;
mod fidelity;
mod field;
mod hunt;
mod journey;
pub mod roam;
mod show;
mod trip;

pub use cheaters::{Cheat, Defence, Siege, Toll};
pub use crowd::{Crowd, Formation, Straggler};
pub use fidelity::Fidelity;
pub use field::Field;
pub use hunt::Hunt;
pub use journey::Journey;
pub use show::Show;
pub use trip::Trip;
