//! Bindings, judged by the simulator's own combat.

use std::time::Duration;

use npcgrid_sim::Random;
use npcgrid_sim::network::{Conditions, Volunteer};
use npcgrid_sim::scenario::battle::{Battle, Fallen, Muster, Skirmish, USUAL_DENSITY};

/// A battle whose advice is replicated and voted on, half a second away.
fn battle(tuning: &str) -> (Fallen, npcgrid::Status) {
    let setup = Battle::setup().unwrap().with("bindings.tuning", tuning).unwrap();
    let setup = setup.with("bindings.rollouts", 4).unwrap();
    let mut random = Random::new(3);
    let muster = Muster::battle(250, USUAL_DENSITY, &mut random);
    let workers =
        vec![Volunteer::behind(Conditions::with_round_trip(Duration::from_millis(500))); 3];
    let server = setup.virtual_server(workers, random.fork()).unwrap();
    let mut battle = Battle::new(server, &setup, muster, random).unwrap();
    while battle.game.now() < Duration::from_secs(80) {
        battle.step().unwrap();
    }
    assert_eq!(battle.game.world().tally().non_finite_orders, 0);
    (battle.fallen(), battle.game.server().status())
}

#[test]
fn bindings_advised_by_workers_do_far_better_than_lone_npcs() {
    let ratio = |fallen: Fallen| fallen.players as f64 / fallen.npcs as f64;
    let (lone, _) = battle("lone");
    for tuning in ["score", "rollouts"] {
        let (fallen, status) = battle(tuning);
        assert!(
            fallen.players > 30 && ratio(fallen) > 2.0 * ratio(lone),
            "{tuning}: {fallen:?} against {lone:?}"
        );
        assert!(status.jobs.worker > 100, "{status:?}");
    }
}

#[test]
fn npcs_lose_at_no_difficulty_and_win_at_nearly_full_and_never_yield() {
    for (difficulty, wins) in [(0.0, 0..=2), (0.9999, 10..=12)] {
        let play = |seed| {
            Skirmish::play(difficulty, 3 + seed as usize, Duration::from_millis(500), seed).unwrap()
        };
        let fights = Vec::from_iter((0..12).map(play));
        assert!(wins.contains(&fights.iter().filter(|fight| fight.npcs_won).count()), "{fights:?}");
        assert!(
            fights.iter().all(|fight| fight.orders_to_yield == 0
                && !fight.is_undecided
                && fight.npcs_sent > 0)
        );
    }
}
