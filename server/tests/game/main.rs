//! The library as a game uses it, judged by physics of the tests' own.

mod advice;
#[cfg(feature = "wasm")]
mod advisors;
mod bindings;
mod border;
mod cached_steering;
#[cfg(feature = "http")]
mod changing_ways;
mod crowds;
mod dashboard;
mod determinism;
#[path = "../../engine/src/route/tests/dice.rs"]
mod dice;
mod fields;
mod goals;
mod habits;
mod hindrances;
mod in_the_way;
mod input;
mod leashes;
mod levels;
mod packs;
mod privacy;
mod random_worlds;
mod recordings;
mod reloads;
mod senses;
mod settings;
mod stage;
mod tactics;
mod unwatched;
mod views;
mod walls;
