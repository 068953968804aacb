//! What a server and a worker say to each other over QUIC.
//!
//! The worker sends a [`Hello`]. The server sends a [`Welcome`] and then opens the blob stream, or
//! closes the connection with a [`Dismissal`]. Each job has a stream of its own, with a [`Request`]
//! one way and a [`Reply`] the other. A game's own advisors have [messages of their own](module).

pub mod module;

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::url::Ticket;
use crate::wire::{self, Packed, WireError, require, within};
use crate::{
    Blob, JobKind, MAX_ADVICE_BYTES, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES,
};

/// Names the protocol and its version in the TLS handshake. Any change to a message raises it. A
/// server speaks only one, and a worker takes the handshake's refusal as word that it must update.
pub const ALPN: &[u8] = b"npcgrid/2";
/// How long a connection that carries jobs survives in silence. It is short because QUIC backs off
/// exponentially: after a longer outage a new connection carries advice sooner than the old one would.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
/// The same for that of a worker that stands by, which pings in half this time.
pub const STANDBY_TIMEOUT: Duration = Duration::from_secs(20);
/// The first congestion window. QUIC's usual 12 KB takes longer to grow on a slow link than a job
/// may wait.
pub const INITIAL_WINDOW_BYTES: u64 = 128 << 10;
/// The largest UDP payload that a server takes, which is all that IPv6 promises to carry.
pub const MAX_DATAGRAM_BYTES: u16 = 1232;
/// The most jobs that a server has outstanding on one connection.
pub const MAX_JOBS_PER_WORKER: usize = 1024;
/// A worker keeps the latest blobs of its connection, up to this many.
pub const BLOB_CACHE_COUNT: usize = 4096;
/// A worker keeps the latest blobs of its connection, up to this many bytes.
pub const BLOB_CACHE_BYTES: usize = 32 << 20;

/// A worker's first and only unprompted message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// From the join URL. A guest has none.
    pub ticket: Option<Ticket>,
    /// Random, and the same each time that this worker reconnects, so that the server can drop the
    /// connection that it gave up on.
    pub instance: [u8; 8],
    /// The job kinds that it computes.
    pub kinds: Vec<JobKind>,
}

impl Hello {
    /// The most bytes in one.
    pub const MAX_BYTES: usize = 1024;

    /// Reads a whole stream.
    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        wire::decode(bytes, Self::MAX_BYTES)
    }
}

/// The server's answer to a [`Hello`] that it accepts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The job kinds that it has, so that a worker can tell which it is missing out on.
    pub kinds: Vec<JobKind>,
}

impl Welcome {
    /// The most bytes in one.
    pub const MAX_BYTES: usize = 1024;

    /// Reads a whole stream.
    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        wire::decode(bytes, Self::MAX_BYTES)
    }
}

/// A job as a worker sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request<'a> {
    /// The advisor that reads the glimpse.
    pub kind: JobKind,
    /// Whether it is an exam: a job with a known answer, which a worker must not decline. A
    /// connection has at most one of each kind.
    pub is_exam: bool,
    /// The job's blobs, each by its place on the blob stream, counted from zero.
    pub blob_numbers: Vec<u64>,
    /// The glimpse.
    #[serde(borrow)]
    pub glimpse: Packed<'a, u8>,
}

impl<'a> Request<'a> {
    /// The most bytes in one.
    pub const MAX_BYTES: usize = MAX_GLIMPSE_BYTES + 10 * MAX_BLOBS_PER_JOB + 16;

    /// Reads a whole stream.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        let request: Self = wire::decode(bytes, Self::MAX_BYTES)?;
        within(&request.glimpse, MAX_GLIMPSE_BYTES)?;
        require(request.blob_numbers.len() <= MAX_BLOBS_PER_JOB, "it lists too many blobs")?;
        Ok(request)
    }
}

/// A worker's answer to a [`Request`]. Only advice is a vote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply<'a> {
    /// The advice.
    Advice(#[serde(borrow)] Packed<'a, u8>),
    /// It has more jobs than it can compute in time.
    Busy,
    /// It no longer holds one of the blobs.
    Miss,
    /// Its advisor could not read the glimpse.
    Refused,
}

impl<'a> Reply<'a> {
    /// The most bytes in one: a tag, a length and the advice.
    pub const MAX_BYTES: usize = 1 + 2 + MAX_ADVICE_BYTES;

    /// Reads a whole stream.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        wire::decode(bytes, Self::MAX_BYTES)
    }

    /// The advice, unless the job was declined.
    pub fn advice(&self) -> Option<&'a [u8]> {
        match self {
            Self::Advice(advice) => Some(advice.0),
            Self::Busy | Self::Miss | Self::Refused => None,
        }
    }
}

/// The bytes of one of this module's messages.
pub fn encoded(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(wire::encoded_len(message));
    wire::encode(message, &mut bytes);
    bytes
}

/// What comes before each blob on the blob stream: its length.
pub fn blob_header(blob: &Blob) -> [u8; 4] {
    (blob.bytes().len() as u32).to_le_bytes()
}

/// The length of the blob that follows `header`.
pub fn blob_len(header: [u8; 4]) -> Result<usize, WireError> {
    let (bytes, limit) = (u32::from_le_bytes(header) as usize, MAX_BLOB_BYTES);
    if bytes > limit { Err(WireError::TooLong { bytes, limit }) } else { Ok(bytes) }
}

/// The latest blobs of one connection, as a worker must keep them.
#[derive(Debug, Default)]
pub struct BlobCache {
    blobs: VecDeque<Blob>,
    bytes: usize,
    first_number: u64,
}

impl BlobCache {
    /// Adds the next blob of the stream, and drops the oldest if there is no room for them.
    pub fn push(&mut self, blob: Blob) {
        self.bytes += blob.bytes().len();
        self.blobs.push_back(blob);
        while (self.blobs.len() > BLOB_CACHE_COUNT || self.bytes > BLOB_CACHE_BYTES)
            && let Some(oldest) = self.blobs.pop_front()
        {
            self.bytes -= oldest.bytes().len();
            self.first_number += 1;
        }
    }

    /// How many blobs have arrived, which is the number that the next will have.
    pub fn arrived(&self) -> u64 {
        self.first_number + self.blobs.len() as u64
    }

    /// The blobs with these numbers, if it holds them all.
    pub fn get(&self, numbers: &[u64]) -> Option<Vec<Blob>> {
        let index = |number: u64| usize::try_from(number.checked_sub(self.first_number)?).ok();
        numbers.iter().map(|&number| self.blobs.get(index(number)?).cloned()).collect()
    }
}

/// Why one side closed the connection. The discriminant is the QUIC application error code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::FromRepr, thiserror::Error)]
pub enum Dismissal {
    /// It is shutting down.
    #[error("it is shutting down")]
    Stopping = 0,
    /// The other side broke the protocol. The reason phrase says how.
    #[error("a message was malformed")]
    Malformed = 1,
    /// The server never minted the ticket, or has forgotten it.
    #[error("the server does not know this ticket")]
    UnknownTicket = 2,
    /// The referee convicted the ticket, or the operator banned it.
    #[error("this ticket is banned")]
    Banned = 3,
    /// The worker has another version of one of the server's job kinds, or none of them.
    #[error("the worker is of another version")]
    WrongVersion = 4,
    /// The server, the ticket or the address has all the workers that it may have.
    #[error("the server has no room for another worker")]
    Full = 5,
    /// The worker did not send its hello, read its blobs, sit its exam or answer its jobs in time.
    #[error("the worker did not keep up")]
    TooSlow = 6,
    /// The same worker has connected again.
    #[error("a newer connection replaced this one")]
    Replaced = 7,
    /// The operator, or the game, has withdrawn the ticket.
    #[error("this ticket has been revoked")]
    Revoked = 8,
    /// The ticket's time is up.
    #[error("this ticket has expired")]
    Expired = 9,
    /// The server could not read its state folder, where the ticket may be.
    #[error("the server cannot check this ticket at present")]
    Unchecked = 10,
    /// The worker got a known answer wrong. It is not banned.
    #[error("the worker gave a wrong answer to a known job")]
    FailedExam = 11,
    /// The worker came as a guest, and joining is not open.
    #[error("the server admits only workers with a ticket")]
    NeedsTicket = 12,
}

impl Dismissal {
    /// The dismissal with this application error code.
    pub fn from_code(code: u64) -> Option<Self> {
        Self::from_repr(code.try_into().ok()?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn request<'a>(blob_numbers: &[u64], glimpse: &'a [u8]) -> Request<'a> {
        let (kind, blob_numbers) = (JobKind { id: 2, version: 1 }, blob_numbers.to_vec());
        Request { kind, is_exam: false, blob_numbers, glimpse: Packed(glimpse) }
    }

    #[test]
    fn messages_have_the_documented_bytes() {
        let (ticket, kinds) = (Ticket::new([7; 16]), vec![JobKind { id: 2, version: 1 }]);
        let hello = Hello { ticket: Some(ticket), instance: [9; 8], kinds };
        assert_eq!(encoded(&hello), [&[1][..], &[7; 16], &[9; 8], &[1, 2, 1]].concat());
        let guest = Hello { ticket: None, ..hello };
        assert_eq!(encoded(&guest), [&[0][..], &[9; 8], &[1, 2, 1]].concat());
        assert_eq!(encoded(&request(&[0, 300], b"hi")), [2, 1, 0, 2, 0, 0xac, 2, 2, b'h', b'i']);
        assert_eq!(encoded(&Request { is_exam: true, ..request(&[], &[]) }), [2, 1, 1, 0, 0]);
        assert_eq!(encoded(&Reply::Advice(Packed(b"go"))), [0, 2, b'g', b'o']);
        assert_eq!(
            [Reply::Busy, Reply::Miss, Reply::Refused].map(|it| encoded(&it)),
            [[1], [2], [3]]
        );
    }

    #[test]
    fn the_largest_messages_fit_and_larger_ones_are_refused() {
        let (numbers, bytes) = ([u64::MAX; MAX_BLOBS_PER_JOB], [1; MAX_GLIMPSE_BYTES + 1]);
        assert!(Request::decode(&encoded(&request(&numbers, &bytes[1..]))).is_ok());
        assert!(Request::decode(&encoded(&request(&[], &bytes))).is_err());
        assert!(Request::decode(&encoded(&request(&[0; MAX_BLOBS_PER_JOB + 1], &[]))).is_err());
        let advice = [1; MAX_ADVICE_BYTES + 1];
        assert!(Reply::decode(&encoded(&Reply::Advice(Packed(&advice[1..])))).is_ok());
        assert!(Reply::decode(&encoded(&Reply::Advice(Packed(&advice)))).is_err());
        assert_eq!(blob_len(blob_header(&Blob::new(&[0; MAX_BLOB_BYTES]))), Ok(MAX_BLOB_BYTES));
        assert!(blob_len(blob_header(&Blob::new(&[0; MAX_BLOB_BYTES + 1]))).is_err());
    }

    proptest! {
        #[test]
        fn whatever_decodes_encodes_to_the_same_bytes(
            bytes in vec(prop_oneof![8 => 0..3_u8, 1 => any::<u8>()], 0..30),
        ) {
            let again = [
                Hello::decode(&bytes).map(|it| encoded(&it)),
                Welcome::decode(&bytes).map(|it| encoded(&it)),
                Request::decode(&bytes).map(|it| encoded(&it)),
                Reply::decode(&bytes).map(|it| encoded(&it)),
            ];
            prop_assert!(again.into_iter().flatten().all(|again| again == bytes));
        }
    }
}
