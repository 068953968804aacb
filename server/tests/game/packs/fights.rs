//! Fighting, fleeing and calling for help.

use npcgrid::{Conduct, Gear, State};

use super::{LOYAL, rules};
use crate::stage::{DELAYS, Stage, distance, map};

/// A pack of five that has gone for a champion, and is a binding.
fn fight(delay: f64, hit_points: f64, metres: f64) -> (Stage, Vec<u64>, u64) {
    let mut stage = Stage::new(&rules(LOYAL), delay);
    let ids = stage.pack(5, [0.0, 0.0]);
    let champion = stage.champion(stage.leader(&ids), metres);
    stage.changes.gear(champion, &Gear::new(hit_points).weapon(0, 10.0, 2.0));
    stage.within(1.0, |stage| stage.all(&ids, |order| order.binding.is_some()));
    assert!(stage.all(&ids, |order| order.target == Some(champion)));
    assert!(stage.all_are(&ids, Conduct::Seeking) && stage.is_one_pack(&ids));
    (stage, ids, champion)
}

#[test]
fn p1_when_the_leader_dies_on_patrol_there_is_one_successor_and_nobody_stops() {
    for delay in DELAYS {
        let mut stage = Stage::new(&rules(LOYAL), delay);
        let mut ids = stage.pack(5, [0.0, 0.0]);
        let (leader, pack) = (stage.leader(&ids), stage.orders[&ids[0]].pack);
        stage.despawn(leader);
        ids.retain(|&id| id != leader);
        stage.tick();
        let (successor, start) = (stage.leader(&ids), stage.at(ids[0]));
        stage.run_with(5.0, |stage| {
            assert_eq!(stage.leader(&ids), successor);
            assert!(stage.all(&ids, |order| order.pack == pack && order.state == State::Moving));
        });
        assert!(distance(start, stage.at(ids[0])) > 7.0, "{delay}");
    }
}

#[test]
fn p1_when_the_leader_dies_in_a_fight_there_is_one_successor_and_the_fight_goes_on() {
    for delay in DELAYS {
        let (mut stage, mut ids, champion) = fight(delay, 350.0, 15.0);
        let leader = stage.leader(&ids);
        stage.despawn(leader);
        ids.retain(|&id| id != leader);
        stage.tick();
        let successor = stage.leader(&ids);
        stage.within(10.0, |stage| {
            assert_eq!(stage.leader(&ids), successor);
            assert!(stage.all(&ids, |it| it.binding.is_some() && it.target == Some(champion)));
            ids.iter().all(|&id| stage.apart(id, champion) < 3.0)
        });
    }
}

#[test]
fn p2_the_fight_goes_on_under_one_leader_when_the_old_one_respawns_80_units_away() {
    for (delay, is_new_body) in DELAYS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let (mut stage, mut ids, champion) = fight(delay, 350.0, 15.0);
        let leader = stage.leader(&ids);
        let far = [stage.at(leader)[0] - 80.0, stage.at(leader)[1]];
        if is_new_body {
            stage.changes.despawn(leader);
            stage.changes.spawn(leader, stage.server.kind("mob").unwrap(), far);
        }
        stage.positions.insert(leader, far);
        ids.retain(|&id| id != leader);
        stage.run_with(8.0, |stage| {
            assert_eq!(stage.pack_sizes(), [4]);
            assert!(stage.all(&ids, |it| it.binding.is_some() && it.target == Some(champion)));
            assert!(stage.all(&[leader], |it| it.pack.is_none() && it.binding.is_none()));
        });
        assert!(ids.iter().all(|&id| stage.apart(id, champion) < 3.0), "{delay}");
    }
}

#[test]
fn a_pack_breaks_off_its_attack_when_it_loses_members() {
    for delay in DELAYS {
        let (mut stage, mut ids, champion) = fight(delay, 350.0, 10.0);
        stage.despawn(ids.pop().unwrap());
        stage.run(3.0);
        assert!(stage.all_are(&ids, Conduct::Seeking));

        stage.despawn(ids.pop().unwrap());
        stage.within(0.3, |stage| stage.all_are(&ids, Conduct::Fleeing));
        assert!(stage.all(&ids, |order| order.binding.is_none() && order.target.is_none()));
        stage.within(8.0, |stage| ids.iter().all(|&id| stage.apart(id, champion) > 15.0));
        stage.within(15.0, |stage| stage.all_are(&ids, Conduct::Wandering));
        assert!(stage.is_one_pack(&ids));
    }
}

#[test]
fn members_that_are_left_far_behind_in_a_pursuit_no_longer_count() {
    let (mut stage, ids, champion) = fight(0.5, 350.0, 10.0);
    let leader = stage.leader(&ids);
    let held = ids.iter().filter(|&&id| id != leader).take(2);
    let held = Vec::from_iter(held.map(|&id| (id, stage.at(id))));
    let seconds = stage.within(15.0, |stage| {
        stage.positions.extend(held.iter().copied());
        stage.walk(champion, [4.5, 0.0]);
        stage.all_are(&[leader], Conduct::Fleeing)
    });
    assert!(seconds > 5.0);
}

#[test]
fn the_survivors_of_a_fight_roam_on_as_the_same_pack() {
    for (delay, changes_layer) in DELAYS.into_iter().zip([false, true, false]) {
        let (mut stage, mut ids, champion) = fight(delay, 150.0, 10.0);
        let pack = stage.orders[&ids[0]].pack;
        stage.run(4.0);
        stage.despawn(ids.remove(0));
        stage.run(1.0);
        match changes_layer {
            true => stage.changes.layer(champion, 1),
            false => stage.despawn(champion),
        }
        stage.tick();
        assert!(stage.all(&ids, |order| order.binding.is_none() && order.target.is_none()));
        stage.run(6.0);
        assert!(stage.all_are(&ids, Conduct::Wandering) && stage.all(&ids, |it| it.pack == pack));
        assert!(stage.worst_gap(&ids) < 1.2, "{delay}");
    }
}

#[test]
fn a_pack_that_would_attack_one_player_flees_from_two() {
    let (mut stage, ids, champion) = fight(0.5, 350.0, 15.0);
    stage.champion(champion, 2.0);
    stage.within(1.0, |stage| stage.all_are(&ids, Conduct::Fleeing));
}

#[test]
fn a_fleeing_pack_is_not_turned_by_what_usually_draws_it() {
    let lure = "weight = -1 }, { on = 'mob', from = 'champion', weight = 5000 }";
    let mut stage = Stage::new(&rules(LOYAL).replace("weight = -1 }", lure), 0.0);
    let ids = stage.pack(2, [0.0, 0.0]);
    let champion = stage.champion(ids[0], 6.0);
    stage.within(6.0, |stage| ids.iter().all(|&id| stage.apart(id, champion) > 15.0));
}

#[test]
fn mobs_too_weak_alone_answer_a_call_and_turn_to_fight_together() {
    for (delay, helpers) in DELAYS.into_iter().flat_map(|it| [(it, 3), (it, 2)]) {
        let mut stage = Stage::new(&rules("max_size = 1\ncall_range = 40"), delay);
        let champion = stage.spawn("champion", [0.0, 0.0]);
        let (caller, helpers) = (stage.mobs(1, [10.0, 0.0]), stage.mobs(helpers, [40.0, 0.0]));
        let deaf = stage.mobs(1, [72.0, 0.0]);
        stage.run(1.5);
        let conduct = if helpers.len() == 3 { Conduct::Seeking } else { Conduct::Fleeing };
        assert!(stage.all_are(&caller, conduct) && stage.all_are(&helpers, conduct), "{delay}");
        if conduct == Conduct::Seeking {
            assert!(stage.all_are(&deaf, Conduct::Wandering), "hearsay is not passed on");
            stage.within(12.0, |stage| helpers.iter().all(|&id| stage.apart(id, champion) < 3.0));
        }
    }
}

#[test]
fn a_player_behind_a_wall_is_not_seen_until_it_strikes() {
    let mut stage = Stage::new(&rules(LOYAL), 0.5).with_map(map(24, 20, |x, _| x == 20));
    stage.spawn("champion", [22.5, 10.5]);
    let (champion, ids) = (1, stage.pack(3, [10.5, 10.5]));
    stage.run_with(10.0, |stage| assert!(stage.all_are(&ids, Conduct::Wandering)));
    stage.changes.attacked_by(ids[2], champion);
    stage.within(0.3, |stage| stage.all_are(&ids, Conduct::Fleeing));
    let forgotten = stage.within(6.0, |stage| stage.all_are(&ids, Conduct::Wandering));
    assert!(forgotten > 4.5);
}

#[test]
fn a_leashed_pack_gives_up_a_chase_at_the_end_of_its_leash_and_stays_together() {
    for delay in DELAYS {
        let mut stage = Stage::new(&rules(LOYAL).replace("sight", "leash = 30\nsight"), delay);
        let ids = stage.pack(5, [0.0, 0.0]);
        let hero = stage.spawn("hero", [0.0, 5.0]);
        stage.within(10.0, |stage| stage.all_are(&ids, Conduct::Seeking));
        stage.run_with(10.0, |stage| stage.walk(hero, [3.6, 0.0]));
        stage.run_with(40.0, |stage| {
            assert!(stage.all_are(&ids, Conduct::Wandering) && stage.is_one_pack(&ids), "{delay}");
            assert!(ids.iter().all(|&id| distance(stage.at(id), [1.0, 0.5]) < 32.0));
        });
    }
}

#[test]
fn a_pack_roams_on_when_its_enemy_has_no_health_left() {
    let (mut stage, ids, champion) = fight(0.5, 350.0, 10.0);
    stage.changes.health(champion, 0.0);
    stage.within(1.0, |stage| stage.all_are(&ids, Conduct::Wandering));
    stage.run_with(5.0, |stage| assert!(stage.all(&ids, |order| order.target.is_none())));
}

#[test]
fn a_pack_fights_what_it_outmatches_even_where_no_bindings_form() {
    let mut stage = Stage::new(&format!("bindings.tuning = 'lone'\n{}", rules(LOYAL)), 0.5);
    let ids = stage.pack(6, [0.0, 0.0]);
    let champion = stage.champion(stage.leader(&ids), 10.0);
    stage.run(8.0);
    assert!(ids.iter().all(|&id| stage.apart(id, champion) < 4.0));
}
