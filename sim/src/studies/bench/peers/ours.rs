//! npcgrid with its default settings and its own advisor thread. There is no player, so every walker is
//! at full rate. With a field, each is also swayed by all within 40 m, which the peers cannot do.

use anyhow::Result;
use npcgrid::Goal;

use super::{Cpu, RADIUS_METRES, SPEED, Scene, Walk};
use crate::game::point::Point;
use crate::game::scenario::Field;
use crate::game::{Game, Setup, TICK, Tally};
use crate::studies::bench::Pacer;
use crate::studies::bench::pacer::other_threads_cpu;

pub(super) struct Ours {
    game: Game,
    pacer: Pacer,
    tally: Tally,
}

impl Ours {
    pub(super) fn new(scene: &Scene, has_field: bool) -> Result<Self> {
        let setup = if has_field { Field::setup()? } else { Setup::parse("")? };
        let setup = setup.with("grid.local_budget", 1.0)?;
        let setup =
            setup.with("kinds.wolf.radius", RADIUS_METRES)?.with("kinds.wolf.speed", SPEED)?;
        let (server, pacer) = Pacer::local_server(&setup)?;
        let mut game = Game::new(server, None)?.ignoring_overlaps();
        let wolf = game.archetype(&setup, "wolf")?;
        for (&start, &goal) in scene.starts.iter().zip(&scene.goals) {
            let id = game.spawn(wolf, start);
            game.goal(id, Goal::Point(goal));
        }
        Ok(Self { game, pacer, tally: Tally::default() })
    }
}

impl Walk for Ours {
    fn step(&mut self) -> Result<Cpu> {
        let before = other_threads_cpu();
        let tick = self.game.step(TICK)?.cpu;
        self.pacer.wait(self.game.server())?;
        Ok(Cpu { tick, deferred: other_threads_cpu().saturating_sub(before) })
    }

    fn positions(&self) -> Vec<Point> {
        self.game.world().positions().to_vec()
    }

    fn take_advised_share(&mut self) -> f64 {
        let tally = self.game.world().tally();
        1.0 - (tally - std::mem::replace(&mut self.tally, tally)).advice_share().fallback
    }
}
