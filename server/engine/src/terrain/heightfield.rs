//! The spans of one tile as a baker makes them, and how they are cut into sheets.

use std::ops::Range;
use std::sync::Arc;

use npcgrid_protocol::tile::{TILE_SIDE, Tile};
use npcgrid_protocol::{Cell, Rect};

use super::level::{Level, Tiles, tiles_over};
use super::relief::{Relief, Span};
use super::sheet::Sheet;
use super::stack::Stack;
use crate::ground::GroundSet;
use crate::position::{Height, MAX_HEIGHT_METRES};
use crate::rules::WorldRules;

/// The most spans over one cell.
pub const MAX_SPANS_PER_CELL: usize = 64;
/// The most [slack](Span::slack).
pub const MAX_SLACK: Height = Height(1 << 16);

const SIDE: usize = TILE_SIDE as usize;
const CELLS: usize = SIDE * SIDE;

/// Why some spans are no heightfield.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HeightfieldError {
    /// One cell has too many.
    #[error("more than {MAX_SPANS_PER_CELL} floors lie over one another")]
    TooManySpans,
    /// A floor or a ceiling is too high or too low.
    #[error("a height is more than {MAX_HEIGHT_METRES} metres from zero")]
    OutOfRange,
    /// They overlap, or are not in rising order.
    #[error("the floors over a cell overlap")]
    Overlap,
}

/// The spans of one tile, cell by cell.
#[derive(Debug)]
pub struct Heightfield {
    spans: Vec<Span>,
    /// Where each cell's spans start, and then where the last one's end.
    starts: Vec<u32>,
}

impl Heightfield {
    /// `fill` appends the spans over each cell, from the lowest up. It is called row by row, with
    /// cells that count from the tile's least corner.
    pub fn from_fn(mut fill: impl FnMut(Cell, &mut Vec<Span>)) -> Result<Self, HeightfieldError> {
        let (mut spans, mut starts) = (Vec::with_capacity(CELLS), Vec::with_capacity(CELLS + 1));
        for index in 0..CELLS {
            let start = spans.len();
            starts.push(start as u32);
            fill(cell_at(index), &mut spans);
            check(&spans[start..])?;
        }
        starts.push(spans.len() as u32);
        Ok(Self { spans, starts })
    }

    /// How many spans it has.
    pub fn span_count(&self) -> usize {
        self.spans.len()
    }

    /// Cuts it into sheets.
    pub fn into_stack(self, world: &WorldRules) -> Stack {
        let mut cutter = Cutter {
            is_cut: vec![false; self.spans.len()],
            left: self.spans.len(),
            chosen: vec![None; CELLS],
            due: Vec::new(),
            field: &self,
            world,
        };
        let first = cutter.next_sheet();
        let rest = std::iter::from_fn(|| (cutter.left > 0).then(|| cutter.next_sheet()));
        Stack::new(first, rest.collect())
    }

    fn column(&self, cell: usize) -> Range<usize> {
        self.starts[cell] as usize..self.starts[cell + 1] as usize
    }
}

/// The level whose spans over each of `cells` are those that `fill` appends, from the lowest up.
pub fn level_from_fn(
    world: &WorldRules,
    cells: Rect,
    mut fill: impl FnMut(Cell, &mut Vec<Span>),
) -> Result<Level, HeightfieldError> {
    let stacks = tiles_over(cells).map(|at| {
        let field = Heightfield::from_fn(|Cell { x, y }, spans| {
            let cell = at.origin().shifted(x, y);
            if cells.contains(cell) {
                fill(cell, spans);
            }
        });
        Ok((at, Arc::new(field?.into_stack(world))))
    });
    let mut tiles = Tiles::baked(world, false);
    tiles.extend(stacks.collect::<Result<Vec<_>, _>>()?);
    Ok(tiles.into())
}

fn check(column: &[Span]) -> Result<(), HeightfieldError> {
    let limit = Height::from_metres(MAX_HEIGHT_METRES.into());
    let holds = |height: Height| (-limit.0..=limit.0).contains(&height.0);
    let is_in_range = |span: &Span| {
        holds(span.floor)
            && (span.ceiling == Span::SKY || holds(span.ceiling))
            && (Height(0)..=MAX_SLACK).contains(&span.slack)
    };
    let rises = column.windows(2).all(|pair| pair[0].ceiling <= pair[1].floor);
    if column.len() > MAX_SPANS_PER_CELL {
        Err(HeightfieldError::TooManySpans)
    } else if !column.iter().all(is_in_range) {
        Err(HeightfieldError::OutOfRange)
    } else if !rises || column.iter().any(|span| span.floor >= span.ceiling) {
        Err(HeightfieldError::Overlap)
    } else {
        Ok(())
    }
}

fn cell_at(index: usize) -> Cell {
    Cell::new((index % SIDE) as i32, (index / SIDE) as i32)
}

fn neighbours(cell: usize) -> impl Iterator<Item = usize> {
    let (x, y) = (cell % SIDE, cell / SIDE);
    let west = (x > 0).then(|| cell - 1);
    let north = (y > 0).then(|| cell - SIDE);
    let (east, south) = ((x + 1 < SIDE).then_some(cell + 1), (y + 1 < SIDE).then_some(cell + SIDE));
    [west, north, east, south].into_iter().flatten()
}

/// Takes one sheet after another off a heightfield. Each floods as far as it can, so that there are
/// few seams at which a body passes from one sheet to another.
struct Cutter<'a> {
    field: &'a Heightfield,
    world: &'a WorldRules,
    /// By span.
    is_cut: Vec<bool>,
    left: usize,
    /// By cell: the span that the sheet in hand has there.
    chosen: Vec<Option<u32>>,
    due: Vec<usize>,
}

impl Cutter<'_> {
    fn next_sheet(&mut self) -> Sheet {
        self.chosen.fill(None);
        // What no body stands on has no neighbours to agree with, and fills the holes.
        for has_ground in [true, false] {
            for cell in 0..CELLS {
                for span in self.field.column(cell) {
                    if self.field.spans[span].ground.is_some() == has_ground
                        && self.take(cell, span)
                    {
                        self.flood(cell);
                    }
                }
            }
        }
        self.sheet()
    }

    /// Adds a span to the sheet, unless that would overlap itself or gain a cliff.
    fn take(&mut self, cell: usize, span: usize) -> bool {
        if self.is_cut[span] || self.chosen[cell].is_some() {
            return false;
        }
        let ours = &self.field.spans[span];
        let is_cliff = |other: &Span| other.ground.is_some() && !ours.joins(other, self.world);
        if ours.ground.is_some() && neighbours(cell).filter_map(|it| self.span(it)).any(is_cliff) {
            return false;
        }
        (self.is_cut[span], self.chosen[cell]) = (true, Some(span as u32));
        self.left -= 1;
        true
    }

    /// Breadth first, so that a sheet that winds over itself is cut along a short seam.
    fn flood(&mut self, seed: usize) {
        self.due.clear();
        self.due.push(seed);
        let mut done = 0;
        while let Some(&cell) = self.due.get(done) {
            done += 1;
            let Some(&ours) = self.span(cell) else { continue };
            for next in neighbours(cell) {
                let joins = |&span: &usize| ours.joins(&self.field.spans[span], self.world);
                if self.chosen[next].is_none()
                    && let Some(span) = self.field.column(next).find(joins)
                    && self.take(next, span)
                {
                    self.due.push(next);
                }
            }
        }
    }

    fn span(&self, cell: usize) -> Option<&Span> {
        self.chosen[cell].map(|span| &self.field.spans[span as usize])
    }

    fn sheet(&self) -> Sheet {
        let cells_where = |holds: &dyn Fn(&Span) -> bool| {
            let bit = |x, y| u64::from(self.span(y * SIDE + x).is_some_and(holds)) << x;
            Tile { rows: std::array::from_fn(|y| (0..SIDE).map(|x| bit(x, y)).sum()) }
        };
        let spans = Vec::from_iter((0..CELLS).filter_map(|cell| self.span(cell).copied()));
        let relief = Some(Box::new(Relief::new(cells_where(&|_| true), &spans)));
        let mut sheet = Sheet { solid: Tile::SOLID, planes: Vec::new(), relief };
        let grounds: GroundSet = spans.iter().filter_map(|span| span.ground).collect();
        for ground in grounds.iter() {
            sheet.paint(&cells_where(&|span| span.ground == Some(ground)), ground);
        }
        sheet
    }
}
