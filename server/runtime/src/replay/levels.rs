//! The levels that a recording holds.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use npcgrid_engine::ground::GroundSet;
use npcgrid_engine::position::MAX_COORDINATE_METRES;
use npcgrid_engine::rules::WorldRules;
use npcgrid_engine::terrain::{MAX_TILES, Stack, Tiles};
use npcgrid_protocol::tile::{TILE_SIDE, Tile, TileAt};

use crate::recording::tile::StoredTile;
use crate::{Ground, Level};

/// No tile is further than so many from the origin.
const MAX_TILES_OUT: u32 = (MAX_COORDINATE_METRES / TILE_SIDE) as u32 + 1;

#[derive(Debug, Default)]
pub(super) struct StoredLevels {
    by_number: BTreeMap<u64, Level>,
    /// Those of the next level.
    tiles: Vec<(TileAt, Arc<Stack>)>,
    sheet_count: usize,
}

impl StoredLevels {
    pub(super) fn add_tile(
        &mut self,
        [x, y]: [i32; 2],
        tile: StoredTile,
        world: &WorldRules,
    ) -> Result<(), Box<dyn Error>> {
        if x.unsigned_abs().max(y.unsigned_abs()) > MAX_TILES_OUT {
            return Err("it has a tile outside the world".into());
        }
        let stack = tile.into_stack(world)?;
        self.sheet_count += stack.sheet_count();
        if self.sheet_count > MAX_TILES {
            return Err("it has a level of too many tiles".into());
        }
        self.tiles.push((TileAt { x, y }, stack));
        Ok(())
    }

    /// Makes a level of the tiles since the last one. It is flat unless it was `baked_for` a world.
    pub(super) fn finish(
        &mut self,
        number: u64,
        fill: Ground,
        baked_for: Option<&WorldRules>,
    ) -> Result<(), &'static str> {
        // A baked level is filled out with flat tiles, which stand for no floor.
        let belongs = |stack: &Stack| match stack.first().relief() {
            Some(_) => baked_for.is_some(),
            None => baked_for.is_none() || stack.first().tile(GroundSet::NONE) == Tile::SOLID,
        };
        let is_partial = fill == Ground::Unknown;
        let mut tiles = baked_for.map_or(Tiles::flat(fill), |it| Tiles::baked(it, is_partial));
        if tiles.fill() != fill || !self.tiles.iter().all(|(_, stack)| belongs(stack)) {
            return Err("it has a level that is partly flat and partly baked");
        }
        self.sheet_count = 0;
        tiles.extend(self.tiles.drain(..));
        self.by_number.insert(number, tiles.into());
        Ok(())
    }

    pub(super) fn get(&self, number: u64) -> Result<&Level, &'static str> {
        self.by_number.get(&number).ok_or("it names a level that it did not store")
    }

    pub(super) fn remove(&mut self, number: u64) {
        self.by_number.remove(&number);
    }
}
