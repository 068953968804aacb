//! Bad arguments, and bugs.

use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use npcgrid_capi::*;
use npcgrid_protocol::{Job, Outcome};

use crate::rig::{Handle, assert_refused, last_error, options, settings};

#[test]
fn null_and_misaligned_pointers_are_named() {
    let server = Handle::lockstep().populated();
    let (none, size) = (Changes::default(), size_of::<Changes>());
    let mut words = [0_u64; 64];
    let (odd, mut count) = (words.as_mut_ptr().wrapping_byte_add(1), 0);
    let tick = |changes| server.tick(&changes).map(drop);
    for (outcome, cause) in [
        (call!(npcgrid_tick(null_mut(), 0.05, &none, size)), "`server` is null"),
        (call!(npcgrid_tick(odd.cast(), 0.05, &none, size)), "`server` is not aligned"),
        (call!(npcgrid_tick(server.0, 0.05, null(), size)), "`changes` is null"),
        (call!(npcgrid_tick(server.0, 0.05, odd.cast(), size)), "`changes` is not aligned"),
        (tick(Changes { update_count: 1, ..none }), "`updates` is null"),
        (tick(Changes { goals: odd.cast(), goal_count: 1, ..none }), "`goals` is not aligned"),
        (tick(Changes { despawns: &1, despawn_count: usize::MAX, ..none }), "over the limit"),
        (call!(npcgrid_orders(server.0, null_mut(), 40, 2, &mut count)), "`orders` is null"),
        (call!(npcgrid_orders(server.0, odd.cast(), 40, 2, &mut count)), "`orders` is not aligned"),
        (call!(npcgrid_orders(server.0, null_mut(), 40, 0, null_mut())), "`count` is null"),
        (call!(npcgrid_kind(server.0, null(), &mut 0)), "`name` is null"),
        (call!(npcgrid_kind(server.0, c"\xff".as_ptr(), &mut 0)), "`name` is not UTF-8"),
        (call!(npcgrid_tag(server.0, c"lit".as_ptr(), odd.cast())), "`tag` is not aligned"),
        (call!(npcgrid_set_map(server.0, 0, null(), 1, 1)), "`cells` is null"),
        (call!(npcgrid_create(&options(Driver::Local), 48, null_mut())), "`server` is null"),
        (call!(npcgrid_log_to_stderr(c"loud".as_ptr())), "no level of log"),
    ] {
        assert_refused(outcome, Code::Argument, cause);
    }
    assert_eq!((server.activity().ticks, words), (1, [0; 64]));
    drop(Handle(null_mut()));
}

#[test]
fn a_faulty_change_is_named_and_nothing_of_its_batch_applies() {
    let server = Handle::lockstep().populated();
    let (before, base) = (server.orders(), Changes::default());
    let base = Changes { despawns: &2, despawn_count: 1, ..base };
    let spawn = Spawn { id: 9, kind: server.kind(c"wolf"), ..Spawn::default() };
    let spawning = |spawn| server.tick(&Changes { spawns: &spawn, spawn_count: 1, ..base });
    let tag = Tagging { id: 1, tag: 1, set: 1 };
    let goal = Goal { id: 1, goal_type: 4, ..Goal::default() };
    let place = Place { id: 1, position: [f64::NAN, 0.0] };
    for (outcome, cause) in [
        (spawning(Spawn { kind: 0, ..spawn }), "did not come from npcgrid_kind"),
        (spawning(Spawn { layer: 65_536, ..spawn }), "from 0 to 65535, not 65536"),
        (spawning(Spawn { id: 1, ..spawn }), "id 1 exists already"),
        (server.tick(&Changes { tags: &tag, tag_count: 1, ..base }), "from npcgrid_tag"),
        (server.tick(&Changes { goals: &goal, goal_count: 1, ..base }), "goal type 4"),
        (server.tick(&Changes { updates: &place, update_count: 1, ..base }), "must be finite"),
    ] {
        assert_refused(outcome, Code::Input, cause);
    }
    assert_refused(call!(npcgrid_kind(server.0, c"bear".as_ptr(), &mut 0)), Code::Input, "bear");
    assert_refused(
        call!(npcgrid_inspect_near(server.0, 3, &mut 0, 1, &mut 0)),
        Code::Input,
        "id 3",
    );
    assert_eq!((server.activity().entities, server.orders()), (3, before));
}

#[test]
fn faulty_terrain_is_named() {
    let server = Handle::lockstep();
    let cells = [0, 1, 2, 3].as_ptr();
    for (outcome, cause) in [
        (call!(npcgrid_set_map(server.0, 0, cells, 2, 2)), "column 1, row 1 is 3"),
        (call!(npcgrid_set_map(server.0, 0, cells, u32::MAX, u32::MAX)), "each side must be"),
        (call!(npcgrid_edit_terrain(server.0, 0, i32::MAX, 0, cells, 2, 1)), "from the origin"),
        (call!(npcgrid_fill_terrain(server.0, 0, 3)), "`ground` is 3"),
        (call!(npcgrid_load_map(server.0, 0, c"missing.map".as_ptr())), "missing.map"),
    ] {
        assert_refused(outcome, Code::Terrain, cause);
    }
}

#[test]
fn options_that_make_no_sense_are_named() {
    let [local, listen, lockstep] = [Driver::Local, Driver::Listen, Driver::Lockstep].map(options);
    let text = c"nonsense".as_ptr();
    for (options, code, cause) in [
        (Options { settings: null(), ..local }, Code::Argument, "exactly one"),
        (Options { settings_file: text, ..local }, Code::Argument, "exactly one"),
        (Options { settings: c"\nkind = 1".as_ptr(), ..local }, Code::Settings, "line 2"),
        (Options { driver: 3, ..local }, Code::Argument, "`driver` is 3"),
        (Options { state_dir: text, ..local }, Code::Argument, "need NPCGRID_DRIVER_LISTEN"),
        (Options { advice_delay: 1.0, ..local }, Code::Argument, "needs NPCGRID_DRIVER_LOCKSTEP"),
        (Options { advice_delay: f64::NAN, ..lockstep }, Code::Argument, "`advice_delay` is NaN"),
        (listen, Code::Argument, "needs an address"),
        (Options { listen: text, ..listen }, Code::Argument, "not IP:PORT"),
    ] {
        assert_refused(Handle::create(&options), code, cause);
    }
}

#[test]
fn too_short_an_array_is_left_alone_and_told_the_length() {
    let server = Handle::lockstep().populated();
    let (mut order, mut count) = (Order::default(), 0);
    let outcome = call!(npcgrid_orders(server.0, &mut order, size_of::<Order>(), 1, &mut count));
    assert_refused(outcome, Code::Capacity, "room for 1 items, and needs 2");
    assert_eq!((order, count), (Order::default(), 2));
}

#[test]
fn each_thread_has_its_own_message() {
    call!(npcgrid_stop_recording(null_mut())).unwrap_err();
    assert_eq!(thread::spawn(last_error).join().unwrap(), "");
    assert_eq!(last_error(), "`server` is null");
}

#[derive(Debug)]
struct Buggy;

impl npcgrid_runtime::drivers::Driver for Buggy {
    fn submit(&mut self, _: Duration, _: Arc<Job>) {}

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        panic!("planted at {now:?}")
    }

    fn status(&self) -> npcgrid::Status {
        npcgrid::Status::default()
    }
}

impl Drop for Buggy {
    fn drop(&mut self) {
        panic!("planted in drop")
    }
}

#[test]
fn a_panic_becomes_a_code_and_leaves_a_server_that_can_only_be_destroyed() {
    let buggy = Server::wrap(npcgrid_runtime::drivers::with_driver(&settings(), Box::new(Buggy)));
    let tick = || call!(npcgrid_tick(buggy, 0.05, &Changes::default(), size_of::<Changes>()));
    assert_refused(tick(), Code::Panic, "planted at 0ns");
    assert_refused(tick(), Code::Panic, "destroy this server");
    assert_refused(call!(npcgrid_fill_terrain(buggy, 0, 0)), Code::Panic, "destroy");
    // SAFETY: it is not used again.
    unsafe { npcgrid_destroy(buggy) };
    assert!(last_error().contains("planted in drop"));
    assert_eq!(Handle::lockstep().populated().orders().len(), 2);
}
