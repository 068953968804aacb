//! Mobs roam in packs.

use anyhow::{Result, bail};
use npcgrid::Server;

use crate::Random;
use crate::demo::Show;
use crate::game::{Game, Setup, Terrain, TickCost};

/// Not built yet.
#[derive(Debug)]
pub struct Roam(Game);

impl Show for Roam {
    const PLOT: &str = "NPCs roam in packs";

    fn setup() -> Result<Setup> {
        bail!("not built yet")
    }

    fn stage(_: Server, _: &Setup, _: Option<Terrain>, _npcs: usize, _: Random) -> Result<Self> {
        bail!("not built yet")
    }

    fn game(&mut self) -> &mut Game {
        &mut self.0
    }

    fn step(&mut self) -> Result<TickCost> {
        bail!("not built yet")
    }

    fn players(&self) -> usize {
        0
    }

    fn scores(&self) -> Vec<(&'static str, usize)> {
        Vec::new()
    }
}
