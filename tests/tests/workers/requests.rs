//! Jobs and blobs, sent to a worker by hand.

use npcgrid_protocol::link::{self, Reply, Request};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, Job, JobKind};
use quinn::{Connection, RecvStream};

pub fn request(job: &Job, blob_number: u64) -> Vec<u8> {
    marked_request(job, blob_number, false)
}

pub fn marked_request(job: &Job, blob_number: u64, is_exam: bool) -> Vec<u8> {
    let (kind, glimpse) = (job.kind, Packed(&job.glimpse[..]));
    link::encoded(&Request { kind, is_exam, blob_numbers: vec![blob_number], glimpse })
}

pub fn framed(blob: &Blob) -> Vec<u8> {
    [&link::blob_header(blob), blob.bytes()].concat()
}

pub async fn send(connection: &Connection, request: &[u8]) -> RecvStream {
    let (mut send, receive) = connection.open_bi().await.unwrap();
    send.write_all(request).await.unwrap();
    receive
}

pub async fn reply(mut stream: RecvStream) -> Vec<u8> {
    stream.read_to_end(Reply::MAX_BYTES).await.unwrap()
}

/// Returns when the worker has taken in all that was sent before.
pub async fn catch_up(connection: &Connection) {
    let (kind, glimpse) = (JobKind::FIELD, Packed(&[9]));
    let unreadable = Request { kind, is_exam: false, blob_numbers: vec![], glimpse };
    let reply = reply(send(connection, &link::encoded(&unreadable)).await).await;
    assert_eq!(Reply::decode(&reply), Ok(Reply::Refused));
}
