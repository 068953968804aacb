//! Fixed-point positions, which are as fine far from the origin as at it.
//!
//! Inside the engine every length is in metres, and a terrain cell is one metre wide.

use npcgrid_protocol::{Cell, Vec2};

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
    /// The position of a point, unless it is not finite or lies beyond the limit.
    #[inline]
    pub fn from_metres([x, y]: [f64; 2]) -> Option<Self> {
        let limit = f64::from(MAX_COORDINATE_METRES);
        let steps = |metres: f64| floor(metres * f64::from(1 << FRACTION_BITS));
        (x.abs() <= limit && y.abs() <= limit).then(|| Self { x: steps(x), y: steps(y) })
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

    /// The position `offset` away, to within a step.
    #[inline]
    pub fn moved(self, offset: Vec2) -> Self {
        let steps = offset * STEP_METRES.recip();
        Self { x: self.x + steps.x as i64, y: self.y + steps.y as i64 }
    }
}

/// `f64::floor` is a library call on baseline x86-64, and this runs twice per entity per tick.
#[inline]
fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(truncated as f64 > value)
}
