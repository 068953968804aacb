//! Where the sheets of neighbouring tiles run on into each other. Heights say the same, but nearly
//! every sweep crosses a border, and a bit is far cheaper to read.

use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::TILE_SIDE;

use super::sheet::Sheet;
use super::stack::Stack;
use crate::rules::WorldRules;

/// The first sheets of a tile hold most of its floor.
pub(super) const NOTED_SHEETS: usize = 2;

/// For each of a tile's first sheets, the cells along one border that are joined to the sheet of
/// the same index beyond it.
pub(super) type Border = [u64; NOTED_SHEETS];

/// The border between a tile and the `next` one, which is to its east along `axis` 0, and else to
/// its south.
pub(super) fn between(ours: &Stack, next: &Stack, axis: usize, world: &WorldRules) -> Border {
    let span = |sheet: &Sheet, across: i32, along: i32| {
        let cell = if axis == 0 { Cell::new(across, along) } else { Cell::new(along, across) };
        Some(sheet.relief()?.span(cell, Some(sheet.ground(cell)?)))
    };
    let mut border = Border::default();
    for (bits, (ours, next)) in border.iter_mut().zip(ours.sheets().zip(next.sheets())) {
        for along in 0..TILE_SIDE {
            let pair = span(ours, TILE_SIDE - 1, along).zip(span(next, 0, along));
            *bits |= u64::from(pair.is_some_and(|(a, b)| a.joins(&b, world))) << along;
        }
    }
    border
}
