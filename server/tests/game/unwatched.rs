//! NPCs that no player could perceive.

use npcgrid::Goal;

use crate::stage::{Stage, distance, map};

const SPREADING: &str = "[[influence]]\non = 'wolf'\nfrom = 'wolf'\nweight = -0.2";
const FAR_OFF: [f64; 2] = [5000.0, 5000.0];

/// Forty wolves are to cross three walls, while a player stands at `post`.
fn crossing(slowdown: u32, post: [f64; 2]) -> (Stage, u64, Vec<u64>) {
    let rules = format!("navigation.unwatched_slowdown = {slowdown}\n{SPREADING}");
    let is_wall = |x, y| x % 30 == 29 && (y + x) % 40 > 2;
    let mut stage = Stage::new(&rules, 0.1).with_map(map(120, 60, is_wall));
    let hero = stage.spawn("hero", post);
    let wolves = Vec::from_iter((0..40).map(|it| {
        let [x, y] = [it % 5, it / 5].map(|at| 2.0 * f64::from(at));
        stage.wolf([5.0 + x, 20.0 + y], Goal::Point([100.0 + x, 20.0 + y]))
    }));
    (stage, hero, wolves)
}

#[test]
fn they_ask_less_and_still_arrive_apart_and_out_of_walls() {
    let [[full_seconds, full_age], [seconds, age]] = [1, 4].map(|slowdown| {
        let (mut stage, _, wolves) = crossing(slowdown, FAR_OFF);
        let mut ages = Vec::new();
        // The stage itself fails any step into a wall.
        let seconds = stage.within(90.0, |stage| {
            ages.extend(stage.server.inspect(wolves[0]).unwrap().advice_age);
            assert!(stage.closest_pair(&wolves) > 0.45);
            wolves.iter().all(|&wolf| stage.at(wolf)[0] > 97.0) && stage.all_arrived(&wolves)
        });
        [seconds, ages.iter().sum::<f64>() / ages.len() as f64]
    });
    assert!(seconds < 1.2 * full_seconds, "{seconds} s against {full_seconds}");
    assert!(age > 1.5 * full_age, "advice is {age} s old against {full_age}");
}

#[test]
fn those_near_a_player_are_not_slowed() {
    let [full, slowed] = [1, 8].map(|slowdown| {
        let (mut stage, ..) = crossing(slowdown, [60.5, 58.5]);
        stage.run(15.0);
        stage.positions
    });
    assert_eq!(full, slowed);
}

#[test]
fn a_player_who_appears_sees_no_jolt_and_advice_is_fresh_within_a_second() {
    let mut stage = Stage::new(SPREADING, 0.0);
    let hero = stage.spawn("hero", FAR_OFF);
    let wolves = Vec::from_iter((0..9).map(|it| {
        stage.wolf([it % 3, it / 3].map(|at| 4.0 * f64::from(at)), Goal::Point([500.0, 4.0]))
    }));
    let age = |stage: &Stage| stage.server.inspect(wolves[4]).unwrap().advice_age.unwrap();
    stage.run(3.0);
    stage.within(10.0, |stage| age(stage) > 1.0);
    stage.positions.insert(hero, [stage.at(wolves[4])[0], 30.0]);
    let mut before = stage.orders.clone();
    stage.run_with(1.0, |stage| {
        for wolf in &wolves {
            assert!(distance(before[wolf].velocity, stage.velocity(*wolf)) < 0.5);
        }
        before = stage.orders.clone();
    });
    stage.run_with(5.0, |stage| assert!(age(stage) < 0.7));
}
