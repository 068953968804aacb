//! What a server makes of a worker that is mute or malformed.

use std::time::Duration;

use npcgrid::WorkerState::Active;
use npcgrid_protocol::link::{self, Dismissal, Hello, Reply};
use npcgrid_protocol::{Failure, Job, Outcome};

use crate::peers::{dismissal, greet, hello, join, join_and_reply};
use crate::rig::{Rig, until};

#[tokio::test]
async fn a_malformed_hello_is_named_and_admits_nobody() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let good = link::encoded(&hello(&url));
    for (bytes, cause) in [
        (Vec::new(), "the message is cut short"),
        (good[..good.len() - 1].to_vec(), "the message is cut short"),
        ([&good[..], &[0, 0]].concat(), "the message is followed by 2 stray bytes"),
        (vec![0; Hello::MAX_BYTES + 1], "the message is over the limit of 1024 bytes"),
    ] {
        let connection = greet(&url, &bytes).await;
        assert_eq!(dismissal(&connection).await, (Dismissal::Malformed, cause.to_owned()));
        assert_eq!(rig.states(), []);
    }
}

#[tokio::test]
async fn a_malformed_reply_is_named_and_is_neither_advice_nor_grounds_for_a_ban() {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    for (bytes, cause) in [
        (vec![9], "the message has a malformed field"),
        (vec![0, 5, 1], "the message is cut short"),
        (vec![0, 0x81, 0, 1], "the message is not in its canonical form"),
        (vec![0; Reply::MAX_BYTES + 1], "the message is over the limit of 8195 bytes"),
    ] {
        let connection = join_and_reply(&url, bytes).await;
        rig.until_listed(1).await;
        let job = rig.next_job();
        rig.submit(&job);
        assert_eq!(dismissal(&connection).await, (Dismissal::Malformed, cause.to_owned()));
        assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Unplaced });
        until("the worker to be gone", || rig.states().is_empty()).await;
    }
    let _worker = rig.hire(&url).await;
    rig.get_advice(|_| {}).await;
}

#[tokio::test]
async fn a_worker_that_connects_again_replaces_its_old_connection() {
    let mut rig = Rig::new();
    let url = rig.invite(false);
    let old = join(&url).await;
    rig.until_listed(1).await;
    let _new = join(&url).await;
    assert_eq!(dismissal(&old).await.0, Dismissal::Replaced);
    until("the new one to pass its exam", || rig.states() == [Active]).await;
}

#[tokio::test]
async fn a_job_that_a_worker_sits_on_fails_at_its_deadline_and_its_stream_is_stopped() {
    let mut rig = Rig::new();
    let connection = join(&rig.invite(true)).await;
    rig.until_listed(1).await;
    let job = Job { deadline: Duration::from_secs(2), ..rig.next_job() };
    rig.submit(&job);
    let (send, _receive) = connection.accept_bi().await.unwrap();
    assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Late });
    assert!(send.stopped().await.unwrap().is_some());
}
