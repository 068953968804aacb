//! The formats of level files.

use std::path::Path;
use std::str::FromStr;

use crate::error::{LevelError, invalid};

/// A format of level files. An extension, in any letter case, turns into one with `parse()`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LevelFormat {
    /// `.map`: a grid of characters.
    MovingAi,
    /// `.tmx`: a map from the Tiled editor.
    Tiled,
    /// `.obj`: a Wavefront mesh.
    Obj,
    /// `.gltf` or `.glb`: a glTF 2.0 scene.
    Gltf,
}

impl LevelFormat {
    /// The format that a file's extension stands for.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, LevelError> {
        path.as_ref().extension().unwrap_or_default().to_string_lossy().parse()
    }
}

impl FromStr for LevelFormat {
    type Err = LevelError;

    fn from_str(extension: &str) -> Result<Self, LevelError> {
        match extension.trim_start_matches('.').to_ascii_lowercase().as_str() {
            "map" => Ok(Self::MovingAi),
            "tmx" => Ok(Self::Tiled),
            "obj" => Ok(Self::Obj),
            "gltf" | "glb" => Ok(Self::Gltf),
            _ => Err(invalid(format!(
                "the known formats of levels are .map (Moving AI), .tmx (Tiled), .obj, .gltf and \
                 .glb, and {extension:?} is none of them"
            ))),
        }
    }
}
