//! One party against one camp, until one side has had enough.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;

use super::{Battle, Deployment};
use crate::Random;
use crate::game::Setup;

/// A fight that lasts longer counts as one that the NPCs did not win.
const LONGEST: Duration = Duration::from_secs(180);
/// The players have won when no NPC has fought them for this long.
const QUIET: Duration = Duration::from_secs(3);

/// How one fight went.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Skirmish {
    /// Whether every player fell.
    pub npcs_won: bool,
    /// Whether it was still going when time ran out.
    pub is_undecided: bool,
    /// How many NPCs had a target at any time from the first blow on.
    pub npcs_sent: usize,
    /// The share of their health that the winners had left.
    pub health_left: f64,
    /// How many orders, from the first blow on, were to put the fight off.
    pub orders_to_yield: usize,
}

impl Skirmish {
    /// Plays a fight against so many players, with advice that comes after `round_trip`.
    pub fn play(difficulty: f64, players: usize, round_trip: Duration, seed: u64) -> Result<Self> {
        let setup = Battle::setup()?.with("bindings.difficulty", difficulty)?;
        Self::play_with(setup, players, round_trip, seed)
    }

    /// The same, with any settings for the battle.
    pub fn play_with(
        setup: Setup,
        players: usize,
        round_trip: Duration,
        seed: u64,
    ) -> Result<Self> {
        let mut random = Random::new(seed);
        let setup = setup.with("bindings.seed", (random.seed() >> 1) as i64)?;
        let server = Server::lockstep(&setup.settings()?, round_trip);
        let mut battle =
            Battle::new(server, &setup, Deployment::skirmish(players, &mut random), random)?;

        let (mut sent, mut orders_to_yield, mut last_fought) =
            (BTreeSet::new(), 0, Duration::MAX - QUIET);
        while battle.fallen().players < players
            && battle.game.now() < LONGEST.min(last_fought + QUIET)
        {
            let has_begun = battle.blows() > 0;
            battle.step()?;
            if has_begun {
                let yields =
                    |order: &&npcgrid::Order| order.strategy.is_some_and(|it| !it.fights());
                orders_to_yield += battle.game.server().orders().iter().filter(yields).count();
                sent.extend(battle.combatants());
                if battle.combatants().next().is_some() {
                    last_fought = battle.game.now();
                }
            }
        }
        let npcs_won = battle.fallen().players == players;
        let winners = if npcs_won {
            Vec::from_iter(sent.iter().copied())
        } else {
            battle.player_ids().collect()
        };
        Ok(Self {
            npcs_won,
            is_undecided: battle.game.now() >= LONGEST,
            npcs_sent: sent.len(),
            health_left: winners.iter().map(|&id| battle.health(id)).sum::<f64>()
                / winners.len().max(1) as f64,
            orders_to_yield,
        })
    }
}
