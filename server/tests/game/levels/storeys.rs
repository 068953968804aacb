//! Heights: stairs, floors over floors, and who meets whom.

use npcgrid::{Changes, Goal, Ground, InputError, State, Up};
use npcgrid_engine::position::Height;
use npcgrid_engine::terrain::{Span, level_from_fn};
use npcgrid_protocol::{Cell, Rect};
use npcgrid_runtime::tools::rulebook_of;

use super::site::{Block, Site, distance, hall};
use crate::dice::Dice;
use crate::stage::DELAYS;

#[test]
fn a_goal_straight_overhead_is_reached_by_the_stair() {
    for (cell, delay) in [0.25, 0.5, 1.0].into_iter().zip(DELAYS) {
        let mut site = Site::new(&format!("cell = {cell}"), delay);
        site.build(0, &hall());
        let wolf = site.npc("wolf", [25.5, 15.5, 0.0], Goal::at([25.5, 15.5, 4.0]));
        // Round the foot of the stair it is 43 m.
        let seconds = site.until(14.0, wolf, State::Arrived);
        assert!(distance(site.at(wolf), [25.5, 15.5, 4.0]) < 0.1 && seconds > 7.0, "{cell}");
        site.changes.goal(wolf, Goal::at([25.5, 15.5, 0.0]));
        site.tick();
        site.until(14.0, wolf, State::Arrived);
        assert!(distance(site.at(wolf), [25.5, 15.5, 0.0]) < 0.1, "{cell}");
    }
}

#[test]
fn a_goal_in_line_up_a_stair_needs_no_route() {
    let mut site = Site::new("cell = 0.25\n[navigation]\nmode = 'classic'", 0.0);
    site.build(0, &hall());
    let wolf = site.npc("wolf", [2.0, 1.5, 0.0], Goal::at([28.0, 1.5, 4.0]));
    site.until(6.0, wolf, State::Arrived);
    assert!(distance(site.at(wolf), [28.0, 1.5, 4.0]) < 0.1);
}

#[test]
fn a_floor_with_no_stair_is_unreachable() {
    let mut site = Site::new("cell = 0.5", 0.5);
    site.build(0, &hall()[..2]);
    let wolf = site.npc("wolf", [25.0, 15.0, 0.0], Goal::at([25.0, 15.0, 4.0]));
    site.within(3.0, |site| {
        assert_ne!(site.state(wolf), State::Arrived);
        site.state(wolf) == State::Unreachable
    });
}

#[test]
fn a_player_is_chased_upstairs_and_not_waited_for_underneath() {
    let mut site = Site::new("cell = 0.25", 0.5);
    site.build(0, &hall());
    let hero = site.spawn("hero", 0, [25.0, 10.0, 4.0]);
    let wolf = site.npc("wolf", [22.0, 10.0, 0.0], Goal::Entity(hero));
    site.until(15.0, wolf, State::Arrived);
    assert!(distance(site.at(wolf), site.at(hero)) < 1.0);
}

#[test]
fn a_crowd_upstairs_is_in_nobody_s_way_downstairs() {
    let walk = |has_crowd: bool| {
        let mut site = Site::new("cell = 0.5", 0.0);
        site.build(0, &hall());
        let wolf = site.npc("wolf", [19.0, 10.0, 0.0], Goal::at([29.0, 10.0, 0.0]));
        site.spawn("hero", 0, [24.0, 10.1, 0.0]);
        for index in (0..60).filter(|_| has_crowd) {
            let [x, y] = [index % 12, index / 12].map(|it| 0.7 * f64::from(it));
            site.spawn("hero", 0, [20.0 + x, 8.6 + y, 4.0]);
        }
        let seconds = site.within(5.0, |site| {
            assert!(distance(site.at(wolf), [24.0, 10.1, 0.0]) > 0.55);
            site.state(wolf) == State::Arrived
        });
        (seconds, site.at(wolf))
    };
    assert_eq!(walk(true), walk(false));
}

#[test]
fn those_who_meet_on_a_stair_pass_each_other() {
    let mut site = Site::new("cell = 0.25", 0.0);
    site.build(0, &hall());
    let up = site.npc("wolf", [8.0, 1.5, 0.0], Goal::at([20.0, 1.5, 4.0]));
    let down = site.npc("wolf", [20.0, 1.5, 4.0], Goal::at([8.0, 1.5, 0.0]));
    let mut least = f64::INFINITY;
    site.within(6.0, |site| {
        least = least.min(distance(site.at(up), site.at(down)));
        [up, down].iter().all(|&id| site.state(id) == State::Arrived)
    });
    assert!((0.55..1.0).contains(&least), "{least}");
}

/// The site fails any step that leaves the floor, and these NPCs try every way to.
#[test]
fn no_heading_leads_off_a_floor_or_into_a_cliff() {
    for seed in 0..8 {
        let mut dice = Dice::new(seed);
        let ogre = "[kinds.ogre]\nradius = 0.7\nspeed = 9";
        let mut site = Site::new(&format!("cell = {}\n{ogre}", [1.0, 0.5][seed as usize % 2]), 0.0);
        // The tiles meet at zero.
        let mut blocks = vec![Block::slab([-14.0, -14.0, 14.0, 14.0], 0.0)];
        for _ in 0..90 {
            let [x, y] = [0; 2].map(|_| f64::from(dice.below(24)) - 14.0);
            let [width, depth] = [0; 2].map(|_| f64::from(1 + dice.below(4)));
            let top = 0.5 * f64::from(1 + dice.below(7));
            let bottom = if dice.below(4) == 0 { top - 0.25 } else { 0.0 };
            blocks.push(Block([x, y, bottom], [x + width, y + depth, top]));
        }
        site.build(0, &blocks);
        let npcs = Vec::from_iter((0..16).filter_map(|index| {
            let kind = ["wolf", "ogre"][index % 2];
            let point = [dice.below(28), dice.below(28), 14].map(|it| f64::from(it) - 14.0);
            let place = site.server.nearest_place(0, point, site.server.kind(kind).unwrap(), 9.0);
            Some(site.spawn(kind, 0, place.unwrap()?.coordinates().try_into().unwrap()))
        }));
        let (mut metres, mut highest) = (0.0, 0.0f64);
        for _ in 0..30 {
            let before = Vec::from_iter(npcs.iter().map(|&id| site.at(id)));
            for &id in &npcs {
                site.changes
                    .goal(id, Goal::Heading([0; 2].map(|_| f64::from(dice.below(21)) - 10.0)));
            }
            site.run(1.0);
            for (&id, before) in npcs.iter().zip(before) {
                metres += distance(before, site.at(id));
                highest = highest.max(site.at(id)[2]);
            }
        }
        assert!(metres > 300.0 && highest > 0.4, "seed {seed}: {metres} m, up to {highest}");
    }
}

#[test]
fn with_two_numbers_an_npc_is_taken_to_follow_the_floor() {
    let mut site = Site::new("cell = 0.5", 0.0);
    site.build(0, &hall());
    let (mut changes, mut at) = (Changes::new(), [2.0, 10.0]);
    changes.spawn(1, site.server.kind("wolf").unwrap(), at);
    changes.goal(1, Goal::at([25.0, 15.0, 4.0]));
    let mut has_climbed = false;
    for _ in 0..200 {
        let order = site.server.tick(0.05, &changes).unwrap()[0];
        assert_eq!(order.velocity_3d(), None);
        at = [0, 1].map(|axis| at[axis] + 0.05 * order.velocity[axis]);
        has_climbed |= (14.0..18.0).contains(&at[0]) && at[1] < 3.0;
        changes.clear();
        changes.update(1, at);
    }
    assert!(has_climbed && site.server.orders()[0].state == State::Arrived, "{at:?}");
}

#[test]
fn the_game_s_own_axes_and_units_come_back() {
    let mut site = Site::with("world = { unit = 100, up = 'Y' }\nkinds.wolf.speed = 300", 0.0);
    let (mut changes, wolf) = (Changes::new(), site.server.kind("wolf").unwrap());
    changes.spawn_at(1, wolf, [0.0, 700.0, 0.0]);
    changes.goal(1, Goal::at([0.0, 0.0, 5000.0]));
    let order = site.server.tick(0.05, &changes).unwrap()[0];
    assert_eq!((order.up, order.velocity_3d()), (Some(Up::Y), Some([0.0, 0.0, 300.0])));
    for height in [f64::NAN, 2e8] {
        changes.clear();
        changes.update_at(1, [0.0, height, 0.0]);
        assert!(matches!(site.server.tick(0.05, &changes), Err(InputError::Coordinates3d(1, _))));
    }
}

#[test]
fn what_is_on_a_roof_too_steep_to_stand_on_is_not_in_the_room_below() {
    let mut site = Site::new("cell = 0.5", 0.0);
    let span = |floor: f64, ceiling, ground| Span {
        floor: Height::from_metres(floor),
        ceiling,
        slack: Height(0),
        ground,
    };
    let house =
        [span(0.0, Height::from_metres(3.0), Some(Ground::Open)), span(4.0, Span::SKY, None)];
    let cells = Rect { min: Cell::new(0, 0), max: Cell::new(39, 39) };
    let level = level_from_fn(rulebook_of(&site.settings).world(), cells, |_, it| it.extend(house));
    site.server.set_level(0, &level.unwrap()).unwrap();
    let below = site.npc("wolf", [3.0, 3.0, 0.0], Goal::at([10.0, 10.0, 4.0]));
    let above = site.npc("wolf", [15.0, 15.0, 4.0], Goal::Heading([1.0, 0.0]));
    site.run(3.0);
    assert_eq!((site.state(below), site.at(above)[2]), (State::Unreachable, 4.0));
}

#[test]
fn a_crowd_is_no_longer_arrived_once_its_player_is_a_storey_below() {
    let mut site = Site::new("cell = 0.5", 1.0);
    site.build(0, &hall());
    let hero = site.spawn("hero", 0, [25.0, 10.0, 4.0]);
    let start = |index: u32| [20.0, 6.0 + f64::from(index), 4.0];
    let wolves = Vec::from_iter((0..10).map(|it| site.npc("wolf", start(it), Goal::Entity(hero))));
    site.within(8.0, |site| wolves.iter().all(|&id| site.state(id) == State::Arrived));
    site.places.insert(hero, (0, [25.0, 10.0, 0.0]));
    site.run(0.5);
    assert!(wolves.iter().all(|&id| site.state(id) != State::Arrived));
}
