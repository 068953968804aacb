//! Routes that one job can find.

use std::path::PathBuf;
use std::{env, fs};

use super::maps::{area_of, maze, noise, rooms};
use super::*;

/// Asks for many starts at once, and holds each answer against the oracle.
fn check_crowd(rig: &mut Rig, area: Rect, dice: &mut Dice) -> [usize; 2] {
    let goal = rig.place(area, dice);
    let starts: Vec<Cell> = (0..1 + dice.below(6)).map(|_| rig.place(area, dice)).collect();
    for (agent, &start) in (0..).zip(&starts) {
        rig.request(agent, rig.centre(start), rig.centre(goal));
    }
    let mut counts = [0; 2];
    for (start, heard) in starts.iter().zip(rig.settle(starts.len())) {
        match (heard, rig.shortest(*start, goal, area.grown(i32::from(rig.size) + 1))) {
            (Heard::Route(waypoints), Some(shortest)) => {
                assert_eq!(waypoints.last(), Some(&rig.centre(goal)));
                assert!(rig.walk(rig.centre(*start), &waypoints) <= shortest * 1.0001);
                let is_slack = |bend: &[Position]| {
                    let [back, on] = [bend[0], bend[2]].map(|end| bend[1].to(end).at_most(0.25));
                    rig.is_clear(bend[1].moved(back), bend[1].moved(on))
                };
                assert!(!waypoints.windows(3).any(is_slack), "{start:?} to {goal:?}");
                counts[0] += 1;
            }
            (Heard::Unreachable, None) => counts[1] += 1,
            mismatch => panic!("{start:?} to {goal:?}: {mismatch:?}"),
        }
    }
    counts
}

#[test]
fn routes_are_clear_taut_and_found_exactly_when_there_is_a_way() {
    let (mut found, mut unreachable) = (0, 0);
    for seed in 0..96 {
        let mut dice = Dice::new(seed);
        let (size, side) = (1 + dice.below(4), 30 + dice.below(110));
        let map = match seed % 3 {
            0 => noise(side, dice.below(450) / size.pow(2), &mut dice),
            1 => rooms(side, 8 + dice.below(9), &mut dice),
            _ => maze(side, size + dice.below(3), &mut dice),
        };
        let origins = [(0, 0), (-70, -33), (999_999_800, -1_000_000_000)];
        let (x, y) = origins[dice.below(3) as usize];
        let mut rig = Rig { size: size as u8, ..Rig::open() };
        rig.terrain
            .clear(0, [Ground::Open, Ground::Blocked, Ground::Unknown][dice.below(3) as usize]);
        rig.paste(Cell::new(x, y), &map);
        let area = area_of(&map, Cell::new(x, y));
        for _ in 0..3 {
            let counts = check_crowd(&mut rig, area, &mut dice);
            (found, unreachable) = (found + counts[0], unreachable + counts[1]);
            let patch = noise(1 + dice.below(15), 1000 * dice.below(2), &mut dice);
            let corner =
                area.min.shifted(dice.below(side - 20) as i32, dice.below(side - 20) as i32);
            rig.paste(corner, &patch);
        }
    }
    assert!(found > 500 && unreachable > 50, "{found} and {unreachable}");
}

#[test]
fn a_crowd_whose_routes_overflow_one_reply_is_given_legs_that_arrive() {
    let mut dice = Dice::new(1);
    let map = maze(300, 1, &mut dice);
    let mut rig = Rig::on(&map);
    let goal = rig.centre(Cell::new(0, 0));
    let mut place = || rig.centre(rig.place(area_of(&map, Cell::default()), &mut dice));
    let mut crowd: Vec<Position> = (0..128).map(|_| place()).collect();
    let mut rounds = 0;
    while !crowd.is_empty() {
        (0..).zip(&crowd).for_each(|(agent, &at)| rig.request(agent, at, goal));
        let answers = crowd.iter().zip(rig.settle(crowd.len()));
        let still_going = answers.filter_map(|(&at, heard)| match heard {
            Heard::Leg(leg) if rig.walk(at, &leg) > 0.0 => leg.last().copied(),
            Heard::Route(route) if route.last() == Some(&goal) => None,
            other => panic!("{other:?}"),
        });
        (crowd, rounds) = (still_going.collect(), rounds + 1);
        assert!(rounds < 200);
    }
    assert!(rounds > 1 && rig.job_count == rounds);
}

#[test]
fn a_map_of_600_by_600_is_crossed_by_one_job() {
    let mut rig = Rig::on(&noise(600, 100, &mut Dice::new(2)));
    let [start, goal] = [Cell::new(0, 0), Cell::new(597, 597)];
    [start, goal].into_iter().for_each(|end| rig.fill(end, 3, 3, Ground::Open));
    assert!(matches!(rig.ask(start, goal), Heard::Route(_)));
    assert_eq!(rig.job_count, 1);
}

#[test]
fn an_end_with_no_room_moves_to_the_nearest_place_on_its_own_side_of_the_wall() {
    let mut rig = Rig { size: 3, ..Rig::open() };
    rig.fill(Cell::new(10, -20), 1, 40, Ground::Blocked);
    let at = |x, y| Position::from_metres([x, y]).unwrap();
    for (start, first) in [(9.9, 8.5), (10.2, 8.5), (10.8, 12.5), (11.1, 12.5)] {
        rig.request(0, at(start, 0.5), at(11.2, 9.5));
        let [Heard::Route(waypoints)] = &rig.settle(1)[..] else { panic!() };
        assert_eq!([waypoints[0], *waypoints.last().unwrap()], [at(first, 0.5), at(12.5, 9.5)]);
    }
    rig.request(0, at(0.0, 0.0), at(10.5, 0.5));
    assert_eq!(rig.settle(1), [Heard::Unreachable]);
    // A slot one cell wide, from which the open ground is near but out of sight.
    rig.fill(Cell::new(12, -20), 1, 40, Ground::Blocked);
    rig.request(0, at(0.0, 0.0), at(11.5, 0.5));
    assert_eq!(rig.settle(1), [Heard::Unreachable]);
}

#[test]
#[ignore = "needs NPCGRID_DATA"]
fn routes_on_real_maps_beat_the_listed_optimum() {
    let folder = PathBuf::from(env::var_os("NPCGRID_DATA").unwrap()).join("maps");
    for name in ["AR0011SR", "arena", "brc202d", "den312d", "den520d", "ht_chantry"] {
        let read =
            |extension| fs::read_to_string(folder.join(format!("{name}.{extension}"))).unwrap();
        let mut rig = Rig::on(&Map::parse(read("map").as_bytes()).unwrap());
        let mut ratios = Vec::new();
        for row in read("map.scen").lines().skip(1) {
            let fields: Vec<f64> = row.split_whitespace().skip(4).flat_map(str::parse).collect();
            let [x, y, goal_x, goal_y, optimum] = fields[..] else { continue };
            let [start, goal] =
                [(x, y), (goal_x, goal_y)].map(|(x, y)| Cell::new(x as i32, y as i32));
            let length = rig.travel(start, goal, 0.0).unwrap();
            assert!(length <= optimum * 1.0001 + 0.01, "{name}: {row}");
            ratios.extend((optimum > 0.0).then_some(length / optimum));
        }
        let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
        println!("{name}: {} rows, {mean:.3} of the optimum", ratios.len());
        assert!(mean < 1.0);
    }
}
