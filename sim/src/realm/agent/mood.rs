//! How a player feels. No log shows it: it shows only in what the player does.

use serde::{Deserialize, Serialize};

use crate::random::SlimRandom;

/// How many seconds without joy it takes to bore a player.
const PATIENCE_SECONDS: std::ops::Range<f64> = 40.0..200.0;
/// How hard a player takes a setback.
const TEMPER: std::ops::Range<f64> = 0.3..1.7;
/// The share of frustration that is left after a second.
const COOLING: f32 = 0.994;
/// Neither feeling grows past this many times the level at which it shows.
const CEILING: f32 = 2.0;

/// Something that goes wrong for a player.
#[derive(Debug, Clone, Copy)]
pub enum Setback {
    Death,
    Poison,
    /// A locked door, or no way to be found.
    Barred,
    /// A second in the queue at a gate.
    Queue,
}

/// The seconds that a player has played, and how many of them in each mood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Felt {
    pub played: u32,
    pub bored: u32,
    pub frustrated: u32,
}

/// Two feelings, each of which shows from a level of 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mood {
    boredom: f32,
    frustration: f32,
    patience_seconds: f32,
    temper: f32,
    pub felt: Felt,
}

impl Mood {
    /// A calm player, with a nature of its own.
    pub fn new(random: &mut SlimRandom) -> Self {
        let [patience_seconds, temper] =
            [PATIENCE_SECONDS, TEMPER].map(|it| random.between(it) as f32);
        Self { boredom: 0.0, frustration: 0.0, patience_seconds, temper, felt: Felt::default() }
    }

    pub fn is_bored(&self) -> bool {
        self.boredom >= 1.0
    }

    pub fn is_frustrated(&self) -> bool {
        self.frustration >= 1.0
    }

    /// Lets a second of play go by.
    pub fn pass(&mut self) {
        self.boredom = (self.boredom + 1.0 / self.patience_seconds).min(CEILING);
        self.frustration *= COOLING;
        self.felt.played += 1;
        self.felt.bored += u32::from(self.is_bored());
        self.felt.frustrated += u32::from(self.is_frustrated());
    }

    /// Makes up for so many dull seconds.
    pub fn enjoy(&mut self, seconds: f32) {
        self.boredom = (self.boredom - seconds / self.patience_seconds).max(0.0);
    }

    pub fn suffer(&mut self, setback: Setback) {
        let weight = match setback {
            Setback::Death => 0.55,
            Setback::Poison => 0.3,
            Setback::Barred => 0.25,
            Setback::Queue => 0.05,
        };
        self.frustration = (self.frustration + weight * self.temper).min(CEILING);
    }

    /// Some time away from the game.
    pub fn rest(&mut self) {
        self.boredom /= 2.0;
        self.frustration /= 2.0;
    }
}
