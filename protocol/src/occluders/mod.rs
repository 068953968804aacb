//! What blocks sight, as it travels where one bit for each square metre cannot say it.
//!
//! A square **block** of cells is one blob: a quadtree whose leaves list the gaps through which a
//! line may pass. Open ground is a few large leaves however small its cells are, and parts that are
//! alike are stored once. Whatever a leaf rounds, it rounds towards solid.

mod build;

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{I32, U16};

use crate::tile::TILE_SIDE;
use crate::wire::{self, Packed, WireError, records};
use crate::{Blob, Cell, MAX_BLOB_BYTES};

/// A block of level `n` is `2^n` cells wide. The smallest is a tile.
pub const BLOCK_LEVELS: std::ops::RangeInclusive<u8> = TILE_SIDE.ilog2() as u8..=11;
/// The steps of height in a metre.
pub const HEIGHT_STEPS_PER_METRE: f32 = 256.0;

records! {
    /// An open space over a leaf, in steps of height. All that is in no gap is solid.
    pub struct Gap {
        /// Where feet are.
        pub floor: I32,
        /// The lowest that a line passes. Under a hedge it is well over the floor.
        pub bottom: I32,
        /// The highest.
        pub top: I32,
    }
}

impl Gap {
    const SKY: i32 = 1 << 29;
    /// Open at every height.
    pub const AIR: Self = Self::new(-Self::SKY, -Self::SKY, Self::SKY);

    /// A gap from its three heights, none of them beyond those of [`AIR`](Self::AIR).
    pub const fn new(floor: i32, bottom: i32, top: i32) -> Self {
        Self { floor: I32::new(floor), bottom: I32::new(bottom), top: I32::new(top) }
    }

    /// The lowest that a line passes which ends here, and so is inside any hedge.
    #[inline]
    pub fn base(&self) -> i32 {
        self.floor.get().min(self.bottom.get())
    }
}

/// Set in a node that is the number of a column. Any other is the number of a branch.
const LEAF: u16 = 1 << 15;

/// One block, read in place. A node that points nowhere is solid, so no bytes need checking.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Occluders<'a> {
    root: u16,
    /// The nodes of the four quarters of a square, row by row.
    #[serde(borrow)]
    branches: Packed<'a, [U16; 4]>,
    /// Where each column's gaps start and end.
    columns: Packed<'a, [U16; 2]>,
    gaps: Packed<'a, Gap>,
}

impl<'a> Occluders<'a> {
    /// Reads a blob.
    pub fn read(blob: &'a Blob) -> Result<Self, WireError> {
        wire::decode(blob.bytes(), MAX_BLOB_BYTES)
    }

    /// Whether it hides nothing.
    pub fn is_clear(&self) -> bool {
        self.column(self.root) == [Gap::AIR]
    }

    /// The level of the leaf that holds `cell`, and its gaps from the lowest up, taking this to be
    /// the block of `level` that holds it.
    #[inline]
    pub fn leaf(&self, mut level: u8, Cell { x, y }: Cell) -> (u8, &'a [Gap]) {
        let mut node = self.root;
        while level > 0
            && let Some(quarters) = self.quarters(node)
        {
            level -= 1;
            node = quarters[(2 * (y >> level & 1) + (x >> level & 1)) as usize].get();
        }
        (level, self.column(node))
    }

    #[inline]
    fn quarters(&self, node: u16) -> Option<&'a [U16; 4]> {
        self.branches.0.get(usize::from(node))
    }

    #[inline]
    fn column(&self, node: u16) -> &'a [Gap] {
        let ends = self.columns.get(usize::from(node ^ LEAF));
        ends.and_then(|&[start, end]| self.gaps.0.get(start.into()..end.into())).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Rect;

    const HEADROOM: i32 = 512;

    /// A tile whose cells each have the gaps that `column` gives.
    fn tile(column: impl Fn(Cell) -> Vec<Gap>) -> Blob {
        Occluders::from_fn(HEADROOM, |cells, gaps| {
            gaps.extend(if cells.area() == 1 { column(cells.min) } else { vec![] });
            cells.area() == 1
        })
    }

    fn join(quarters: [&Blob; 4], level: u8) -> Blob {
        Occluders::join(HEADROOM, quarters.map(|blob| Occluders::read(blob).unwrap()), level).0
    }

    fn cells(level: u8) -> impl Iterator<Item = Cell> {
        Rect::at(Cell::default()).in_cells(1 << level).cells()
    }

    /// Noise, from 0 to 255.
    fn noise(seed: u32, Cell { x, y }: Cell) -> i32 {
        blake3::hash([seed, x as u32, y as u32].map(u32::to_le_bytes).as_flattened()).as_bytes()[0]
            .into()
    }

    #[test]
    fn walls_are_kept_cell_for_cell_and_what_repeats_is_stored_once() {
        let is_wall = |Cell { x, y }| x % 64 == 13 || (x % 2 == 0 && y % 2 == 0 && y % 64 > 40);
        let mut block = tile(|cell| if is_wall(cell) { vec![] } else { vec![Gap::AIR] });
        for level in 7..=11 {
            block = join([&block; 4], level);
        }
        assert!(block.bytes().len() < 300, "{block:?}");
        let block = Occluders::read(&block).unwrap();
        for cell in cells(8).map(|cell| cell.shifted(1024, 512)) {
            assert_eq!(block.leaf(11, cell).1.is_empty(), is_wall(cell), "{cell:?}");
        }
        assert!(
            !block.is_clear() && Occluders::read(&tile(|_| vec![Gap::AIR])).unwrap().is_clear()
        );
    }

    #[test]
    fn a_block_that_would_be_too_large_grows_coarser_and_opens_nothing_that_was_solid() {
        let column = |cell| {
            let storey = |number: u32| {
                let floor = 4000 * number as i32 + 4 * noise(number, cell);
                Gap::new(floor, floor, floor + 2000 + noise(9, cell))
            };
            Vec::from_iter((0..3).map(storey))
        };
        let tiles = [(0, 0), (64, 0), (0, 64), (64, 64)]
            .map(|(x, y)| tile(|cell| column(cell.shifted(x, y))));
        let block = join(tiles.each_ref(), 7);
        let block = Occluders::read(&block).unwrap();
        for cell in cells(7) {
            let (level, gaps) = block.leaf(7, cell);
            assert!(level > 0 && gaps.len() == 3, "{cell:?}");
            for (kept, real) in gaps.iter().zip(column(cell)) {
                assert!(kept.bottom.get() >= real.bottom.get() && kept.top.get() <= real.top.get());
            }
        }
    }

    proptest! {
        #[test]
        fn a_damaged_block_is_refused_or_read(damage in any::<[(prop::sample::Index, u8); 4]>()) {
            let blob = tile(|cell| vec![Gap::AIR; usize::from(cell.x != cell.y / 2)]);
            let mut bytes = blob.bytes().to_vec();
            damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
            if let Ok(block) = Occluders::read(&Blob::new(&bytes)) {
                prop_assert!(cells(6).all(|cell| block.leaf(6, cell).0 <= 6));
            }
        }
    }
}
