//! The walls in a glimpse, and straight lines among them.

use crate::vec2::Vec2;

/// How much narrower than its cells a body is taken to be, so that it fits a door of its own width.
const DOOR_PLAY_METRES: f32 = 0.05;

/// A rectangle of cells, each one metre wide. Cell (0, 0) has its least corner at the origin.
///
/// Ground that the game has not reported, and everything outside the rectangle, counts as solid.
/// So does a ground that is closed to the advised NPCs, and wherever their storey has no floor.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ground {
    width: u32,
    height: u32,
    words: Vec<u64>,
    /// The cells that block sight, unless those are just the solid ones.
    opaque: Vec<u64>,
}

impl Ground {
    /// Ground from rows of text, in which `#` is solid. Short rows are open to the end.
    pub fn from_rows(rows: &[&str]) -> Self {
        let width = rows.iter().map(|row| row.chars().count()).max().unwrap_or(0);
        Self::from_fn(width as u32, rows.len() as u32, |x, y| {
            let cells = rows[y as usize].chars().skip(x as usize).zip(0..64);
            cells.map(|(cell, bit)| u64::from(cell == '#') << bit).sum()
        })
    }

    /// Ground from a function that gives the 64 cells from column `x` of row `y`, one bit each with
    /// the first lowest, set where they are solid.
    pub fn from_fn(width: u32, height: u32, mut cells: impl FnMut(u32, u32) -> u64) -> Self {
        let starts = (0..height).flat_map(|y| (0..width).step_by(64).map(move |x| (x, y)));
        let inside = |x: u32| u64::MAX >> 64_u32.saturating_sub(width - x);
        let words = starts.map(|(x, y)| cells(x, y) & inside(x)).collect();
        Self { width, height, words, opaque: Vec::new() }
    }

    /// The same ground, on which sight is blocked by the cells that a function gives, as for
    /// [`from_fn`](Self::from_fn), and not by the solid ones.
    #[must_use]
    pub fn hiding(self, cells: impl FnMut(u32, u32) -> u64) -> Self {
        let opaque = Self::from_fn(self.width, self.height, cells).words;
        Self { opaque: if opaque == self.words { Vec::new() } else { opaque }, ..self }
    }

    pub(crate) fn from_words(
        width: u32,
        height: u32,
        [words, opaque]: [Vec<u64>; 2],
    ) -> Option<Self> {
        let fits = u64::from(width.div_ceil(64)) * u64::from(height) == words.len() as u64;
        (fits && [0, words.len()].contains(&opaque.len())).then_some(Self {
            width,
            height,
            words,
            opaque,
        })
    }

    pub(crate) fn words(&self) -> [&[u64]; 2] {
        [&self.words, &self.opaque]
    }

    /// How many columns it has.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// How many rows it has.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Whether the cell at column `x` of row `y` is solid.
    #[inline]
    pub fn is_solid(&self, x: i32, y: i32) -> bool {
        self.is_set(&self.words, x, y)
    }

    /// Whether it blocks sight. A moat is solid and hides nothing, and a hedge may be the reverse.
    #[inline]
    pub fn is_opaque(&self, x: i32, y: i32) -> bool {
        self.is_set(if self.opaque.is_empty() { &self.words } else { &self.opaque }, x, y)
    }

    #[inline]
    fn is_set(&self, words: &[u64], x: i32, y: i32) -> bool {
        let (x, y) = (x as u32, y as u32);
        x >= self.width
            || y >= self.height
            || words[(y * self.width.div_ceil(64) + x / 64) as usize] >> (x % 64) & 1 != 0
    }

    /// Whether a body of `radius` can stand at `place`. To walls, a body is a square.
    #[inline]
    pub fn has_room(&self, place: Vec2, radius: f32) -> bool {
        self.is_clear(place, place, radius)
    }

    /// Whether a body of `radius` can walk straight from one place to another.
    #[inline]
    pub fn is_clear(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let half = radius.min(0.5 * side_in_cells(radius) as f32 - DOOR_PLAY_METRES).max(0.0);
        sweep(from, to, half, |x, y| !self.is_solid(x, y))
    }

    /// Whether nothing hides one place from another. As in the engine, the cells that hold the two
    /// hide nothing, so a torch on a wall is seen.
    #[inline]
    pub fn line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        let ends = [from, to].map(|end| [cell(end.x), cell(end.y)]);
        sweep(from, to, 0.0, |x, y| !self.is_opaque(x, y) || ends.contains(&[x, y]))
    }
}

/// The side of the square of open cells that a body of `radius` needs.
#[inline]
pub(crate) fn side_in_cells(radius: f32) -> i32 {
    ((2.0 * radius + 0.999) as i32).clamp(1, 255)
}

/// The column or the row that holds a coordinate. What is not a number lies outside the ground.
#[inline]
pub(crate) fn cell(coordinate: f32) -> i32 {
    coordinate.floor().max(f32::MIN) as i32
}

/// Whether every cell `passes` that a square touches on its way, `half` being half of its side.
#[inline]
fn sweep(from: Vec2, to: Vec2, half: f32, passes: impl Fn(i32, i32) -> bool) -> bool {
    let (low, high) = if from.y <= to.y { (from, to) } else { (to, from) };
    let slope = (high.x - low.x) / (high.y - low.y);
    (high - low).length().is_finite()
        && (cell(low.y - half)..=cell(high.y + half)).all(|y| {
            // The part of the line along which the square overlaps this row.
            let (top, bottom) = (y as f32 - half, y as f32 + 1.0 + half);
            let enters = if top > low.y { low.x + (top - low.y) * slope } else { low.x };
            let leaves = if bottom < high.y { low.x + (bottom - low.y) * slope } else { high.x };
            (cell(enters.min(leaves) - half)..=cell(enters.max(leaves) + half))
                .all(|x| passes(x, y))
        })
}
