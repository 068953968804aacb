//! Which of a tile's weights count as one.

use super::SIDE;
use crate::route::sheet::{EVEN_WEIGHT, Sheet, Weight};

/// Weights, each with its number of cells, in classes from the cheapest up. There is at least one.
#[derive(Debug)]
pub struct Classes(Vec<Vec<(Weight, u32)>>);

impl Classes {
    pub fn of(sheets: &[Sheet]) -> Self {
        let mut weights = Vec::from_iter(sheets.iter().flat_map(Sheet::weights));
        weights.sort_unstable();
        weights.dedup();
        if weights.len() <= 1 {
            return Self(vec![vec![(EVEN_WEIGHT, 1)]]);
        }
        let count = |weight| {
            let rows =
                sheets.iter().flat_map(|sheet| (0..SIDE).map(move |y| sheet.row_of(weight, y)));
            (weight, rows.map(u64::count_ones).sum())
        };
        let mut counts = Vec::from_iter(weights.into_iter().map(count));
        if counts.iter().any(|&(_, cells)| cells > 0) {
            counts.retain(|&(_, cells)| cells > 0);
        }
        Self(counts.into_iter().map(|weight| vec![weight]).collect())
    }

    pub fn len(&self) -> u8 {
        self.0.len() as u8
    }

    /// The cells of a class in one row of a sheet.
    #[inline]
    pub fn row(&self, sheet: &Sheet, class: u8, y: usize) -> u64 {
        let weights = self.0[usize::from(class)].iter();
        weights.fold(0, |row, &(weight, _)| row | sheet.row_of(weight, y))
    }

    /// The harmonic mean, since a route through mixed ground picks out the cheaper cells.
    pub fn weight(&self, class: u8) -> Weight {
        let weights = self.0[usize::from(class)].iter();
        let (cells, speed) = weights.fold((0.0, 0.0), |(all, speed), &(weight, cells)| {
            (all + f64::from(cells), speed + f64::from(cells) / f64::from(weight))
        });
        ((cells / speed + 0.5) as Weight).max(1)
    }

    /// Merges the most alike until a third fewer are left, unless there is only one.
    pub fn coarsen(&mut self) -> bool {
        let count = self.len();
        while self.len() > (2 * u16::from(count) / 3).max(1) as u8 {
            let ratio = |upper| f64::from(self.weight(upper)) / f64::from(self.weight(upper - 1));
            let upper = (1..self.len()).min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
            let upper = usize::from(upper.unwrap_or(1));
            let weights = self.0.remove(upper);
            self.0[upper - 1].extend(weights);
        }
        count > 1
    }
}
