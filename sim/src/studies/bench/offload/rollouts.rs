//! The fewest rollouts that hold the set difficulty, which is what the local side gets to use.

use anyhow::{Context, Result};

use super::instance::ROUND_TRIP;
use super::scene::Placement;
use crate::Random;
use crate::game::scenario::battle::{Battle, Skirmish};
use crate::studies::runner::{Estimate, Row, Run};

pub(super) const DEFAULT_ROLLOUTS: u8 = 16;
const DIFFICULTIES: [f64; 3] = [0.3, 0.5, 0.7];
/// The difficulty holds if the NPCs' share of wins is this close to each setting.
const TOLERANCE: f64 = 0.1;
/// The same and the error of a few fights, so that chance does not handicap the local side.
const QUICK_TOLERANCE: f64 = 0.25;

/// The share of fights that the NPCs won at each of the difficulties.
#[derive(Debug)]
struct Record {
    rollouts: u8,
    placement: Placement,
    wins: Vec<Estimate>,
}

impl Record {
    /// Plays the skirmishes of `experiment difficulty`.
    fn play(run: &Run, rollouts: u8, placement: Placement) -> Result<Self> {
        let setup = placement.applied_to(Battle::setup()?)?.with("bindings.rollouts", rollouts)?;
        let (difficulties, fights) = (DIFFICULTIES.to_vec(), run.pick(400, 30));
        let sweep = run.sweep(difficulties, fights, |&difficulty, seed| {
            let setup = setup.clone().with("bindings.difficulty", difficulty)?;
            let mut random = Random::new(seed);
            let players = 3 + random.below(28);
            Ok(Skirmish::play_with(setup, players, ROUND_TRIP, random.seed())?.npcs_won)
        })?;
        let wins = sweep.iter().map(|(_, fights)| fights.mean(|&won| won.into())).collect();
        Ok(Self { rollouts, placement, wins })
    }

    fn worst_miss(&self) -> f64 {
        let misses = self.wins.iter().zip(DIFFICULTIES).map(|(wins, set)| (wins.mean - set).abs());
        misses.fold(0.0, f64::max)
    }
}

/// Every number of rollouts that was tried.
#[derive(Debug)]
pub(super) struct Search {
    pub fewest: u8,
    records: Vec<Record>,
}

impl Search {
    /// Tries ever more rollouts until the difficulty holds, and then that many with seldom advice.
    /// If it never does, the default stands.
    pub fn run(run: &Run) -> Result<Self> {
        let (tolerance, mut records) = (run.pick(TOLERANCE, QUICK_TOLERANCE), Vec::new());
        for rollouts in [1, 2, 3, 4, 8, DEFAULT_ROLLOUTS] {
            records.push(Record::play(run, rollouts, Placement::Local)?);
            if records.iter().any(|record| record.worst_miss() <= tolerance) {
                break;
            }
        }
        let fewest = records.last().context("no rollouts were tried")?.rollouts;
        records.push(Record::play(run, fewest, Placement::Seldom)?);
        Ok(Self { fewest, records })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.records.iter().map(|record| {
            let row = Row::of("rollouts", usize::from(record.rollouts))
                .and("way", record.placement.into_str());
            let wins = record.wins.iter().zip(DIFFICULTIES);
            wins.fold(row, |row, (&wins, set)| row.and(&format!("wins at {set} (share)"), wins))
                .and("worst miss", Estimate::from(record.worst_miss()))
        })
    }
}
