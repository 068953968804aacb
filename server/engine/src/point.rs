//! Points as a game writes them: in its own units, with two numbers or three.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// Stands for the third number of a point that has two. No `Point` is given this NaN by a game.
const ABSENT: u64 = u64::MAX;

/// A point in world units: `[x, y]` on a flat map, or `[x, y, z]` in the game's own axes.
///
/// Either array turns into one with `into()`.
#[derive(Clone, Copy)]
pub struct Point([f64; 3]);

impl Point {
    /// Its two or three numbers, as they were given.
    #[inline]
    pub fn coordinates(&self) -> &[f64] {
        &self.0[..2 + usize::from(self.has_height())]
    }

    /// Its two numbers as seen from above.
    #[inline]
    pub fn along_ground(self, up: Up) -> [f64; 2] {
        self.split(up).0
    }

    #[inline]
    pub(crate) fn has_height(&self) -> bool {
        self.0[2].to_bits() != ABSENT
    }

    /// Where it is seen from above, and its height if it has one.
    #[inline]
    pub(crate) fn split(self, up: Up) -> ([f64; 2], Option<f64>) {
        if self.has_height() {
            let (plan, height) = up.split(self.0);
            (plan, Some(height))
        } else {
            ([self.0[0], self.0[1]], None)
        }
    }
}

impl From<[f64; 2]> for Point {
    #[inline]
    fn from([x, y]: [f64; 2]) -> Self {
        Self([x, y, f64::from_bits(ABSENT)])
    }
}

impl From<[f64; 3]> for Point {
    #[inline]
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self([x, y, if z.is_nan() { f64::NAN } else { z }])
    }
}

impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.coordinates() == other.coordinates()
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.coordinates().serialize(out)
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.coordinates().fmt(f)
    }
}

/// Which of a game's three axes points up: `world.up` in the settings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Up {
    /// The second. The ground lies along x and z.
    #[default]
    Y,
    /// The third. The ground lies along x and y.
    Z,
}

impl Up {
    /// A point's two numbers along the ground, and its height.
    #[inline]
    pub fn split(self, [x, y, z]: [f64; 3]) -> ([f64; 2], f64) {
        match self {
            Self::Y => ([x, z], y),
            Self::Z => ([x, y], z),
        }
    }

    /// The reverse of [`split`](Self::split).
    #[inline]
    pub fn join(self, [first, second]: [f64; 2], height: f64) -> [f64; 3] {
        match self {
            Self::Y => [first, height, second],
            Self::Z => [first, second, height],
        }
    }
}
