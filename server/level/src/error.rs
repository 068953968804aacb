//! Why a level is refused.

use std::path::PathBuf;

use npcgrid_engine::terrain::{HeightfieldError, MapError, TerrainError};

/// Why a level could not be read or baked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The input is past one of the limits.
    #[error("{0}")]
    TooLarge(String),
    /// The input makes no sense, or cannot be read.
    #[error("{0}")]
    Invalid(String),
    /// The server's terrain would not take it.
    #[error(transparent)]
    Terrain(#[from] TerrainError),
    /// The fault is in this file.
    #[error("{}: {cause}", path.display().to_string().replace(char::is_control, " "))]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<LevelError>,
    },
}

impl LevelError {
    /// Whether the cause is a limit on size.
    pub fn is_too_large(&self) -> bool {
        match self {
            Self::TooLarge(_) | Self::Terrain(TerrainError::TooManyTiles { .. }) => true,
            Self::File { cause, .. } => cause.is_too_large(),
            _ => false,
        }
    }

    /// The same fault, in a file.
    #[doc(hidden)]
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), cause: Box::new(self) }
    }
}

impl From<HeightfieldError> for LevelError {
    fn from(error: HeightfieldError) -> Self {
        Self::TooLarge(error.to_string())
    }
}

impl From<MapError> for LevelError {
    fn from(error: MapError) -> Self {
        match error {
            MapError::Size { width: 1.., height: 1.., .. } => Self::TooLarge(error.to_string()),
            _ => invalid(error),
        }
    }
}

/// The most characters of a cause, which may quote a file.
const MAX_CAUSE_CHARACTERS: usize = 400;

/// An error of one printable line, whatever a file or a library has put into `cause`.
pub(crate) fn invalid(cause: impl ToString) -> LevelError {
    let cause = cause.to_string().replace(char::is_control, " ");
    LevelError::Invalid(cause.chars().take(MAX_CAUSE_CHARACTERS).collect())
}
