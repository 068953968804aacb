//! Records stored eight to a block, field by field, so that one SIMD load reads a field of all eight.

use std::fmt::Debug;

use npcgrid_protocol::law::Law;
use npcgrid_protocol::{JobId, Origin, Vec2};

use crate::clock::Stamp;
use crate::position::Spot;
use crate::rules::Kind;
use crate::world::Slot;

pub(crate) const LANES: usize = 8;

/// A value of which eight can be stored side by side.
pub(crate) trait Columnar: Copy + Default {
    type Block: Copy + Default + Debug;

    fn get(block: &Self::Block, lane: usize) -> Self;

    fn put(self, block: &mut Self::Block, lane: usize);
}

/// A list of records, of which the record `index` is in lane `index % 8` of block `index / 8`.
/// The lanes past the last hold the default.
#[derive(Debug, Default)]
pub(crate) struct Columns<T: Columnar> {
    pub(crate) blocks: Vec<T::Block>,
}

impl<T: Columnar> Columns<T> {
    /// Only the fields that the caller goes on to use are read.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> T {
        T::get(&self.blocks[index / LANES], index % LANES)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, record: T) {
        record.put(&mut self.blocks[index / LANES], index % LANES);
    }

    /// Where a record is, for changing one field of it.
    #[inline(always)]
    pub(crate) fn lane(&mut self, index: usize) -> (&mut T::Block, usize) {
        (&mut self.blocks[index / LANES], index % LANES)
    }

    pub(crate) fn swap(&mut self, one: usize, other: usize) {
        let record = self.get(one);
        self.set(one, self.get(other));
        self.set(other, record);
    }

    /// Makes sure of a lane for each of `len` records.
    pub(crate) fn cover(&mut self, len: usize) {
        self.blocks.resize(len.div_ceil(LANES), T::Block::default());
    }

    pub(crate) fn reserve(&mut self, len: usize) {
        self.blocks.reserve(len.div_ceil(LANES).saturating_sub(self.blocks.len()));
    }
}

/// Declares a record, and the block that holds eight of them.
macro_rules! columnar {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident in $block:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default)]
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $type,)*
        }

        #[derive(Debug, Clone, Copy, Default)]
        #[repr(align(32))]
        $vis struct $block {
            $($field_vis $field: <$type as $crate::columns::Columnar>::Block,)*
        }

        impl $crate::columns::Columnar for $name {
            type Block = $block;

            #[inline(always)]
            fn get(block: &$block, lane: usize) -> Self {
                Self { $($field: $crate::columns::Columnar::get(&block.$field, lane),)* }
            }

            #[inline(always)]
            fn put(self, block: &mut $block, lane: usize) {
                $($crate::columns::Columnar::put(self.$field, &mut block.$field, lane);)*
            }
        }
    };
}

pub(crate) use columnar;

/// Values that take one column.
macro_rules! single {
    ($($type:ty),*) => {$(
        impl $crate::columns::Columnar for $type {
            type Block = [Self; $crate::columns::LANES];

            #[inline(always)]
            fn get(block: &Self::Block, lane: usize) -> Self {
                block[lane]
            }

            #[inline(always)]
            fn put(self, block: &mut Self::Block, lane: usize) {
                block[lane] = self;
            }
        }
    )*};
}

pub(crate) use single;

/// Values that take two.
macro_rules! pair {
    ($($type:ty { $first:ident, $second:ident }: $number:ty),*) => {$(
        impl Columnar for $type {
            type Block = [[$number; LANES]; 2];

            #[inline(always)]
            fn get(block: &Self::Block, lane: usize) -> Self {
                Self { $first: block[0][lane], $second: block[1][lane] }
            }

            #[inline(always)]
            fn put(self, block: &mut Self::Block, lane: usize) {
                (block[0][lane], block[1][lane]) = (self.$first, self.$second);
            }
        }
    )*};
}

single!(bool, u32, f32, JobId, Kind, Option<Origin>, Slot, Stamp);
pair!(Spot { x, y }: i32, Vec2 { x, y }: f32, Law { weight, decay }: f32);

impl<T: Columnar, const N: usize> Columnar for [T; N]
where
    Self: Default,
    [T::Block; N]: Default,
{
    type Block = [T::Block; N];

    #[inline(always)]
    fn get(block: &Self::Block, lane: usize) -> Self {
        std::array::from_fn(|index| T::get(&block[index], lane))
    }

    #[inline(always)]
    fn put(self, block: &mut Self::Block, lane: usize) {
        for (value, column) in self.into_iter().zip(block) {
            value.put(column, lane);
        }
    }
}
