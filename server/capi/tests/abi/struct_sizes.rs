//! Programs built against an older or a newer header than the library's.

use std::mem::offset_of;
use std::ptr;

use npcgrid_capi::*;

use crate::rig::{Handle, assert_refused, options};

const CANARY: u64 = 0x5555_5555_5555_5555;

/// A struct as a later header might have it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Newer<T>(T, u64);

#[test]
fn shorter_orders_are_packed_at_their_own_size_and_nothing_is_written_past_them() {
    let server = Handle::lockstep().populated();
    let (mut words, mut count) = ([CANARY; 7], 0);
    let size = offset_of!(Order, target);
    call!(npcgrid_orders(server.0, words.as_mut_ptr().cast(), size, 2, &mut count)).unwrap();
    let expected =
        server.orders().into_iter().flat_map(|Order { id, velocity: [x, y], .. }| {
            assert!(x > 0.0);
            [id, x.to_bits(), y.to_bits()]
        });
    assert_eq!(words[..], expected.chain([CANARY]).collect::<Vec<_>>());
}

#[test]
fn what_longer_orders_add_is_zeroed() {
    let server = Handle::lockstep().populated();
    let (mut orders, mut count) = ([Newer(Order::default(), CANARY); 2], 0);
    let size = size_of::<Newer<Order>>();
    call!(npcgrid_orders(server.0, orders.as_mut_ptr().cast(), size, 2, &mut count)).unwrap();
    assert_eq!(orders.map(|order| order.0)[..], server.orders());
    assert_eq!(orders.map(|order| order.1), [0, 0]);
}

#[test]
fn nothing_is_read_past_shorter_changes() {
    let server = Handle::lockstep().populated();
    let changes = Changes { despawns: &1, despawn_count: 1, goal_count: 9, ..Changes::default() };
    call!(npcgrid_tick(server.0, 0.05, &changes, offset_of!(Changes, layers))).unwrap();
    assert_eq!(server.activity().npcs, 1);
}

#[test]
fn shorter_options_get_defaults_for_the_rest() {
    let size = offset_of!(Options, driver);
    let mut older = Options { driver: 99, advice_delay: -1.0, ..options(Driver::Local) };
    let mut server = ptr::null_mut();
    call!(npcgrid_create(&older, size, &mut server)).unwrap();
    assert_eq!(Handle(server).populated().orders().len(), 2);

    call!(npcgrid_default_options(&mut older, size)).unwrap();
    assert_eq!((older.settings, older.driver), (ptr::null(), 99));
}

#[test]
fn longer_input_is_taken_unless_it_uses_what_it_adds() {
    let server = Handle::lockstep().populated();
    let tick = |newer: &Newer<Changes>| {
        call!(npcgrid_tick(server.0, 0.05, ptr::from_ref(newer).cast(), size_of_val(newer)))
    };
    let changes = Changes { despawns: &1, despawn_count: 1, ..Changes::default() };
    assert_refused(tick(&Newer(changes, 1)), Code::Unsupported, "`changes` sets a field");
    assert_eq!(server.activity().npcs, 2);
    tick(&Newer(changes, 0)).unwrap();
    assert_eq!(server.activity().npcs, 1);

    let reserved = Options { reserved: 1, ..options(Driver::Local) };
    assert_refused(Handle::create(&reserved), Code::Unsupported, "`options` sets a field");
}

#[test]
fn a_size_that_no_header_could_give_is_refused() {
    let server = Handle::lockstep();
    for size in [0, size_of::<*const Changes>(), size_of::<Changes>() - 1, usize::MAX - 7] {
        let outcome = call!(npcgrid_tick(server.0, 0.05, &Changes::default(), size));
        assert_refused(outcome, Code::Argument, "pass the struct's sizeof");
    }
}
