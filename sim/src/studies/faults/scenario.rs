//! What a seed decides before anything runs: the settings, the workers and the faults.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use strum::{Display, VariantArray};

use crate::Random;
use crate::game::{Setup, Terrain};

/// The side of the world, which is enough for several tiles.
pub(super) const SIDE: u16 = 48;
/// The game's ids of its players.
pub(super) const HEROES: [u64; 2] = [1001, 1002];
/// A player who comes and goes round about the world, and is gone once the faults stop.
pub(super) const VISITOR: u64 = 1003;

const RULES: &str = "
[kinds.wolf]
speed = 5.0
sight = 70.0

[kinds.hero]
role = 'player'

[[influence]]
from = 'hero'
weight = 20.0

[[influence]]
from = 'wolf'
weight = -0.5
";

/// Something that the simulator does to the production code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[expect(missing_docs, reason = "each is described by its text")]
pub enum Fault {
    #[strum(to_string = "message lost")]
    Loss,
    #[strum(to_string = "message delayed")]
    Delay,
    #[strum(to_string = "reply duplicated")]
    Duplicate,
    #[strum(to_string = "job declined")]
    Decline,
    #[strum(to_string = "link cut")]
    Partition,
    #[strum(to_string = "worker gone")]
    Churn,
    #[strum(to_string = "worker asked to finish")]
    Finish,
    #[strum(to_string = "worker connected again")]
    Reconnect,
    #[strum(to_string = "worker of another version")]
    WrongVersion,
    #[strum(to_string = "worker's advisor held up")]
    SlowWorker,
    #[strum(to_string = "worker silent")]
    Silence,
    #[strum(to_string = "link throttled")]
    Throttle,
    #[strum(to_string = "garbage told")]
    Garbage,
    #[strum(to_string = "plausible lie told")]
    Plausible,
    #[strum(to_string = "shared lie told")]
    Collusion,
    #[strum(to_string = "faulty build's answer")]
    FaultyBuild,
    #[strum(to_string = "operator's ban")]
    Ban,
    #[strum(to_string = "ban lifted")]
    Pardon,
    #[strum(to_string = "ticket revoked")]
    Withdrawal,
    #[strum(to_string = "ticket forgotten")]
    Forgetting,
    #[strum(to_string = "server's advisor held up")]
    SlowAdvisor,
    #[strum(to_string = "flood of jobs")]
    Flood,
    #[strum(to_string = "game paused")]
    Pause,
}

impl Fault {
    /// Its greatest chance: for each message, each worker and tick, or each tick. Lies have none,
    /// since they depend on who is asked.
    fn greatest_rate(self) -> f64 {
        match self {
            Self::Loss | Self::Decline | Self::WrongVersion => 0.2,
            Self::Delay | Self::Duplicate | Self::SlowAdvisor | Self::Pardon => 0.3,
            Self::Churn | Self::Ban | Self::Withdrawal | Self::Partition => 0.06,
            Self::Silence | Self::Throttle | Self::Forgetting | Self::Flood | Self::Pause => 0.03,
            Self::Finish | Self::Reconnect | Self::SlowWorker => 0.03,
            Self::Garbage | Self::Plausible | Self::Collusion | Self::FaultyBuild => 0.0,
        }
    }
}

/// What a ticket's replies count for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Nothing, until it has served its probation.
    Guest,
    /// One vote.
    Invited,
    /// Enough alone.
    Trusted,
}

/// How a ticket's workers answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Conduct {
    /// With the advisor's bytes.
    Honest,
    /// In good faith, but always wrongly.
    FaultyBuild,
    /// With lies of this sort, to this share of the jobs.
    Lying(Fault, f64),
}

/// One ticket, and those who use it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Holder {
    /// What its replies count for.
    pub standing: Standing,
    /// How its workers answer.
    pub conduct: Conduct,
    /// The player that it names.
    pub player: Option<u64>,
    /// How many workers share it.
    pub workers: usize,
    /// Their usual round trip.
    pub round_trip: Duration,
}

/// One seed's world, settings, workers and faults.
#[derive(Debug, Clone)]
pub struct Scenario {
    /// What it was drawn from.
    pub seed: u64,
    /// The tickets. The first two can always decide a job between them, once the faults stop.
    pub holders: Vec<Holder>,
    /// Whether the first reply is believed.
    pub believes_first: bool,
    /// The share of a core for the local advisor.
    pub local_budget: f64,
    /// The share of a core for the referee.
    pub referee_budget: f64,
    /// In bytes a second.
    pub egress_cap: f64,
    /// How far from its player a ticket's jobs must be, in metres.
    pub player_distance: f64,
    pub(super) deadline: Duration,
    pub(super) has_exams: bool,
    /// Whether shipping is priced at nothing, so that `auto` ships even the jobs of a small world.
    pub(super) ships_freely: bool,
    pub(super) terrain: Terrain,
    pub(super) npcs: u64,
    /// The streams for the network and for the world.
    pub(super) random: [Random; 2],
    /// The settings that no checker needs.
    others: [(&'static str, toml::Value); 5],
    rates: Vec<f64>,
}

impl Scenario {
    /// Draws a scenario. Each leaves about half of the faults out, so that none always hides another.
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let placement = *random.pick(&["grid", "grid", "grid", "grid", "auto", "auto", "local"]);
        let local_budgets = [0.5, 0.5, 0.001, 0.0002, 0.0];
        let (has_exams, walls) = (random.chance(0.5), *random.pick(&[0.03, 0.15, 0.3]));
        let liars = *random.pick(&[0.0, 0.2, 0.5, 0.8]);
        let tickets = 2 + random.below(6);
        let rate = |fault: &Fault| fault.greatest_rate() * random.between(-1.0..1.0).max(0.0);
        Self {
            seed,
            rates: Fault::VARIANTS.iter().map(rate).collect(),
            holders: (0..tickets).map(|it| holder(it < 2, liars, has_exams, random)).collect(),
            believes_first: random.chance(0.1),
            local_budget: *random.pick(&local_budgets[..if placement == "local" { 4 } else { 5 }]),
            referee_budget: *random.pick(&[0.1, 0.1, 0.1, 0.0002, 0.0]),
            egress_cap: *random.pick(&[12.5e6, 12.5e6, 12.5e6, 20e3, 4e3]),
            player_distance: *random.pick(&[256.0, 256.0, 30.0, 0.0]),
            deadline: Duration::from_millis(*random.pick(&[500, 1000, 3000])),
            has_exams,
            ships_freely: random.chance(0.7),
            terrain: Terrain::from_fn([SIDE; 2], |_| !random.chance(walls)),
            npcs: 3 + random.below(8) as u64,
            others: [
                ("grid.placement", placement.into()),
                ("grid.replicas", (*random.pick(&[1, 2, 2, 2, 3, 5])).into()),
                ("grid.audit_rate", (*random.pick(&[0.0, 0.02, 0.02, 0.5])).into()),
                ("navigation.mode", (*random.pick(&["near-far", "near-far", "taylor"])).into()),
                ("navigation.refresh", (*random.pick(&[0.2, 0.5])).into()),
            ],
            random: [random.fork(), random.fork()],
        }
    }

    /// Whether the budget or the cap is too small for all of the world's jobs.
    pub fn is_starved(&self) -> bool {
        (0.0 < self.local_budget && self.local_budget < 0.01) || self.egress_cap < 1e6
    }

    /// How long after the faults the grid may still fail jobs.
    pub(super) fn recovery(&self) -> Duration {
        self.deadline + Duration::from_secs(1)
    }

    pub(super) fn rate(&self, fault: Fault) -> f64 {
        self.rates[fault as usize]
    }

    pub(super) fn setup(&self) -> Result<Setup> {
        self.settings().try_fold(Setup::parse(RULES)?, |setup, (key, value)| setup.with(key, value))
    }

    fn settings(&self) -> impl Iterator<Item = (&'static str, toml::Value)> {
        self.others.clone().into_iter().chain([
            ("grid.vote", if self.believes_first { "first" } else { "plurality" }.into()),
            ("grid.deadline", self.deadline.as_secs_f64().into()),
            ("grid.local_budget", self.local_budget.into()),
            ("grid.referee_budget", self.referee_budget.into()),
            ("grid.egress_cap", self.egress_cap.into()),
            ("grid.player_distance", self.player_distance.into()),
        ])
    }
}

fn holder(is_founder: bool, liars: f64, has_exams: bool, random: &mut Random) -> Holder {
    let lies = [Fault::Garbage, Fault::Plausible, Fault::Collusion, Fault::Collusion];
    Holder {
        standing: match random.below(10) {
            0 => Standing::Trusted,
            1..=3 if !is_founder => Standing::Guest,
            _ => Standing::Invited,
        },
        conduct: if random.chance(liars) {
            Conduct::Lying(*random.pick(&lies), *random.pick(&[0.05, 0.3, 1.0]))
        } else if has_exams && !is_founder && random.chance(0.15) {
            Conduct::FaultyBuild
        } else {
            Conduct::Honest
        },
        player: random.chance(0.25).then(|| match is_founder {
            true => VISITOR,
            false => *random.pick(&[HEROES[0], HEROES[1], VISITOR]),
        }),
        workers: *random.pick(&[1, 1, 1, 2, 3]),
        round_trip: Duration::from_millis(*random.pick(&[0, 20, 20, 80, 80, 300, 1200])),
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Seed {}: {} NPCs, exams: {}", self.seed, self.npcs, self.has_exams)?;
        self.settings().try_for_each(|(key, value)| writeln!(f, "  {key} = {value}"))?;
        for (ticket, holder) in self.holders.iter().enumerate() {
            writeln!(f, "  ticket {ticket}: {holder:?}")?;
        }
        let mut faults = Fault::VARIANTS.iter().filter(|&&fault| self.rate(fault) > 0.0);
        faults.try_for_each(|&it| writeln!(f, "  {it}: chance {:.3}", self.rate(it)))
    }
}
