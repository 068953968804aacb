//! Open joining, from several loopback addresses.

use std::time::Instant;

use npcgrid::WorkerState::{Active, Banned, Probation};
use npcgrid::{JoinUrl, Server, Settings, StateDir, Status, WorkerState};
use npcgrid_grid::Limits;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Failure, Outcome};
use npcgrid_runtime::drivers::Driver;
use tempfile::TempDir;

use crate::peers::{Peer, dismissal, lie};
use crate::process::WorkerProcess;
use crate::rig::{LOOPBACK, PATIENCE, Rig, until};

fn listed(status: &Status) -> Vec<(&str, WorkerState)> {
    status.workers.iter().map(|worker| (&*worker.name, worker.state)).collect()
}

async fn refusal(host: u8, url: &JoinUrl) -> Dismissal {
    dismissal(&Peer::at(host).greet(url).await).await.0
}

#[tokio::test]
async fn without_open_joining_there_is_no_public_url_and_a_guest_is_told_that_it_needs_a_ticket() {
    let mut server = Server::listen(&Settings::from_toml("").unwrap(), LOOPBACK).unwrap();
    assert_eq!(server.public_url(), None);
    let url = server.invite("alice").unwrap().to_string();
    let message = WorkerProcess::start(&[url.rsplit_once('/').unwrap().0]).failure().await;
    assert!(message.contains("this server needs a ticket"), "{message}");
    assert_eq!(server.status().workers, []);
}

#[tokio::test]
async fn a_real_worker_joins_by_the_public_url_and_guests_on_probation_decide_nothing() {
    let (mut rig, url) = Rig::open(Limits::default());
    let _worker = rig.hire(&url.to_string().parse().unwrap()).await;
    let _other = Peer::at(2).join(&url).await;
    rig.until_listed(2).await;
    let expected = [("guest 127.0.0.1", Probation), ("guest 127.0.0.2", Probation)];
    assert_eq!(listed(&rig.driver.status()), expected);
    let job = rig.next_job();
    rig.submit(&job);
    assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Unplaced });
}

#[tokio::test]
async fn a_liars_ban_covers_its_address_and_outlasts_the_server_until_it_is_lifted() {
    let folder = TempDir::new().unwrap();
    let state = StateDir::open(&folder).unwrap();
    let (mut rig, url) = Rig::open_on(&state);
    let ticket = rig.invite(true);
    let honest = rig.hire(&ticket).await;
    let housemate = Peer::at(2).join(&url).await;
    let (liar, _neighbour) = (lie(Peer::at(2).join(&url).await), Peer::at(3).join(&url).await);
    rig.until_listed(4).await;
    let start = Instant::now();
    while !rig.states().contains(&Banned) {
        assert!(start.elapsed() < PATIENCE, "nobody was banned");
        rig.get_advice(|_| {}).await;
    }
    for connection in [liar, housemate] {
        assert_eq!(dismissal(&connection).await.0, Dismissal::Banned);
    }
    until("the ban to be stored", || state.tickets().unwrap().len() == 2).await;
    assert_eq!(refusal(2, &url).await, Dismissal::Banned);
    let expected = [("guest 127.0.0.2", Banned), ("guest 127.0.0.3", Probation)];
    assert_eq!(listed(&rig.driver.status())[1..], expected);
    drop((honest, rig));

    let (mut rig, url) = Rig::open_on(&state);
    assert_eq!(refusal(2, &url).await, Dismissal::Banned);
    let ban = state.tickets().unwrap().pop().unwrap();
    assert_eq!((&*ban.name, ban.banned), ("guest 127.0.0.2", true));
    let _holder = Peer::at(2).join(&rig.invite(false)).await;

    assert_eq!(state.unban(&ban.name).unwrap(), 1);
    let _pardoned = Peer::at(2).join(&url).await;
    until("both to be listed", || rig.states() == [Active, Probation]).await;
    assert!(state.tickets().unwrap().iter().all(|ticket| ticket.name == "alice"));
}

#[tokio::test]
async fn the_operator_bans_guests_by_name_whether_or_not_they_have_come() {
    let settings = Settings::from_toml("grid.open_joining = true").unwrap();
    let mut server = Server::listen(&settings, LOOPBACK).unwrap();
    let url = server.public_url().unwrap();
    let guest = Peer::at(2).join(&url).await;
    assert!(server.unban("guest 127.0.0.2").is_err());
    for name in ["guest 127.0.0.2", "guest 127.0.0.3", "guest 127.0.0.3"] {
        assert_eq!(server.ban(name).unwrap(), 1);
    }
    assert_eq!(dismissal(&guest).await.0, Dismissal::Banned);
    assert_eq!(refusal(3, &url).await, Dismissal::Banned);
    assert_eq!(server.tickets().len(), 2);

    server.unban(&server.tickets()[0].id).unwrap();
    let _pardoned = Peer::at(2).join(&url).await;
    let expected = [("guest 127.0.0.3", Banned), ("guest 127.0.0.2", Probation)];
    until("the guest to be listed", || listed(&server.status()) == expected).await;
}

#[tokio::test]
async fn guests_fill_only_their_own_room() {
    let limits = Limits { guests: 3, guests_per_site: 2, holders: 1, ..Limits::default() };
    let (mut rig, url) = Rig::open(limits);
    let (first, _second) = (Peer::at(2).join(&url).await, Peer::at(2).join(&url).await);
    assert_eq!(refusal(2, &url).await, Dismissal::Full);
    let _third = Peer::at(3).join(&url).await;
    assert_eq!(refusal(4, &url).await, Dismissal::Full);
    let _holder = Peer::at(2).join(&rig.invite(false)).await;
    rig.until_listed(4).await;

    drop(first);
    rig.until_listed(3).await;
    Peer::at(2).join(&url).await;
}

#[tokio::test]
async fn guests_that_keep_joining_cannot_spend_the_egress_cap_on_their_exams() {
    let settings =
        Settings::from_toml("grid = { open_joining = true, egress_cap = 1000 }").unwrap();
    let mut server = Server::listen(&settings, LOOPBACK).unwrap();
    let url = server.public_url().unwrap();
    Peer::at(2).join(&url).await;
    assert_eq!(refusal(3, &url).await, Dismissal::Full);
    Peer::at(3).join(&server.invite("alice").unwrap()).await;
}

#[tokio::test]
async fn an_address_is_forgotten_to_make_room_but_never_while_it_has_a_worker() {
    let (rig, url) = Rig::open(Limits { remembered_sites: 2, ..Limits::default() });
    let (_oldest, mut newest) = (Peer::at(2).join(&url).await, Peer::at(3).join(&url).await);
    for host in 4..8 {
        rig.until_listed(2).await;
        assert_eq!(refusal(host, &url).await, Dismissal::Full);
        drop(newest);
        rig.until_listed(1).await;
        newest = Peer::at(host).join(&url).await;
    }
    let expected = [("guest 127.0.0.2", Probation), ("guest 127.0.0.7", Probation)];
    until("the last to be listed", || listed(&rig.driver.status()) == expected).await;
}
