//! Bindings, judged by the simulator's own combat.

use std::time::Duration;

use npcgrid_sim::Random;
use npcgrid_sim::game::network::{Conditions, Volunteer};
use npcgrid_sim::game::scenario::battle::{Battle, Deployment, Fallen, Skirmish, USUAL_DENSITY};

/// The fallen of two battles. Any workers are half a second away, and vote on the advice.
fn battles(tuning: &str, workers: usize) -> Fallen {
    let setup = Battle::setup().unwrap().with("bindings.tuning", tuning).unwrap();
    let setup = setup.with("bindings.rollouts", 4).unwrap();
    let worker = Volunteer::behind(Conditions::with_round_trip(Duration::from_millis(500)));
    let mut sum = Fallen::default();
    for seed in 0..2 {
        let mut random = Random::new(seed);
        let deployment = Deployment::battle(800, USUAL_DENSITY, &mut random);
        let server = setup.virtual_server(vec![worker.clone(); workers], random.fork()).unwrap();
        let mut battle = Battle::new(server, &setup, deployment, random).unwrap();
        while battle.game.now() < Duration::from_secs(100) {
            battle.step().unwrap();
        }
        assert_eq!(battle.game.world().tally().non_finite_orders, 0);
        sum.players += battle.fallen().players;
        sum.npcs += battle.fallen().npcs;
    }
    assert!(sum.players > 100, "{sum:?}");
    sum
}

fn kills_per_loss(fallen: Fallen) -> f64 {
    fallen.players as f64 / fallen.npcs as f64
}

#[test]
fn advice_by_rollouts_trades_better_than_bindings_with_no_advice() {
    let [advised, unadvised] = [3, 0].map(|workers| battles("rollouts", workers));
    assert!(
        kills_per_loss(advised) > 1.5 * kills_per_loss(unadvised),
        "{advised:?} against {unadvised:?}"
    );
}

#[test]
fn advice_by_score_kills_more_than_no_advice_and_both_trade_better_than_lone_npcs() {
    let [advised, unadvised] = [3, 0].map(|workers| battles("score", workers));
    assert!(
        advised.players as f64 > 1.25 * unadvised.players as f64,
        "{advised:?} against {unadvised:?}"
    );
    let lone = battles("lone", 0);
    for teams in [advised, unadvised] {
        assert!(kills_per_loss(teams) > 2.0 * kills_per_loss(lone), "{teams:?} against {lone:?}");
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
