//! The rules of the fight. The game plays by them, and the search plays ahead by them. They say
//! what happens to a hero, but not what a hero chooses to do.

mod ability;
mod fight;
mod walls;
mod zone;

pub use ability::{Ability, Action, Aim, Effect, Move, Shape, Stats};
pub use fight::{ARMS_LENGTH, BOSS_SPEED, Boss, Fight, Hero, MAX_ZONES, PARTY_SIZE};
pub use walls::{is_open, slide, travel};
pub use zone::Zone;

/// A length of time, in the game's ticks.
pub type Ticks = u16;

/// The length of a tick.
pub const TICK_SECONDS: f32 = 0.05;
