//! Recording all that a server is told. `docs/reference/file-formats.md` has the format.

mod fault;
pub(crate) mod file;
pub(crate) mod format;
mod level_numbers;
mod recorder;
pub(crate) mod terrain;
pub(crate) mod tile;
mod writer;

use std::io;
use std::path::PathBuf;

pub(crate) use self::fault::Fault;
pub(crate) use self::recorder::Recorder;

/// Why a recording could not be made, or played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// A recording starts from an empty world, and this server has had ticks or terrain.
    #[error("a recording must start before the server's first tick and terrain")]
    TooLate,
    /// The server is recording already.
    #[error("the server is recording already")]
    Underway,
    /// The file could not be created, written or read.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The disk fell so far behind the game that the recording was ended.
    #[error("{}: the disk could not keep up, so the recording ends early", .0.display())]
    Overrun(PathBuf),
    /// The file was written by a later version of npcgrid.
    #[error("{} has format {format}, which needs a later version of npcgrid", path.display())]
    #[non_exhaustive]
    LaterFormat {
        /// The file.
        path: PathBuf,
        /// The number in its header.
        format: u64,
    },
    /// The file is no recording, or is not as npcgrid wrote it.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong, and at which byte.
        cause: String,
    },
}
