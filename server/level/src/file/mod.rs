//! Reads level files. Only Moving AI maps do without the feature `importers`.
//!
//! The libraries that parse the other formats trust the sizes and the indices in a file. So each
//! format's module sees to those first.

#[cfg(feature = "importers")]
mod folder;
mod format;
#[cfg(feature = "importers")]
mod gltf;
#[cfg(feature = "importers")]
mod materials;
#[cfg(feature = "importers")]
mod obj;
#[cfg(feature = "importers")]
mod tiled;
#[cfg(feature = "importers")]
mod triangulate;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;
use npcgrid_engine::rules::GroundRules;
use npcgrid_engine::terrain::{Map, parse_map};
use npcgrid_protocol::Cell;

pub use self::format::LevelFormat;
use crate::error::{LevelError, invalid};
use crate::{Mesh, limits};

/// Enough of a file to tell a Moving AI map by.
const SNIFFED_BYTES: u64 = 64;

/// What a file holds.
#[derive(Debug, Clone)]
pub enum Geometry {
    /// A flat map, and where its first cell lies.
    Map(Map, Cell),
    /// Triangles.
    Mesh(Mesh),
}

/// A file that has been read.
#[derive(Debug, Clone)]
pub struct Contents {
    /// What it holds.
    pub geometry: Geometry,
    /// What its author may not have meant.
    pub warnings: Vec<String>,
    /// The first few grounds that it names and the settings lack. They were read as open ground.
    pub unknown_grounds: Vec<String>,
}

impl Contents {
    fn new(geometry: Geometry) -> Self {
        Self { geometry, warnings: Vec::new(), unknown_grounds: Vec::new() }
    }
}

/// Reads a file, and the tilesets, templates and buffers that it names.
pub fn load(path: &Path, grounds: &GroundRules) -> Result<Contents, LevelError> {
    let unreadable = |error| invalid(format!("cannot read the file: {error}"));
    let read = || {
        let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
        (&file).take(SNIFFED_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        // A Moving AI map may have any name, or come through a pipe.
        let format = match LevelFormat::of(path) {
            Err(_) if is_moving_ai(&bytes) => LevelFormat::MovingAi,
            format => format?,
        };
        limits::FILE_BYTES.check(file.metadata().map_err(unreadable)?.len())?;
        file.take(limits::FILE_BYTES.most).read_to_end(&mut bytes).map_err(unreadable)?;
        decode(&bytes, format, path.parent(), grounds)
    };
    read().map_err(|error| error.in_file(path))
}

/// Reads the bytes of a file, and opens no other.
pub fn parse(
    bytes: &[u8],
    format: LevelFormat,
    grounds: &GroundRules,
) -> Result<Contents, LevelError> {
    decode(bytes, format, None, grounds)
}

fn is_moving_ai(start: &[u8]) -> bool {
    let text = UTF_8.decode(start).0.to_ascii_lowercase();
    matches!(text.split_whitespace().next(), Some("type" | "height" | "width"))
}

/// The files that this one names are in `folder`.
fn decode(
    bytes: &[u8],
    format: LevelFormat,
    folder: Option<&Path>,
    grounds: &GroundRules,
) -> Result<Contents, LevelError> {
    limits::FILE_BYTES.check(bytes.len())?;
    #[cfg(feature = "importers")]
    let mut folder = folder::Folder::new(folder, bytes.len());
    #[cfg(not(feature = "importers"))]
    let _ = folder;
    match format {
        LevelFormat::MovingAi => {
            Ok(Contents::new(Geometry::Map(parse_map(bytes, grounds)?, Cell::default())))
        }
        #[cfg(feature = "importers")]
        LevelFormat::Tiled => tiled::read(bytes, &mut folder, grounds),
        #[cfg(feature = "importers")]
        LevelFormat::Obj => obj::read(bytes, grounds),
        #[cfg(feature = "importers")]
        LevelFormat::Gltf => gltf::read(bytes, &mut folder, grounds),
        #[cfg(not(feature = "importers"))]
        _ => Err(invalid("this build reads only .map files: it lacks the feature `importers`")),
    }
}
