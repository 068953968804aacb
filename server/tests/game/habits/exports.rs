//! Habits that the game keeps, and brings back.

use std::time::Duration;

use npcgrid::{ImportError, InputError, Server};

use super::{Dojo, HERO, MOVES, WOLF};
use crate::stage::settings;

/// What [`taught`] learns under the default settings, in the released format.
const FIRST_FORMAT: &[u8] = include_bytes!("format-1.habits");
const LESSON: &str = "abcabcabcddabcabc.abcabcabcabcddabcabcab";

fn mining() -> String {
    format!("{MOVES}\nprediction.batch = 8")
}

fn taught(settings: &str) -> Dojo {
    let mut dojo = Dojo::new(settings);
    dojo.play(LESSON);
    dojo.play("cab");
    dojo
}

fn importing(settings: &str, habits: &[u8]) -> Result<Dojo, ImportError> {
    let mut dojo = Dojo::new(settings);
    dojo.0.import_habits(HERO, habits).map(|()| dojo)
}

/// With the checksum that the bytes before it now call for.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 32);
    let sum = blake3::hash(&bytes);
    [&bytes[..], sum.as_bytes()].concat()
}

#[test]
fn a_player_who_moves_to_another_server_is_known_there_as_if_they_had_stayed() {
    for lines in [
        "support = 0.02",
        "nodes = 20",
        "merge = 'mss-be'\nprediction.prune_every = 2\nprediction.support = 0.3",
        "predictor = 'paper'\nprediction.sequence_length = 3\nprediction.nodes = 9",
    ] {
        let settings = format!("{MOVES}\nprediction.{lines}");
        let mut stayed = taught(&settings);
        assert_eq!(stayed.0.habits(HERO).unwrap().waiting_moves > 0, lines != "support = 0.02");
        let mut moved = importing(&settings, &stayed.0.export_habits(HERO).unwrap()).unwrap();
        assert_eq!(moved.0.export_habits(HERO), stayed.0.export_habits(HERO));
        assert_eq!(moved.expected(), stayed.expected());
        moved.play(LESSON);
        stayed.play(LESSON);
        assert_eq!(moved.0.habits(HERO), stayed.0.habits(HERO));
    }
}

#[test]
fn moves_that_no_worker_has_mined_yet_go_along_and_are_counted_once() {
    let mut stranded = Dojo::over(Server::lockstep(&settings(&mining()), Duration::MAX));
    stranded.play(LESSON);
    assert_eq!(stranded.0.habits(HERO).unwrap().counted_moves, 0);
    let mut moved = importing(&mining(), &stranded.0.export_habits(HERO).unwrap()).unwrap();
    moved.play("cab");
    assert_eq!(moved.0.habits(HERO), taught(&mining()).0.habits(HERO));
}

#[test]
fn habits_of_the_first_format_are_read_whole() {
    for (settings, moves) in [(MOVES, (42, 0)), (&mining(), (39, 3))] {
        let mut dojo = importing(settings, FIRST_FORMAT).unwrap();
        let habits = dojo.0.habits(HERO).unwrap();
        assert_eq!((habits.counted_moves, habits.waiting_moves), moves);
        let [found, due] = [&dojo, &taught(settings)].map(Dojo::patterns);
        assert_eq!(found.len(), due.len());
        for (found, due) in found.iter().zip(&due) {
            assert!(found.0 == due.0 && (found.1 - due.1).abs() < 0.02, "{found:?} for {due:?}");
        }
        assert_eq!(dojo.play("cabc"), "cabc");
    }
}

#[test]
fn habits_of_the_third_format_are_read_whole_and_by_name() {
    let third = include_bytes!("format-3.habits");
    for moves in [MOVES, "prediction.moves = ['z', 'D', 'c', 'a', 'b']"] {
        let mut dojo = importing(moves, third).unwrap();
        assert_eq!(dojo.patterns(), taught(MOVES).patterns());
        assert_eq!(dojo.play("cabc"), "cabc");
    }
}

#[test]
fn moves_are_matched_by_name_and_those_that_are_gone_take_their_patterns_along() {
    let mut expected = importing(MOVES, FIRST_FORMAT).unwrap().patterns();
    let shuffled = importing("prediction.moves = ['z', 'D', 'c', 'a', 'b']", FIRST_FORMAT).unwrap();
    assert_eq!((shuffled.patterns(), shuffled.expected()), (expected.clone(), 'c'));

    let fewer = "prediction.moves = ['c', 'b', 'a']\nprediction.pattern_length = 3";
    let mut fewer = importing(fewer, FIRST_FORMAT).unwrap();
    expected.retain(|(moves, _)| !moves.contains('d') && moves.len() <= 3);
    assert_eq!(fewer.patterns(), expected);
    assert_eq!(fewer.play("cabcabcabcab"), "cabcabcabcab");

    let smaller = importing(&format!("{MOVES}\nprediction.nodes = 4"), FIRST_FORMAT).unwrap();
    assert_eq!(smaller.patterns().len(), 3);
    assert_eq!(importing("", FIRST_FORMAT).unwrap().expected(), '?');
}

#[test]
fn what_cannot_be_imported_is_named_and_changes_nothing() {
    let mut dojo = taught(MOVES);
    let before = dojo.0.export_habits(HERO).unwrap();
    let papers = taught(&format!("{MOVES}\nprediction.predictor = 'paper'")).0.export_habits(HERO);
    let pruned = taught(&format!("{MOVES}\nprediction.merge = 'mss-be'")).0.export_habits(HERO);
    let twice = FIRST_FORMAT.iter().enumerate().map(|(at, &it)| if at == 23 { b'A' } else { it });
    for (bytes, cause) in [
        (Vec::new(), "these are not habits"),
        (b"npcgrid habits\n\x04\0\0\0".into(), "in format 4, and this build reads formats up to 3"),
        (FIRST_FORMAT[..30].into(), "cut short"),
        (FIRST_FORMAT[..FIRST_FORMAT.len() - 1].into(), "checksum"),
        ([FIRST_FORMAT, &[0; 1 << 18]].concat(), "too long"),
        (resealed(twice.collect()), "a move is listed twice"),
        (dojo.0.export_shared_habits(), "in each other's place"),
        (papers.unwrap(), "learned with `predictor = \"paper\"`"),
        (pruned.unwrap(), "learned with `merge = \"mss-be\"`"),
    ] {
        let error = dojo.0.import_habits(HERO, &bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(dojo.0.import_habits(WOLF, &before), Err(InputError::NotAPlayer(WOLF).into()));
    assert_eq!(dojo.0.export_habits(HERO), Ok(before));
}

#[test]
fn any_damaged_byte_is_reported() {
    let mut dojo = importing(MOVES, FIRST_FORMAT).unwrap();
    for at in 0..FIRST_FORMAT.len() {
        let mut bytes = FIRST_FORMAT.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert!(dojo.0.import_habits(HERO, &bytes).is_err(), "byte {at}");
    }
}
