//! What a server cannot make a worker spend.

use npcgrid_advisor::Advisor;
use npcgrid_protocol::link::{ALPN, Reply};
use npcgrid_runtime::drivers::compute;

use crate::peers::MockServer;
use crate::requests::{catch_up, framed, reply, request, send};
use crate::rig::field_job;

#[tokio::test]
async fn jobs_that_the_server_has_taken_back_are_not_computed() {
    let server = MockServer::start(ALPN, true);
    let worker = server.hire();
    let connection = server.welcome().await;
    let job = field_job(1);
    let mut stale = Vec::new();
    for _ in 0..100 {
        stale.push(send(&connection, &request(&job, 0)).await);
    }
    catch_up(&connection).await;
    drop(stale);
    catch_up(&connection).await;

    let mut blobs = connection.open_uni().await.unwrap();
    blobs.write_all(&framed(&job.blobs[0])).await.unwrap();
    let fresh = reply(send(&connection, &request(&job, 0)).await).await;
    assert!(matches!(Reply::decode(&fresh), Ok(Reply::Advice(_))));
    let work = compute(&mut Advisor::new(), &job).unwrap().work;
    let status = worker.stop();
    assert_eq!((status.jobs, status.work), (1, work.into()));
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn endless_blobs_and_jobs_that_never_end_take_bounded_memory() {
    use std::task::{Context, Waker};

    use npcgrid_protocol::link::{MAX_JOBS_PER_WORKER, Request};
    use npcgrid_protocol::{Blob, MAX_BLOB_BYTES};

    use crate::process::WorkerProcess;

    WorkerProcess::prepare();
    let server = MockServer::start(ALPN, true);
    let worker = WorkerProcess::join(&server.url);
    let connection = server.welcome().await;
    let mut unfinished = Vec::new();
    for _ in 1..2 * MAX_JOBS_PER_WORKER {
        let mut streams = connection.open_bi().await.unwrap();
        streams.0.write_all(&[0; Request::MAX_BYTES]).await.unwrap();
        unfinished.push(streams);
    }
    let mut blobs = connection.open_uni().await.unwrap();
    let blob = framed(&Blob::new(&[7; MAX_BLOB_BYTES]));
    let count = (128 << 20) / MAX_BLOB_BYTES as u64;
    for _ in 0..count {
        blobs.write_all(&blob).await.unwrap();
    }
    let last = reply(send(&connection, &request(&field_job(1), count - 1)).await).await;
    assert_eq!(Reply::decode(&last), Ok(Reply::Refused));

    let one_too_many = std::pin::pin!(connection.open_bi());
    assert!(one_too_many.poll(&mut Context::from_waker(Waker::noop())).is_pending());
    let status = std::fs::read_to_string(format!("/proc/{}/status", worker.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("peak memory: {} MiB", kibibytes >> 10);
    assert!(kibibytes < 112 << 10);
}
