//! Many instances of one boss fight on one server, as in a game whose parties each get a dungeon of
//! their own. The boss's advisor and the rules of the fight are the example `npcgrid_boss`.

mod hall;
mod instance;
mod party;

use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::Server;
use npcgrid_boss::rules::PARTY_SIZE;

use self::hall::Hall;
use self::instance::Instance;
use self::party::ROLES;
use super::{DemoScenario, FlatScenario};
use crate::Random;
use crate::game::{Game, Setup, TICK, Terrain, TickCost};

/// The rollouts in each of the boss's searches, unless a study says otherwise.
pub const USUAL_ROLLOUTS: u32 = 500;
/// How many fights the server hosts, whether or not they are all played.
pub const HOSTED_FIGHTS: usize = 200;
/// The server's default budget, in cores.
const BUDGET_CORES: f64 = 0.5;
/// Their halls make a map of 2,300 cells a side.
const MAX_FIGHTS: usize = 2000;

/// The fights, none of which ends: a felled hero comes back, and the boss cannot fall.
#[derive(Debug)]
pub struct BossFights {
    /// The game being played.
    pub game: Game,
    /// The effort of each search.
    pub rollouts: u32,
    instances: Vec<Instance>,
    started_at: Duration,
}

/// How one fight has gone.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FightStats {
    /// A point for each hit point that the boss has taken, and 50 more for each kill.
    pub score: f64,
    /// The heroes that it has felled.
    pub kills: f64,
    /// The hit points that they have taken from it.
    pub damage_taken: f64,
    /// The moves that it has made.
    pub moves: f64,
    /// Those that its advisor chose, and did not leave to the cheap rule.
    pub advised_moves: f64,
}

impl BossFights {
    /// The settings that the fights are played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../../settings/boss.toml"))
    }

    /// The cores of the server's budget that fall to so many of the fights that it hosts.
    pub fn budget_for(count: usize) -> f64 {
        BUDGET_CORES * count.min(HOSTED_FIGHTS) as f64 / HOSTED_FIGHTS as f64
    }

    /// Starts so many fights, each with a seed of its own. Their halls are cut from `map`, if there
    /// is one. With more fights, the first are the same.
    pub fn new(
        server: Server,
        setup: &Setup,
        map: Option<&Terrain>,
        count: usize,
        mut random: Random,
    ) -> Result<Self> {
        ensure!((1..=MAX_FIGHTS).contains(&count), "there can be 1 to {MAX_FIGHTS} bosses");
        let map = map.map(|map| (map, map.main_region()));
        if let Some(cells) = map.as_ref().map(|(_, cells)| cells.len()) {
            ensure!(
                cells > PARTY_SIZE,
                "the map has {cells} connected open cells, too few for a fight"
            );
        }
        let (halls, seeds): (Vec<_>, Vec<_>) = (0..count)
            .map(|index| {
                let floor = match &map {
                    Some((map, cells)) => Hall::cut_from(map, *random.pick(cells)),
                    None => Hall::with_pillars(&mut random),
                };
                (Hall::new(&floor, index, count), random.seed())
            })
            .unzip();

        let mut game = Game::new(server, Some(Hall::map_of(&halls)))?;
        let boss = game.archetype(setup, "dragon")?;
        let mut party = [boss; PARTY_SIZE];
        for (archetype, role) in party.iter_mut().zip(&ROLES) {
            *archetype = game.archetype(setup, role.name)?;
        }
        let instances = halls.into_iter().zip(seeds);
        let instances = instances
            .map(|(hall, seed)| Instance::new(&mut game, hall, (boss, party), seed))
            .collect();
        Ok(Self { game, rollouts: USUAL_ROLLOUTS, instances, started_at: Duration::ZERO })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<TickCost> {
        self.instances.iter_mut().for_each(|it| it.report(&mut self.game, self.rollouts));
        let cost = self.game.step(TICK)?;
        self.instances.iter_mut().for_each(|it| it.play(&self.game));
        Ok(cost)
    }

    /// Has every fight begin again just as it did at first.
    pub fn restart(&mut self) {
        self.instances.iter_mut().for_each(Instance::restart);
        self.started_at = self.game.now();
    }

    /// One measure of each fight, for each minute since it began.
    pub fn per_minute(&self, measure: impl Fn(&FightStats) -> f64) -> Vec<f64> {
        let minutes = (self.game.now() - self.started_at).max(TICK).as_secs_f64() / 60.0;
        self.instances.iter().map(|it| measure(&it.stats()) / minutes).collect()
    }

    /// The share of all the bosses' moves that came from their advisor.
    pub fn advised_share(&self) -> f64 {
        self.total(|it| it.advised_moves) / self.total(|it| it.moves).max(1.0)
    }

    fn total(&self, measure: impl Fn(&FightStats) -> f64) -> f64 {
        self.instances.iter().map(|it| measure(&it.stats())).sum()
    }
}

impl FlatScenario for BossFights {
    fn setup() -> Result<Setup> {
        Self::setup()
    }

    fn start(
        server: Server,
        setup: &Setup,
        map: Option<Terrain>,
        npcs: usize,
        random: Random,
    ) -> Result<Self> {
        Self::new(server, setup, map.as_ref(), npcs, random)
    }
}

impl DemoScenario for BossFights {
    const DESCRIPTION: &str = "bosses that plan by tree search fight parties of five";

    fn game(&mut self) -> &mut Game {
        &mut self.game
    }

    fn step(&mut self) -> Result<TickCost> {
        self.step()
    }

    fn players(&self) -> usize {
        self.instances.len() * PARTY_SIZE
    }

    fn scores(&self) -> Vec<(&'static str, usize)> {
        let score = npcgrid_report::mean(&self.per_minute(|it| it.score));
        vec![
            ("score", score.round() as usize),
            ("players_killed", self.total(|it| it.kills) as usize),
        ]
    }
}
