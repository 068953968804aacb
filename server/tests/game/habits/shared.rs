//! What all players do: newcomers start from it, and it can be kept without showing any one of them.

use npcgrid::{Changes, Move, Response};

use super::{Dojo, HERO, MOVES};

/// What [`school`] exports after 30 pupils of `abcd`.
const FIRST_FORMAT: &[u8] = include_bytes!("format-1.shared-habits");

impl Dojo {
    /// Has a player come, make these moves and go.
    fn host(&mut self, id: u64, moves: &str) {
        let mut changes = Changes::new();
        changes.spawn(id, self.0.kind("hero").unwrap(), [0.0, 0.0]);
        moves.bytes().for_each(|letter| changes.make_move(id, Move::from_index(letter - b'a')));
        self.0.tick(0.5, &changes).unwrap();
        changes.clear();
        changes.despawn(id);
        self.0.tick(0.5, &changes).unwrap();
    }

    /// A new server that has only what this one exports.
    fn successor(&self, settings: &str) -> Self {
        let mut next = Self::new(settings);
        next.0.import_shared_habits(&self.0.export_shared_habits()).unwrap();
        next
    }
}

fn school(pupils: u64, moves: &str) -> Dojo {
    let mut dojo = Dojo::new(MOVES);
    (100..100 + pupils).for_each(|id| dojo.host(id, moves));
    dojo
}

#[test]
fn a_newcomer_is_predicted_from_before_their_first_move_and_soon_by_their_own() {
    let mut dojo = school(30, "dbcadbca");
    assert_eq!(dojo.0.predict(HERO).unwrap().response, Response::Counter);
    assert_eq!(dojo.play("dbca"), "dbca");
    dojo.play(&"dcba".repeat(6));
    assert_eq!(dojo.play("dcba"), "dcba");
}

#[test]
fn another_server_takes_it_up_by_the_names_of_the_moves() {
    let shuffled = "prediction.moves = ['z', 'd', 'C', 'a', 'b']";
    assert_eq!(school(30, "dbca").successor(shuffled).play("dbca"), "dbCa");
    assert_eq!(school(30, "dbca").successor("prediction.moves = ['b', 'd']").play("db"), "db");
    let mut dojo = Dojo::new(MOVES);
    dojo.0.import_shared_habits(FIRST_FORMAT).unwrap();
    assert_eq!(dojo.0.export_shared_habits(), FIRST_FORMAT);
    assert_eq!(dojo.play("abcd"), "abcd");
}

#[test]
fn an_export_has_nothing_that_only_a_few_have_done_however_often() {
    assert_eq!(school(4, &"ab".repeat(500)).successor(MOVES).expected(), '?');
    let mut dojo = school(30, "abab");
    dojo.host(9, &"cd".repeat(500));
    assert_eq!(dojo.play("cdc")[1..], *"dc", "the server itself has learned it");
    // With every other move gone, anything that is expected would be the one player's.
    assert_eq!(dojo.successor("prediction.moves = ['c', 'd']").expected(), '?');
    assert_eq!(dojo.successor(MOVES).expected(), 'a');
}

#[test]
fn one_tireless_player_does_not_outweigh_many() {
    let mut dojo = school(100, &"ab".repeat(10));
    dojo.host(9, &"ac".repeat(5000));
    assert_eq!(dojo.play("aba")[1..], *"ba");
}

#[test]
fn what_cannot_be_imported_changes_nothing() {
    let mut dojo = school(30, "dbca");
    let before = dojo.0.export_shared_habits();
    for at in 0..FIRST_FORMAT.len() {
        let mut bytes = FIRST_FORMAT.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert!(dojo.0.import_shared_habits(&bytes).is_err(), "byte {at}");
    }
    assert_eq!(dojo.0.export_shared_habits(), before);
    let mut papers = Dojo::new(&format!("{MOVES}\nprediction.predictor = 'paper'"));
    let error = papers.0.import_shared_habits(&before).unwrap_err().to_string();
    assert!(error.contains("predictor = \"adaptive\""), "{error}");
}
