//! Peers that come in too great a number, with limits that are small enough to reach.

use std::time::Duration;

use npcgrid_grid::Limits;
use npcgrid_protocol::link::Dismissal;
use quinn::{ConnectionError, TransportErrorCode};
use tokio::task::JoinSet;

use crate::middlebox::Middlebox;
use crate::peers::{Peer, dismissal};
use crate::rig::{Rig, until};

/// Longer than any test.
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn workers_are_limited_in_all_and_for_each_address_and_one_that_leaves_makes_room() {
    let (mut rig, _) = Rig::open(Limits { holders: 3, holders_per_site: 2, ..Limits::default() });
    let url = rig.invite(false);
    let (first, _second) = (Peer::at(2).join(&url).await, Peer::at(2).join(&url).await);
    assert_eq!(dismissal(&Peer::at(2).greet(&url).await).await.0, Dismissal::Full);
    let _third = Peer::at(3).join(&url).await;
    assert_eq!(dismissal(&Peer::at(4).greet(&url).await).await.0, Dismissal::Full);
    rig.until_listed(3).await;

    drop(first);
    rig.until_listed(2).await;
    Peer::at(2).join(&url).await;
}

#[tokio::test]
async fn peers_that_never_say_hello_give_way_to_one_that_does() {
    let (mut rig, _) = Rig::open(Limits { greetings: 4, greeting_time: HOUR, ..Limits::default() });
    let (url, mut mute) = (rig.invite(false), Vec::new());
    for host in 2..8 {
        mute.push(Peer::at(host).connect(&url).await.unwrap());
    }
    Peer::at(1).join(&url).await;
    for oldest in &mute[..3] {
        assert_eq!(dismissal(oldest).await, (Dismissal::TooSlow, "no hello came".into()));
    }
    assert!(mute[3..].iter().all(|newest| newest.close_reason().is_none()));
}

#[tokio::test]
async fn a_flood_from_one_address_gets_half_the_handshakes_and_many_addresses_no_more_than_all() {
    let (mut rig, _) =
        Rig::open(Limits { handshakes: 16, handshake_window: HOUR, ..Limits::default() });
    let url = rig.invite(false);
    let shakes_hands = async |host| match Peer::at(host).connect(&url).await {
        Ok(_) => true,
        Err(ConnectionError::ConnectionClosed(close)) => {
            assert_eq!(close.error_code, TransportErrorCode::CONNECTION_REFUSED);
            false
        }
        Err(other) => panic!("{other}"),
    };
    for attempt in 0..12 {
        assert_eq!(shakes_hands(2).await, attempt < 8, "{attempt}");
    }
    let _worker = Peer::at(3).join(&url).await;
    for attempt in 0..10 {
        assert_eq!(shakes_hands(4 + attempt).await, attempt < 7, "{attempt}");
    }
    rig.until_listed(1).await;
}

/// To the server, a peer that hears nothing is the same as one that forges its address.
#[tokio::test]
async fn attempts_from_addresses_that_never_answer_are_sent_a_retry_and_keep_nobody_out() {
    let (mut rig, _) =
        Rig::open(Limits { handshakes: 16, handshake_window: HOUR, ..Limits::default() });
    let url = rig.invite(false);
    let middlebox = Middlebox::before(&url).await;
    middlebox.rules().is_one_way = true;
    let mut deaf = JoinSet::new();
    for _ in 0..40 {
        let url = middlebox.url.clone();
        deaf.spawn(async move { Peer::at(1).connect(&url).await });
    }
    until("the retries", || middlebox.rules().retries_seen >= 38).await;
    let _worker = Peer::at(1).join(&url).await;
    rig.until_listed(1).await;
}
