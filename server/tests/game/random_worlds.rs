//! Seeded worlds in which anything may happen. The stage checks every order.

use npcgrid::{Goal, Ground, Order};

use crate::dice::Dice;
use crate::stage::{Point, Stage, map};

const SIDE: u32 = 80;

impl Dice {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Often on the very edge of a cell, and sometimes in a wall.
    fn point(&mut self) -> Point {
        [(); 2].map(|()| {
            let within = f64::from(self.below(1000)) / 1000.0;
            f64::from(self.below(SIDE)) + self.pick(&[0.0, 0.5, 0.999_999, within, within])
        })
    }

    fn goal(&mut self, stage: &Stage, npc: u64) -> Goal {
        let others: Vec<u64> = stage.positions.keys().copied().filter(|&id| id != npc).collect();
        let (point, heading) = (self.point(), self.point().map(|at| at - 40.0));
        let entity = Goal::Entity(self.pick(&others));
        self.pick(&[Goal::None, Goal::Point(point), Goal::Heading(heading), entity, entity])
    }
}

fn play(seed: u64) -> Vec<Order> {
    let mut dice = Dice::new(seed);
    let rest = format!(
        "navigation.mode = '{}'\n[kinds.odd]\nspeed = {}\nradius = {}\nleash = 25.0
        [[influence]]\nfrom = 'hero'\nweight = {}\ndecay = {}
        [[influence]]\nwhen = 'attacker'\nweight = -30.0\n[[influence]]\nweight = -0.5",
        dice.pick(&["near-far", "near-far", "taylor", "exact", "classic"]),
        dice.pick(&[0.0, 1.0, 12.0, 200.0]),
        dice.pick(&[0.0, 0.1, 0.5, 0.9, 2.5]),
        dice.pick(&[-1e6, -20.0, 20.0, 1e6]),
        dice.pick(&[0.0, 1.0, 2.5, 6.0]),
    );
    let density = dice.pick(&[2, 10, 25, 40]);
    let blocked: Vec<bool> = (0..SIDE * SIDE).map(|_| dice.below(100) < density).collect();
    let mut stage = Stage::new(&rest, dice.pick(&[0.0, 0.3, 1.0, 2.5, 10.0])).with_map(map(
        SIDE,
        SIDE,
        |x, y| blocked[(y * SIDE + x) as usize],
    ));
    let heroes = [(); 3].map(|()| stage.spawn("hero", dice.point()));
    let mut npcs = Vec::new();
    let (usual_dt, mut log) = (dice.pick(&[0.004, 0.016, 0.05, 0.25, 1.0]), Vec::new());
    for _ in 0..200 {
        while npcs.len() < 40 {
            let npc = stage.spawn(dice.pick(&["wolf", "wolf", "odd"]), dice.point());
            let goal = dice.goal(&stage, npc);
            stage.changes.goal(npc, goal);
            npcs.push(npc);
        }
        stage.dt = if dice.below(20) == 0 { dice.pick(&[0.0, 0.001, 2.0, 9.0]) } else { usual_dt };
        stage.tick();
        log.extend(stage.orders.values());

        stage.walk(dice.pick(&heroes), dice.point().map(|at| at / 8.0 - 5.0));
        let (npc, corner) = (dice.pick(&npcs), [dice.below(SIDE - 3), dice.below(SIDE - 3)]);
        match dice.below(12) {
            0 => stage.edit(
                corner,
                [3, 2],
                dice.pick(&[Ground::Open, Ground::Blocked, Ground::Unknown]),
            ),
            1 => _ = stage.positions.insert(npc, dice.point()),
            2 => stage.changes.attacked_by(npc, dice.pick(&heroes)),
            3 => {
                stage.despawn(npc);
                npcs.retain(|&other| other != npc);
            }
            4..=6 => {
                let goal = dice.goal(&stage, npc);
                stage.changes.goal(npc, goal);
            }
            _ => {}
        }
    }
    log
}

#[test]
fn on_any_map_with_any_dt_and_delay_no_order_is_infinite_or_leads_into_a_wall() {
    let seeds = std::env::var("NPCGRID_SEEDS").map_or(200, |seeds| seeds.parse().unwrap());
    let mut moves = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        moves += play(seed).iter().filter(|order| order.velocity != [0.0; 2]).count() as u64;
    }
    assert!(moves > seeds * 2000, "the worlds were too still to show anything");
}
