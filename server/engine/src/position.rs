//! Fixed-point positions, which are as fine far from the origin as at it.
//!
//! Inside the engine every length is in metres, and a terrain cell is one metre wide.

use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, Vec2, floor_wide};

/// The bits of a coordinate that lie within a cell.
const FRACTION_BITS: u32 = 10;
/// The size of one fixed-point step.
pub const STEP_METRES: f32 = 1.0 / (1 << FRACTION_BITS) as f32;
/// No position or cell lies further than this from the origin, along either axis.
pub const MAX_COORDINATE_METRES: i32 = 1_000_000_000;

/// A floor or an instance. Nothing on one layer senses anything on another.
pub type Layer = u16;

/// A point of a layer. The point that the game reported is less than one step above it on each
/// axis, and so always in the same cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    x: i64,
    y: i64,
}

impl Position {
    /// The least corner of the cell at column 0, row 0.
    pub const ORIGIN: Self = Self { x: 0, y: 0 };

    /// The position of a point, unless it is not finite or lies beyond the limit.
    #[inline]
    pub fn from_metres([x, y]: [f64; 2]) -> Option<Self> {
        let limit = f64::from(MAX_COORDINATE_METRES);
        (x.abs() <= limit && y.abs() <= limit).then(|| Self::of_checked([x, y]))
    }

    /// The position of a point that is known to be within the limit.
    #[inline]
    pub(crate) fn of_checked(metres: [f64; 2]) -> Self {
        let [x, y] = metres.map(|metres| floor_wide(metres * f64::from(1 << FRACTION_BITS)));
        Self { x, y }
    }

    /// The coordinates in metres.
    pub fn to_metres(self) -> [f64; 2] {
        [self.x, self.y].map(|steps| steps as f64 * f64::from(STEP_METRES))
    }

    /// The least corner of `cell`.
    #[inline]
    pub fn corner_of(cell: Cell) -> Self {
        Self { x: i64::from(cell.x) << FRACTION_BITS, y: i64::from(cell.y) << FRACTION_BITS }
    }

    /// The cell that holds this position.
    #[inline]
    pub fn cell(self) -> Cell {
        Cell::new((self.x >> FRACTION_BITS) as i32, (self.y >> FRACTION_BITS) as i32)
    }

    /// The displacement from here to `other`.
    #[inline]
    pub fn to(self, other: Self) -> Vec2 {
        Vec2::new((other.x - self.x) as f32, (other.y - self.y) as f32) * STEP_METRES
    }

    /// The same in steps.
    #[inline]
    pub(crate) fn steps_to(self, other: Self) -> [i64; 2] {
        [other.x - self.x, other.y - self.y]
    }

    #[inline]
    pub(crate) fn shares_tile(self, other: Self) -> bool {
        ((self.x ^ other.x) | (self.y ^ other.y)) >> (FRACTION_BITS + TILE_SIDE.ilog2()) == 0
    }

    /// A hash for telling positions apart.
    #[inline]
    pub(crate) fn digest(self) -> u32 {
        (self.x as u32).wrapping_mul(0x9e37_79b9).wrapping_add(self.y as u32)
    }

    /// The position `offset` away, to within a step.
    #[inline]
    pub fn moved(self, offset: Vec2) -> Self {
        let steps = offset * STEP_METRES.recip();
        Self { x: self.x + steps.x as i64, y: self.y + steps.y as i64 }
    }
}

/// The low half of a [`Position`], for the arrays that every NPC reads at random on every tick.
///
/// It wraps every 4,194 km, which does no harm between bodies that were found near each other.
/// Each layer starts somewhere else, so a body that changes layer vanishes from those it leaves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, align(8))]
pub(crate) struct Spot {
    pub(crate) x: i32,
    pub(crate) y: i32,
}

impl Spot {
    #[inline]
    pub(crate) fn new(position: Position, layer: Layer) -> Self {
        // The plastic number's sequence spreads all 65,536 layers kilometres apart.
        let start = |stride: u32| stride.wrapping_mul(layer.into()) as i32;
        let (x, y) = (start(0xc13f_a9a9), start(0x91e1_0da5));
        Self { x: x.wrapping_add(position.x as i32), y: y.wrapping_add(position.y as i32) }
    }

    /// The displacement from here to `other`, in steps.
    #[inline]
    pub(crate) fn steps_to(self, other: Self) -> [i32; 2] {
        [other.x.wrapping_sub(self.x), other.y.wrapping_sub(self.y)]
    }

    /// The displacement from here to `other`.
    #[inline]
    pub(crate) fn to(self, other: Self) -> Vec2 {
        let [x, y] = self.steps_to(other);
        Vec2::new(x as f32, y as f32) * STEP_METRES
    }

    /// The spot `offset` away, to within a step.
    #[inline]
    pub(crate) fn moved(self, offset: Vec2) -> Self {
        let steps = offset * STEP_METRES.recip();
        Self { x: self.x.wrapping_add(steps.x as i32), y: self.y.wrapping_add(steps.y as i32) }
    }

    /// The spot furthest from this one.
    pub(crate) fn antipode(self) -> Self {
        Self { x: self.x ^ i32::MIN, y: self.y ^ i32::MIN }
    }
}
