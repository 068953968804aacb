//! What a worker makes of a server that is malformed, or not the one in its URL.

use npcgrid_protocol::link::{ALPN, BLOB_CACHE_COUNT, Dismissal, Reply, Request};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, Job};
use npcgrid_worker::{State, Worker, WorkerError};
use quinn::Connection;

use crate::peers::{MockServer, dismissal};
use crate::requests::{framed, reply, request, send};
use crate::rig::{field_job, find, right_advice};

async fn failure(worker: &Worker) -> WorkerError {
    let failure = || match worker.status().state {
        State::Failed(error) => Some(error),
        _ => None,
    };
    find("the worker to fail", failure).await
}

async fn expect_complaint(worker: &Worker, connection: &Connection, cause: &str) {
    assert_eq!(dismissal(connection).await, (Dismissal::Malformed, cause.to_owned()));
    assert_eq!(failure(worker).await, WorkerError::MalformedByServer(cause.to_owned()));
    assert_eq!(worker.status().jobs, 0);
}

#[tokio::test]
async fn a_malformed_request_is_named_to_both_sides() {
    let server = MockServer::start(ALPN, true);
    let good = request(&field_job(1), 0);
    for (bytes, cause) in [
        (good[..good.len() - 1].to_vec(), "the message is cut short"),
        ([&good[..], &[0, 0]].concat(), "the message is followed by 2 stray bytes"),
        (vec![0; Request::MAX_BYTES + 1], "the message is over the limit of 9488 bytes"),
    ] {
        let worker = server.hire();
        let connection = server.welcome().await;
        let _reply = send(&connection, &bytes).await;
        expect_complaint(&worker, &connection, cause).await;
    }
}

#[tokio::test]
async fn a_malformed_welcome_or_blob_stream_is_named_to_both_sides() {
    let server = MockServer::start(ALPN, true);
    for (streams, cause) in [
        (vec![vec![3, 1]], "the message is cut short"),
        (vec![vec![0], vec![9, 0, 0, 0, 1]], "the blob stream ended"),
        (vec![vec![0], vec![0, 0, 1, 0]], "the message has 65536 bytes, over the limit of 32768"),
    ] {
        let worker = server.hire();
        let connection = server.accept().await;
        for bytes in streams {
            connection.open_uni().await.unwrap().write_all(&bytes).await.unwrap();
        }
        expect_complaint(&worker, &connection, cause).await;
    }
}

#[tokio::test]
async fn a_job_waits_for_its_blob_and_is_declined_if_that_is_gone_or_its_glimpse_is_unreadable() {
    let server = MockServer::start(ALPN, true);
    let _worker = server.hire();
    let connection = server.welcome().await;
    let job = field_job(1);
    let early = send(&connection, &request(&job, BLOB_CACHE_COUNT as u64)).await;
    let mut blobs = connection.open_uni().await.unwrap();
    blobs.write_all(&framed(&Blob::new(b"filler")).repeat(BLOB_CACHE_COUNT)).await.unwrap();
    blobs.write_all(&framed(&job.blobs[0])).await.unwrap();
    let advice = right_advice(&job);
    assert_eq!(Reply::decode(&reply(early).await), Ok(Reply::Advice(Packed(&advice))));

    let evicted = send(&connection, &request(&job, 0)).await;
    assert_eq!(Reply::decode(&reply(evicted).await), Ok(Reply::Miss));
    let unreadable = send(&connection, &request(&Job { glimpse: vec![9], ..job }, 1)).await;
    assert_eq!(Reply::decode(&reply(unreadable).await), Ok(Reply::Refused));
}

#[tokio::test]
async fn a_server_that_shows_the_certificate_without_holding_its_key_never_sees_the_ticket() {
    let server = MockServer::start(ALPN, false);
    let worker = server.hire();
    tokio::select! {
        error = failure(&worker) => assert_eq!(error, WorkerError::WrongCertificate),
        _ = server.accept() => panic!("the worker said hello"),
    }
}

#[tokio::test]
async fn a_servers_words_reach_the_terminal_as_one_plain_line() {
    let server = MockServer::start(ALPN, true);
    let worker = server.hire();
    server
        .accept()
        .await
        .close((Dismissal::Malformed as u32).into(), "one\n\x1b[2J\u{202e}two".as_bytes());
    assert_eq!(failure(&worker).await, WorkerError::MalformedByWorker("one  [2J two".to_owned()));
}
