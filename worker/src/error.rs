//! Why a worker stops for good, and why a connection ends.

use npcgrid_protocol::link::Dismissal;
use quinn::{ConnectionError, TransportErrorCode};
use rustls::AlertDescription;

/// The most characters of a server's own words that are shown.
const MAX_REASON_CHARACTERS: usize = 200;

/// Something that trying again would not cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    /// The number of threads is out of range.
    #[error("the number of threads must be from 1 to 256, not {0}")]
    Threads(usize),
    /// The cap on CPU is out of range.
    #[error("the CPU cap must be at least 1% of a core")]
    CpuCap,
    /// A cap on bandwidth is out of range.
    #[error("a bandwidth cap must be at least 20 KB a second")]
    BandwidthCap,
    /// The system refused a thread or random bytes.
    #[error("the worker cannot run: {0}")]
    System(String),
    /// The server is not the one that the URL names.
    #[error("the server's certificate is not the one in the join URL; ask for a new URL")]
    WrongCertificate,
    /// The server has no protocol version, or no job kind, in common with this build.
    #[error("the server runs another version of npcgrid; install the worker that matches it")]
    WrongVersion,
    /// The server never minted the URL's ticket, or it ended before this worker connected.
    #[error(
        "the server does not know the ticket in the join URL, which may have expired or been \
         revoked; ask for a new URL"
    )]
    UnknownTicket,
    /// The server's referee caught a worker with this ticket giving wrong advice, or its operator
    /// banned the ticket.
    #[error(
        "the server has banned this ticket or guest, for wrong advice or by its operator's choice"
    )]
    Banned,
    /// The URL has no ticket, and the server admits no guests.
    #[error("this server needs a ticket, and the join URL has none; ask its operator for a URL")]
    NeedsTicket,
    /// This build gave a wrong answer to a job that the server sets every worker as it joins.
    #[error(
        "this build of the worker computes wrongly on this machine, so the server cannot use it; \
         nobody is banned, and another build may work"
    )]
    ComputesWrongly,
    /// The ticket was withdrawn while this worker was connected.
    #[error("the server has revoked this ticket; ask for a new URL")]
    Revoked,
    /// The ticket's time ran out while this worker was connected.
    #[error("this ticket has expired; ask for a new URL")]
    Expired,
    /// A message from the server could not be read.
    #[error("the server broke the protocol: {0}")]
    MalformedByServer(String),
    /// The server could not read a message from this worker.
    #[error("the server says that this worker broke the protocol: {0}")]
    MalformedByWorker(String),
}

/// Why a connection ended, or never began.
#[derive(Debug)]
pub(crate) enum Ending {
    /// It is worth trying again.
    Passing(String),
    Final(WorkerError),
}

impl Ending {
    pub fn malformed(cause: impl ToString) -> Self {
        Self::Final(WorkerError::MalformedByServer(cause.to_string()))
    }
}

impl From<ConnectionError> for Ending {
    fn from(error: ConnectionError) -> Self {
        let alert = |description| TransportErrorCode::crypto(u8::from(description));
        Self::Final(match error {
            ConnectionError::ApplicationClosed(close) => {
                match Dismissal::from_code(close.error_code.into_inner()) {
                    Some(Dismissal::UnknownTicket) => WorkerError::UnknownTicket,
                    Some(Dismissal::Banned) => WorkerError::Banned,
                    Some(Dismissal::NeedsTicket) => WorkerError::NeedsTicket,
                    Some(Dismissal::FailedExam) => WorkerError::ComputesWrongly,
                    Some(Dismissal::Revoked) => WorkerError::Revoked,
                    Some(Dismissal::Expired) => WorkerError::Expired,
                    Some(Dismissal::NoCommonKind) => WorkerError::WrongVersion,
                    Some(Dismissal::Malformed) => {
                        WorkerError::MalformedByWorker(tame(&close.reason))
                    }
                    Some(dismissal) => return Self::Passing(dismissal.to_string()),
                    None => return Self::Passing(tame(close.to_string().as_bytes())),
                }
            }
            ConnectionError::ConnectionClosed(close)
                if close.error_code == alert(AlertDescription::NoApplicationProtocol) =>
            {
                WorkerError::WrongVersion
            }
            // The alerts that rustls raises for the wrong hash and for the wrong key.
            ConnectionError::TransportError(fault)
                if fault.code == alert(AlertDescription::AccessDenied)
                    || fault.code == alert(AlertDescription::DecryptError) =>
            {
                WorkerError::WrongCertificate
            }
            ConnectionError::Reset => {
                return Self::Passing(
                    "it has forgotten this connection, as after a restart".into(),
                );
            }
            other => return Self::Passing(tame(other.to_string().as_bytes())),
        })
    }
}

/// A peer's words, cut short and made safe for one line of a terminal.
fn tame(reason: &[u8]) -> String {
    // Not just controls: line separators and marks that reverse text are as unwelcome.
    let printable = |it: char| if it.is_ascii_graphic() || it.is_alphanumeric() { it } else { ' ' };
    String::from_utf8_lossy(reason).chars().take(MAX_REASON_CHARACTERS).map(printable).collect()
}
