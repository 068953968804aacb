//! Influence rules, and the field that they make.

use npcgrid::{Goal, Source, State};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::stage::{DELAYS, HUNGER, Point, Reversals, Stage, distance};

/// The pull that the rules define, summed the slow way.
fn brute_force(at: Point, sources: impl Iterator<Item = (Point, f64, f64)>) -> (Point, f64) {
    let (mut sum, mut scale) = ([0.0; 2], 0.0);
    for (source, weight, decay) in sources.filter(|source| distance(at, source.0) <= 40.0) {
        let softened = distance(at, source) * distance(at, source) + 0.25 * 0.25;
        let gain = weight * libm::pow(softened, -(decay + 1.0) / 2.0);
        sum = [0, 1].map(|axis| sum[axis] + gain * (source[axis] - at[axis]));
        scale += gain.abs() * distance(at, source);
    }
    (sum, scale)
}

/// The worst error of the field, as a share of the summed strengths, among posts that stand still.
fn worst_error(mode: &str, [posts, bones, heroes]: [usize; 3], side: f64) -> f64 {
    let rest = format!(
        "navigation.mode = '{mode}'\n[kinds.post]\nspeed = 0.0
        [[influence]]\non = 'post'\nfrom = 'post'\nweight = -2.0\ndecay = 2.0
        [[influence]]\non = 'post'\nfrom = 'bone'\nweight = 5.0\ndecay = 1.7
        [[influence]]\non = 'post'\nfrom = 'hero'\nweight = 60.0\ndecay = 1.0"
    );
    let (mut stage, mut rng) = (Stage::new(&rest, 0.0), ChaCha8Rng::seed_from_u64(1));
    let mut sources = Vec::new();
    for (kind, count, weight, decay) in
        [("post", posts, -2.0, 2.0), ("bone", bones, 5.0, 1.7), ("hero", heroes, 60.0, 1.0)]
    {
        for _ in 0..count {
            // On the glimpse's own lattice, so that what is in sight is not a matter of rounding.
            let at =
                [(); 2].map(|()| f64::from(rng.next_u32() % (side * 64.0) as u32) / 64.0 - 20.0);
            stage.spawn(kind, at);
            sources.push((at, weight, decay));
        }
    }
    stage.run(0.6);
    let error = |id: u64| {
        let (want, scale) = brute_force(stage.at(id), sources.iter().copied());
        distance(stage.server.inspect(id).unwrap().field, want) / scale
    };
    stage.orders.keys().map(|&id| error(id)).fold(0.0, f64::max)
}

#[test]
fn the_field_is_the_brute_force_sum_in_each_mode() {
    for mode in ["near-far", "taylor", "exact"] {
        let error = worst_error(mode, [300, 200, 5], 150.0);
        assert!(error < 0.005, "{mode} is off by {error}");
    }
}

#[test]
fn every_source_pulls_however_many_ways_of_pulling_the_kinds_of_a_region_tell_apart() {
    let (posts, lures) = (["left", "right"], 0..64);
    let weight = |post: usize, lure: u32| f64::from(1 + [lure % 8, lure / 8][post]);
    let mut rest = String::from("[kinds.left]\nspeed = 0.0\n[kinds.right]\nspeed = 0.0\n");
    rest.extend(lures.clone().map(|lure| format!("[kinds.lure{lure}]\nrole = 'item'\n")));
    for (post, name) in posts.iter().enumerate() {
        for rule in (1..=8).map(f64::from) {
            let from = lures.clone().filter(|&lure| weight(post, lure) == rule);
            let from = Vec::from_iter(from.map(|lure| format!("lure{lure}")));
            rest += &format!("[[influence]]\non = '{name}'\nfrom = {from:?}\nweight = {rule}\n");
        }
    }
    let mut stage = Stage::new(&rest, 0.0);
    let ids = [0, 1].map(|post| stage.spawn(posts[post], [10.0, 10.0 + 4.0 * post as f64]));
    let place = |lure: u32| [20.0 + f64::from(lure % 8), 8.0 + f64::from(lure / 8)];
    lures.clone().for_each(|lure| _ = stage.spawn(&format!("lure{lure}"), place(lure)));
    stage.run(0.6);
    for (post, id) in ids.into_iter().enumerate() {
        let sources = lures.clone().map(|lure| (place(lure), weight(post, lure), 2.0));
        let (want, scale) = brute_force(stage.at(id), sources);
        assert!(distance(stage.server.inspect(id).unwrap().field, want) < 0.005 * scale);
    }
}

#[test]
fn a_crowd_too_dense_for_one_glimpse_still_gets_a_close_field() {
    for mode in ["near-far", "taylor"] {
        let error = worst_error(mode, [3000, 6000, 5], 70.0);
        assert!(error < 0.05, "{mode} is off by {error}");
    }
}

#[test]
fn with_nothing_in_sight_an_npc_stands_still_and_costs_no_job() {
    let mut stage = Stage::new(HUNGER, 0.0);
    let wolves = [stage.spawn("wolf", [0.0, 0.0]), stage.spawn("wolf", [5.0, 0.0])];
    stage.spawn("hero", [0.0, 60.0]);
    stage.run_with(3.0, |stage| {
        for order in wolves.map(|wolf| stage.orders[&wolf]) {
            assert_eq!(
                (order.velocity, order.state, order.source),
                ([0.0; 2], State::Idle, Source::Local)
            );
        }
    });
    assert_eq!(stage.server.status().jobs.local, 0);
}

#[test]
fn between_pulls_that_balance_exactly_it_commits_to_one() {
    for (delay, y) in DELAYS.into_iter().flat_map(|delay| [(delay, 0.0), (delay, 6.0)]) {
        let mut stage = Stage::new(HUNGER, delay);
        let wolf = stage.spawn("wolf", [0.0, y]);
        let heroes = [-10.0, 10.0].map(|x| stage.spawn("hero", [x, 0.0]));
        let mut reversals = Reversals::default();
        stage.run_with(6.0, |stage| reversals.note(stage.velocity(wolf)));
        assert!(heroes.iter().any(|&hero| stage.apart(wolf, hero) < 1.0), "{:?}", stage.at(wolf));
        assert!(reversals.count <= 1, "{} reversals", reversals.count);
    }
}

#[test]
fn influences_that_would_hold_it_from_its_goal_for_ever_are_overruled() {
    for delay in DELAYS {
        // A lure beside the way, a dread on the way, and a dread on the very goal.
        for (weight, at) in [(900.0, [10.0, 3.0]), (-900.0, [15.0, 0.0]), (-900.0, [30.0, 0.0])] {
            let rule = format!("[[influence]]\non = 'wolf'\nfrom = 'bone'\nweight = {weight}");
            let mut stage = Stage::new(&rule, delay);
            let wolf = stage.wolf([0.0, 0.0], Goal::Point([30.0, 0.0]));
            stage.spawn("bone", at);
            let mut reversals = Reversals::default();
            stage.within(20.0, |stage| {
                reversals.note(stage.velocity(wolf));
                stage.state(wolf) == State::Arrived
            });
            assert!(reversals.count <= 4, "{} reversals by {at:?}", reversals.count);
        }
    }
}

#[test]
fn it_comes_to_rest_on_an_item_and_leaves_when_that_is_taken() {
    for delay in DELAYS {
        let mut stage = Stage::new(HUNGER, delay);
        let wolf = stage.spawn("wolf", [0.0, 0.0]);
        let [first, second] = [[7.1, 2.0], [20.0, 20.0]].map(|at| stage.spawn("bone", at));
        stage.run(3.0);
        stage.run_with(3.0, |stage| {
            assert_eq!((stage.state(wolf), stage.speed(wolf)), (State::Idle, 0.0));
        });
        assert!(stage.apart(wolf, first) < 0.15);
        stage.despawn(first);
        stage.within(5.0, |stage| stage.apart(wolf, second) < 0.3);
    }
}

const CONDITIONS: &str = "
tags = ['hungry', 'rotten', 'armed']
[[influence]]
from = 'bone'
tags = 'hungry'
source_without_tags = 'rotten'
weight = 20.0
[[influence]]
from = 'hero'
weight = 1.0
[[influence]]
when = 'attacker'
health_below = 0.5
source_tags = ['armed']
weight = -50.0
";

#[test]
fn rules_follow_the_tags_of_both_sides() {
    let mut stage = Stage::new(CONDITIONS, 0.5);
    let (wolf, bone) = (stage.spawn("wolf", [0.0, 0.0]), stage.spawn("bone", [30.0, 0.0]));
    let [hungry, rotten] = ["hungry", "rotten"].map(|name| stage.server.tag(name).unwrap());
    stage.run_with(2.0, |stage| assert_eq!(stage.speed(wolf), 0.0));
    stage.changes.tag(wolf, hungry, true);
    stage.within(0.5, |stage| stage.velocity(wolf)[0] > 4.9);
    stage.run(1.5);
    stage.changes.tag(wolf, hungry, false);
    stage.within(0.05, |stage| stage.speed(wolf) == 0.0);
    stage.changes.tag(wolf, hungry, true);
    stage.changes.tag(bone, rotten, true);
    stage.run(1.0);
    stage.run_with(2.0, |stage| assert_eq!(stage.speed(wolf), 0.0));
}

#[test]
fn the_attackers_rule_outranks_the_goals_while_it_applies_and_is_remembered() {
    for has_goal in [true, false] {
        let mut stage = Stage::new(CONDITIONS, 0.5);
        let hero = stage.spawn("hero", [20.0, 0.0]);
        let wolf = stage.wolf([0.0, 0.0], if has_goal { Goal::Entity(hero) } else { Goal::None });
        stage.changes.tag(hero, stage.server.tag("armed").unwrap(), true);
        stage.changes.attacked_by(wolf, hero);
        stage.changes.health(wolf, 0.5);
        stage.run(2.0);
        assert!(stage.velocity(wolf)[0] > 4.9);

        stage.changes.health(wolf, 0.49);
        stage.run(0.1);
        stage.run_with(2.8, |stage| assert!(stage.velocity(wolf)[0] < -4.9));
        stage.within(0.4, |stage| stage.velocity(wolf)[0] > 4.9);
    }
}

#[test]
fn more_kinds_than_one_glimpse_has_profiles_each_follow_their_own_rule() {
    let sign = |kind: u32| if kind.is_multiple_of(3) { -1.0 } else { 1.0 };
    let rule = |n| {
        format!("[kinds.k{n}]\n[[influence]]\non = 'k{n}'\nfrom = 'bone'\nweight = {}\n", sign(n))
    };
    let mut stage = Stage::new(&(0..20).map(rule).collect::<String>(), 0.0);
    let npcs: Vec<_> =
        (0..20).map(|n| stage.spawn(&format!("k{n}"), [5.0, f64::from(n) * 2.0])).collect();
    stage.spawn("bone", [30.0, 20.0]);
    stage.run(0.5);
    for (kind, npc) in (0..).zip(npcs) {
        assert!(
            stage.velocity(npc)[0] * sign(kind) > 3.0 && stage.orders[&npc].source == Source::Local
        );
    }
}
