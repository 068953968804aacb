//! Records stored eight to a block, field by field, so that one SIMD load reads a field of all eight.

use std::fmt::Debug;

use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::{JobId, Origin, Vec2};

use crate::clock::Stamp;
use crate::position::Spot;
use crate::slot::Slot;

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
    len: usize,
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
}

/// A change to the rows of a table. Tables that are given the same changes stay in step.
#[derive(Debug, Clone, Copy)]
pub(crate) enum RowChange {
    /// Makes room for this many more rows.
    Reserve(usize),
    /// Adds a row that holds the default.
    Push,
    Swap(usize, usize),
    Pop,
}

impl RowChange {
    pub(crate) fn apply_to_rows<T: Default>(self, rows: &mut Vec<T>) {
        match self {
            Self::Reserve(more) => rows.reserve(more),
            Self::Push => rows.push(T::default()),
            Self::Swap(one, other) => rows.swap(one, other),
            Self::Pop => drop(rows.pop()),
        }
    }

    pub(crate) fn apply_to_columns<T: Columnar>(self, columns: &mut Columns<T>) {
        match self {
            Self::Reserve(more) => {
                columns.blocks.reserve((columns.len + more).div_ceil(LANES) - columns.blocks.len());
            }
            Self::Push => columns.len += 1,
            Self::Swap(one, other) => {
                let record = columns.get(one);
                columns.set(one, columns.get(other));
                columns.set(other, record);
            }
            Self::Pop => {
                columns.len -= 1;
                columns.set(columns.len, T::default());
            }
        }
        columns.blocks.resize_with(columns.len.div_ceil(LANES), T::Block::default);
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

single!(bool, u32, f32, JobId, Option<Origin>, Slot, Stamp);
pair!(Spot { x, y }: i32, Vec2 { x, y }: f32, Falloff { weight, decay }: f32);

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
