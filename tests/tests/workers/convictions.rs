//! What becomes of the referee's bans in a state folder.

use std::fs;

use npcgrid::WorkerState::{Active, Banned};
use npcgrid::{Invite, JoinUrl, StateDir};
use npcgrid_protocol::link::{self, Dismissal};
use npcgrid_runtime::drivers::Driver;
use npcgrid_worker::Worker;
use quinn::Connection;
use tempfile::TempDir;

use crate::peers::{dismissal, greet, hello, join, join_and_lie};
use crate::rig::{Rig, until};

fn invite_the_liar(rig: &Rig) -> JoinUrl {
    rig.driver.tickets().unwrap().invite(Invite::new("liar").player(7)).unwrap()
}

/// An honest worker, and a liar with its URL.
async fn hire_a_liar(rig: &mut Rig) -> (Worker, Connection, JoinUrl) {
    let (honest, url) = (rig.invite(false), invite_the_liar(rig));
    (rig.hire(&honest).await, join_and_lie(&url).await, url)
}

fn bans(state: &StateDir) -> Vec<bool> {
    state.tickets().unwrap().iter().map(|ticket| ticket.banned).collect()
}

#[tokio::test]
async fn a_conviction_is_stored_while_the_server_runs_and_outlasts_it_until_it_is_lifted() {
    let folder = TempDir::new().unwrap();
    let state = StateDir::open(&folder).unwrap();
    let (mut rig, _) = Rig::open_on(&state);
    let (honest, _liar, url) = hire_a_liar(&mut rig).await;
    rig.get_advice_until_a_ban().await;
    until("the ban to be stored", || bans(&state) == [false, true]).await;
    drop((honest, rig));

    let (mut rig, _) = Rig::open_on(&state);
    assert_eq!(rig.states(), [Banned]);
    let url = url.via(rig.invite(false).address().parse().unwrap());
    let connection = greet(&url, &link::encoded(&hello(&url))).await;
    assert_eq!(dismissal(&connection).await.0, Dismissal::Banned);
    state.unban(&url.ticket_id()).unwrap();
    let _pardoned = join(&url).await;
    until("the ban to be lifted", || rig.states() == [Active]).await;
}

#[tokio::test]
async fn a_conviction_that_cannot_be_stored_holds_and_is_stored_as_soon_as_it_can_be() {
    let folder = TempDir::new().unwrap();
    let state = StateDir::open(&folder).unwrap();
    let (mut rig, _) = Rig::open_on(&state);
    let (_honest, liar, url) = hire_a_liar(&mut rig).await;
    let second = invite_the_liar(&rig);
    let (path, aside) = (folder.path().join("tickets"), folder.path().join("aside"));
    fs::rename(&path, &aside).unwrap();
    rig.get_advice_until_a_ban().await;
    assert_eq!(dismissal(&liar).await.0, Dismissal::Banned);
    let again = greet(&url, &link::encoded(&hello(&url))).await;
    assert_eq!(dismissal(&again).await.0, Dismissal::Banned);
    until("the ban to cover the player", || rig.driver.status().banned_tickets == 2).await;
    let again = greet(&second, &link::encoded(&hello(&second))).await;
    assert_eq!(dismissal(&again).await.0, Dismissal::Banned);

    fs::rename(&aside, &path).unwrap();
    until("the ban to be stored", || bans(&state) == [false, true, true]).await;
}
