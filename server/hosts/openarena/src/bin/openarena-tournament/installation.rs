//! What the tournament needs of this machine.

use std::env::{self, consts};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use npcgrid_openarena::module_name;

pub const DATA_VARIABLE: &str = "NPCGRID_DATA";

#[derive(Debug, Default)]
pub struct Installation {
    pub engine: PathBuf,
    pub game: PathBuf,
    pub module: PathBuf,
    /// The flat map, and its bots' navigation file.
    pub flat_map: Option<[PathBuf; 2]>,
    /// The library of `faketime`. The engine spins for a millisecond of the wall clock on each
    /// frame, which is most of a match's cost. The game's own time does not depend on that clock.
    pub fast_clock: Option<String>,
}

impl Installation {
    pub fn find(engine: &Path, game: &Path) -> Result<Self> {
        for file in [engine, &game.join("baseoa").join(module_name())] {
            ensure!(
                file.is_file(),
                "OpenArena is not installed: there is no {}. Install Debian's openarena-server, \
                 or give --engine and --game",
                file.display()
            );
        }
        let (engine, game) = (path::absolute(engine)?, path::absolute(game)?);
        Ok(Self { engine, game, module: module()?, flat_map: flat_map(), fast_clock: fast_clock() })
    }
}

/// The module that was built with this program. Cargo keeps it in `deps`, and may link it beside.
fn module() -> Result<PathBuf> {
    let name = format!("{}npcgrid_openarena{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let program = env::current_exe().context("cannot tell where this program is")?;
    let places = [program.with_file_name("deps").join(&name), program.with_file_name(&name)];
    (places.into_iter().find(|place| place.is_file()))
        .with_context(|| format!("there is no {name} beside {}", program.display()))
}

fn flat_map() -> Option<[PathBuf; 2]> {
    let folder = PathBuf::from(env::var_os(DATA_VARIABLE)?).join("openarena");
    let files = ["flat.bsp", "flat.aas"].map(|name| folder.join(name));
    files.iter().all(|file| file.is_file()).then_some(files)
}

fn fast_clock() -> Option<String> {
    let output =
        Command::new("faketime").args(["-f", "+0", "printenv", "LD_PRELOAD"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
