//! A volunteer's caps, as the server counts them.
//!
//! Time enters only by raising what is allowed, so a slow machine cannot fail these.

use std::time::Instant;

use npcgrid::WorkerState::Banned;
use npcgrid_advisor::Advisor;
use npcgrid_protocol::link::{ALPN, Dismissal, Reply};
use npcgrid_protocol::{Blob, Job, MAX_BLOB_BYTES, Outcome};
use npcgrid_runtime::drivers::{Driver, compute};
use npcgrid_worker::{Cap, Options, State, Worker};

use crate::peers::{MockServer, dismissal};
use crate::requests::{framed, marked_request, reply, send};
use crate::rig::{PATIENCE, Rig, crowded_field_job, field_job, until};

const BATCH: u64 = 8;

/// Offers a real server's jobs at several times the cap, until the worker has rested and worked
/// again.
async fn overload(cap: Cap, options: Options, per_second: u64) {
    let mut rig = Rig::new();
    let url = rig.invite(true);
    let start = Instant::now();
    let worker = rig.hire_with(&url, options).await;

    let pattern = crowded_field_job(0, 64, 200);
    let computed = compute(&mut Advisor::new(), &pattern).unwrap();
    let cost = match cap {
        Cap::Cpu => computed.work.into(),
        Cap::Upload => computed.advice.len() as u64,
        _ => pattern.glimpse.len() as u64,
    };
    let (mut offered, mut answered, mut answered_at_rest) = (0, 0, None);
    loop {
        for _ in 0..BATCH {
            let id = rig.next_job().id;
            rig.submit(&Job { id, ..pattern.clone() });
        }
        offered += BATCH;
        for _ in 0..BATCH {
            answered += u64::from(matches!(rig.outcome().await, Outcome::Accepted { .. }));
        }
        let server = rig.driver.status();
        let used = match cap {
            Cap::Cpu => answered * cost,
            Cap::Upload => server.bytes_received,
            _ => server.bytes_sent,
        };
        let seconds = start.elapsed().as_secs_f64() + 2.0;
        let allowed = (seconds * per_second as f64) as u64 + 2 * BATCH * cost;
        assert!(used <= allowed, "{used} of {allowed}: {:?}", worker.status());
        if worker.status().state == State::Resting(cap) {
            answered_at_rest.get_or_insert(answered);
        }
        if offered * cost > 4 * allowed && answered_at_rest.is_some_and(|it| answered > it + BATCH)
        {
            break;
        }
        assert!(start.elapsed() < PATIENCE, "{offered} offered: {:?}", worker.status());
    }
    // The server sent few of the jobs that the worker would have declined.
    let (declined, seconds) = (worker.status().declined_jobs, start.elapsed().as_secs() + 1);
    assert!(declined <= (2 * BATCH + 2) * seconds, "{declined} of {offered} in {seconds} s");
    assert!(matches!(rig.states()[..], [state] if state != Banned));
}

#[tokio::test]
async fn the_cpu_cap_holds() {
    overload(Cap::Cpu, Options::default().max_cpu(0.01), 10_000_000).await;
}

#[tokio::test]
async fn the_download_cap_holds() {
    overload(Cap::Download, Options::default().max_download(30_000), 30_000).await;
}

#[tokio::test]
async fn the_upload_cap_holds() {
    overload(Cap::Upload, Options::default().max_upload(20_000), 20_000).await;
}

#[tokio::test]
async fn a_resting_worker_still_sits_an_exam() {
    let server = MockServer::start(ALPN, true);
    let options = Options::default().low_priority(false).max_download(20_000);
    let worker = Worker::start(&server.url, &options).unwrap();
    let connection = server.welcome().await;
    let (job, mut blobs) = (field_job(1), connection.open_uni().await.unwrap());
    let filler = framed(&Blob::new(&[7; MAX_BLOB_BYTES])).repeat(100);
    blobs.write_all(&[filler, framed(&job.blobs[0])].concat()).await.unwrap();
    until("the worker to rest", || worker.status().state == State::Resting(Cap::Download)).await;
    for is_exam in [false, true] {
        let reply = reply(send(&connection, &marked_request(&job, 100, is_exam)).await).await;
        assert_eq!(Reply::decode(&reply).unwrap().advice().is_some(), is_exam);
    }
    assert_eq!((worker.status().jobs, worker.status().declined_jobs), (0, 1));
}

#[tokio::test]
async fn a_worker_leaves_a_server_that_floods_it_and_stays_away_to_pay_for_that() {
    let server = MockServer::start(ALPN, true);
    let worker = Worker::start(&server.url, &Options::default().max_download(20_000)).unwrap();
    let connection = server.welcome().await;
    let mut blobs = connection.open_uni().await.unwrap();
    let (blob, mut written) = (framed(&Blob::new(&[7; MAX_BLOB_BYTES])), 0);
    while blobs.write_all(&blob).await.is_ok() {
        written += blob.len();
        // The overdraft, and the stream's window beyond it.
        assert!(written < 12_000_000, "{:?}", worker.status());
    }
    assert_eq!(dismissal(&connection).await.0, Dismissal::Stopping);
    until("the worker to rest", || worker.status().state == State::Resting(Cap::Download)).await;
    assert!((5_000_000..12_000_000).contains(&worker.status().bytes_received));

    worker.pause();
    until("the worker to pause", || worker.status().state == State::Paused).await;
    worker.resume();
    until("the rest to go on", || worker.status().state == State::Resting(Cap::Download)).await;
    assert_eq!(worker.stop().state, State::Stopped);
}
