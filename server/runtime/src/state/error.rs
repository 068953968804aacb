//! What can go wrong with a state folder or a ticket. No error holds a key or a ticket.

use std::io;
use std::path::{Path, PathBuf};

pub(super) const MAX_NAME_CHARACTERS: usize = 64;
/// More hexadecimal digits than an id has may be part of a ticket.
const MAX_QUOTED_DIGITS: usize = 16;

/// Why a state folder could not be opened, read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// A file, or the folder, could not be created, read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is not as npcgrid wrote it.
    #[error("{} is damaged: {cause}; restore it from a backup", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        cause: String,
    },
    /// A file was written by a later version of npcgrid.
    #[error("{} has format {format}, which needs a later version of npcgrid", path.display())]
    #[non_exhaustive]
    LaterFormat {
        /// The file.
        path: PathBuf,
        /// The number in its first line.
        format: u64,
    },
    /// There is no such folder, or no server's key is in it.
    #[error("there is no state folder at {}", .0.display())]
    Missing(PathBuf),
    /// Another server is running on this folder.
    #[error("another server is running on the state folder {}; give each its own", .0.display())]
    InUse(PathBuf),
    /// Another process took this lock, and did not give it up in time.
    #[error("{} is locked by a process that seems to have stalled", .0.display())]
    Busy(PathBuf),
    /// The system could not supply random bytes or a key.
    #[error("the system refused random bytes or a key: {0}")]
    System(io::Error),
}

impl StateError {
    /// For `map_err`.
    pub(super) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}

/// Why a ticket could not be minted, revoked, banned or unbanned. Nothing has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// The server was started without a port, or has stopped.
    #[error("this server does not listen for workers, so it has no tickets")]
    NotListening,
    /// A worker's name is empty, too long, or has a control character.
    #[error("a worker's name must have 1 to 64 characters, none of them a control character")]
    Name,
    /// The time until a ticket expires is out of range.
    #[error("a ticket must expire in more than 0 seconds and at most 100 years")]
    Expiry,
    /// There are as many tickets as there may be.
    #[error("the server already has its limit of {0} tickets; revoke some, or let them expire")]
    TooMany(usize),
    /// The player has a banned ticket, and gets no other until that ban is lifted.
    #[error("player {player} is banned; `unban {ticket}` lifts that")]
    #[non_exhaustive]
    Banned {
        /// The game's id for them.
        player: u64,
        /// The id of a ticket that bears the ban.
        ticket: String,
    },
    /// No ticket has this id or name. Text that could hold a ticket's secret is left out.
    #[error("no ticket has {}", match .0 {
        Some(which) => format!("the id or name {which:?}"),
        None => "that id, name or join URL".to_owned(),
    })]
    NotFound(Option<String>),
    /// The change could not be stored.
    #[error(transparent)]
    State(#[from] StateError),
}

impl TicketError {
    pub(super) fn not_found(which: &str) -> Self {
        let mut runs = which.split(|character: char| !character.is_ascii_hexdigit());
        let is_safe = which.chars().nth(MAX_NAME_CHARACTERS).is_none()
            && runs.all(|digits| digits.len() <= MAX_QUOTED_DIGITS);
        Self::NotFound(is_safe.then(|| which.to_owned()))
    }
}
