//! Heights: the open spaces over a cell, and how a sheet keeps them small.

use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::{TILE_SIDE, Tile};

use crate::ground::Ground;
use crate::position::Height;
use crate::rules::WorldRules;

/// An open space over one cell, from a floor up to a ceiling. All between two spans is solid, and
/// so is all under the lowest. A cell with no span at all is empty air.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    /// At the middle of the cell.
    pub floor: Height,
    /// [`Span::SKY`] if there is none.
    pub ceiling: Height,
    /// What is added to the highest step on and off it, since its floor slopes within the cell.
    pub slack: Height,
    /// `None` where no body can stand: the floor is too steep, too small or under too low a ceiling.
    pub ground: Option<Ground>,
}

impl Span {
    /// The ceiling of a span that is open above.
    pub const SKY: Height = Height(1 << 29);

    /// Whether a body can step between this span and `other`, in the next cell.
    #[inline]
    pub fn joins(&self, other: &Self, world: &WorldRules) -> bool {
        let slack = self.slack.0 + other.slack.0;
        let opening = self.ceiling.min(other.ceiling).0 - self.floor.max(other.floor).0;
        self.ground.and(other.ground).is_some()
            && (self.floor.0 - other.floor.0).abs() <= world.climb.0 + slack
            && opening + slack >= world.headroom.0
    }
}

/// The heights of a sheet's spans.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Relief {
    /// The cells that have a span.
    present: Tile,
    /// How many spans the rows before each have.
    row_starts: [u16; TILE_SIDE as usize],
    floors: Heights,
    /// Zero for the sky, and otherwise counted from the floor.
    ceilings: Heights,
    slacks: Heights,
}

impl Relief {
    /// `spans` are those of the `present` cells, row by row.
    pub(super) fn new(present: Tile, spans: &[Span]) -> Self {
        let mut count = 0;
        let row_starts = present.rows.map(|row| {
            count += row.count_ones() as u16;
            count - row.count_ones() as u16
        });
        let room =
            |span: &Span| if span.ceiling >= Span::SKY { 0 } else { span.ceiling.0 - span.floor.0 };
        Self {
            present,
            row_starts,
            floors: Heights::new(spans.iter().map(|span| span.floor.0)),
            ceilings: Heights::new(spans.iter().map(room)),
            slacks: Heights::new(spans.iter().map(|span| span.slack.0)),
        }
    }

    /// The cells that have a span, as set bits.
    #[inline]
    pub fn present(&self) -> &Tile {
        &self.present
    }

    /// The floor of a cell that is present.
    #[inline]
    pub fn floor(&self, cell: Cell) -> Height {
        Height(self.floors.get(self.index(cell)))
    }

    /// Its [slack](Span::slack).
    #[inline]
    pub(super) fn slack(&self, cell: Cell) -> Height {
        Height(self.slacks.get(self.index(cell)))
    }

    /// The span of a cell that is present.
    #[inline]
    pub(super) fn span(&self, cell: Cell, ground: Option<Ground>) -> Span {
        let index = self.index(cell);
        let (floor, room) = (self.floors.get(index), self.ceilings.get(index));
        let ceiling = if room == 0 { Span::SKY } else { Height(floor + room) };
        Span { floor: Height(floor), ceiling, slack: Height(self.slacks.get(index)), ground }
    }

    #[inline]
    fn index(&self, cell: Cell) -> usize {
        let [x, y] = [cell.x, cell.y].map(|along| along.rem_euclid(TILE_SIDE) as usize);
        // Most rows are whole, and counting bits is slow on baseline x86-64.
        let before = match self.present.rows[y] {
            u64::MAX => x,
            row => (row & !(u64::MAX << x)).count_ones() as usize,
        };
        usize::from(self.row_starts[y]) + before
    }
}

/// A height for each span, in as few bytes as their range allows.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Heights {
    Same(i32),
    Bytes(i32, Box<[u8]>),
    Shorts(i32, Box<[u16]>),
    Whole(Box<[i32]>),
}

impl Heights {
    fn new(values: impl Iterator<Item = i32> + Clone) -> Self {
        let least = values.clone().min().unwrap_or(0);
        match values.clone().max().unwrap_or(0) - least {
            0 => Self::Same(least),
            ..=0xff => Self::Bytes(least, values.map(|value| (value - least) as u8).collect()),
            0x100..=0xffff => Self::Shorts(least, values.map(|it| (it - least) as u16).collect()),
            _ => Self::Whole(values.collect()),
        }
    }

    #[inline]
    fn get(&self, index: usize) -> i32 {
        match self {
            Self::Same(value) => *value,
            Self::Bytes(least, offsets) => least + i32::from(offsets[index]),
            Self::Shorts(least, offsets) => least + i32::from(offsets[index]),
            Self::Whole(values) => values[index],
        }
    }
}
