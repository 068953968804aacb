//! Keeping formation, in the open and among walls.

use npcgrid::{Source, State};

use super::{LOYAL, rules};
use crate::stage::{DELAYS, Stage, distance, map};

impl Stage {
    /// The greatest distance of a follower from its slot.
    pub(super) fn worst_gap(&self, ids: &[u64]) -> f64 {
        let gap = |&id: &u64| Some(distance(self.server.inspect(id)?.formation_slot?, self.at(id)));
        ids.iter().filter_map(gap).reduce(f64::max).expect("someone follows")
    }
}

#[test]
fn an_arrowhead_has_its_leader_at_the_tip_and_rows_behind() {
    let mut stage = Stage::new(&rules(LOYAL), 0.5);
    let ids = stage.pack(6, [0.0, 0.0]);
    let expected = [[-3.46, -2.0], [-3.46, 0.0], [-3.46, 2.0], [-1.73, -1.0], [-1.73, 1.0]];
    let (mut ticks, mut in_shape) = (0, 0);
    stage.run_with(60.0, |stage| {
        let leader = stage.leader(&ids);
        let ([x, y], [right, down]) =
            (stage.at(leader), stage.velocity(leader).map(|it| it / stage.speed(leader)));
        let is_taken = |[ahead, aside]: [f64; 2]| {
            let place = [x + right * ahead - down * aside, y + down * ahead + right * aside];
            ids.iter().any(|&id| distance(stage.at(id), place) < 0.5)
        };
        (ticks, in_shape) = (ticks + 1, in_shape + u32::from(expected.into_iter().all(is_taken)));
        assert!(stage.speed(leader) <= 5.0 && stage.closest_pair(&ids) > 0.5);
    });
    // It bends after each turn.
    assert!(in_shape > ticks / 2, "{in_shape} of {ticks}");
}

#[test]
fn formations_hold_at_any_tick_length_and_far_from_the_origin() {
    for (dt, shape, at) in [(0.016, "herd", 0.0), (0.05, "herd", 9e8), (0.25, "arrowhead", -1e6)] {
        let mut stage = Stage::new(&rules(&format!("{LOYAL}\nformation = '{shape}'")), 0.5);
        stage.dt = dt;
        let ids = stage.pack(8, [at, at]);
        let mut gaps = Vec::new();
        stage.run_with(20.0, |stage| gaps.push(stage.worst_gap(&ids)));
        let in_place = gaps.iter().filter(|&&gap| gap < 1.2).count();
        assert!(in_place > gaps.len() * 7 / 10, "{dt}: {in_place} of {}", gaps.len());
    }
}

#[test]
fn a_pack_follows_its_leader_through_doors_one_cell_wide() {
    for delay in DELAYS {
        let is_wall =
            |x: u32, y: u32| (x % 12 == 11 && y % 12 != 5) || (y % 12 == 11 && x % 12 != 5);
        let mut stage = Stage::new(&rules(LOYAL), delay).with_map(map(47, 47, is_wall));
        let ids = stage.pack(8, [15.5, 15.5]);
        let room = |stage: &Stage, id| stage.at(id).map(|at| at as u32 / 12);
        let (mut last, mut doors, mut whole) = (room(&stage, ids[0]), 0, 0);
        stage.run_with(150.0, |stage| {
            whole += u32::from(stage.is_one_pack(&ids));
            let here = room(stage, ids[0]);
            if here != last && ids.iter().all(|&id| room(stage, id) == here) {
                (last, doors) = (here, doors + 1);
            }
        });
        // Now and then one is left behind at a door, and has to catch up.
        assert!(doors >= 3 && whole > 2850, "{delay}: {doors} doors, whole for {whole} ticks");
        stage.within(30.0, |stage| stage.is_one_pack(&ids));
    }
}

#[test]
fn a_pack_turns_about_in_a_dead_end() {
    let mut stage = Stage::new(&rules(LOYAL), 0.5).with_map(map(40, 1, |_, _| false));
    let ids = Vec::from_iter((15..19).map(|x| stage.spawn("mob", [f64::from(x) + 0.5, 0.5])));
    stage.within(20.0, |stage| stage.is_one_pack(&ids));
    for end in [0.0, 40.0, 0.0] {
        stage.within(60.0, |stage| ids.iter().all(|&id| (stage.at(id)[0] - end).abs() < 15.0));
    }
    assert!(stage.is_one_pack(&ids));
}

#[test]
fn only_the_leader_takes_advice_and_its_followers_are_no_sources_to_their_kind() {
    for mode in ["near-far", "taylor"] {
        let text =
            format!("navigation.mode = '{mode}'\n{}", rules(&format!("{LOYAL}\nmax_size = 4")));
        let mut stage = Stage::new(&text.replace("sight = 20", "sight = 200"), 0.5);
        stage.mobs(4, [0.0, 0.0]);
        stage.mobs(4, [30.0, 0.0]);
        stage.within(20.0, |stage| stage.pack_sizes() == [4, 4]);
        stage.run(2.0);
        for order in stage.orders.values() {
            let inspection = stage.server.inspect(order.id).unwrap();
            assert_eq!(inspection.advice_age.is_some(), order.is_leader);
            assert!(inspection.near.iter().all(|id| stage.orders[id].is_leader));
            assert_eq!(order.source, Source::Local);
        }
    }
}

#[test]
fn with_no_advice_at_all_a_pack_roams_on_and_says_so() {
    let mut stage = Stage::new(&format!("navigation.mode = 'classic'\n{}", rules(LOYAL)), 0.0)
        .with_map(map(60, 60, |x, y| x % 10 > 6 && y % 10 > 6));
    let ids = stage.pack(5, [31.5, 31.5]);
    stage.run_with(30.0, |stage| {
        assert!(stage.is_one_pack(&ids) && stage.all(&ids, |it| it.source == Source::Fallback));
        assert!(ids.iter().any(|&id| stage.state(id) == State::Moving));
    });
}
