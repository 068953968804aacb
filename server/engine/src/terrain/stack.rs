//! All that one tile holds.

use std::sync::{Arc, LazyLock};

use npcgrid_protocol::tile::Tile;
use npcgrid_protocol::{Blob, Cell};

use super::relief::Span;
use super::sheet::Sheet;
use crate::ground::{BUILT_IN_GROUNDS, Ground, GroundSet};

/// The tiles that are wholly of one built-in ground, which every level shares.
pub(super) static UNIFORM: LazyLock<[Arc<Stack>; 3]> = LazyLock::new(|| {
    BUILT_IN_GROUNDS.map(|ground| Arc::new(Stack::new(Sheet::filled(ground), Vec::new())))
});

/// The sheets of one tile. It never changes, so levels can share it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stack {
    /// Apart from the rest, so that a flat map is one load nearer.
    first: Sheet,
    rest: Box<[Sheet]>,
    grounds: GroundSet,
    blob: Option<Blob>,
}

impl Stack {
    pub(super) fn new(first: Sheet, rest: Vec<Sheet>) -> Self {
        let planes = [&first].into_iter().chain(&rest).flat_map(|sheet| &sheet.planes);
        let grounds = planes.map(|&(ground, _)| ground).collect();
        let has_blob = first.relief.is_none() && first.solid != Tile::OPEN;
        Self { blob: has_blob.then(|| first.solid.to_blob()), first, rest: rest.into(), grounds }
    }

    /// The first sheet, which is all there is of a flat tile.
    #[inline]
    pub fn first(&self) -> &Sheet {
        &self.first
    }

    /// Every sheet. They are in no order of height.
    #[inline]
    pub fn sheets(&self) -> impl Iterator<Item = &Sheet> + Clone {
        std::iter::once(&self.first).chain(&self.rest)
    }

    /// How many sheets there are.
    #[inline]
    pub fn sheet_count(&self) -> usize {
        1 + self.rest.len()
    }

    /// The spans over a cell, in no order. A flat tile has none.
    #[inline]
    pub fn spans(&self, cell: Cell) -> impl Iterator<Item = Span> {
        self.sheets().filter_map(move |sheet| {
            let relief = sheet.relief().filter(|relief| relief.present().is_solid(cell))?;
            Some(relief.span(cell, sheet.ground(cell)))
        })
    }

    /// The grounds that its sheets have [planes](Sheet::planes) for.
    #[inline]
    pub fn grounds(&self) -> GroundSet {
        self.grounds
    }

    /// The solid cells of a flat tile as they travel, unless it has none.
    #[inline]
    pub fn blob(&self) -> Option<&Blob> {
        self.blob.as_ref()
    }

    /// What it counts as against the limit on tiles.
    pub(super) fn weight(&self) -> usize {
        self.sheet_count() + (self.grounds & GroundSet::NAMED).iter().count()
    }

    /// A copy in which `paint` has been let at each sheet, with its index.
    pub(super) fn repainted(&self, mut paint: impl FnMut(usize, &mut Sheet)) -> Self {
        let (mut first, mut rest) = (self.first.clone(), self.rest.to_vec());
        for (index, sheet) in std::iter::once(&mut first).chain(&mut rest).enumerate() {
            paint(index, sheet);
        }
        Self::new(first, rest)
    }

    /// The cells in which it differs from `other`, which has the same spans.
    pub(super) fn differences(&self, other: &Self) -> Tile {
        let mut differences = Tile::OPEN;
        let grounds = self.grounds | other.grounds | GroundSet::of(Ground::Open);
        for (ours, theirs) in self.sheets().zip(other.sheets()) {
            for ground in grounds.iter() {
                let pairs =
                    ours.cells_of(ground).rows.into_iter().zip(theirs.cells_of(ground).rows);
                differences.rows.iter_mut().zip(pairs).for_each(|(row, (a, b))| *row |= a ^ b);
            }
        }
        differences
    }
}
