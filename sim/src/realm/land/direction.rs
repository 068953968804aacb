//! The eight ways to step, and the four sides of a room or a subworld.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::game::point::Cell;

/// One of the eight ways to step, clockwise from north. North is towards row 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Direction(u8);

const OFFSETS: [Cell; 8] = [[0, -1], [1, -1], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1]];

impl Direction {
    /// The direction so many eighths of a turn from north.
    pub fn new(eighths: usize) -> Self {
        Self((eighths % 8) as u8)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(Self)
    }

    /// The step that brings `from` nearer to `to` along both axes. North if they are one cell.
    pub fn between(from: Cell, to: Cell) -> Self {
        const BY_SIGNS: [[u8; 3]; 3] = [[7, 0, 1], [6, 0, 2], [5, 4, 3]];
        let [column, row] = [0, 1].map(|axis| ((to[axis] - from[axis]).signum() + 1) as usize);
        Self(BY_SIGNS[row][column])
    }

    /// Turned clockwise by so many eighths of a turn.
    pub fn turned(self, eighths: i8) -> Self {
        Self(self.0.wrapping_add_signed(eighths) % 8)
    }

    /// The cell that this step leads to from `cell`.
    pub fn after(self, [x, y]: Cell) -> Cell {
        let [dx, dy] = OFFSETS[usize::from(self.0 % 8)];
        [x + dx, y + dy]
    }

    pub fn is_diagonal(self) -> bool {
        self.0 % 2 == 1
    }

    /// Its place in a set of directions.
    pub fn bit(self) -> u8 {
        1 << self.0
    }
}

/// The number of steps from one cell to another over open ground.
pub fn steps_between(from: Cell, to: Cell) -> i32 {
    (to[0] - from[0]).abs().max((to[1] - from[1]).abs())
}

/// A side of a room or of a subworld.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE", const_into_str)]
pub enum Side {
    North,
    East,
    South,
    West,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    pub fn outwards(self) -> Direction {
        Direction::new(2 * self as usize)
    }

    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }

    /// The axis that the side runs along.
    pub fn axis(self) -> usize {
        self as usize % 2
    }
}
