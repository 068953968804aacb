//! Fixed-point positions, which are as fine far from the origin as at it.
//!
//! Inside the engine every length is in metres, and x and y lie along the ground whichever axis
//! the game has up. Regions and views count in square metres. Only the terrain knows its cells.

use npcgrid_protocol::tile::TILE_SIDE;
use npcgrid_protocol::{Cell, Vec2, floor_wide};

/// The bits of a coordinate that lie within a metre.
const FRACTION_BITS: u32 = 10;
/// The size of one fixed-point step.
pub const STEP_METRES: f32 = 1.0 / (1 << FRACTION_BITS) as f32;
/// No position or cell lies further than this from the origin, along either axis.
pub const MAX_COORDINATE_METRES: i32 = 1_000_000_000;

/// No height is further than this from zero.
pub const MAX_HEIGHT_METRES: i32 = 1_000_000;

/// An instance, or a world of its own. Nothing on one layer senses anything on another.
pub type Layer = u16;

/// A height, or a difference of two, in steps of 1/256 m.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Height(pub i32);

impl Height {
    /// The steps in one metre.
    pub const STEPS_PER_METRE: f64 = 256.0;

    /// The nearest to so many metres.
    #[inline]
    pub fn from_metres(metres: f64) -> Self {
        Self(floor_wide(metres * Self::STEPS_PER_METRE + 0.5) as i32)
    }

    /// In metres.
    #[inline]
    pub fn metres(self) -> f64 {
        f64::from(self.0) / Self::STEPS_PER_METRE
    }

    /// The metres from here up to `other`.
    #[inline]
    pub fn to(self, other: Self) -> f32 {
        Self(other.0 - self.0).metres() as f32
    }
}

/// A point of a layer. The point that the game reported is less than one step beyond it along each
/// axis of the ground.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    x: i64,
    y: i64,
    /// It tells the storey. A flat floor pays it no heed.
    pub height: Height,
    /// Its layer.
    pub layer: Layer,
}

impl Position {
    /// The origin of layer 0.
    pub const ORIGIN: Self = Self { x: 0, y: 0, height: Height(0), layer: 0 };

    /// The same point of another layer.
    #[inline]
    pub fn on(self, layer: Layer) -> Self {
        Self { layer, ..self }
    }

    /// The point above or below it at `height`.
    #[inline]
    pub fn at_height(self, height: Height) -> Self {
        Self { height, ..self }
    }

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
        Self { x, y, ..Self::ORIGIN }
    }

    /// The coordinates in metres.
    pub fn to_metres(self) -> [f64; 2] {
        [self.x, self.y].map(|steps| steps as f64 * f64::from(STEP_METRES))
    }

    /// The least corner of a square metre, on layer 0.
    #[inline]
    pub fn corner_of(square: Cell) -> Self {
        let [x, y] = [square.x, square.y].map(|metres| i64::from(metres) << FRACTION_BITS);
        Self { x, y, ..Self::ORIGIN }
    }

    /// The square metre that holds this position. A [floor](crate::terrain::Floor) tells its cell.
    #[inline]
    pub fn square(self) -> Cell {
        Cell::new((self.x >> FRACTION_BITS) as i32, (self.y >> FRACTION_BITS) as i32)
    }

    /// The metres in a straight line to `other`, heights included. Between layers it is infinite.
    #[inline]
    pub fn distance(self, other: Self) -> f32 {
        let rise = self.height.to(other.height);
        let metres = (self.to(other).length_squared() + rise * rise).sqrt();
        if self.layer == other.layer { metres } else { f32::INFINITY }
    }

    /// The displacement from here to `other`, seen from above and whatever their layers.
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
        let storey = (self.height.0 as u32 ^ u32::from(self.layer) << 16).wrapping_mul(0x85eb_ca6b);
        (self.x as u32).wrapping_mul(0x9e37_79b9).wrapping_add(self.y as u32).wrapping_add(storey)
    }

    /// The position `offset` away, to within a step, at the same height.
    #[inline]
    pub fn moved(self, offset: Vec2) -> Self {
        let steps = offset * STEP_METRES.recip();
        Self { x: self.x + steps.x as i64, y: self.y + steps.y as i64, ..self }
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
    pub(crate) fn new(position: Position) -> Self {
        // The plastic number's sequence spreads all 65,536 layers kilometres apart.
        let start = |stride: u32| stride.wrapping_mul(position.layer.into()) as i32;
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
