//! What stands or lies on the cells of a subworld, kept so that vision can scan a row at a time.

use rustc_hash::FxHashMap;

use crate::game::point::Cell;

/// The furthest that anyone sees, so that a row of the view fits one word.
pub const MAX_VISION_CELLS: i32 = 31;

/// At most one `T` for each cell. An empty cell costs one bit.
#[derive(Debug)]
pub struct Layer<T> {
    size: [i32; 2],
    /// Row by row, with a spare word so that any 64 bits can be read from two.
    taken: Vec<u64>,
    entries: FxHashMap<u32, T>,
}

impl<T> Layer<T> {
    pub fn new(size: [i32; 2]) -> Self {
        let taken = vec![0; (size[0] * size[1]) as usize / 64 + 2];
        Self { size, taken, entries: FxHashMap::default() }
    }

    fn index(&self, [x, y]: Cell) -> u32 {
        debug_assert!((0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&y));
        (y * self.size[0] + x) as u32
    }

    pub fn has(&self, cell: Cell) -> bool {
        let index = self.index(cell);
        self.taken[index as usize / 64] >> (index % 64) & 1 == 1
    }

    pub fn get(&self, cell: Cell) -> Option<&T> {
        self.has(cell).then(|| self.entries.get(&self.index(cell)))?
    }

    pub fn insert(&mut self, cell: Cell, entry: T) {
        let index = self.index(cell);
        self.taken[index as usize / 64] |= 1 << (index % 64);
        self.entries.insert(index, entry);
    }

    pub fn remove(&mut self, cell: Cell) -> Option<T> {
        let index = self.index(cell);
        self.taken[index as usize / 64] &= !(1 << (index % 64));
        self.entries.remove(&index)
    }

    /// Every entry, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, &T)> {
        let words = (0..).step_by(64).zip(&self.taken);
        let indices = words.flat_map(|(first, &word)| ones(word).map(move |bit| first + bit));
        indices.map(|at| ([at % self.size[0], at / self.size[0]], &self.entries[&(at as u32)]))
    }

    /// The taken cells of row `y` that are at most `reach` columns from `x`.
    fn row(&self, [x, y]: Cell, reach: i32) -> impl Iterator<Item = Cell> + use<T> {
        let (first, last) = ((x - reach).max(0), (x + reach).min(self.size[0] - 1));
        let mut window = 0;
        if (0..self.size[1]).contains(&y) {
            let index = self.index([first, y]) as usize;
            let [low, high] = [0, 1].map(|next| u128::from(self.taken[index / 64 + next]));
            window = ((high << 64 | low) >> (index % 64)) as u64 & ((2 << (last - first)) - 1);
        }
        ones(window).map(move |bit| [first + bit, y])
    }

    /// The taken cells within `radius` of `from`, which is at most [`MAX_VISION_CELLS`].
    pub fn around(&self, from: Cell, radius: i32) -> impl Iterator<Item = Cell> {
        let square =
            (-radius..=radius).flat_map(move |dy| self.row([from[0], from[1] + dy], radius));
        square.filter(move |&cell| squared_distance(from, cell) <= radius * radius)
    }

    /// The nearest of those that is `wanted`. Only a cell nearer than the best so far is asked about.
    pub fn nearest(&self, from: Cell, radius: i32, wanted: impl Fn(Cell) -> bool) -> Option<Cell> {
        let (mut best, mut bound) = (None, radius * radius + 1);
        // The rows from the middle outwards: 0, 1, -1, 2, -2 and so on.
        for dy in (1..).map(|turn| if turn % 2 == 0 { turn / 2 } else { -(turn / 2) }) {
            if dy * dy >= bound {
                break;
            }
            for cell in self.row([from[0], from[1] + dy], radius) {
                let distance = squared_distance(from, cell);
                if distance < bound && wanted(cell) {
                    (best, bound) = (Some(cell), distance);
                }
            }
        }
        best
    }
}

pub fn squared_distance(from: Cell, to: Cell) -> i32 {
    (to[0] - from[0]).pow(2) + (to[1] - from[1]).pow(2)
}

/// The places of the bits that are set, lowest first.
fn ones(mut word: u64) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as i32);
        word &= word.wrapping_sub(1);
        bit
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn a_scan_finds_what_looking_at_every_cell_finds() {
        let mut random = Random::new(3);
        for _ in 0..300 {
            let size = [(); 2].map(|()| 1 + random.below(90) as i32);
            let (radius, count) = (random.below(32) as i32, random.below(60));
            let mut draw = || size.map(|side| random.below(side as usize) as i32);
            let (mut layer, mut cells) =
                (Layer::new(size), Vec::from_iter((0..count).map(|_| draw())));
            cells.iter().for_each(|&cell| layer.insert(cell, ()));
            cells.sort_by_key(|&[x, y]| [y, x]);
            cells.dedup();
            assert_eq!(Vec::from_iter(layer.iter().map(|(cell, ())| cell)), cells);

            let from = draw();
            let distance = |cell| squared_distance(from, cell);
            cells.retain(|&cell| distance(cell) <= radius * radius);
            assert_eq!(Vec::from_iter(layer.around(from, radius)), cells);
            let wanted = |[x, _]: Cell| x % 3 != 0;
            let least = cells.into_iter().filter(|&cell| wanted(cell)).map(distance).min();
            assert_eq!(layer.nearest(from, radius, wanted).map(distance), least);
        }
    }
}
