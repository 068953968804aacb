//! A game's own advisors.

mod jobs;
mod jobs_replayed;
mod kinds;
mod settings;
