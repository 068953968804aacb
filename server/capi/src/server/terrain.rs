//! Maps, and edits to them.

use std::ffi::c_char;

use npcgrid::{LevelFile, Map};
use npcgrid_runtime::tools::number_of;

use super::handle::{Game, Server, lock};
use super::values::{self, Grounds, layer_number};
use crate::error::{Result, guard, guard_lookup};
use crate::memory::{Out, check, text};

/// What one cell of terrain is. `npcgrid_ground` gives the numbers of the game's own grounds.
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
/// `cells[y * width + x]` is the `NpcgridGround` of the square from (x, y) to (x + 1, y + 1),
/// counted in cells. Each side is 1 to 16,384 cells.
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
        let mut game = unsafe { lock(server)? };
        // SAFETY: as above.
        let map = unsafe { map(&game, cells, width, height)? };
        Ok(game.server.set_map(layer_number(layer)?, &map)?)
    })
}

/// Replaces a layer's terrain with the level in a `.map`, `.tmx`, `.obj`, `.gltf` or `.glb` file.
///
/// It returns once a mesh has been baked. Calls from other threads do not wait for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_load_map(
    server: *mut Server,
    layer: u32,
    path: *const c_char,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (settings, path) =
            unsafe { (lock(server)?.server.settings().clone(), text("path", path)?) };
        let (layer, file) = (layer_number(layer)?, LevelFile::load(path, &settings)?);
        file.warnings().iter().for_each(|cause| tracing::warn!(?cause, "a level may be faulty"));
        let level = file.bake()?;
        // SAFETY: as above.
        Ok(unsafe { lock(server)? }.server.set_level(layer, &level)?)
    })
}

/// Makes a whole layer one `NpcgridGround`, for a game that then reports it piece by piece.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_fill_terrain(server: *mut Server, layer: u32, ground: u32) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let mut game = unsafe { lock(server)? };
        let ground = Grounds::of(game.server.settings()).read("`ground`", ground)?;
        game.server.fill_terrain(layer_number(layer)?, ground);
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
        let mut game = unsafe { lock(server)? };
        // SAFETY: as above.
        let patch = unsafe { map(&game, cells, width, height)? };
        Ok(game.server.edit_terrain(layer_number(layer)?, [column, row], &patch)?)
    })
}

/// Gives the number of the ground called `name`, which is good wherever an `NpcgridGround` is.
///
/// That of a door stands for it shut, and the next number for it open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_ground(
    server: *mut Server,
    name: *const c_char,
    ground: *mut u32,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, name, out) =
            unsafe { (lock(server)?, text("name", name)?, Out::new("ground", ground)?) };
        out.set(number_of(game.server.ground(name)?).into());
        Ok(())
    })
}

/// Gives one ground to the box between the corners `from` and `to`.
///
/// Among storeys it goes on the floors inside the box, or with two `dimensions` on all of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_paint(
    server: *mut Server,
    layer: u32,
    from: *const f64,
    to: *const f64,
    dimensions: u32,
    ground: u32,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, from, to) = unsafe {
            (
                lock(server)?,
                values::point("from", from, dimensions)?,
                values::point("to", to, dimensions)?,
            )
        };
        let ground = Grounds::of(game.server.settings()).read("`ground`", ground)?;
        Ok(game.server.paint(layer_number(layer)?, [from, to], ground)?)
    })
}

/// Opens or shuts the door within a metre of `point`.
///
/// A door is the cells that touch each other and are of one ground with `door = true`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_set_door(
    server: *mut Server,
    layer: u32,
    point: *const f64,
    dimensions: u32,
    is_open: bool,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, point) =
            unsafe { (lock(server)?, values::point("point", point, dimensions)?) };
        Ok(game.server.set_door(layer_number(layer)?, point, is_open)?)
    })
}

unsafe fn map(game: &Game, cells: *const u8, width: u32, height: u32) -> Result<Map> {
    check("cells", cells)?;
    let (grounds, mut fault) = (Grounds::of(game.server.settings()), None);
    // No slice is made, so that an absurd size is refused before anything rests on it.
    let map = Map::from_fn(width, height, |x, y| {
        // SAFETY: by the contract there are `width * height` cells, and this is one of them.
        let cell = unsafe { cells.add(y as usize * width as usize + x as usize).read() };
        grounds.get(cell).unwrap_or_else(|| {
            fault.get_or_insert((x, y, cell));
            npcgrid::Ground::Blocked
        })
    })?;
    if let Some((x, y, cell)) = fault {
        grounds.read(format_args!("the cell at column {x}, row {y}"), cell.into())?;
    }
    Ok(map)
}
