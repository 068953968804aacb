//! The library as a game uses it, judged by physics of the tests' own.

mod advice;
mod bindings;
mod crowds;
mod cruises;
#[cfg(feature = "http")]
mod dashboard;
mod determinism;
mod fields;
mod goals;
mod habits;
mod hindrances;
mod input;
mod leashes;
mod packs;
mod privacy;
mod random_worlds;
mod recordings;
mod reloads;
mod settings;
mod stage;
mod views;
mod walls;
