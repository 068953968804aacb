//! Write a game's own advisor for npcgrid.
//!
//! An advisor is a pure function from a [`Glimpse`] to [`Advice`]. [`advisor!`] exports it when the
//! crate is built as a `cdylib` for `wasm32-unknown-unknown`. Anywhere else it stays an ordinary
//! function, which a test can call.
//!
//! ```
//! use npcgrid_guest::{Entity, Glimpse, Step};
//!
//! const BITE: u32 = 1;
//!
//! fn advise(glimpse: &Glimpse) -> Step {
//!     let me = &glimpse.entities[0];
//!     match glimpse.players().find(|(_, player)| player.is_seen) {
//!         Some((prey, player)) if me.position.distance(player.position) < 2.0 => {
//!             Step::stay().target(prey).action(BITE)
//!         }
//!         Some((prey, _)) => Step::follow(prey, 1.5).target(prey),
//!         None => Step::usual(),
//!     }
//! }
//!
//! npcgrid_guest::advisor!(advise);
//!
//! let legend = [('W', Entity::npc("wolf")), ('h', Entity::player("hero"))];
//! assert_eq!(advise(&Glimpse::from_rows(&["Wh..."], &legend)).action, Some(BITE));
//! assert_eq!(advise(&Glimpse::from_rows(&["W.#.h"], &legend)), Step::usual());
//! ```
//!
//! Lengths are in metres, whatever the game's unit, and times in seconds. For a job whose bytes are
//! the game's own, use [`plain_advisor!`].

mod advice;
mod entity;
#[doc(hidden)]
pub mod export;
mod format;
mod glimpse;
mod ground;
mod random;
mod route;
mod vec2;

pub use advice::{Advice, MAX_MEMORY_BYTES, MAX_METRES, MAX_STEPS, Movement, Plan, Step};
pub use entity::{Armour, Entity, Prediction, Response, Role, Weapon};
pub use export::run;
pub use format::FormatError;
pub use glimpse::{Glimpse, Goal, MAX_NPCS, Npc};
pub use ground::Ground;
pub use random::Random;
pub use route::DistanceMap;
pub use vec2::Vec2;
