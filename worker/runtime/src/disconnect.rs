//! Whether the end of a connection is worth another try.

use npcgrid_protocol::link::Dismissal;
use quinn::{ConnectionError, TransportErrorCode};
use rustls::AlertDescription;

use crate::WorkerError;

/// The most characters of a server's own words that are shown.
const MAX_REASON_CHARACTERS: usize = 200;

/// Why a connection ended, or never began.
#[derive(Debug)]
pub(crate) enum Disconnect {
    /// It is worth trying again.
    Transient(String),
    Fatal(WorkerError),
}

impl Disconnect {
    pub fn malformed(cause: impl ToString) -> Self {
        Self::Fatal(WorkerError::MalformedByServer(cause.to_string()))
    }
}

impl From<ConnectionError> for Disconnect {
    fn from(error: ConnectionError) -> Self {
        let alert = |description| TransportErrorCode::crypto(u8::from(description));
        Self::Fatal(match error {
            ConnectionError::ApplicationClosed(close) => {
                match Dismissal::from_code(close.error_code.into_inner()) {
                    Some(Dismissal::UnknownTicket) => WorkerError::UnknownTicket,
                    Some(Dismissal::Banned) => WorkerError::Banned,
                    Some(Dismissal::NeedsTicket) => WorkerError::NeedsTicket,
                    Some(Dismissal::FailedExam) => WorkerError::ComputesWrongly,
                    Some(Dismissal::Revoked) => WorkerError::Revoked,
                    Some(Dismissal::Expired) => WorkerError::Expired,
                    Some(Dismissal::WrongVersion) => WorkerError::WrongVersion,
                    Some(Dismissal::Malformed) => {
                        WorkerError::MalformedByWorker(sanitise(&close.reason))
                    }
                    Some(dismissal) => return Self::Transient(dismissal.to_string()),
                    None => return Self::Transient(sanitise(close.to_string().as_bytes())),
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
                return Self::Transient(
                    "it has forgotten this connection, as after a restart".into(),
                );
            }
            other => return Self::Transient(sanitise(other.to_string().as_bytes())),
        })
    }
}

/// A peer's words, cut short and made safe for one line of a terminal.
fn sanitise(reason: &[u8]) -> String {
    // Not just controls: line separators and marks that reverse text are as unwelcome.
    let printable = |it: char| if it.is_ascii_graphic() || it.is_alphanumeric() { it } else { ' ' };
    String::from_utf8_lossy(reason).chars().take(MAX_REASON_CHARACTERS).map(printable).collect()
}
