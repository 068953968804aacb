//! Changing the ground of some cells: patches, painted boxes and doors.
//!
//! Each gives the bounds of the cells that it changed, if there are any.

use std::collections::BTreeMap;
use std::sync::Arc;

use npcgrid_protocol::tile::{Tile, TileAt};
use npcgrid_protocol::{Cell, Rect};

use super::error::{MAX_DOOR_CELLS, MAX_PAINTED_SIDE, TerrainError};
use super::level::{cells_of, tiles_over};
use super::sheet::{Sheet, within_tile};
use super::spans::SpanRef;
use super::stack::UNIFORM;
use super::{Floor, Map, Terrain, Tiles};
use crate::ground::{Ground, GroundSet};
use crate::position::{Height, Layer, MAX_COORDINATE_METRES, Position};

/// How far from a point its door may be.
const DOOR_REACH_METRES: f32 = 1.0;

/// The cells of a door, by their tile and the index of their sheet.
type DoorCells = BTreeMap<(TileAt, usize), Tile>;

impl Terrain {
    /// Makes a whole layer one kind of ground.
    pub fn clear(&mut self, layer: Layer, fill: Ground) {
        self.take(layer);
        self.put(layer, Tiles::flat(fill).into());
    }

    /// Pastes `patch` into a flat layer, with its first cell at `origin`.
    pub fn edit(
        &mut self,
        layer: Layer,
        origin: Cell,
        patch: &Map,
    ) -> Result<Option<Rect>, TerrainError> {
        let area = area_from(origin, [patch.width(), patch.height()].map(u64::from))?;
        if self.layer(layer).is_some_and(Floor::has_heights) {
            return Err(TerrainError::HasStoreys(layer));
        }
        self.check_grounds(patch.grounds())?;
        self.repaint(layer, tiles_over(area), |at, _, sheet| patch.paint(origin, at, sheet))
    }

    /// Gives `cells` one ground. Among storeys, it goes only on the floors between two `heights`.
    pub fn paint(
        &mut self,
        layer: Layer,
        cells: Rect,
        heights: [Height; 2],
        ground: Ground,
    ) -> Result<Option<Rect>, TerrainError> {
        if cells.width().max(cells.height()) > MAX_PAINTED_SIDE {
            return Err(TerrainError::BoxTooLarge);
        }
        area_from(cells.min, [cells.width(), cells.height()])?;
        self.check_grounds(GroundSet::of(ground))?;
        let has_heights = self.layer(layer).is_some_and(Floor::has_heights);
        self.repaint(layer, tiles_over(cells), |at, _, sheet| {
            let is_inside = |&cell: &Cell| match sheet.relief() {
                Some(relief) => {
                    sheet.ground(cell).is_some()
                        && (heights[0]..=heights[1]).contains(&relief.floor(cell))
                }
                None => !has_heights,
            };
            let mut painted = Tile::OPEN;
            for cell in cells.intersection(cells_of(at)).cells().filter(is_inside) {
                mark(&mut painted, cell);
            }
            sheet.paint(&painted, ground);
        })
    }

    /// Opens or shuts the door at `position`: the cells of a door's ground that touch each other.
    /// `states` gives a door's ground shut and open.
    pub fn set_door(
        &mut self,
        position: Position,
        is_open: bool,
        states: impl Fn(Ground) -> Option<[Ground; 2]>,
    ) -> Option<Result<Option<Rect>, TerrainError>> {
        let floor = self.layer(position.layer)?;
        let near = floor.cells_round(position, DOOR_REACH_METRES).cells();
        let spans = near.filter_map(|cell| floor.span_at(cell, position.height));
        let doors = spans.filter_map(|span| Some((span, states(span.ground())?)));
        let centre = floor.cell_of(position);
        let (span, door) = doors.min_by_key(|(span, _)| {
            (span.cell.x - centre.x).pow(2) + (span.cell.y - centre.y).pow(2)
        })?;
        Some(door_cells(floor, span, door).and_then(|cells| {
            let mut tiles = Vec::from_iter(cells.keys().map(|&(at, _)| at));
            tiles.dedup();
            self.repaint(position.layer, tiles.into_iter(), |at, index, sheet| {
                if let Some(cells) = cells.get(&(at, index)) {
                    sheet.paint(cells, door[usize::from(is_open)]);
                }
            })
        }))
    }

    fn check_grounds(&self, grounds: GroundSet) -> Result<(), TerrainError> {
        grounds.without(self.grounds).is_empty().then_some(()).ok_or(TerrainError::OtherSettings)
    }

    /// Lets `paint` at each sheet of some tiles, with its tile and its index there.
    fn repaint(
        &mut self,
        layer: Layer,
        tiles: impl Iterator<Item = TileAt>,
        mut paint: impl FnMut(TileAt, usize, &mut Sheet),
    ) -> Result<Option<Rect>, TerrainError> {
        let (mut stacks, mut bounds) = (Vec::new(), None::<Rect>);
        for at in tiles {
            let old = self.layer(layer).map_or(&*UNIFORM[0], |floor| floor.stack(at));
            let new = old.repainted(|index, sheet| paint(at, index, sheet));
            if let Some(changed) = bounds_of(&new.differences(old), at) {
                bounds = Some(bounds.map_or(changed, |bounds| bounds.union(changed)));
                stacks.push((at, Arc::new(new)));
            }
        }
        if bounds.is_some() {
            self.replace(layer, stacks.into_iter())?;
        }
        Ok(bounds)
    }
}

/// So many columns and rows from `origin`, if they are all within the world.
fn area_from(origin: Cell, [width, height]: [u64; 2]) -> Result<Rect, TerrainError> {
    let limit = i64::from(MAX_COORDINATE_METRES);
    let fits = |first: i32, count: u64| {
        -limit <= first.into() && i64::from(first) + count as i64 - 1 <= limit
    };
    if fits(origin.x, width) && fits(origin.y, height) {
        Ok(Rect { min: origin, max: origin.shifted(width as i32 - 1, height as i32 - 1) })
    } else {
        Err(TerrainError::OutOfRange { x: origin.x, y: origin.y })
    }
}

/// Floods a door, across the corners of cells too.
fn door_cells<'a>(
    floor: &'a Floor,
    seed: SpanRef<'a>,
    door: [Ground; 2],
) -> Result<DoorCells, TerrainError> {
    let (mut cells, mut due, mut count) = (DoorCells::new(), vec![seed], 0);
    while let Some(span) = due.pop() {
        let at = TileAt::of(span.cell);
        let index = floor.stack(at).sheets().position(|sheet| std::ptr::eq(sheet, span.sheet));
        let marks = cells.entry((at, index.unwrap_or_default())).or_insert(Tile::OPEN);
        if marks.is_solid(span.cell) {
            continue;
        }
        mark(marks, span.cell);
        count += 1;
        if count > MAX_DOOR_CELLS {
            return Err(TerrainError::DoorTooLarge);
        }
        let around = Rect::at(span.cell).grown(1).cells();
        let around = around.filter_map(|cell| floor.span_at(cell, span.height()));
        due.extend(around.filter(|next| door.contains(&next.ground())));
    }
    Ok(cells)
}

fn mark(tile: &mut Tile, cell: Cell) {
    tile.rows[within_tile(cell.y)] |= 1 << within_tile(cell.x);
}

/// The bounds of the set cells of the tile `at`.
fn bounds_of(tile: &Tile, at: TileAt) -> Option<Rect> {
    let columns = tile.rows.iter().fold(0, |all, row| all | row);
    let rows: u64 = (0..).zip(tile.rows).map(|(y, row)| u64::from(row != 0) << y).sum();
    let corner = |bit: fn(u64) -> u32| at.origin().shifted(bit(columns) as i32, bit(rows) as i32);
    (rows != 0).then(|| Rect { min: corner(u64::trailing_zeros), max: corner(u64::ilog2) })
}
