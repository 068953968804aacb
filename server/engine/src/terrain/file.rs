//! Reads a map from a file, on behalf of a game. Nothing on the tick does.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{MAX_MAP_SIDE, Map, MapError};

/// Room for the largest map with CRLF line endings, and its header.
const MAX_FILE_BYTES: u64 = (MAX_MAP_SIDE as u64 + 4).pow(2);

impl Map {
    /// Reads a Moving AI map from a file, as [`parse`](Self::parse) does from bytes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, MapError> {
        let path = path.as_ref();
        read(path)
            .and_then(|bytes| Self::parse(&bytes).map_err(|error| error.to_string()))
            .map_err(|cause| MapError::File { path: path.to_owned(), cause })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("cannot read the file: {error}");
    let file = File::open(path).map_err(unreadable)?;
    let stated = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    // A pipe states no length.
    if stated > MAX_FILE_BYTES
        || file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64
            > MAX_FILE_BYTES
    {
        return Err(format!("the file is over {MAX_FILE_BYTES} bytes long"));
    }
    Ok(bytes)
}
