//! Whether NPCs play as well with advice a quarter as often, or with none. The timed games are too
//! short to tell, so these are longer, and in game time.

use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;

use super::scene::{Placement, Running, Scene, Workload};
use crate::Random;
use crate::game::Terrain;
use crate::studies::experiment::server_behind;
use crate::studies::runner::{Estimate, Row, Run, Sweep};

/// With no way, there is no advice.
const WAYS: [Option<Placement>; 3] = [Some(Placement::Local), Some(Placement::Seldom), None];

/// The players caught or killed, and the minutes or the NPCs that it took.
type Score = [f64; 2];

/// One scene, played in each way.
#[derive(Debug)]
pub(super) struct Quality {
    scene: Scene,
    scores: Sweep<Option<Placement>, Score>,
}

impl Quality {
    pub fn measure(run: &Run, scene: Scene, map: Option<&Terrain>) -> Result<Self> {
        let (seconds, seeds) = match scene.workload {
            Workload::Battle { .. } => run.pick((120, 10), (30, 2)),
            _ => run.pick((60, 5), (5, 2)),
        };
        let scores = run.sweep(WAYS.into(), seeds, |&placement, seed| {
            play(scene, placement, map, Duration::from_secs(seconds), seed)
        })?;
        Ok(Self { scene, scores })
    }

    /// The score over that with the usual advice.
    pub fn over_local(&self, placement: Option<Placement>) -> Estimate {
        Estimate::ratio_of_ratios(&self.counts(placement), &self.counts(Some(Placement::Local)))
    }

    pub fn rows(&self) -> [Row; 3] {
        let is_battle = matches!(self.scene.workload, Workload::Battle { .. });
        WAYS.map(|placement| {
            let [above, below] = self.counts(placement);
            Row::of("scene", self.scene.name().as_str())
                .and("way", placement.map_or("no advice", |placement| placement.into_str()))
                .and("measure", if is_battle { "kills per loss" } else { "catches per minute" })
                .and("score", Estimate::ratio(&above, &below))
                .and("over local", self.over_local(placement))
        })
    }

    fn counts(&self, placement: Option<Placement>) -> [Vec<f64>; 2] {
        [0, 1].map(|part| self.scores.at(placement).samples(|score| score[part]))
    }
}

fn play(
    scene: Scene,
    placement: Option<Placement>,
    map: Option<&Terrain>,
    length: Duration,
    seed: u64,
) -> Result<Score> {
    // Only NPCs that play to win show what their thinking is worth.
    let setup = scene.setup()?.with("bindings.difficulty", 1.0)?;
    let server = match placement {
        Some(placement) => {
            Server::lockstep(&placement.applied_to(setup)?.settings()?, Duration::ZERO)
        }
        None => server_behind(&Placement::Grid.applied_to(setup)?, None, Random::new(seed))?,
    };
    let mut play = scene.start(server, map, seed)?;
    while play.game().now() < length {
        play.step()?;
    }
    let cost = match &play {
        Running::Battle(battle) => battle.fallen().npcs as f64,
        _ => length.as_secs_f64() / 60.0,
    };
    Ok([play.players_lost().unwrap_or(0) as f64, cost])
}
