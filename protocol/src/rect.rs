//! Rectangles of cells, or of squares of cells.

use serde::{Deserialize, Serialize};

use crate::Cell;

/// The cells from `min` to `max`, both included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The least column and row.
    pub min: Cell,
    /// The greatest column and row.
    pub max: Cell,
}

impl Rect {
    /// Every cell: what changes when a layer is replaced or cleared.
    pub const EVERYWHERE: Self =
        Self { min: Cell::new(i32::MIN, i32::MIN), max: Cell::new(i32::MAX, i32::MAX) };

    /// One cell.
    #[inline]
    pub const fn at(cell: Cell) -> Self {
        Self { min: cell, max: cell }
    }

    /// The number of columns, or 0 if `max` is before `min`.
    #[inline]
    pub fn width(self) -> u64 {
        (i64::from(self.max.x) - i64::from(self.min.x) + 1).max(0) as u64
    }

    /// The number of rows, or 0 if `max` is before `min`.
    #[inline]
    pub fn height(self) -> u64 {
        (i64::from(self.max.y) - i64::from(self.min.y) + 1).max(0) as u64
    }

    /// The number of cells.
    #[inline]
    pub fn area(self) -> u64 {
        self.width().saturating_mul(self.height())
    }

    /// Whether `cell` is one of them.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x) && (self.min.y..=self.max.y).contains(&cell.y)
    }

    /// Whether the two share a cell.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.intersection(other).area() > 0
    }

    /// The cells in both, which may be none.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: greatest(self.min, other.min), max: least(self.max, other.max) }
    }

    /// The least rectangle that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: least(self.min, other.min), max: greatest(self.max, other.max) }
    }

    /// Wider by `margin` on every side.
    #[inline]
    pub fn grown(self, margin: i32) -> Self {
        let moved =
            |cell: Cell, by| Cell::new(cell.x.saturating_add(by), cell.y.saturating_add(by));
        Self { min: moved(self.min, -margin), max: moved(self.max, margin) }
    }

    /// The squares of `side` cells that this touches, counted in squares.
    #[inline]
    pub fn in_squares(self, side: i32) -> Self {
        let square = |cell: Cell| Cell::new(cell.x.div_euclid(side), cell.y.div_euclid(side));
        Self { min: square(self.min), max: square(self.max) }
    }

    /// The cells of these squares of `side` cells: the reverse of [`in_squares`](Self::in_squares).
    #[inline]
    pub fn in_cells(self, side: i32) -> Self {
        let first = |square: Cell| Cell::new(square.x * side, square.y * side);
        Self { min: first(self.min), max: first(self.max).shifted(side - 1, side - 1) }
    }

    /// Each cell, row by row.
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let Self { min, max } = self;
        (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| Cell::new(x, y)))
    }
}

#[inline]
fn least(a: Cell, b: Cell) -> Cell {
    Cell::new(a.x.min(b.x), a.y.min(b.y))
}

#[inline]
fn greatest(a: Cell, b: Cell) -> Cell {
    Cell::new(a.x.max(b.x), a.y.max(b.y))
}
