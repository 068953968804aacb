//! The demo on a level file or on the keep, and the settings that those are played with.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use npcgrid::LevelFile;

use super::{Demo, SEED, USUAL_NPCS};
use crate::game::Setup;
use crate::game::level::{Axes, keep, level_setup};
use crate::game::scenario::LevelHunt;
use crate::{Random, text};

const MAX_CONFIG_BYTES: u64 = 1 << 20;
/// A mesh gets cells of this many metres, or wider ones if it would have too many along a side.
const MESH_CELL_METRES: f64 = 0.25;
const MAX_CELLS_ACROSS: f64 = 4096.0;

impl Demo {
    pub(super) fn present_level(&self) -> Result<()> {
        let (setup, file) = match &self.map {
            Some(path) => self.load(path).map(|(setup, file)| (setup, Some(file)))?,
            None => {
                (keep::setup()?.with("world.cell", self.cell.unwrap_or(MESH_CELL_METRES))?, None)
            }
        };
        self.present(&setup, |server| {
            let npcs = (self.npcs, if file.is_some() { USUAL_NPCS } else { USUAL_NPCS / 4 });
            let hunt = LevelHunt::new(server, &setup, file.as_ref(), npcs, Random::new(SEED))?;
            Ok((hunt.wolves(), hunt))
        })
    }

    fn load(&self, path: &Path) -> Result<(Setup, LevelFile)> {
        let own = self.config.as_deref().map(read_config).transpose()?;
        let mut setup = level_setup(1.0)?;
        let unit = own.as_ref().map_or(1.0, Setup::unit);
        for (table, value) in
            ["world", "grounds"].map(|it| (it, own.as_ref().and_then(|own| own.get(it))))
        {
            setup =
                setup.with(table, value.cloned().unwrap_or_else(|| toml::Table::new().into()))?;
        }
        let lengths = ["wolf.speed", "wolf.radius", "wolf.sight", "hero.speed", "hero.radius"];
        for key in lengths.map(|key| format!("kinds.{key}")) {
            let units = setup.number(&key)? * unit;
            setup = setup.with(&key, units)?;
        }
        if let Some(cell) = self.cell {
            setup = setup.with("world.cell", cell)?;
        }

        let file = LevelFile::load(path, &setup.settings()?)?;
        for warning in file.warnings() {
            eprintln!("warning: {}", warning.replace(char::is_control, "?"));
        }
        if let Some(mesh) = file.mesh().filter(|_| setup.get("world.cell").is_none()) {
            let corners = Axes::of(&setup)?.triangles(mesh).into_flattened();
            let [east, south] = [0, 2].map(|axis| {
                let along = || corners.iter().map(|corner| corner[axis]);
                along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
            });
            let cells =
                (east.max(south) / MAX_CELLS_ACROSS / MESH_CELL_METRES).ceil().clamp(1.0, 64.0);
            setup = setup.with("world.cell", cells * MESH_CELL_METRES * unit)?;
        }
        Ok((setup, file))
    }
}

fn read_config(path: &Path) -> Result<Setup> {
    let read = text::read(path, MAX_CONFIG_BYTES).and_then(|text| Setup::parse(&text));
    let setup = read.with_context(|| format!("cannot read {}", path.display()))?;
    let is_of_use = setup.get("world").or(setup.get("grounds")).is_some();
    ensure!(is_of_use, "{} has neither [world] nor [grounds]", path.display());
    Ok(setup)
}
