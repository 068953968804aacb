//! Pages of tickets, and what a list may never leave out.

use std::fs::File;
use std::num::NonZeroUsize;

use npcgrid::{Invite, Server, StateDir, TicketError, TicketQuery};

use crate::rig::{LOOPBACK, defaults, folder, names, serve};

#[test]
fn pages_give_each_ticket_once_while_others_come_and_go() {
    let server = Server::listen(&defaults(), LOOPBACK).unwrap();
    let tickets = server.ticket_handle();
    let mint = |number: u64| tickets.invite(Invite::new(number.to_string()).player(number % 3));
    (0..20).for_each(|number| drop(mint(number).unwrap()));
    let first = TicketQuery::default().player(1).limit(NonZeroUsize::new(3).unwrap());

    let page = tickets.find_tickets(&first).unwrap();
    assert_eq!(names(&page.tickets), ["1", "4", "7"]);
    for name in ["1", "7", "13"] {
        tickets.revoke(name).unwrap();
    }
    mint(22).unwrap();
    let page = tickets.find_tickets(&first.clone().after(page.next.unwrap())).unwrap();
    assert_eq!(names(&page.tickets), ["10", "16", "19"]);
    let page = tickets.find_tickets(&first.after(page.next.unwrap())).unwrap();
    assert_eq!((names(&page.tickets), &page.next), (vec!["22"], &None));

    assert_eq!(tickets.find_tickets(&TicketQuery::default()).unwrap().tickets, server.tickets());
    let unknown = tickets.find_tickets(&TicketQuery::default().after("0123456789abcdef"));
    assert!(matches!(unknown, Err(TicketError::NotFound(_))));
    drop(server);
    assert!(matches!(mint(23), Err(TicketError::NotListening)));
}

#[test]
fn a_list_has_every_acknowledged_ticket_although_a_process_has_stalled_with_the_lock() {
    let folder = folder();
    let (server, state) = (serve(&folder), StateDir::open(&folder).unwrap());
    let lock = File::open(folder.path().join("change.lock")).unwrap();
    // Each round may be won by the server's own reading, but hardly all of them.
    for minted in 1..=3 {
        state.invite("alice").unwrap();
        lock.lock().unwrap();
        assert_eq!(server.tickets().len(), minted);
        lock.unlock().unwrap();
    }
}
