//! How long a ban lasts, and whom it covers.

use std::time::Duration;

use npcgrid::{Invite, JoinUrl, StateDir, TicketError};
use npcgrid_worker::WorkerError;

use crate::rig::{address_of, ending, find, folder, join, names, serve, stored};

fn of_player(id: u64) -> Invite {
    Invite::new(format!("player {id}")).player(id)
}

fn ban_on(result: Result<JoinUrl, TicketError>) -> (u64, String) {
    match result {
        Err(TicketError::Banned { player, ticket, .. }) => (player, ticket),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_ban_outlasts_a_logout_an_expiry_and_a_restart_until_it_is_lifted() {
    let folder = folder();
    let mut server = serve(&folder);
    let revoked = server.invite(of_player(1)).unwrap();
    let expired = server.invite(of_player(2).expires_in(Duration::from_millis(50))).unwrap();
    for url in [&revoked, &expired] {
        server.ban(&url.ticket_id()).unwrap();
    }
    assert_eq!(server.revoke(&revoked.ticket_id()).unwrap(), 1);
    find("both to end", || server.tickets().iter().all(|it| it.ended).then_some(()));
    drop(server);

    let mut server = serve(&folder);
    let address = address_of(&mut server);
    for (player, url) in [(1, revoked), (2, expired)] {
        assert_eq!(ban_on(server.invite(of_player(player))), (player, url.ticket_id()));
        assert_eq!(join(&url.via(address)).unwrap_err(), WorkerError::Banned);
        server.unban(&url.ticket_id()).unwrap();
        assert_eq!(join(&url.via(address)).unwrap_err(), WorkerError::UnknownTicket);
        join(&server.invite(of_player(player)).unwrap()).unwrap();
    }
    assert!(stored(&folder).iter().all(|ticket| !ticket.banned && !ticket.ended));
}

#[test]
fn a_ban_on_a_revoked_ticket_covers_its_players_next_one_and_nobody_elses() {
    let folder = folder();
    let (mut server, state) = (serve(&folder), StateDir::open(&folder).unwrap());
    let old = server.invite(of_player(7)).unwrap();
    server.revoke(&old.ticket_id()).unwrap();
    let [new, other] = [7, 8].map(|player| server.invite(of_player(player)).unwrap());
    let worker = join(&new).unwrap();

    state.ban(&old.ticket_id()).unwrap();
    assert_eq!(ending(&worker), WorkerError::Banned);
    assert_eq!(join(&new).unwrap_err(), WorkerError::Banned);
    assert_eq!(ban_on(state.invite(of_player(7))), (7, old.ticket_id()));
    let bans = Vec::from_iter(server.tickets().iter().map(|it| (it.banned, it.ended)));
    assert_eq!(bans, [(true, true), (true, false), (false, false)]);
    join(&other).unwrap();

    state.unban(&new.ticket_id()).unwrap();
    join(&new).unwrap();
    assert_eq!(names(&server.tickets()), ["player 7", "player 8"]);
}

#[test]
fn revoking_does_not_lift_a_ban_on_guests() {
    let folder = folder();
    let state = StateDir::open(&folder).unwrap();
    state.ban("guest 192.0.2.7").unwrap();
    state.revoke("guest 192.0.2.7").unwrap();
    assert!(stored(&folder)[0].banned);
    state.unban("guest 192.0.2.7").unwrap();
    assert_eq!(stored(&folder), []);
}
