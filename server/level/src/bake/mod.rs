//! Bakes triangles and voxels into the engine's tiles, one tile at a time.
//!
//! `mesh` and `voxels` each find the open spaces over the cells of a tile and its margin. `columns`
//! then works out which of those are joined, and makes the tile.

mod columns;
pub(crate) mod mesh;
mod recipe;
pub(crate) mod voxels;

use std::sync::Arc;

use npcgrid_engine::terrain::{Level, Stack, Tiles};
use npcgrid_protocol::tile::{Tile, TileAt};

use self::mesh::{Piece, Rasteriser};
pub use self::recipe::Recipe;
use self::voxels::Volume;
use crate::error::{LevelError, invalid};
use crate::limits::{self, Quota};
use crate::{Ground, Mesh, Voxels};

/// A whole level from triangles. Where they give no floor, it is blocked.
pub fn bake_mesh(mesh: &Mesh, recipe: &Recipe) -> Result<Level, LevelError> {
    recipe.check_grounds(mesh.grounds())?;
    let piece = Piece::new(mesh, true, recipe, &Quota::new(limits::KEPT_TRIANGLES))?;
    let mut rasteriser = Rasteriser::default();
    level(recipe, piece.tiles(), |at| rasteriser.bake(at, [&piece], recipe))
}

/// A whole level from voxels. There is air over the box, and nothing beside it.
pub fn bake_voxels(voxels: &Voxels, recipe: &Recipe) -> Result<Level, LevelError> {
    let (volume, tiles) = Volume::whole(voxels, recipe)?;
    level(recipe, tiles.into_iter(), |at| volume.bake(at, recipe))
}

fn level(
    recipe: &Recipe,
    tiles: impl Iterator<Item = TileAt>,
    mut bake: impl FnMut(TileAt) -> Result<Option<Stack>, LevelError>,
) -> Result<Level, LevelError> {
    let (mut stacks, mut sheets) = (Vec::new(), 0);
    for at in tiles {
        if let Some(stack) = bake(at)? {
            sheets += stack.sheet_count();
            limits::SHEETS.check(sheets)?;
            stacks.push((at, Arc::new(stack)));
        }
    }
    let has_floor = |stack: &Stack| {
        !stack.grounds().is_empty()
            || stack.sheets().any(|it| it.cells_of(Ground::Open) != Tile::OPEN)
    };
    if !stacks.iter().any(|(_, stack)| has_floor(stack)) {
        return Err(invalid(
            "there is no floor to stand on: see to `up`, `unit`, `cell` and `slope` under [world]",
        ));
    }
    let mut tiles = Tiles::baked(&recipe.world, false);
    tiles.extend(stacks);
    Ok(tiles.into())
}
