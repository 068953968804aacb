//! What NPCs make of a prediction: in their orders, in their trees, and through their advisors.

use npcgrid::{Goal, Move, Response, Settings};

use super::MOVES;
use crate::stage::{KINDS, Stage};

const NAMES: &str = "prediction.moves = ['Low Kick', 'jab']";

fn strike(stage: &mut Stage, hero: u64, moves: impl IntoIterator<Item = u8>) {
    moves.into_iter().for_each(|it| stage.changes.make_move(hero, Move::from_index(it)));
}

#[test]
fn an_order_has_the_response_to_its_target_on_the_very_tick_of_a_move() {
    let mut stage = Stage::new(MOVES, 1.0);
    let (hero, bone) = (stage.spawn("hero", [0.0, 0.0]), stage.spawn("bone", [0.0, 40.0]));
    let [foe, other] =
        [(60.0, hero), (-60.0, bone)].map(|(x, it)| stage.wolf([x, 0.0], Goal::Entity(it)));
    let expected = |stage: &Stage, npc| (stage.orders[&npc].expects, stage.orders[&npc].response);
    stage.run(1.0);
    assert_eq!(expected(&stage, foe), (None, None));
    strike(&mut stage, hero, [0, 1, 2].repeat(15));
    for made in [0, 1, 2, 0] {
        strike(&mut stage, hero, [made]);
        stage.tick();
        let next = Move::from_index((made + 1) % 3);
        assert_eq!(expected(&stage, foe), (Some(next), Some(Response::Counter)));
        assert_eq!(expected(&stage, other), (None, None));
    }
    stage.despawn(hero);
    stage.tick();
    assert_eq!(expected(&stage, foe), (None, None));
}

fn duelist(branch: &str) -> String {
    let tree = format!("format 1\nselector\n  sequence\n    {branch}\n    flee\n  rest");
    format!("{NAMES}\nkinds.duelist = {{ speed = 0.1, pack.mob_tree = '''\n{tree}''' }}")
}

#[test]
fn a_tree_acts_on_the_expected_move_within_a_tenth_of_a_second() {
    let mut stage = Stage::new(&duelist("response counter\n    EXPECTS low  kick"), 0.0);
    let (hero, mob) = (stage.spawn("hero", [0.0, 0.0]), stage.spawn("duelist", [3.0, 0.0]));
    let flees = |stage: &Stage| stage.orders[&mob].conduct == Some(npcgrid::Conduct::Fleeing);
    stage.run(2.0);
    assert!(!flees(&stage));
    strike(&mut stage, hero, [0, 1].repeat(20));
    for made in [0, 1, 0, 1, 0, 1] {
        strike(&mut stage, hero, [made]);
        (0..3).for_each(|_| stage.tick());
        assert_eq!(flees(&stage), made == 1);
    }
}

#[test]
fn a_tree_that_names_no_move_or_response_is_refused() {
    for (line, cause) in [
        ("expects hook", "there is no move \"hook\" in `prediction.moves`"),
        ("expects", "there is no move \"\""),
        ("response parry", "one of take_hit, defend, counter"),
    ] {
        let error = Settings::from_toml(&format!("{}\n{KINDS}", duelist(line))).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
