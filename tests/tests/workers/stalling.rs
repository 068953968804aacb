//! Peers that never read, that trickle, or that send what nobody asked for.

use std::time::Duration;

use npcgrid_grid::Limits;
use npcgrid_protocol::link::{self, Dismissal, Reply, Request};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{
    Blob, Failure, Job, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Origin, Outcome,
};
use quinn::{ReadError, ReadToEndError};
use tokio::time::{sleep, timeout};

use crate::peers::{Peer, dismissal, join};
use crate::rig::{PATIENCE, Rig, right_advice, right_outcome};

const DRIP: Duration = Duration::from_millis(10);

#[tokio::test]
async fn a_hello_that_trickles_is_cut_off() {
    let (_rig, url) =
        Rig::open(Limits { greeting_time: Duration::from_secs(3), ..Limits::default() });
    let connection = Peer::at(1).connect(&url).await.unwrap();
    let mut stream = connection.open_uni().await.unwrap();
    while stream.write_all(&[0]).await.is_ok() {
        sleep(5 * DRIP).await;
    }
    assert_eq!(dismissal(&connection).await, (Dismissal::TooSlow, "no hello came".into()));
}

#[tokio::test]
async fn a_reply_that_trickles_counts_if_it_ends_in_time_and_is_stopped_if_it_does_not() {
    let mut rig = Rig::new();
    let connection = join(&rig.invite(true)).await;
    rig.until_listed(1).await;

    let job = rig.next_job();
    rig.submit(&job);
    let (mut send, _request) = connection.accept_bi().await.unwrap();
    let advice = right_advice(&job);
    for byte in link::encoded(&Reply::Advice(Packed(&advice))) {
        send.write_all(&[byte]).await.unwrap();
        sleep(DRIP).await;
    }
    drop(send);
    assert_eq!(rig.outcome().await, right_outcome(&job, Origin::Worker));

    let job = Job { deadline: Duration::from_secs(2), ..rig.next_job() };
    rig.submit(&job);
    let (mut send, _request) = connection.accept_bi().await.unwrap();
    while send.write_all(&[0]).await.is_ok() {
        sleep(DRIP).await;
    }
    assert_eq!(rig.outcome().await, Outcome::Failed { id: job.id, failure: Failure::Late });
    assert_eq!(connection.close_reason(), None);
}

#[tokio::test]
async fn a_stale_job_is_reset_and_not_sent_to_its_end() {
    let (mut rig, mut peer) = (Rig::new(), Peer::at(1));
    peer.transport.stream_receive_window(1000_u32.into());
    let connection = peer.join(&rig.invite(true)).await;
    rig.until_listed(1).await;
    let (glimpse, deadline) = (vec![0; MAX_GLIMPSE_BYTES], Duration::from_secs(2));
    let job = Job { glimpse, deadline, ..rig.next_job() };
    rig.submit(&job);
    let (send, mut request) = connection.accept_bi().await.unwrap();
    send.stopped().await.unwrap();
    let rest = request.read_to_end(Request::MAX_BYTES).await;
    assert!(matches!(rest, Err(ReadToEndError::Read(ReadError::Reset(_)))), "{rest:?}");
}

#[tokio::test]
async fn a_worker_that_takes_no_welcome_or_stops_reading_its_blobs_is_sent_away() {
    let (mut rig, _) = Rig::open(Limits { blob_time: Duration::from_secs(1), ..Limits::default() });
    let (url, mut closed) = (rig.invite(true), Peer::at(1));
    let expected = (Dismissal::TooSlow, "the worker stopped reading".to_owned());
    closed.transport.max_concurrent_uni_streams(0_u32.into());
    assert_eq!(dismissal(&closed.greet(&url).await).await, expected);

    let connection = join(&url).await;
    rig.until_listed(1).await;
    let blobs = (0..MAX_BLOBS_PER_JOB).map(|name| Blob::new(&[name as u8; MAX_BLOB_BYTES]));
    let job = Job { blobs: blobs.collect(), ..rig.next_job() };
    rig.submit(&job);
    assert_eq!(dismissal(&connection).await, expected);
    rig.until_listed(0).await;
}

#[tokio::test]
async fn only_jobs_with_no_reply_use_a_connection_up() {
    let (mut rig, _) = Rig::open(Limits { unanswered_jobs: 8, ..Limits::default() });
    let connection = join(&rig.invite(true)).await;
    rig.until_listed(1).await;
    for _ in 0..20 {
        let job = rig.next_job();
        rig.submit(&job);
        let (mut send, _request) =
            timeout(PATIENCE, connection.accept_bi()).await.unwrap().unwrap();
        let advice = right_advice(&job);
        send.write_all(&link::encoded(&Reply::Advice(Packed(&advice)))).await.unwrap();
        drop(send);
        assert_eq!(rig.outcome().await, right_outcome(&job, Origin::Worker));
    }
    while timeout(DRIP, connection.closed()).await.is_err() {
        let job = rig.next_job();
        assert!(job.id.0 < 5000, "the connection is still open");
        rig.submit(&job);
    }
    let reason = "too many jobs had no reply".to_owned();
    assert_eq!(dismissal(&connection).await, (Dismissal::TooSlow, reason));
}

#[tokio::test]
async fn a_worker_can_make_the_server_hold_only_256_kib_that_it_did_not_ask_for() {
    let mut rig = Rig::new();
    let connection = join(&rig.invite(true)).await;
    // The server hands back the credit for the hello's stream only when it sees fit.
    if let Ok(stream) = timeout(20 * DRIP, connection.open_uni()).await {
        let mut stream = stream.unwrap();
        stream.write_all(&vec![0; 256 << 10]).await.unwrap();
        assert!(timeout(20 * DRIP, stream.write(&[0])).await.is_err());
        assert!(timeout(20 * DRIP, connection.open_uni()).await.is_err());
    }
    assert!(timeout(20 * DRIP, connection.open_bi()).await.is_err());
    assert!(connection.max_datagram_size().is_some_and(|bytes| bytes <= 256));
}
