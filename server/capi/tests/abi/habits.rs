//! Players' habits through C are those of Rust.

use std::ptr;
use std::time::Duration;

use npcgrid_capi::*;

use crate::rig::{Handle, Outcome, assert_refused, list, one, settings};

const HERO: u64 = 3;

fn report(server: &Handle, number: u32, ends_bout: u32) -> Outcome<Vec<Order>> {
    let made = Move { id: HERO, number, ends_bout };
    server.tick(&Changes { moves: &made, move_count: 1, ..Changes::default() })
}

fn predict(server: &Handle) -> Prediction {
    one(|to, size| call!(npcgrid_predict(server.0, HERO, to, size)))
}

#[test]
fn moves_give_rusts_predictions_patterns_and_bytes() {
    let (c, mut changes) = (Handle::lockstep().populated(), npcgrid::Changes::new());
    let mut rust = npcgrid::Server::lockstep(&settings(), Duration::ZERO);
    changes.spawn(HERO, rust.kind("hero").unwrap(), [0.0, 0.0]);
    assert_eq!(predict(&c), Prediction { id: HERO, ..Prediction::default() });
    for number in [1, 1, 2, 3, 0].into_iter().cycle().take(43) {
        report(&c, number.into(), (number == 0).into()).unwrap();
        match number {
            0 => changes.end_bout(HERO),
            _ => changes.make_move(HERO, npcgrid::Move::from_index(number - 1)),
        }
        rust.tick(0.05, &changes).unwrap();
        changes.clear();
    }
    let chance = rust.predict(HERO).unwrap().chance;
    let expected = Prediction { id: HERO, chance, next: 3, response: Response::Counter as u32 };
    let size = size_of::<Prediction>();
    assert_eq!(list(|to, room, n| call!(npcgrid_predictions(c.0, to, size, room, n))), [expected]);

    let (habits, size) = (rust.habits(HERO).unwrap(), size_of::<Pattern>());
    let found: Habits = one(|to, size| call!(npcgrid_habits(c.0, HERO, to, size)));
    assert_eq!([found.counted_moves, found.waiting_moves, found.dropped_moves], [35, 0, 0]);
    assert_eq!((found.sequences, found.is_complete), (habits.sequences, true));
    let patterns = list(|to, room, n| call!(npcgrid_patterns(c.0, HERO, to, size, room, n)));
    assert!(patterns.iter().map(|it| it.count).eq(habits.patterns.iter().map(|it| it.count)));
    assert!(patterns.iter().any(|pattern| pattern.moves == [1, 1, 2, 3, 0, 0, 0, 0]));
    assert_eq!(patterns.len(), found.pattern_count);

    let bytes = list(|to, room, n| call!(npcgrid_export_habits(c.0, HERO, to, room, n)));
    assert_eq!(bytes, rust.export_habits(HERO).unwrap());
    let other = Handle::lockstep().populated();
    call!(npcgrid_import_habits(other.0, HERO, bytes.as_ptr(), bytes.len())).unwrap();
    assert_eq!(predict(&other).next, expected.next);

    let shared = list(|to, room, n| call!(npcgrid_export_shared_habits(c.0, to, room, n)));
    assert_eq!(shared, rust.export_shared_habits());
    call!(npcgrid_import_shared_habits(other.0, shared.as_ptr(), shared.len())).unwrap();
    assert_eq!(
        list(|to, room, n| call!(npcgrid_export_shared_habits(other.0, to, room, n))),
        shared
    );
}

#[test]
fn a_faulty_move_player_or_import_is_refused() {
    let server = Handle::lockstep().populated();
    for number in [0, 257, u32::MAX] {
        assert_refused(report(&server, number, 0), Code::Input, "did not come from npcgrid_move");
    }
    assert_refused(report(&server, 4, 0), Code::Input, "from other settings");
    assert_refused(call!(npcgrid_move(server.0, c"jib".as_ptr(), &mut 0)), Code::Input, "no move");
    let import = |id, bytes, count| call!(npcgrid_import_habits(server.0, id, bytes, count));
    assert_refused(import(1, ptr::null(), 0), Code::Input, "entity 1 is not a player");
    assert_refused(import(HERO, ptr::null(), 5), Code::Argument, "`bytes` is null");
    assert_refused(import(HERO, b"hello".as_ptr(), 5), Code::Habits, "these are not habits");
}
