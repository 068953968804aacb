//! NPCs that may go only so far from home.

use npcgrid::{Goal, Ground, State};

use crate::stage::{DELAYS, HUNGER, Stage, distance, map};

const GUARD: &str = "[kinds.guard]\nleash = 20.0\n";

/// How often it turns back within a minute.
fn turns(stage: &mut Stage, guard: u64) -> usize {
    let (mut turns, mut was_returning) = (0, false);
    stage.run_with(60.0, |stage| {
        let is_returning = stage.state(guard) == State::Returning;
        turns += usize::from(is_returning && !was_returning);
        was_returning = is_returning;
    });
    turns
}

#[test]
fn a_leashed_npc_turns_back_once_and_gets_home_past_another_player() {
    let modes = DELAYS
        .map(|delay| ("near-far", delay))
        .into_iter()
        .chain([("classic", 0.0), ("exact", 0.0)]);
    for ((mode, delay), has_goal) in modes.flat_map(|mode| [(mode, true), (mode, false)]) {
        let rules = HUNGER.replace("wolf", "guard");
        let rest = format!("navigation.mode = '{mode}'\n[kinds.guard]\nleash = 30.0\n{rules}");
        let mut stage = Stage::new(&rest, delay);
        let (guard, runner) = (stage.spawn("guard", [0.0, 0.0]), stage.spawn("hero", [5.0, 0.0]));
        let mut turns = 0;
        let mut was_returning = false;
        let mut has_been_home = false;
        stage.run_with(25.0, |stage| {
            if has_goal {
                stage.changes.goal(guard, Goal::Entity(runner));
            }
            stage.walk(runner, [if stage.at(runner)[0] < 105.0 { 5.0 } else { 0.0 }, 0.0]);
            let is_returning = stage.state(guard) == State::Returning;
            if is_returning && !was_returning {
                turns += 1;
                stage.spawn("hero", [15.0, 0.0]);
            }
            was_returning = is_returning;
            has_been_home |= turns > 0 && distance(stage.at(guard), [0.0; 2]) < 0.1;
            assert!(stage.at(guard)[0] < 30.5);
        });
        assert!(turns == 1 && has_been_home, "{mode}, {delay} s late, goal {has_goal}");
        // It is free again to go for the player within its leash.
        assert!(distance(stage.at(guard), [15.0, 0.0]) < 1.0, "{mode}: {:?}", stage.at(guard));
    }
}

#[test]
fn a_goal_within_the_leash_whose_route_is_not_is_tried_once_and_again_when_it_moves() {
    for delay in DELAYS {
        let mut stage = Stage::new(GUARD, delay).with_map(map(60, 60, |x, y| x == 30 && y < 45));
        let guard = stage.npc("guard", [25.5, 5.5], Goal::Point([35.5, 5.5]));
        assert_eq!((turns(&mut stage, guard), stage.state(guard)), (1, State::Idle));
        stage.changes.goal(guard, Goal::Point([6.0, 5.5]));
        stage.arrives_within(5.0, guard);
    }
}

#[test]
fn a_heading_or_a_fright_takes_it_out_once_and_then_it_stops_at_the_end() {
    let fear = format!("{GUARD}[[influence]]\non = 'guard'\nfrom = 'hero'\nweight = -20.0");
    for (rules, goal) in [(GUARD, Goal::Heading([1.0, 0.0])), (&fear, Goal::None)] {
        let mut stage = Stage::new(rules, 0.5);
        stage.spawn("hero", [-3.0, 0.0]);
        let guard = stage.npc("guard", [0.0, 0.0], goal);
        assert_eq!((turns(&mut stage, guard), stage.state(guard)), (1, State::Idle));
        assert!(distance(stage.at(guard), [19.0, 0.0]) < 0.5, "{:?}", stage.at(guard));
    }
}

#[test]
fn home_again_with_its_goal_out_of_range_it_still_flees_an_attacker() {
    let rules = format!("{GUARD}[[influence]]\nwhen = 'attacker'\nweight = -100.0");
    let mut stage = Stage::new(&rules, 0.5);
    let guard = stage.npc("guard", [0.0, 0.0], Goal::Point([50.0, 0.0]));
    assert_eq!(turns(&mut stage, guard), 1);
    let hero = stage.spawn("hero", [0.0, 1.0]);
    stage.changes.attacked_by(guard, hero);
    stage.within(2.0, |stage| stage.at(guard)[1] < -5.0);
}

#[test]
fn a_home_that_is_built_over_or_walled_off_does_not_strand_it() {
    for (corner, size, end) in [([5, 5], [1, 1], 5.5), ([12, 0], [1, 20], 18.5)] {
        let mut stage = Stage::new(GUARD, 0.5).with_map(map(80, 20, |_, _| false));
        let guard = stage.npc("guard", [5.5, 5.5], Goal::Point([70.0, 5.5]));
        stage.within(5.0, |stage| stage.state(guard) == State::Returning);
        stage.edit(corner, size, Ground::Blocked);
        stage.changes.goal(guard, Goal::Point([end, 9.5]));
        stage.within(15.0, |stage| distance(stage.at(guard), [end, 9.5]) < 0.1);
    }
}
