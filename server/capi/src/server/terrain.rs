//! Maps, and edits to them.

use std::ffi::c_char;

use npcgrid::Map;

use super::changes::layer_number;
use super::handle::{Server, lock};
use crate::error::{Code, Result, guard};
use crate::memory::{check, text};

/// What one cell of terrain is.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Ground {
    /// NPCs walk and see across it.
    Open = 0,
    /// A wall.
    Blocked = 1,
    /// Not loaded by the game. NPCs treat it as a wall.
    Unknown = 2,
}

/// Replaces a layer's terrain. Outside the map is blocked. A layer with no terrain is all open.
///
/// `cells[y * width + x]` is the `NpcgridGround` of the square from (x, y) to (x + 1, y + 1). Each
/// side is 1 to 16,384 cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_set_map(
    server: *mut Server,
    layer: u32,
    cells: *const u8,
    width: u32,
    height: u32,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, map) = unsafe { (lock(server)?, map(cells, width, height)?) };
        Ok(game.server.set_map(layer_number(layer.into())?, &map)?)
    })
}

/// Replaces a layer's terrain with the Moving AI map in a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_load_map(
    server: *mut Server,
    layer: u32,
    path: *const c_char,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, path) = unsafe { (lock(server)?, text("path", path)?) };
        Ok(game.server.set_map(layer_number(layer.into())?, &Map::load(path)?)?)
    })
}

/// Makes a whole layer one `NpcgridGround`, for a game that then reports it piece by piece.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_fill_terrain(server: *mut Server, layer: u32, ground: u32) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let mut game = unsafe { lock(server)? };
        let ground = read_ground(ground).ok_or_else(|| {
            Code::Terrain.because(format_args!("`ground` is {ground}, which is no NpcgridGround"))
        })?;
        game.server.fill_terrain(layer_number(layer.into())?, ground);
        Ok(())
    })
}

/// Pastes cells, laid out as for `npcgrid_set_map`, with the first at `column` and `row`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_edit_terrain(
    server: *mut Server,
    layer: u32,
    column: i32,
    row: i32,
    cells: *const u8,
    width: u32,
    height: u32,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, patch) = unsafe { (lock(server)?, map(cells, width, height)?) };
        Ok(game.server.edit_terrain(layer_number(layer.into())?, [column, row], &patch)?)
    })
}

fn read_ground(ground: u32) -> Option<npcgrid::Ground> {
    [npcgrid::Ground::Open, npcgrid::Ground::Blocked, npcgrid::Ground::Unknown]
        .get(ground as usize)
        .copied()
}

unsafe fn map(cells: *const u8, width: u32, height: u32) -> Result<Map> {
    check("cells", cells)?;
    let mut fault = None;
    // No slice is made, so that an absurd size is refused before anything rests on it.
    let map = Map::from_fn(width, height, |x, y| {
        // SAFETY: by the contract there are `width * height` cells, and this is one of them.
        let cell = unsafe { cells.add(y as usize * width as usize + x as usize).read() };
        read_ground(cell.into()).unwrap_or_else(|| {
            fault.get_or_insert((x, y, cell));
            npcgrid::Ground::Blocked
        })
    })?;
    let Some((x, y, cell)) = fault else { return Ok(map) };
    let cause =
        format_args!("the cell at column {x}, row {y} is {cell}, which is no NpcgridGround");
    Err(Code::Terrain.because(cause))
}
