//! Parts a tile into rooms, a run of cells at a time, and sums them up.

mod classes;
mod labels;
#[cfg(test)]
mod tests;

use zerocopy::little_endian::U32;

use self::classes::Classes;
use self::labels::{Labels, RunIndex};
use super::bits::{ones, runs};
use super::place::{DIRECTIONS, Place};
use super::sheet::{EVEN_WEIGHT, NO_SHEET, Sheet};
use super::summary::{Face, InnerGate, MAX_FACES, MAX_INNER_GATES, Squeeze, Summary, packed};
use crate::Cell;
use crate::tile::TILE_SIDE;
use crate::wire::{self, Packed};

const SIDE: usize = TILE_SIDE as usize;

/// The rooms of a tile: its connected parts of about one cost, which may span several sheets.
///
/// A tile's rooms past the 255th count as one. That can promise a way where there is none, which
/// shows when its leg is planned, but it hides no way.
#[derive(Debug)]
pub struct Rooms {
    labels: Labels,
    /// By run.
    numbers: Vec<u8>,
    /// The bytes of its [`Summary`].
    pub summary: Vec<u8>,
    /// What it took to find them, in about nanoseconds.
    pub work: u32,
}

impl Rooms {
    /// Where grounds are too finely mixed for a summary, the most alike count as one.
    pub fn of(sheets: &[Sheet]) -> Self {
        let (mut classes, mut work) = (Classes::of(sheets), 0);
        loop {
            let mut labels = Labels::of(sheets, &classes);
            let exits = Exits::of(sheets, &classes, &labels);
            let gates = labels.gates(&exits.runs).filter(|gates| gates.len() <= MAX_INNER_GATES);
            work += labels.work();
            if gates.is_some() && exits.faces.len() <= MAX_FACES || !classes.coarsen() {
                return Self::numbered(labels, &classes, exits, &gates.unwrap_or_default(), work);
            }
        }
    }

    /// The room that holds a place of the tile, unless that is solid.
    pub fn at(&self, place: Place) -> Option<u8> {
        self.labels.run_at(place).map(|run| self.numbers[run as usize])
    }

    /// The rooms that the summary lists get the first numbers.
    fn numbered(
        mut labels: Labels,
        classes: &Classes,
        Exits { mut faces, mut squeezes, runs: exit_runs }: Exits,
        gates: &[(Place, [RunIndex; 2])],
        work: u32,
    ) -> Self {
        let (count, mut weights) = (labels.run_count(), Vec::<U32>::new());
        let mut by_root = vec![None; count];
        let mut number = |run: RunIndex, weights: &mut Vec<U32>| {
            let root = labels.root(run);
            *by_root[root as usize].get_or_insert_with(|| {
                if weights.len() <= u8::MAX.into() {
                    weights.push(classes.weight(labels.class(root)).into());
                }
                (weights.len() - 1) as u8
            })
        };
        let mut rooms = Vec::from_iter(exit_runs.iter().map(|&run| number(run, &mut weights)));
        let squeezed = rooms.drain(rooms.len() - squeezes.len()..);
        squeezes.iter_mut().zip(squeezed).for_each(|(squeeze, room)| squeeze.room = room);
        let gates = Vec::from_iter(gates.iter().map(|&(place, runs)| InnerGate {
            place: packed(place),
            rooms: runs.map(|run| number(run, &mut weights)),
        }));
        let listed = weights.iter().rposition(|&it| it != EVEN_WEIGHT).map_or(0, |last| last + 1);
        let numbers = (0..count as RunIndex).map(|run| number(run, &mut weights)).collect();
        // Only a tile with hundreds of storeys could lose a way here.
        squeezes.truncate(MAX_FACES);
        let lost = faces.drain(MAX_FACES.min(faces.len())..);
        rooms.truncate(rooms.len() - lost.flat_map(|face| runs(face.cells.get())).count());
        let parts = Summary {
            faces: Packed(&faces),
            rooms: Packed(&rooms),
            weights: Packed(&weights[..listed]),
            gates: Packed(&gates),
            squeezes: Packed(&squeezes),
        };
        let mut summary = Vec::new();
        wire::encode(&parts, &mut summary);
        labels.shrink();
        Self { labels, numbers, summary, work }
    }
}

/// The ways out of a tile.
#[derive(Default)]
struct Exits {
    faces: Vec<Face>,
    squeezes: Vec<Squeeze>,
    /// A run of cells in the room of each run of each face, and then of each squeeze.
    runs: Vec<RunIndex>,
}

impl Exits {
    fn of(sheets: &[Sheet], classes: &Classes, labels: &Labels) -> Self {
        let mut exits = Self::default();
        for (index, sheet) in (0..).zip(sheets) {
            for class in 0..classes.len() {
                let cells = sides(|y| classes.row(sheet, class, y));
                for (side, cells) in (0..).zip(cells) {
                    let face = Face { cells: cells.into(), side, sheet: index, far_sheet: index };
                    exits.add_faces(face, sheet);
                }
            }
            exits.add_squeezes(index, sheet);
        }
        let openings = exits
            .faces
            .iter()
            .flat_map(|&face| runs(face.cells.get()).map(move |(first, _)| face.place(first)));
        let places = openings.chain(exits.squeezes.iter().map(|squeeze| squeeze.ends()[0]));
        exits.runs = places.map(|place| labels.run_at(place).unwrap_or_default()).collect();
        exits
    }

    /// Parts the cells of a side by the sheets that they lead to.
    fn add_faces(&mut self, whole: Face, sheet: &Sheet) {
        let (first, mut regular) = (self.faces.len(), whole.cells.get());
        for offset in ones(if sheet.seams.is_some() { regular } else { 0 }) {
            let Some(steps) = sheet.steps(whole.place(offset).cell) else { continue };
            let (far_sheet, cell) = (steps[usize::from(whole.side)], 1 << offset);
            if far_sheet != whole.sheet {
                regular &= !cell;
                match self.faces[first..].iter_mut().find(|face| face.far_sheet == far_sheet) {
                    Some(face) => face.cells.set(face.cells.get() | cell),
                    None if far_sheet == NO_SHEET => {}
                    None => self.faces.push(Face { cells: cell.into(), far_sheet, ..whole }),
                }
            }
        }
        self.faces.extend((regular != 0).then_some(Face { cells: regular.into(), ..whole }));
    }

    fn add_squeezes(&mut self, index: u8, sheet: &Sheet) {
        for (cell, direction, far_sheet) in listed_steps(sheet) {
            let place = packed(Place { cell, sheet: index });
            let squeeze = Squeeze { place, direction: direction as u8, far_sheet, room: 0 };
            if direction >= 4 && !is_inside(squeeze.ends()[1].cell) {
                self.squeezes.push(squeeze);
            }
        }
    }
}

/// The cells along each side of a tile, given those of each row.
fn sides(row: impl Fn(usize) -> u64) -> [u64; 4] {
    let ends = (0..SIDE).map(|y| (y, row(y))).map(|(y, row)| [(row & 1) << y, row >> 63 << y]);
    let [west, east] = ends.fold([0; 2], |all, ends| [all[0] | ends[0], all[1] | ends[1]]);
    [row(0), row(SIDE - 1), west, east]
}

/// Each step from a seam of a sheet: its cell, its direction, and the sheet that it leads to.
fn listed_steps(sheet: &Sheet) -> impl Iterator<Item = (Cell, usize, u8)> {
    let rows = 0..if sheet.seams.is_some() { SIDE } else { 0 };
    let cells = rows.flat_map(|y| {
        ones(sheet.seam_row(y) & !sheet.solid.rows[y]).map(move |x| Cell::new(x as i32, y as i32))
    });
    cells.flat_map(|cell| {
        let steps = (0..DIRECTIONS.len()).zip(sheet.steps(cell).into_iter().flatten());
        steps.filter(|(_, far)| **far != NO_SHEET).map(move |(way, &far)| (cell, way, far))
    })
}

fn is_inside(cell: Cell) -> bool {
    (0..TILE_SIDE).contains(&cell.x) && (0..TILE_SIDE).contains(&cell.y)
}
