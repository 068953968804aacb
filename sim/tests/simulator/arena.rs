//! The arena's rules are fair, and are the paper's. Who wins by them is the experiment's business.

use std::collections::HashMap;
use std::time::Duration;

use npcgrid::Server;
use npcgrid_sim::Random;
use npcgrid_sim::game::point::distance;
use npcgrid_sim::game::scenario::arena::Navigator::{self, Standard, Steered};
use npcgrid_sim::game::scenario::arena::{Arena, Kills, Matchup, Side, Skill, Strategy};
use npcgrid_sim::game::{Setup, TICK};
use npcgrid_sim::studies::runner::Estimate;

fn arena(setup: &Setup, sides: [(Navigator, usize); 2], seed: u64) -> Arena {
    let server = Server::lockstep(&setup.settings().unwrap(), Duration::from_millis(500));
    let sides =
        sides.map(|(navigator, level)| Side { navigator, skill: Skill::level(level).unwrap() });
    Arena::new(server, setup, sides, 1, Random::new(seed)).unwrap()
}

fn played(mut arena: Arena) -> Kills {
    while arena.game.now() < Duration::from_secs(300) {
        arena.step().unwrap();
    }
    arena.kills()
}

fn standard_games(levels: [usize; 2]) -> Vec<Kills> {
    let (setup, sides) = (Strategy::SelfAware.setup().unwrap(), levels.map(|it| (Standard, it)));
    (0..12).map(|seed| played(arena(&setup, sides, seed))).collect()
}

fn lead(games: &[Kills]) -> Estimate {
    let lead = |kills: &Kills| f64::from(kills.by_side[0]) - f64::from(kills.by_side[1]);
    Estimate::of(&Vec::from_iter(games.iter().map(lead)))
}

#[test]
fn equal_sides_draw_and_make_about_half_their_kills_in_melee() {
    let games = standard_games([3, 3]);
    let [low, high] = lead(&games).interval();
    assert!(low < 0.0 && 0.0 < high, "{low} to {high}");

    let melee: u32 = games.iter().map(|kills| kills.melee).sum();
    let all: u32 = games.iter().flat_map(|kills| kills.by_side).sum();
    assert!((0.4..0.6).contains(&(f64::from(melee) / f64::from(all))), "{melee} of {all}");
}

#[test]
fn each_skill_beats_the_one_below() {
    for level in 2..=5 {
        let lead = lead(&standard_games([level, level - 1]));
        assert!(lead.interval()[0] > 0.0, "skill {level} leads by {lead}");
    }
}

#[test]
fn a_seed_gives_one_game_and_each_strategy_another() {
    let play = |strategy: Strategy| {
        let mut arena = arena(&strategy.setup().unwrap(), [(Steered, 3), (Standard, 3)], 1);
        (0..2400).for_each(|_| arena.step().unwrap());
        arena.game.world().positions().to_vec()
    };
    let endings = Strategy::ALL.map(play);
    assert_eq!(endings, Strategy::ALL.map(play));
    assert!(endings.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn the_strategy_files_differ_only_in_their_rules() {
    let without_rules = |strategy: Strategy| {
        let setup = strategy.setup().unwrap().with("influence", Vec::<bool>::new()).unwrap();
        format!("{setup:?}")
    };
    assert!(Strategy::ALL.map(without_rules).windows(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn clear_of_others_a_bot_of_either_side_runs_at_the_one_speed_or_stands() {
    let setup = Strategy::AvoidAttacker.setup().unwrap();
    let mut arena = arena(&setup, [(Steered, 3), (Standard, 3)], 2);
    let (stride, mut strides) = (8.0 * TICK.as_secs_f64(), [0; 2]);
    for _ in 0..2400 {
        let before = arena.game.world().clone();
        arena.step().unwrap();
        let after = arena.game.world();
        for id in arena.bots().filter(|&id| before.is_present(id)) {
            let at = after.position(id);
            if arena.bots().all(|other| other == id || distance(at, after.position(other)) > 2.0) {
                let moved = distance(before.position(id), at);
                assert!(moved == 0.0 || (moved - stride).abs() < 1e-9, "bot {id} moved {moved}");
                strides[id as usize % 2] += usize::from(moved > 0.0);
            }
        }
    }
    assert!(strides.iter().all(|&count| count > 1000), "{strides:?}");
}

#[test]
fn an_item_is_taken_by_a_bot_that_touches_it_and_is_back_after_twenty_seconds() {
    let mut arena = arena(&Strategy::SeekAll.setup().unwrap(), [(Steered, 3), (Standard, 3)], 3);
    let items = arena.bots().len() as u64..arena.sources() as u64;
    let (mut taken_at, mut returns) = (HashMap::new(), 0);
    for tick in 0..2400 {
        arena.step().unwrap();
        let world = arena.game.world();
        for item in items.clone() {
            if world.is_present(item) {
                if let Some(taken) = taken_at.remove(&item) {
                    // It lies for a tick, and a bot that stands there takes it again unseen.
                    assert_eq!((tick - taken) % (400 + 1), 0);
                    returns += 1;
                }
            } else if *taken_at.entry(item).or_insert(tick) == tick {
                let touches = |bot| distance(world.position(bot), world.position(item)) <= 1.0;
                assert!(arena.bots().any(touches), "nobody touched item {item}");
            }
        }
    }
    assert!(returns > 20, "{returns}");
}

#[test]
fn a_matchup_steers_by_advice_of_any_age_and_scores_by_ten_minutes() {
    let late = Matchup { round_trip: 5.0, ..Matchup::USUAL };
    let [short, long] = [150, 600].map(|it| late.play(1, Duration::from_secs(it), 1).unwrap());
    assert!((5.0..5.5).contains(&long.advice_age_seconds) && long.advised_share > 0.2, "{long:?}");
    assert!((short.score / long.score - 1.0).abs() < 0.15, "{short:?} against {long:?}");
}
