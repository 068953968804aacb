//! Whole levels: from files, triangles and voxels. All of it may run on any thread.

use std::path::{Path, PathBuf};

use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::terrain::level_of;
use npcgrid_level::file::{self, Contents, Geometry};
use npcgrid_level::{Recipe, bake_mesh, bake_voxels};
use npcgrid_protocol::Cell;

use crate::{Level, LevelError, LevelFormat, Map, Mesh, Settings, TerrainError, Voxels};

/// A level file that has been read: `.map`, `.tmx`, `.obj`, `.gltf` or `.glb`.
///
/// ```no_run
/// use npcgrid::{LevelFile, Server, Settings};
///
/// let settings = Settings::load("game.toml")?;
/// let level = LevelFile::load("dungeon.glb", &settings)?.bake()?;
/// Server::local(&settings)?.set_level(0, &level)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct LevelFile {
    contents: Contents,
    path: Option<PathBuf>,
    recipe: Recipe,
}

impl LevelFile {
    /// Reads a file in the format of its extension, and the tilesets or buffers that it names.
    pub fn load(path: impl AsRef<Path>, settings: &Settings) -> Result<Self, LevelError> {
        load_with_any_grounds(path.as_ref(), settings)?.0.with_known_grounds()
    }

    /// Reads the bytes of a file. It opens no other, so tilesets and buffers must be embedded.
    pub fn parse(
        bytes: &[u8],
        format: LevelFormat,
        settings: &Settings,
    ) -> Result<Self, LevelError> {
        with_default_float_mode(|| {
            let contents = file::parse(bytes, format, settings.rulebook.grounds())?;
            Self { contents, path: None, recipe: Recipe::new(&settings.rulebook) }
                .with_known_grounds()
        })
    }

    /// The level, for the settings that the file was read with. A large mesh takes seconds.
    pub fn bake(&self) -> Result<Level, LevelError> {
        match &self.contents.geometry {
            Geometry::Map(map, Cell { x: 0, y: 0 }) => Ok(map.into()),
            Geometry::Map(map, origin) => Ok(level_of(map, *origin)),
            Geometry::Mesh(mesh) => with_default_float_mode(|| bake_mesh(mesh, &self.recipe))
                .map_err(|it| self.fault(it)),
        }
    }

    /// The triangles of an OBJ or a glTF file.
    pub fn mesh(&self) -> Option<&Mesh> {
        match &self.contents.geometry {
            Geometry::Mesh(mesh) => Some(mesh),
            Geometry::Map(..) => None,
        }
    }

    /// The cells of a Moving AI or a Tiled map, and the column and the row at which they start.
    pub fn map(&self) -> Option<(&Map, [i32; 2])> {
        match &self.contents.geometry {
            Geometry::Map(map, Cell { x, y }) => Some((map, [*x, *y])),
            Geometry::Mesh(_) => None,
        }
    }

    /// What its author may not have meant, such as a map in which nothing blocks. Show them.
    pub fn warnings(&self) -> &[String] {
        &self.contents.warnings
    }

    fn with_known_grounds(self) -> Result<Self, LevelError> {
        match self.contents.unknown_grounds.first() {
            Some(name) => Err(self.fault(TerrainError::UnknownGround(name.clone()).into())),
            None => Ok(self),
        }
    }

    fn fault(&self, error: LevelError) -> LevelError {
        self.path.iter().fold(error, LevelError::in_file)
    }
}

/// Reads a file even if it names grounds that the settings lack, and gives their names.
pub fn load_with_any_grounds(
    path: &Path,
    settings: &Settings,
) -> Result<(LevelFile, Vec<String>), LevelError> {
    with_default_float_mode(|| {
        let contents = file::load(path, settings.rulebook.grounds())?;
        let (unknown, recipe) = (contents.unknown_grounds.clone(), Recipe::new(&settings.rulebook));
        Ok((LevelFile { contents, path: Some(path.into()), recipe }, unknown))
    })
}

impl Settings {
    /// Bakes triangles into a whole level, by `[world]`. Where they give no floor, it is blocked.
    ///
    /// A large mesh takes seconds, so call it on another thread than the game's.
    pub fn bake_mesh(&self, mesh: &Mesh) -> Result<Level, LevelError> {
        with_default_float_mode(|| bake_mesh(mesh, &Recipe::new(&self.rulebook)))
    }

    /// The same for a box of voxels. There is air over the box, and all beside it is blocked.
    pub fn bake_voxels(&self, voxels: &Voxels) -> Result<Level, LevelError> {
        with_default_float_mode(|| bake_voxels(voxels, &Recipe::new(&self.rulebook)))
    }
}
