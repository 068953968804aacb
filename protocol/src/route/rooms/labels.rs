//! Connected components of a tile's runs of cells, by union-find.

use super::classes::Classes;
use super::{SIDE, is_inside, listed_steps};
use crate::Cell;
use crate::route::bits::runs;
use crate::route::place::{DIRECTIONS, Place};
use crate::route::sheet::Sheet;
use crate::tile::TILE_SIDE;

/// Two rooms have at most one gate in each square of this many cells.
const BLOCK_CELLS: i32 = 16;
/// With more contacts than this there are surely too many gates, and they are not sorted.
const MAX_CONTACTS: usize = 2048;

const ROW_WORK: u32 = 25;
const RUN_WORK: u32 = 20;
const CONTACT_WORK: u32 = 40;

pub type RunIndex = u32;

/// Cells of one class that follow each other in a row of a sheet.
#[derive(Debug, Clone, Copy)]
struct Run {
    first: u8,
    last: u8,
    class: u8,
}

/// A place of one run beside another, of another class.
type Contact = (Place, [RunIndex; 2]);

#[derive(Debug, Default)]
pub struct Labels {
    /// By sheet, row and column.
    runs: Vec<Run>,
    /// Where the runs of each row of each sheet start, and then where the last end.
    row_starts: Vec<RunIndex>,
    parents: Vec<RunIndex>,
    contacts: Vec<Contact>,
}

impl Labels {
    pub fn of(sheets: &[Sheet], classes: &Classes) -> Self {
        let mut labels = Self { row_starts: vec![0], ..Self::default() };
        for (index, sheet) in (0..).zip(sheets) {
            (0..SIDE).for_each(|y| labels.add_row(sheet, classes, index, y));
        }
        for (index, sheet) in (0..).zip(sheets) {
            for (cell, direction, far_sheet) in listed_steps(sheet) {
                let (dx, dy) = DIRECTIONS[direction];
                let near = Place { cell, sheet: index };
                let far = Place { cell: cell.shifted(dx, dy), sheet: far_sheet };
                if is_inside(far.cell)
                    && let Some((a, b)) = labels.run_at(near).zip(labels.run_at(far))
                    && !labels.join(a, b)
                {
                    labels.contacts.push((near, [a, b]));
                }
            }
        }
        labels
    }

    fn add_row(&mut self, sheet: &Sheet, classes: &Classes, index: u8, y: usize) {
        let start = self.runs.len();
        for class in 0..classes.len() {
            self.runs.extend(runs(classes.row(sheet, class, y)).map(|(first, length)| Run {
                first: first as u8,
                last: (first + length - 1) as u8,
                class,
            }));
        }
        if classes.len() > 1 {
            self.runs[start..].sort_unstable_by_key(|run| run.first);
        }
        let [start, end] = [start, self.runs.len()].map(|index| index as RunIndex);
        let mut above = if y == 0 { start } else { self.row_starts[self.row_starts.len() - 2] };
        self.parents.extend(start..end);
        self.row_starts.push(end);
        let place = |x: i32, y: usize| Place { cell: Cell::new(x, y as i32), sheet: index };
        for run in start..end {
            let Run { first, last, .. } = self.runs[run as usize];
            if run > start && self.runs[run as usize - 1].last + 1 == first {
                self.contacts.push((place(i32::from(first) - 1, y), [run - 1, run]));
            }
            while above < start && self.runs[above as usize].first <= last {
                let other = self.runs[above as usize];
                if other.last >= first && !self.join(above, run) {
                    let [low, high] = [first.max(other.first), last.min(other.last)].map(i32::from);
                    let blocks = low / BLOCK_CELLS..=high / BLOCK_CELLS;
                    let middles = blocks.map(|block| middle_of(block).clamp(low, high));
                    self.contacts.extend(middles.map(|x| (place(x, y - 1), [above, run])));
                }
                if other.last > last {
                    break;
                }
                above += 1;
            }
        }
    }

    /// Puts two runs in one room, if they are of one class.
    #[inline]
    fn join(&mut self, a: RunIndex, b: RunIndex) -> bool {
        let are_alike = self.class(a) == self.class(b);
        if are_alike {
            let (a, b) = (self.root(a), self.root(b));
            self.parents[a.max(b) as usize] = a.min(b);
        }
        are_alike
    }

    /// The run that stands for the room of `run`.
    #[inline]
    pub fn root(&mut self, mut run: RunIndex) -> RunIndex {
        while self.parents[run as usize] != run {
            self.parents[run as usize] = self.parents[self.parents[run as usize] as usize];
            run = self.parents[run as usize];
        }
        run
    }

    /// The places at which rooms meet, unless there are far too many. Of each block it takes the
    /// nearest to the middle, so that those on the two banks of a river face each other.
    pub fn gates(&mut self, exits: &[RunIndex]) -> Option<Vec<Contact>> {
        if !(1..=MAX_CONTACTS).contains(&self.contacts.len()) {
            return self.contacts.is_empty().then(Vec::new);
        }
        let mut gates = self.contacts.clone();
        self.absorb_dead_ends(&gates, exits);
        gates.retain_mut(|(_, runs)| {
            *runs = runs.map(|run| self.root(run));
            runs.sort_unstable();
            runs[0] != runs[1]
        });
        let block = |place: Place| [place.cell.x, place.cell.y].map(|along| along / BLOCK_CELLS);
        gates.sort_unstable_by_key(|&(place, rooms)| {
            let [x, y] = block(place).map(middle_of);
            (rooms, block(place), (place.cell.x - x).pow(2) + (place.cell.y - y).pow(2), place)
        });
        gates.dedup_by_key(|&mut (place, rooms)| (rooms, block(place)));
        Some(gates)
    }

    /// A room that leads only to one other, such as a pond, becomes a part of that.
    fn absorb_dead_ends(&mut self, contacts: &[Contact], exits: &[RunIndex]) {
        const SEVERAL: RunIndex = RunIndex::MAX;
        let mut neighbours = vec![None; self.runs.len()];
        for &run in exits {
            neighbours[self.root(run) as usize] = Some(SEVERAL);
        }
        for (_, runs) in contacts {
            let [a, b] = runs.map(|run| self.root(run));
            for (room, other) in [(a, b), (b, a)] {
                let known = &mut neighbours[room as usize];
                *known = Some(if known.is_none_or(|it| it == other) { other } else { SEVERAL });
            }
        }
        for (room, neighbour) in neighbours.into_iter().enumerate() {
            if let Some(neighbour) = neighbour.filter(|&it| it != SEVERAL) {
                self.parents[room] = self.root(neighbour);
            }
        }
    }

    /// The run that holds a place, taking this to be the tile that holds that.
    pub fn run_at(&self, Place { cell, sheet }: Place) -> Option<RunIndex> {
        let [x, y] = [cell.x, cell.y].map(|along| along.rem_euclid(TILE_SIDE) as u8);
        let row = usize::from(sheet) * SIDE + usize::from(y);
        let &[start, end] = self.row_starts.get(row..)?.first_chunk()?;
        let runs = &self.runs[start as usize..end as usize];
        let index = runs.partition_point(|run| run.last < x);
        runs.get(index).filter(|run| run.first <= x).map(|_| start + index as RunIndex)
    }

    #[inline]
    pub fn class(&self, run: RunIndex) -> u8 {
        self.runs[run as usize].class
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    pub fn work(&self) -> u32 {
        ROW_WORK * self.row_starts.len() as u32
            + RUN_WORK * self.runs.len() as u32
            + CONTACT_WORK * self.contacts.len().min(MAX_CONTACTS) as u32
    }

    /// Lets go of all that [`run_at`](Self::run_at) does not need.
    pub fn shrink(&mut self) {
        (self.parents, self.contacts) = Default::default();
    }
}

fn middle_of(block: i32) -> i32 {
    block * BLOCK_CELLS + BLOCK_CELLS / 2
}
