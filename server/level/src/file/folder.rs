//! The files that a level file names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::error::{LevelError, invalid};
use crate::limits;

/// Reads them within one limit on bytes.
#[derive(Debug)]
pub(super) struct Folder<'a> {
    /// `None` if the level came as bytes.
    path: Option<&'a Path>,
    bytes_read: u64,
}

impl<'a> Folder<'a> {
    pub fn new(path: Option<&'a Path>, bytes_read: usize) -> Self {
        Self { path, bytes_read: bytes_read as u64 }
    }

    pub fn read(&mut self, name: &Path) -> Result<Vec<u8>, LevelError> {
        let Some(folder) = self.path else {
            return Err(invalid(format!(
                "a level that comes as bytes can name no other file: embed {name:?} in it"
            )));
        };
        // Some tools on Windows write backslashes.
        let path = folder.join(name.to_string_lossy().replace('\\', "/"));
        let unreadable = |error| invalid(format!("cannot read {path:?}: {error}"));
        // It looks before it opens, since opening a pipe may wait for ever.
        let metadata = fs::metadata(&path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(unreadable(io::Error::other("it is not a plain file")));
        }
        self.bytes_read = self.bytes_read.saturating_add(metadata.len());
        limits::FILE_BYTES.check(self.bytes_read)?;
        let (file, mut bytes) = (File::open(&path).map_err(unreadable)?, Vec::new());
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}
