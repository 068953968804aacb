//! What the engine tells a game about its players.

use crate::rules::{Guess, Move, PredictionRules, Response};

/// What a player is likely to do next, and what an NPC that faces them should do about it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The game's id for the player.
    pub id: u64,
    /// The likeliest move, unless nothing is known.
    pub next: Option<Move>,
    /// Its chance, from 0 to 1. It is 0 if there is no move.
    pub chance: f64,
    /// What to do about it.
    pub response: Response,
}

impl Prediction {
    pub(crate) fn new(rules: &PredictionRules, id: u64, guess: Option<Guess>) -> Self {
        Self {
            id,
            next: guess.map(|it| it.next),
            chance: guess.map_or(0.0, |it| it.chance),
            response: guess.map_or(Response::TakeHit, |it| rules.response(it.chance)),
        }
    }
}

/// What has been learned of a player.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Habits {
    /// The frequent patterns, the commonest first.
    pub patterns: Vec<Pattern>,
    /// Whether every pattern with the set support is among them. If not, there was too little room to tell.
    pub is_complete: bool,
    /// How many sequences the counts are out of.
    pub sequences: f64,
    /// The moves behind the counts.
    pub counted_moves: u64,
    /// The moves that are yet to be mined, if the settings ask for mining.
    pub waiting_moves: u64,
    /// The moves that never will be.
    pub dropped_moves: u64,
    /// How many times as strong they have proved in fights as their gear says. It starts at 1.
    pub skill: f64,
}

/// Moves that a player often makes in this order.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pattern {
    /// The earliest first.
    pub moves: Vec<Move>,
    /// How many sequences hold them. It has a fraction once it has faded.
    pub count: f64,
    /// How much of the count MSS-MB assumed, for the time before the pattern was in its tree.
    pub overestimate: f64,
}
