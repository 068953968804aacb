//! A ticket's life, as servers and workers see it.

use std::thread;
use std::time::{Duration, SystemTime};

use npcgrid::{Invite, NetworkError, Server, Settings, StateDir, StateError, TicketError};
use npcgrid::{JoinUrl, WorkerState};
use npcgrid_protocol::url::UrlParts;
use npcgrid_worker::{State, WorkerError};

use crate::rig::{LOOPBACK, defaults, ending, find, folder, join, names, serve, stored};

#[test]
fn urls_terms_and_bans_outlast_a_restart_and_a_worker_finds_its_way_back() {
    let folder = folder();
    let mut server = serve(&folder);
    let (hour, before) = (Duration::from_secs(3600), SystemTime::now());
    let terms = Invite::new("alice").trusted(true).player(u64::MAX).expires_in(hour);
    let alice = server.invite(terms).unwrap();
    let [bob, carol] = ["bob", "carol"].map(|name| server.invite(name).unwrap());
    server.ban("bob").unwrap();
    server.revoke("carol").unwrap();
    let _worker = join(&alice).unwrap();
    let tickets = server.tickets();
    assert_eq!(names(&tickets), ["alice", "bob"]);
    let first = &tickets[0];
    assert_eq!(first.id, alice.ticket_id());
    assert_eq!((first.trusted, first.player, first.workers), (true, Some(u64::MAX), 1));
    let minted = first.expires.unwrap() - hour;
    assert!((before - Duration::from_millis(1)..=SystemTime::now()).contains(&minted));
    drop(server);

    let (address, state) = (alice.address().parse().unwrap(), StateDir::open(&folder).unwrap());
    let server = find("the port", || Server::listen_with(&defaults(), address, &state).ok());
    find("the worker to return", || (server.tickets() == tickets).then_some(()));
    find("it to pass its exam", || (server.status().workers.len() == 2).then_some(()));
    let states = Vec::from_iter(server.status().workers.iter().map(|it| (it.state, it.trusted)));
    assert_eq!(states, [(WorkerState::Active, true), (WorkerState::Banned, false)]);
    assert_eq!(join(&bob).unwrap_err(), WorkerError::Banned);
    assert_eq!(join(&carol).unwrap_err(), WorkerError::UnknownTicket);
}

#[test]
fn revoking_and_banning_send_away_a_tickets_workers_and_no_others() {
    let mut server = Server::listen(&defaults(), LOOPBACK).unwrap();
    let [alice, bob, other] = ["alice", "bob", "other"].map(|name| server.invite(name).unwrap());
    let workers = [&alice, &alice, &bob, &other].map(|url| join(url).unwrap());
    assert_eq!(Vec::from_iter(server.tickets().iter().map(|it| it.workers)), [2, 1, 1]);
    server.revoke("alice").unwrap();
    server.ban("bob").unwrap();
    let endings = Vec::from_iter(workers[..3].iter().map(ending));
    assert_eq!(endings, [WorkerError::Revoked, WorkerError::Revoked, WorkerError::Banned]);
    assert_eq!(workers[3].status().state, State::Joined);
    find("the last to pass its exam", || (server.status().workers.len() == 2).then_some(()));

    server.unban("bob").unwrap();
    join(&bob).unwrap();
}

#[test]
fn a_ticket_that_expires_sends_away_its_worker_and_is_forgotten() {
    let folder = folder();
    let mut server = serve(&folder);
    // On a loaded machine a short ticket may end before its worker has joined.
    let (url, worker) = (0..7)
        .find_map(|doublings| {
            let lifetime = Duration::from_millis(500 << doublings);
            let url = server.invite(Invite::new("alice").expires_in(lifetime)).unwrap();
            join(&url).ok().map(|worker| (url, worker))
        })
        .unwrap();
    assert_eq!(ending(&worker), WorkerError::Expired);
    assert_eq!((server.tickets(), stored(&folder)), (vec![], vec![]));
    assert_eq!(join(&url).unwrap_err(), WorkerError::UnknownTicket);
}

#[test]
fn a_ticket_is_chosen_by_id_url_or_name() {
    let mut server = Server::listen(&defaults(), LOOPBACK).unwrap();
    let urls = ["alice", "alice", "alice", "alice", "alice2"].map(|it| server.invite(it).unwrap());
    assert_eq!(server.revoke(&urls[0].ticket_id().to_uppercase()).unwrap(), 1);
    assert_eq!(server.revoke(&urls[1].to_string()).unwrap(), 1);
    assert!(matches!(server.unban(&urls[0].ticket_id()), Err(TicketError::NotFound(Some(_)))));
    assert_eq!(server.revoke("alice").unwrap(), 2);
    assert_eq!(server.ban("alice").unwrap(), 4);
    let left = Vec::from_iter(server.tickets().into_iter().map(|it| (it.id, it.banned)));
    assert_eq!(left, [0, 1, 2, 3, 4].map(|index| (urls[index].ticket_id(), index < 4)));
    assert_eq!(server.ban("al").unwrap_err().to_string(), r#"no ticket has the id or name "al""#);
}

#[test]
fn terms_out_of_range_and_a_server_with_no_port_are_refused() {
    let mut server = Server::listen(&defaults(), LOOPBACK).unwrap();
    for name in ["", "two\nlines", &"é".repeat(65)] {
        assert!(matches!(server.invite(name), Err(TicketError::Name)));
    }
    for lifetime in [Duration::ZERO, Duration::MAX] {
        let refusal = server.invite(Invite::new("alice").expires_in(lifetime));
        assert!(matches!(refusal, Err(TicketError::Expiry)));
    }
    assert_eq!(server.tickets(), []);
    server.invite("é".repeat(64)).unwrap();
    let refusal = Server::lockstep(&defaults(), Duration::ZERO).invite("alice");
    assert!(matches!(refusal, Err(TicketError::NotListening)));
}

#[test]
fn at_the_limit_revoked_and_expired_tickets_free_their_room() {
    let mut server = Server::listen(&defaults(), LOOPBACK).unwrap();
    for number in 0..65_536 {
        server.invite(number.to_string()).unwrap();
    }
    assert!(matches!(server.invite("one more"), Err(TicketError::TooMany(65_536))));
    server.revoke("7").unwrap();
    server.invite(Invite::new("brief").expires_in(Duration::from_millis(20))).unwrap();
    let url = find("room", || server.invite("one more").ok());
    join(&url).unwrap();
    assert!(matches!(server.invite("too many"), Err(TicketError::TooMany(_))));
}

#[test]
fn threads_with_handles_of_their_own_lose_none_of_each_others_tickets() {
    let folder = folder();
    let mint = || {
        let state = StateDir::open(&folder).unwrap();
        Vec::from_iter((0..25).map(|_| state.invite("alice").unwrap()))
    };
    // They also race to create the key.
    let urls = thread::scope(|scope| [(); 4].map(|()| scope.spawn(mint)).map(|it| it.join()));
    let urls = urls.map(Result::unwrap).concat();
    assert!(urls.iter().all(|url| url.certificate() == urls[0].certificate()));
    let mut minted = Vec::from_iter(urls.iter().map(JoinUrl::ticket_id));
    let mut listed = Vec::from_iter(stored(&folder).into_iter().map(|ticket| ticket.id));
    minted.sort();
    listed.sort();
    assert_eq!(minted, listed);
}

#[test]
fn a_second_server_on_a_folder_is_refused_until_the_first_has_gone() {
    let folder = folder();
    let (mut first, state) = (serve(&folder), StateDir::open(&folder).unwrap());
    let error = Server::listen_with(&defaults(), LOOPBACK, &state).unwrap_err();
    assert!(matches!(error, NetworkError::State(StateError::InUse(_))));
    assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{error}");
    assert_eq!(state.invite("bob").unwrap().address(), first.invite("bob").unwrap().address());
    drop(first);
    Server::listen_with(&defaults(), LOOPBACK, &state).unwrap();
}

#[test]
fn urls_carry_the_public_address_even_after_the_server_has_stopped() {
    let folder = folder();
    let state = StateDir::open(&folder).unwrap();
    assert_eq!(state.invite("early").unwrap().address(), "127.0.0.1:4433");
    let settings = Settings::from_toml("grid.public_address = 'Play.Example:7000'").unwrap();
    let url = Server::listen_with(&settings, LOOPBACK, &state).unwrap().invite("alice").unwrap();
    assert_eq!(url.address(), "play.example:7000");
    assert_eq!(state.invite("late").unwrap().address(), "play.example:7000");
}
