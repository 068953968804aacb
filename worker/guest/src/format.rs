//! What glimpses and advice are made of: a magic word, then tables of records.
//!
//! Each table says its id, the size of its records and their number. A reader skips the tables that
//! it does not know and the ends of records that are longer than it expects, so both can grow.

use std::fmt;
use std::ops::Range;

use crate::vec2::Vec2;

/// Stands where an entity's number would, for nobody.
const NOBODY: u32 = u32::MAX;
/// A table's id, the size of its records and their number.
pub(crate) const HEADER_BYTES: usize = 12;
/// The table that holds names and every other run of bytes.
pub(crate) const BYTES: Layout = Layout { id: 1, record_bytes: 1 };

/// Why some bytes are no glimpse, or no advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FormatError(&'static str);

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for FormatError {}

pub(crate) type Result<T> = std::result::Result<T, FormatError>;

pub(crate) fn fail<T>(cause: &'static str) -> Result<T> {
    Err(FormatError(cause))
}

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { fail(otherwise) }
}

/// A table's id, and the size of its records as they are written here.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) id: u32,
    pub(crate) record_bytes: usize,
}

/// The records of one table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Table<'a> {
    record_bytes: usize,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Table<'a> {
    /// Finds each of `layouts` in the tables that follow the magic word. One that is absent is empty.
    pub(crate) fn find<const N: usize>(
        mut rest: &'a [u8],
        layouts: [Layout; N],
    ) -> Result<[Self; N]> {
        let mut found = [None; N];
        while !rest.is_empty() {
            let Some((header, body)) = rest.split_at_checked(HEADER_BYTES) else {
                return fail("it ends within a table's header");
            };
            let mut header = Record(header);
            let (id, record_bytes) = (header.u32(), header.u32() as usize);
            let length = record_bytes.checked_mul(header.u32() as usize);
            let Some((bytes, next)) = length.and_then(|it| body.split_at_checked(it)) else {
                return fail("it ends within a table");
            };
            if let Some(place) = layouts.iter().position(|layout| layout.id == id) {
                let least = layouts[place].record_bytes;
                require(record_bytes >= least, "a table's records are too short")?;
                require(id != BYTES.id || record_bytes == 1, "its bytes are not single")?;
                let earlier = found[place].replace(Self { record_bytes, bytes });
                require(earlier.is_none(), "it has a table twice")?;
            }
            rest = next;
        }
        Ok(found.map(|table| table.unwrap_or(Self { record_bytes: 1, bytes: &[] })))
    }

    pub(crate) fn records(self) -> impl ExactSizeIterator<Item = Record<'a>> {
        self.bytes.chunks_exact(self.record_bytes).map(Record)
    }

    /// The records that a span names.
    pub(crate) fn part(self, Range { start, end }: Range<usize>) -> Result<Self> {
        let [start, end] = [start, end].map(|index| index.saturating_mul(self.record_bytes));
        match self.bytes.get(start..end) {
            Some(bytes) => Ok(Self { bytes, ..self }),
            None => fail("a span lies outside its table"),
        }
    }

    pub(crate) fn text(self, span: Range<usize>) -> Result<&'a str> {
        str::from_utf8(self.part(span)?.bytes).or(fail("a name is not UTF-8"))
    }
}

/// Reads a record's fields in turn. Those past its end are zero.
#[derive(Debug)]
pub(crate) struct Record<'a>(&'a [u8]);

impl Record<'_> {
    pub(crate) fn u32(&mut self) -> u32 {
        let Some((word, rest)) = self.0.split_first_chunk() else { return 0 };
        self.0 = rest;
        u32::from_le_bytes(*word)
    }

    pub(crate) fn u64(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u32()) << 32
    }

    pub(crate) fn f32(&mut self) -> f32 {
        f32::from_bits(self.u32())
    }

    pub(crate) fn vec2(&mut self) -> Vec2 {
        Vec2::new(self.f32(), self.f32())
    }

    pub(crate) fn entity(&mut self) -> Option<usize> {
        Some(self.u32()).filter(|&number| number != NOBODY).map(|number| number as usize)
    }

    pub(crate) fn span(&mut self) -> Range<usize> {
        let first = self.u32() as usize;
        first..first.saturating_add(self.u32() as usize)
    }
}

/// Appends tables to a message, and collects the runs of bytes that their records name.
#[derive(Debug)]
pub(crate) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    bytes: Vec<u8>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(magic: &[u8; 4], out: &'a mut Vec<u8>) -> Self {
        out.extend(magic);
        Self { out, bytes: Vec::new() }
    }

    pub(crate) fn table<T>(
        &mut self,
        Layout { id, record_bytes }: Layout,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.u32(id).u32(record_bytes as u32).u32(0);
        let start = self.out.len();
        let count = items.into_iter().map(|item| write(self, item)).count();
        debug_assert_eq!(self.out.len() - start, count * record_bytes);
        self.out[start - 4..start].copy_from_slice(&(count as u32).to_le_bytes());
    }

    pub(crate) fn u32(&mut self, value: u32) -> &mut Self {
        self.out.extend(value.to_le_bytes());
        self
    }

    pub(crate) fn u64(&mut self, value: u64) -> &mut Self {
        self.out.extend(value.to_le_bytes());
        self
    }

    pub(crate) fn f32(&mut self, value: f32) -> &mut Self {
        self.u32(value.to_bits())
    }

    pub(crate) fn vec2(&mut self, value: Vec2) -> &mut Self {
        self.f32(value.x).f32(value.y)
    }

    /// A number that is too large stays too large, and does not turn into another's.
    pub(crate) fn entity(&mut self, number: Option<usize>) -> &mut Self {
        self.u32(number.map_or(NOBODY, |number| number.min(NOBODY as usize - 1) as u32))
    }

    /// The span of the next `count` records of a table that has `listed` before them.
    pub(crate) fn span(&mut self, listed: &mut usize, count: usize) -> &mut Self {
        let first = std::mem::replace(listed, *listed + count);
        self.u32(first as u32).u32(count as u32)
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let mut listed = self.bytes.len();
        self.bytes.extend(bytes);
        self.span(&mut listed, bytes.len())
    }

    pub(crate) fn finish(mut self) {
        let count = self.bytes.len();
        self.u32(BYTES.id).u32(1).u32(count as u32);
        self.out.append(&mut self.bytes);
    }
}
