//! Bodies among bodies.

use npcgrid::{Goal, State};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::stage::{DELAYS, HUNGER, Stage, distance, map};

const SPREADING: &str = "[[influence]]\non = 'wolf'\nfrom = 'wolf'\nweight = -1.0";

#[test]
fn npcs_on_the_very_point_where_a_player_stands_move_apart() {
    let rules = [String::new(), HUNGER.to_owned(), format!("{HUNGER}{SPREADING}")];
    for (delay, rules) in DELAYS.into_iter().flat_map(|d| rules.iter().map(move |rules| (d, rules)))
    {
        for (count, seconds) in [(2, 2.0), (50, 10.0)] {
            let mut stage = Stage::new(rules, delay);
            let hero = stage.spawn("hero", [7.0, 7.0]);
            let mut bodies: Vec<_> = (0..count).map(|_| stage.spawn("wolf", [7.0, 7.0])).collect();
            bodies.push(hero);
            stage.run(seconds);
            let closest = stage.closest_pair(&bodies);
            assert!(closest > 0.55, "{count} are {closest} apart under {rules}");
        }
    }
}

#[test]
fn five_who_chase_a_player_ring_it_when_it_stops() {
    for (delay, has_goal) in DELAYS.into_iter().flat_map(|delay| [(delay, true), (delay, false)]) {
        let mut stage = Stage::new(HUNGER, delay);
        let hero = stage.spawn("hero", [4.0, 0.0]);
        let goal = if has_goal { Goal::Entity(hero) } else { Goal::None };
        let wolves = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|y| stage.wolf([0.0, y], goal));
        stage.run_with(7.5, |stage| stage.walk(hero, [4.0, 0.0]));
        stage.run(3.0);
        for wolf in wolves {
            let apart = stage.apart(wolf, hero);
            assert!((0.6..1.0).contains(&apart), "{apart} away, {delay} s late, goal {has_goal}");
            assert_eq!((stage.state(wolf), stage.speed(wolf)), (State::Arrived, 0.0));
        }
        assert!(stage.closest_pair(&wolves) >= 0.6);
    }
}

#[test]
fn twelve_get_through_a_door_one_cell_wide() {
    for delay in DELAYS {
        let mut stage = Stage::new("", delay).with_map(map(40, 21, |x, y| x == 20 && y != 10));
        let start = |n: u32| [14.5 + f64::from(n % 3), 8.5 + f64::from(n / 3)];
        let wolves: Vec<_> =
            (0..12).map(|n| stage.wolf(start(n), Goal::Point([30.5, 3.5]))).collect();
        stage.within(10.0, |stage| {
            assert!(stage.closest_pair(&wolves) > 0.45);
            wolves.iter().all(|&wolf| stage.at(wolf)[0] > 21.0)
        });
        stage.within(10.0, |stage| stage.all_arrived(&wolves));
    }
}

#[test]
fn two_files_that_meet_in_a_corridor_one_cell_wide_both_get_through() {
    for (delay, each) in [(0.0, 1), (0.5, 1), (1.0, 3), (0.0, 5)] {
        let corridor = map(40, 21, |x, y| (16..24).contains(&x) && y != 10);
        let mut stage = Stage::new("", delay).with_map(corridor);
        let mut wolves = Vec::new();
        for n in (0..each).map(f64::from) {
            wolves.push(stage.wolf([12.5 - n, 10.5], Goal::Point([35.5, 4.5 + 2.0 * n])));
            wolves.push(stage.wolf([27.5 + n, 10.5], Goal::Point([4.5, 4.5 + 2.0 * n])));
        }
        stage.within(15.0 + 8.0 * f64::from(each), |stage| {
            assert!(stage.closest_pair(&wolves) > 0.4);
            stage.all_arrived(&wolves)
        });
    }
}

#[test]
fn two_who_meet_head_on_pass_without_stopping() {
    let mut stage = Stage::new("", 0.0);
    let wolves = [-10.0, 10.0].map(|x| stage.wolf([x, 0.0], Goal::Point([-x, 0.0])));
    stage.within(4.5, |stage| {
        assert!(stage.closest_pair(&wolves) >= 0.6);
        stage.all_arrived(&wolves)
    });
}

#[test]
fn one_who_stands_in_a_door_makes_way_and_goes_back() {
    let mut stage = Stage::new("", 0.0).with_map(map(40, 21, |x, y| x == 20 && y != 10));
    let porter = stage.wolf([20.5, 10.5], Goal::Point([20.5, 10.5]));
    let guest = stage.wolf([15.5, 10.5], Goal::Point([30.5, 10.5]));
    stage.arrives_within(8.0, guest);
    stage.arrives_within(3.0, porter);
    assert!(distance(stage.at(porter), [20.5, 10.5]) < 0.35);
}

#[test]
fn bodies_of_different_radius_keep_their_summed_radii_apart() {
    let mut stage = Stage::new("[kinds.ogre]\nradius = 2.0\nspeed = 3.0", 0.0);
    let ogre = stage.npc("ogre", [-12.0, 0.1], Goal::Point([15.0, 0.0]));
    let wolves: Vec<_> =
        (0..49).map(|n| stage.spawn("wolf", [f64::from(n % 7), f64::from(n / 7 - 3)])).collect();
    stage.within(25.0, |stage| {
        assert!(wolves.iter().all(|&wolf| stage.apart(wolf, ogre) > 0.75 * 2.3));
        stage.state(ogre) == State::Arrived
    });
}

#[test]
fn a_crowd_round_one_goal_comes_to_rest() {
    let mut stage = Stage::new("", 0.0);
    let start = |n: u32| [f64::from(n % 10) * 2.0, f64::from(n / 10) * 2.0];
    let wolves: Vec<_> = (0..100).map(|n| stage.wolf(start(n), Goal::Point([40.0, 9.0]))).collect();
    stage.run(20.0);
    stage.run_with(2.0, |stage| assert!(wolves.iter().all(|&wolf| stage.speed(wolf) == 0.0)));
    assert!(stage.all_arrived(&wolves) && stage.closest_pair(&wolves) >= 0.6);
    assert!(wolves.iter().all(|&wolf| distance(stage.at(wolf), [40.0, 9.0]) < 7.0));
}

#[test]
fn a_latecomer_shoulders_through_to_its_place_in_a_block_and_the_block_closes_again() {
    for delay in DELAYS {
        let mut stage = Stage::new("", delay);
        let places = (0..49).map(|index| [index % 7, index / 7].map(f64::from));
        let start = |place| if place == [3.0, 3.0] { [-10.0, 3.2] } else { place };
        let wolves = Vec::from_iter(places.map(|at| (stage.wolf(start(at), Goal::Point(at)), at)));
        stage.within(20.0, |stage| {
            wolves.iter().all(|&(wolf, place)| distance(stage.at(wolf), place) < 0.35)
        });
    }
}

#[test]
fn hunters_settle_round_their_prey_at_any_speed_and_tick_length() {
    for (dt, speed) in [0.016, 0.05, 0.1, 0.25].into_iter().flat_map(|dt| [(dt, 3), (dt, 8)]) {
        for has_goal in [true, false] {
            let rules =
                format!("[kinds.hound]\nspeed = {speed}\n{}", HUNGER.replace("wolf", "hound"));
            let mut stage = Stage::new(&rules, 0.5);
            stage.dt = dt;
            let hero = stage.spawn("hero", [0.0, 0.0]);
            let pack = Vec::from_iter((0..12).map(|n| stage.spawn("hound", [-10.0, f64::from(n)])));
            for &hound in pack.iter().filter(|_| has_goal) {
                stage.changes.goal(hound, Goal::Entity(hero));
            }
            stage.run(15.0);
            let is_settled = |&id: &u64| stage.speed(id) == 0.0 && stage.apart(id, hero) < 3.0;
            assert!(pack.iter().all(is_settled), "dt {dt}, speed {speed}, goal {has_goal}");
        }
    }
}

#[test]
fn it_goes_round_a_row_of_bodies_that_cannot_make_way() {
    let mut stage = Stage::new("[kinds.turret]\nspeed = 0\nradius = 1.0", 0.0);
    (-2..=2).for_each(|n| _ = stage.spawn("turret", [10.0, 2.0 * f64::from(n)]));
    let wolf = stage.wolf([0.0, 0.1], Goal::Point([20.0, 0.0]));
    stage.arrives_within(12.0, wolf);
}

#[test]
fn two_packs_that_meet_at_a_door_two_cells_wide_both_get_through() {
    let wall = |x, y| x == 30 && !(14..16).contains(&y);
    let mut stage = Stage::new(SPREADING, 0.5).with_map(map(61, 30, wall));
    let [east, west] = [(20.5, 55.5), (38.5, 5.5)].map(|(left, goal)| {
        let place = |n: u32| [left + f64::from(n / 10), 10.5 + f64::from(n % 10)];
        Vec::from_iter((0..30).map(|n| stage.wolf(place(n), Goal::Point([goal, 15.0]))))
    });
    stage.within(60.0, |stage| {
        east.iter().all(|&id| stage.at(id)[0] > 35.0)
            && west.iter().all(|&id| stage.at(id)[0] < 25.0)
    });
}

#[test]
fn opposite_flows_form_lanes() {
    let mut stage = Stage::new("kinds.walker.speed = 2", 0.0);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for way in [1.0, -1.0].into_iter().cycle().take(600) {
        let start = [-way * random.random_range(2.0..62.0), random.random_range(0.0..10.0)];
        stage.npc("walker", start, Goal::Heading([way, 0.0]));
    }
    stage.run(16.0);
    // Of the pairs that are in line, half would go the same way if the flows had mixed.
    let walkers = Vec::from_iter(stage.positions.iter().filter(|(_, at)| at[0].abs() < 15.0));
    let pairs = walkers.iter().flat_map(|one| walkers.iter().map(move |other| (one, other)));
    let in_line = pairs.filter(|((a, one), (b, other))| {
        a < b && (one[0] - other[0]).abs() < 5.0 && (one[1] - other[1]).abs() < 0.4
    });
    let (same, opposite): (Vec<_>, Vec<_>) = in_line.partition(|((a, _), (b, _))| *a % 2 == *b % 2);
    assert!(
        opposite.len() > 10 && same.len() > 2 * opposite.len(),
        "{} to {}",
        same.len(),
        opposite.len()
    );
}

#[test]
fn no_arch_in_a_doorway_stands_for_long() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..200 {
        let mut stage = Stage::new("", 0.0).with_map(map(40, 21, |x, y| x == 20 && y != 10));
        let wolves = Vec::from_iter((0..12).map(|n| {
            let start =
                [14 + n % 3, 8 + n / 3].map(|at| f64::from(at) + random.random_range(0.4..0.6));
            stage.wolf(start, Goal::Point([30.5, 3.5]))
        }));
        stage.within(12.0, |stage| wolves.iter().all(|&wolf| stage.at(wolf)[0] > 21.0));
    }
}
