//! Many NPCs: teams that share a glimpse, and crowds that share an advisor.

use std::collections::BTreeSet;
use std::time::Duration;

use npcgrid::Goal;
use npcgrid_guest::{Advice, Step, Vec2};

use super::{OGRE, read, stage};

const PACK: &str = "kinds.ogre = { advisor = 'brain', advice.per = 'pack', sight = 20, pack = \
                    { join_chance = 1, merge_chance = 1, leave_chance = 0 } }";
const BINDING: &str = "kinds.ogre = { advisor = 'brain', advice.per = 'binding', bindings = true }
                       bindings.difficulty = 1";

#[test]
fn a_team_shares_one_glimpse_and_each_member_has_its_own_plan_and_memory() {
    for rest in [PACK, BINDING] {
        let (mut stage, brain) = stage(rest);
        brain.think(|glimpse| {
            let plans = glimpse.npcs.iter().zip(&glimpse.entities).map(|(npc, entity)| {
                assert!(npc.memory.is_empty() || npc.memory == entity.attached);
                Step::usual().action(entity.attached[0].into()).remember(entity.attached)
            });
            Advice::from_iter(plans)
        });
        let ogres = [0.0, 1.0, 2.0, 3.0].map(|x| stage.spawn("ogre", [x, 0.0]));
        ogres.iter().for_each(|&ogre| stage.changes.attach(ogre, &[ogre as u8]));
        if rest == BINDING {
            stage.spawn("hero", [0.0, 30.0]);
        }
        stage.within(20.0, |_| read(&brain.last_job()).npcs.len() == 4);
        let (before, mut actions) = (brain.jobs().len(), 0);
        stage.run_with(2.0, |stage| {
            let acted = ogres.iter().filter_map(|id| stage.orders[id].action.map(|it| (*id, it)));
            actions += acted.inspect(|&(id, action)| assert_eq!(u64::from(action), id)).count();
        });
        assert_eq!((brain.jobs().len() - before, actions), (8, 32));

        // One that is carried far off is still in the team of its last order.
        stage.positions.insert(ogres[1], [9e8, -9e8]);
        stage.run(1.0);
        assert!(ogres.iter().all(|&ogre| stage.is_advised(ogre)));
    }
}

#[test]
fn a_team_too_large_for_one_glimpse_is_cut_up_and_nobody_goes_without() {
    let (mut stage, brain) = stage(BINDING);
    brain.workers().delay = Duration::from_millis(700);
    let place = |index: u32| [f64::from(index % 10), f64::from(index / 10)];
    let ogres = Vec::from_iter((0..70).map(|index| stage.spawn("ogre", place(index))));
    stage.spawn("hero", [5.0, 25.0]);
    stage.run(3.0);
    stage.run_with(5.0, |stage| assert!(ogres.iter().all(|&ogre| stage.is_advised(ogre))));
    assert_eq!(brain.jobs().iter().map(|job| read(job).npcs.len()).max(), Some(32));
}

#[test]
fn a_crowd_takes_turns_within_the_advisors_queue_and_the_ticks_budget() {
    for (queue, most_a_tick, seconds) in [(50, 50, 10.5), (60_000, 200, 2.0)] {
        let (mut stage, brain) = stage(&format!("{OGRE}advisors.brain.queue = {queue}"));
        brain.think(|_| Step::heading(Vec2::new(1.0, 0.0)));
        for index in 0..2000 {
            let place = [f64::from(index % 50) * 30.0, f64::from(index / 50) * 30.0];
            stage.npc("ogre", place, Goal::None);
        }
        let (mut asked, mut advised) = (0, BTreeSet::new());
        stage.within(seconds, |stage| {
            let count = brain.workers().jobs.len();
            assert!(count - std::mem::replace(&mut asked, count) <= most_a_tick);
            advised.extend(stage.orders.keys().copied().filter(|&id| stage.is_advised(id)));
            advised.len() == 2000
        });
        assert!(brain.workers().most_pending <= queue);
    }
}
