//! The default predictor. It counts each move on the tick, which costs less than to send it away.
//!
//! | Step | Module |
//! |---|---|
//! | Markov chains of order 0 to 4 put moves forward | [`own`] for the player's, [`shared`] for those of all players, both over a [`table`] |
//! | They are weighed by how well they have done | [`mixer`] |
//! | The chance is corrected by the hits and misses so far | [`calibration`] |

mod calibration;
mod mixer;
mod own;
mod shared;
mod table;

use npcgrid_protocol::mining::BREAK;
use serde::{Deserialize, Serialize};

use self::calibration::Calibration;
pub(super) use self::mixer::Fickleness;
use self::mixer::{Candidates, MINED, Mixer, Pick};
pub(super) use self::own::{Counted, OwnCounts, StoredCounts};
use self::shared::{SharedCounts, SharedPattern};
use self::table::{pack, then};
use crate::chance::scramble;
use crate::rules::{Guess, Move, PredictionRules};

/// The mixer learns from each of so many moves at first. It has few weights, so from then on it
/// makes do with one move in [`SAMPLING`], and those of players who are changing their habits.
const FIRST_LESSONS: u64 = 30_000;
const SAMPLING: u64 = 8;

/// What is kept for one player.
#[derive(Debug)]
pub(super) struct Profile {
    pub(super) counts: OwnCounts,
    /// Their last four moves.
    latest: u32,
    pub(super) fickleness: Fickleness,
    /// The mixer's, for their next move.
    pick: Option<Pick>,
}

impl Default for Profile {
    fn default() -> Self {
        Self::new(OwnCounts::default(), Fickleness::default(), &[])
    }
}

impl Profile {
    /// Counts moves and breaks that are news to no other player.
    pub(super) fn catch_up(&mut self, rules: &PredictionRules, moves: impl Iterator<Item = u8>) {
        for made in moves {
            if made != BREAK {
                self.counts.add(rules, (self.latest, made), |_, _| {});
            }
            self.latest = then(self.latest, made);
        }
    }

    /// Their latest moves, newest first.
    pub(super) fn context(&self) -> impl Iterator<Item = u8> {
        self.latest.to_le_bytes().into_iter()
    }

    /// After the moves of `context`, newest first.
    pub(super) fn new(counts: OwnCounts, fickleness: Fickleness, context: &[u8]) -> Self {
        Self { counts, fickleness, latest: pack(context), pick: None }
    }
}

/// What is kept for all players together.
///
/// `mined` is how often each move has followed a longer context than the tables hold.
#[derive(Debug, Default)]
pub(super) struct Population {
    counts: SharedCounts,
    mixer: Mixer,
    calibration: Calibration,
    moves: u64,
    candidates: Candidates,
}

impl Population {
    /// Starts to load what [`learn`](Self::learn) and the next guess will read.
    #[inline]
    pub(super) fn prefetch(&self, rules: &PredictionRules, profile: &Profile, made: u8) {
        profile.counts.prefetch(rules, profile.latest, made);
        self.counts.prefetch(rules, profile.latest, made);
    }

    /// Takes in a move or a break by the player `id`, for which there has been a guess.
    #[inline]
    pub(super) fn learn(
        &mut self,
        rules: &PredictionRules,
        (id, profile): (u64, &mut Profile),
        mined: &[(u8, f32)],
        made: u8,
    ) {
        if made != BREAK {
            if let Some(pick) = profile.pick {
                self.calibration.learn(pick.chance, pick.made == made);
                profile.fickleness.learn(pick, made);
            }
            self.moves += 1;
            // By lot, so that players who move in turn are all heard.
            let is_drawn = || scramble(0, self.moves).is_multiple_of(SAMPLING);
            if self.moves <= FIRST_LESSONS || profile.fickleness.is_high() || is_drawn() {
                self.nominate(rules, profile, mined);
                self.mixer.learn(&mut self.candidates, rules.moves.len(), made);
            }
            profile.counts.add(rules, (profile.latest, made), self.counts.counter(rules, id, made));
        }
        profile.latest = then(profile.latest, made);
    }

    #[inline]
    pub(super) fn guess(
        &mut self,
        rules: &PredictionRules,
        profile: &mut Profile,
        mined: &[(u8, f32)],
    ) -> Option<Guess> {
        self.nominate(rules, profile, mined);
        profile.pick = self.mixer.pick(&mut self.candidates, rules.moves.len());
        let Pick { made, chance, .. } = profile.pick?;
        Some(Guess { next: Move::from_index(made), chance: self.calibration.apply(chance).into() })
    }

    fn nominate(&mut self, rules: &PredictionRules, profile: &Profile, mined: &[(u8, f32)]) {
        let (Profile { counts, latest, .. }, candidates) = (profile, &mut self.candidates);
        counts.nominate(rules, *latest, candidates);
        self.counts.nominate(rules, *latest, candidates);
        let share = Candidates::share_of_one(mined.iter().map(|&(_, count)| count).sum(), 1.0);
        mined.iter().for_each(|&(made, count)| candidates.shares(made)[MINED] = count * share);
        candidates.close(profile.fickleness, |made| counts.recency(made));
    }

    pub(super) fn store(&self) -> StoredPopulation {
        StoredPopulation {
            patterns: self.counts.common_patterns(),
            mixer: self.mixer.clone(),
            calibration: self.calibration.clone(),
        }
    }
}

/// What all players do, as it is exported.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredPopulation {
    patterns: Vec<SharedPattern>,
    mixer: Mixer,
    calibration: Calibration,
}

impl StoredPopulation {
    /// Whether a game of so many moves could have exported it.
    pub(super) fn is_possible(&self, moves: usize) -> bool {
        self.patterns.iter().all(|pattern| pattern.is_possible(moves))
            && self.mixer.is_possible()
            && self.calibration.is_possible()
    }

    pub(super) fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// `renumber` gives each of its moves in this game, if that has it.
    pub(super) fn restore(
        self,
        rules: &PredictionRules,
        renumber: impl Fn(u8) -> Option<u8>,
    ) -> Population {
        let Self { patterns, mixer, calibration } = self;
        let counts = SharedCounts::of(rules, &patterns, renumber);
        Population { counts, mixer, calibration, ..Population::default() }
    }
}
