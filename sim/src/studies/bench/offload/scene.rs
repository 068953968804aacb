//! The games that are played, and where their advice is computed.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;
use strum::IntoStaticStr;

use crate::Random;
use crate::game::scenario::battle::{BATTLE_TICK, Battle, Deployment, USUAL_DENSITY};
use crate::game::scenario::tactics::{self, Chases, Evader};
use crate::game::scenario::{DemoScenario, Field, FlatScenario, Hunt};
use crate::game::{Game, Setup, TICK, Terrain, TickCost};

/// The library's default, in place of the demo's fight to the finish.
const DIFFICULTY: f64 = 0.5;
/// Deadlines go by the clock, so the default would fail jobs when a busy machine slows the game.
const DEADLINE_SECONDS: f64 = 30.0;
/// Four times the defaults.
const SELDOM_REFRESHES: [(&str, f64); 2] = [("navigation.refresh", 2.0), ("bindings.refresh", 4.0)];

/// Where a server's thinking is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub(super) enum Placement {
    /// On the server, which has no port.
    Local,
    Grid,
    Auto,
    /// On the server, a quarter as often for every NPC.
    #[strum(to_string = "all seldom")]
    Seldom,
    /// The same for those that have no player in sight range.
    #[strum(to_string = "distant seldom")]
    DistantSeldom,
}

impl Placement {
    pub const ALL: [Self; 5] =
        [Self::Local, Self::Grid, Self::Auto, Self::Seldom, Self::DistantSeldom];

    pub fn has_workers(self) -> bool {
        matches!(self, Self::Grid | Self::Auto)
    }

    /// The advisor may take a whole core, so that no way saves by shedding jobs.
    pub fn applied_to(self, setup: Setup) -> Result<Setup> {
        let placement = if self.has_workers() { self.into_str() } else { "local" };
        let setup = setup.with("grid.placement", placement)?.with("grid.local_budget", 1.0)?;
        let setup = setup.with("grid.deadline", DEADLINE_SECONDS)?;
        let changes: &[_] = match self {
            Self::Seldom => &SELDOM_REFRESHES,
            Self::DistantSeldom => &[("navigation.watch_distance", 0.0)],
            _ => &[],
        };
        changes.iter().try_fold(setup, |setup, &(key, value)| setup.with(key, value))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Workload {
    Field,
    Hunt,
    Battle {
        rollouts: u8,
    },
    /// With so many milliseconds of `effort`.
    Chase {
        effort: u8,
    },
}

/// One of the simulator's scenarios, at one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Scene {
    pub workload: Workload,
    pub npcs: usize,
}

impl Scene {
    pub fn name(self) -> String {
        match self.workload {
            Workload::Field => "field".to_owned(),
            Workload::Hunt => format!("hunt {}", self.npcs),
            Workload::Battle { rollouts } => format!("battle ×{rollouts}"),
            Workload::Chase { effort } => format!("chase, {effort} ms"),
        }
    }

    pub fn tick(self) -> Duration {
        if matches!(self.workload, Workload::Battle { .. }) { BATTLE_TICK } else { TICK }
    }

    pub fn setup(self) -> Result<Setup> {
        match self.workload {
            Workload::Field => Field::setup(),
            Workload::Hunt => Hunt::setup(),
            Workload::Battle { rollouts } => Battle::setup()?
                .with("bindings.difficulty", DIFFICULTY)?
                .with("bindings.rollouts", rollouts),
            Workload::Chase { effort } => tactics::setup()?.with("tactics.effort", effort),
        }
    }

    /// Sets the scene. A hunt with no `map` is played in a generated dungeon.
    pub fn start(self, server: Server, map: Option<&Terrain>, seed: u64) -> Result<Running> {
        let (setup, mut random) = (self.setup()?, Random::new(seed));
        Ok(match self.workload {
            Workload::Field => {
                Running::Field(Field::new(server, &setup, self.npcs, random)?.into())
            }
            Workload::Hunt => {
                let mut hunt = Hunt::start(server, &setup, map.cloned(), self.npcs, random)?;
                hunt.game = hunt.game.ignoring_overlaps();
                Running::Hunt(hunt.into())
            }
            Workload::Battle { .. } => {
                let deployment = Deployment::battle(self.npcs, USUAL_DENSITY, &mut random);
                Running::Battle(Battle::new(server, &setup, deployment, random)?.into())
            }
            Workload::Chase { .. } => Running::Chase(
                Chases::in_districts(server, &setup, self.npcs, Evader::Farthest, random)?.into(),
            ),
        })
    }
}

/// A scene that is being played.
#[derive(Debug)]
pub(super) enum Running {
    Field(Box<Field>),
    Hunt(Box<Hunt>),
    Battle(Box<Battle>),
    Chase(Box<Chases>),
}

impl Running {
    pub fn game(&self) -> &Game {
        match self {
            Self::Field(field) => &field.game,
            Self::Hunt(hunt) => &hunt.game,
            Self::Battle(battle) => &battle.game,
            Self::Chase(chases) => &chases.game,
        }
    }

    pub fn step(&mut self) -> Result<TickCost> {
        match self {
            Self::Field(field) => field.step(),
            Self::Hunt(hunt) => hunt.step(),
            Self::Battle(battle) => battle.step(),
            Self::Chase(chases) => chases.step(),
        }
    }

    /// The players that have been caught or killed. The field has no such thing.
    pub fn players_lost(&self) -> Option<usize> {
        match self {
            Self::Field(_) => None,
            Self::Hunt(hunt) => Some(hunt.catches()),
            Self::Battle(battle) => Some(battle.fallen().players),
            Self::Chase(chases) => Some(chases.catches()),
        }
    }
}
