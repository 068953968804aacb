//! The HTTP tokens that a server keeps for itself. Each file holds the token alone, so that `curl`
//! and Prometheus can read it as it is.

use std::fs;
use std::io;

use encoding_rs::UTF_8;

use super::StateError;
use super::folder::{Folder, READ_TOKEN, TOKEN};

/// How a token of ours begins. The digit is the format's number.
const PREFIX: &str = "npcgrid1_";

/// What the holder of an HTTP token may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Drive the game, and mint and end tickets.
    Full,
    /// See the dashboard, the status and the metrics.
    ReadOnly,
}

/// The caller holds the folder's lock.
pub(super) fn load_or_create(folder: &Folder, access: Access) -> Result<String, StateError> {
    let name = match access {
        Access::Full => TOKEN,
        Access::ReadOnly => READ_TOKEN,
    };
    if !folder.has(name)? {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| StateError::System(io::Error::other(error.to_string())))?;
        folder.replace(name, &format!("{PREFIX}{}\n", hex::encode(secret)))?;
    }
    let path = folder.file(name);
    let bytes = fs::read(&path).map_err(StateError::file(&path))?;
    Ok(UTF_8.decode(&bytes).0.trim().to_owned())
}
