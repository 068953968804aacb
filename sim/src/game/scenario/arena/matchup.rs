//! One game in the arena over the virtual network, from its terms to its result.

use std::time::Duration;

use anyhow::Result;
use npcgrid_report::mean;

use super::{Arena, Navigator, Side, Skill, Strategy};
use crate::Random;
use crate::game::TICK;
use crate::game::network::{Conditions, Volunteer};

const WORKERS: usize = 8;
/// Far past the longest round trip, so that no job is given up for being late.
const DEADLINE_SECONDS: f64 = 30.0;
/// The length of the paper's games. Scores are scaled to it, so that all games can be compared.
const SCORED_SECONDS: f64 = 600.0;
/// A prime, so that the samples fall on every phase of the refresh.
const TICKS_PER_SAMPLE: u32 = 17;

/// Who meets whom. The first side always has skill 3, and advice is used however old it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Matchup {
    /// Who gives each side its direction.
    pub navigators: [Navigator; 2],
    /// The rules of the steered bots.
    pub strategy: Strategy,
    /// The setting `navigation.mode`.
    pub mode: &'static str,
    /// To every worker, in seconds.
    pub round_trip: f64,
    /// The second side's skill, from 1 to 5.
    pub rival_skill: usize,
}

/// How a game went. A score is one bot's kills in ten minutes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    /// The mean score of the first side, less that of the second.
    pub lead: f64,
    /// How many more times a bot of the first side dies in ten minutes. Deaths cost no points.
    pub extra_deaths: f64,
    /// The mean score of all bots.
    pub score: f64,
    /// The share of kills that were by blade.
    pub melee_share: f64,
    /// The mean number of bots and items in play.
    pub sources: f64,
    /// The share of the steered bots' moving ticks that had advice.
    pub advised_share: f64,
    /// The mean age of the advice in use.
    pub advice_age_seconds: f64,
}

impl Matchup {
    /// The paper's own comparison, from which each of the others differs in a few things.
    pub const USUAL: Self = Self {
        navigators: [Navigator::Steered, Navigator::Standard],
        strategy: Strategy::SelfAware,
        mode: "near-far",
        round_trip: 0.0,
        rival_skill: 3,
    };

    /// Plays for `length` in an arena of `scale` times the paper's size.
    pub fn play(&self, scale: usize, length: Duration, seed: u64) -> Result<Outcome> {
        let mut arena = self.arena(scale, Random::new(seed))?;
        let (mut ages, mut sources) = (Vec::new(), Vec::new());
        for tick in 0..length.div_duration_f64(TICK).round() as u32 {
            arena.step()?;
            if tick % TICKS_PER_SAMPLE == 0 {
                ages.extend(arena.bots().filter_map(|id| arena.game.advice_age(id)));
                sources.push(arena.sources() as f64);
            }
        }
        let kills = arena.kills();
        let total = f64::from(kills.by_side.iter().sum::<u32>());
        let points_per_kill = SCORED_SECONDS / length.as_secs_f64() / arena.bots().len() as f64;
        let difference = |[first, second]: [u32; 2]| {
            2.0 * (f64::from(first) - f64::from(second)) * points_per_kill
        };
        Ok(Outcome {
            lead: difference(kills.by_side),
            extra_deaths: difference(kills.of_side),
            score: total * points_per_kill,
            melee_share: f64::from(kills.melee) / total.max(1.0),
            sources: mean(&sources),
            advised_share: arena.game.world().tally().advice_share().worker,
            advice_age_seconds: mean(&ages),
        })
    }

    fn arena(&self, scale: usize, mut random: Random) -> Result<Arena> {
        let setup = (self.strategy.setup()?)
            .with("navigation.mode", self.mode)?
            .with("navigation.max_age", f64::INFINITY)?
            .with("grid.placement", "grid")?
            .with("grid.deadline", DEADLINE_SECONDS)?;
        let link = Conditions::with_round_trip(Duration::try_from_secs_f64(self.round_trip)?);
        let server = setup.virtual_server(vec![Volunteer::behind(link); WORKERS], random.fork())?;
        let sides = [
            Side { navigator: self.navigators[0], skill: Skill::level(3)? },
            Side { navigator: self.navigators[1], skill: Skill::level(self.rival_skill)? },
        ];
        Arena::new(server, &setup, sides, scale, random)
    }
}
