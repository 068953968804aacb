//! Calls about tickets that a game with one thread starts, and polls for later.

use std::ffi::CStr;
use std::fs::File;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use npcgrid_capi::*;

use crate::rig::{Handle, Outcome, assert_refused, named, one, string};

fn start_invite(server: &Handle, name: &CStr) -> u64 {
    one(|call, _| call!(npcgrid_start_invite(server.0, &named(name), size_of::<Invite>(), call)))
}

fn poll(server: &Handle, page: &mut [MaybeUninit<Ticket>]) -> (TicketResult, Outcome) {
    let mut result = TicketResult { call: 99, count: 99, url: [1; _] };
    let (size, ticket_size) = (size_of::<TicketResult>(), size_of::<Ticket>());
    let (to, room) = (page.as_mut_ptr().cast(), page.len());
    let code = call!(npcgrid_poll_ticket_call(server.0, &mut result, size, to, ticket_size, room));
    (result, code)
}

#[test]
fn one_thread_ticks_on_while_its_calls_wait_for_the_folder_and_gets_their_results_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let server = Handle::in_folder(folder.path()).unwrap();
    let lock = File::open(folder.path().join("change.lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!([start_invite(&server, c"alice"), start_invite(&server, c"bob")], [1, 2]);
    call!(npcgrid_start_ban(server.0, c"alice".as_ptr(), null_mut())).unwrap();
    call!(npcgrid_start_unban(server.0, c"nobody".as_ptr(), null_mut())).unwrap();
    call!(npcgrid_start_revoke(server.0, c"bob".as_ptr(), null_mut())).unwrap();
    let (query, size) = (TicketQuery::default(), size_of::<TicketQuery>());
    call!(npcgrid_start_find_tickets(server.0, &query, size, 5, null_mut())).unwrap();
    // Whatever waited for a call would do so until that had failed, for want of the lock.
    for _ in 0..20 {
        server.tick(&Changes::default()).unwrap();
        let (result, code) = poll(&server, &mut []);
        assert_eq!((result.call, code), (0, Ok(())));
    }
    lock.unlock().unwrap();
    call!(npcgrid_wait_for_ticket_calls(server.0)).unwrap();

    let [alice, bob, ban, unban, revoke, no_room] = [(); 6].map(|()| poll(&server, &mut []));
    for (call, (result, code)) in [(1, &alice), (2, &bob), (3, &ban), (5, &revoke)] {
        assert_eq!((result.call, result.count, code), (call, 1, &Ok(())));
    }
    assert_eq!(unban.0.call, 4);
    assert_refused(unban.1, Code::Ticket, "nobody");
    assert_eq!((no_room.0.call, no_room.0.count), (0, 1));
    assert_refused(no_room.1, Code::Capacity, "needs 1");

    let mut page = [MaybeUninit::zeroed()];
    let (found, code) = poll(&server, &mut page);
    assert_eq!((found.call, found.count, code), (6, 1, Ok(())));
    // SAFETY: zeros make a ticket, and so does what the poll wrote.
    let ticket = unsafe { page[0].assume_init() };
    let url: npcgrid::JoinUrl = string(&alice.0.url).parse().unwrap();
    assert_eq!((string(&ticket.id), ticket.banned), (url.ticket_id(), true));
    assert_eq!(poll(&server, &mut []).0.call, 0);
}

#[test]
fn a_server_finishes_its_started_calls_before_it_is_destroyed() {
    let folder = tempfile::tempdir().unwrap();
    let server = Handle::in_folder(folder.path()).unwrap();
    for _ in 0..10 {
        start_invite(&server, c"alice");
    }
    call!(npcgrid_start_ban(server.0, c"alice".as_ptr(), null_mut())).unwrap();
    drop(server);
    let tickets = npcgrid::StateDir::open(folder.path()).unwrap().tickets().unwrap();
    assert_eq!(Vec::from_iter(tickets.iter().map(|ticket| ticket.banned)), [true; 10]);
}

#[test]
fn a_start_that_is_faulty_or_past_the_limit_is_refused_and_takes_no_number() {
    let server = Handle::lockstep();
    let ban = |which, call| call!(npcgrid_start_ban(server.0, which, call));
    assert_refused(ban(null(), null_mut()), Code::Argument, "`which` is null");
    for _ in 0..1024 {
        ban(c"alice".as_ptr(), null_mut()).unwrap();
    }
    assert_refused(ban(c"alice".as_ptr(), null_mut()), Code::Capacity, "1024 calls");
    call!(npcgrid_wait_for_ticket_calls(server.0)).unwrap();
    assert_eq!(poll(&server, &mut []).0.call, 1);
    assert_eq!(start_invite(&server, c"alice"), 1025);
}
