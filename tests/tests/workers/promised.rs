//! A server and a worker of each release, played from its recorded jobs, against this build's.
//!
//! They write the protocol out as `docs/reference/wire-protocol.md` gives it, and share no message type with the
//! product. See `docs/compatibility.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use npcgrid::WorkerState;
use npcgrid_protocol::link::{self, Dismissal, Reply};
use npcgrid_tests::releases;
use npcgrid_worker::JoinUrl;
use postcard::{from_bytes, to_stdvec};
use quinn::Connection;
use tokio::time::timeout;

use crate::peers::{MockServer, Peer};
use crate::rig::{PATIENCE, Rig, until};

const ALPN: &[u8] = b"npcgrid/1";
/// The tags of a reply.
const ADVICE: u8 = 0;
const BUSY: u8 = 1;

type Bytes = Vec<u8>;
/// An id and a version.
type Kind = (u16, u16);
/// A ticket, an instance and the worker's kinds.
type Hello = (Option<[u8; 16]>, [u8; 8], Vec<Kind>);
/// A kind, the numbers of blobs and a glimpse.
type Request = (Kind, Vec<u64>, Bytes);

struct Job {
    kind: Kind,
    glimpse: Bytes,
    blobs: Vec<Bytes>,
    /// The whole stream that answers it.
    reply: Bytes,
}

fn jobs_of(release: &Path) -> Vec<Job> {
    type Stored = (String, Kind, Bytes, Vec<Bytes>, Bytes);
    let file = fs::read(release.join("jobs.bin")).unwrap();
    let (1_u8, stored): (_, Vec<Stored>) = from_bytes(&file).unwrap() else { panic!("format") };
    let job = |(_, kind, glimpse, blobs, advice): Stored| Job {
        kind,
        glimpse,
        blobs,
        reply: to_stdvec(&(ADVICE, advice)).unwrap(),
    };
    stored.into_iter().map(job).collect()
}

fn kinds_in(jobs: &[Job]) -> Vec<Kind> {
    BTreeSet::from_iter(jobs.iter().map(|job| job.kind)).into_iter().collect()
}

/// The last part of a URL, from its hexadecimal digits.
fn ticket_in(url: &JoinUrl) -> [u8; 16] {
    u128::from_str_radix(url.to_string().rsplit_once('/').unwrap().1, 16).unwrap().to_be_bytes()
}

async fn tell(connection: &Connection, message: &[u8]) {
    connection.open_uni().await.unwrap().write_all(message).await.unwrap();
}

async fn hear(connection: &Connection) -> Bytes {
    connection.accept_uni().await.unwrap().read_to_end(1024).await.unwrap()
}

#[tokio::test]
async fn this_worker_gives_an_earlier_server_the_advice_that_it_expects() {
    for release in releases() {
        timeout(PATIENCE, be_a_server(&jobs_of(&release))).await.unwrap();
    }
}

async fn be_a_server(jobs: &[Job]) {
    let server = MockServer::start(ALPN, true);
    let _worker = server.hire();
    let (connection, hello) = server.hear().await;
    let (ticket, _, kinds): Hello = from_bytes(&hello).unwrap();
    assert_eq!(ticket, Some(ticket_in(&server.url)));
    assert!(jobs.iter().all(|job| kinds.contains(&job.kind)), "the worker offers only {kinds:?}");
    tell(&connection, &to_stdvec(&kinds_in(jobs)).unwrap()).await;

    let (mut blob_stream, mut blobs_sent) = (connection.open_uni().await.unwrap(), 0..);
    for job in jobs {
        for blob in &job.blobs {
            blob_stream.write_all(&(blob.len() as u32).to_le_bytes()).await.unwrap();
            blob_stream.write_all(blob).await.unwrap();
        }
        let numbers = blobs_sent.by_ref().take(job.blobs.len()).collect();
        let request: Request = (job.kind, numbers, job.glimpse.clone());
        let reply = loop {
            let (mut send, mut receive) = connection.open_bi().await.unwrap();
            send.write_all(&to_stdvec(&request).unwrap()).await.unwrap();
            send.finish().unwrap();
            let reply = receive.read_to_end(usize::MAX).await.unwrap();
            if reply != [BUSY] {
                break reply;
            }
        };
        assert!(reply == job.reply, "a job of kind {:?} has another reply", job.kind);
    }
}

#[tokio::test]
async fn this_server_takes_on_an_earlier_worker_for_all_of_its_job_kinds() {
    for release in releases() {
        timeout(PATIENCE, be_a_worker(&jobs_of(&release))).await.unwrap();
    }
}

async fn be_a_worker(jobs: &[Job]) {
    let (mut rig, kinds) = (Rig::new(), kinds_in(jobs));
    let url = rig.invite(true);
    let connection = Peer::at(1).connect(&url).await.unwrap();
    let hello: Hello = (Some(ticket_in(&url)), [7; 8], kinds.clone());
    tell(&connection, &to_stdvec(&hello).unwrap()).await;
    let welcome: Vec<Kind> = from_bytes(&hear(&connection).await).unwrap();
    assert!(kinds.iter().all(|kind| welcome.contains(kind)), "the server has only {welcome:?}");

    for _ in &kinds {
        let (mut send, mut receive) = connection.accept_bi().await.unwrap();
        let request = receive.read_to_end(usize::MAX).await.unwrap();
        let (kind, _, glimpse): Request = from_bytes(&request).unwrap();
        let exam = jobs.iter().find(|job| job.kind == kind && job.glimpse == glimpse);
        send.write_all(&exam.expect("the exam of a released kind stays").reply).await.unwrap();
    }
    until("the worker to be listed", || rig.states() == [WorkerState::Active]).await;
}

#[test]
fn what_a_sound_exchange_never_shows_keeps_its_numbers() {
    use Dismissal::*;
    let dismissals = [Stopping, Malformed, UnknownTicket, Banned, NoCommonKind, Full, TooSlow]
        .into_iter()
        .chain([Replaced, Revoked, Expired, Unchecked, FailedExam, NeedsTicket]);
    for (code, dismissal) in (0..).zip(dismissals) {
        assert_eq!(Dismissal::from_code(code), Some(dismissal));
    }
    let refusals = [Reply::Busy, Reply::Miss, Reply::Refused];
    assert_eq!(refusals.map(|reply| link::encoded(&reply)), [[1], [2], [3]]);
    // The other side holds this one to each limit, so they can move in neither direction.
    use npcgrid_protocol::{
        MAX_ADVICE_BYTES, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES,
    };
    assert_eq!([MAX_GLIMPSE_BYTES, MAX_ADVICE_BYTES], [8192; 2]);
    assert_eq!([MAX_BLOBS_PER_JOB, MAX_BLOB_BYTES], [128, 32_768]);
    assert_eq!([link::BLOB_CACHE_COUNT, link::BLOB_CACHE_BYTES], [4096, 32 << 20]);
}
