//! A rectangle of ground, as a game hands it over.

use std::fmt;

use npcgrid_protocol::tile::straddle;

/// The most cells along either side of a [`Map`].
pub const MAX_MAP_SIDE: u32 = 16_384;

/// What one cell of terrain is.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// NPCs walk and see across it.
    Open,
    /// A wall.
    Blocked,
    /// Not loaded by the game. NPCs treat it as a wall.
    Unknown,
}

impl Ground {
    /// The ground of the lowest bit of a solid and an unknown word.
    pub(super) fn from_bits([solid, unknown]: [u64; 2]) -> Self {
        match (solid & 1, unknown & 1) {
            (0, _) => Self::Open,
            (_, 0) => Self::Blocked,
            _ => Self::Unknown,
        }
    }

    /// The solid and the unknown word of 64 such cells.
    pub(super) fn to_bits(self) -> [u64; 2] {
        [self != Self::Open, self == Self::Unknown].map(|set| if set { u64::MAX } else { 0 })
    }
}

/// Why there is no map.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MapError {
    /// A side is zero or too long.
    #[error("a map of {width} x {height} cells is refused: each side must be 1 to {MAX_MAP_SIDE}")]
    #[non_exhaustive]
    Size {
        /// The columns asked for.
        width: u32,
        /// The rows asked for.
        height: u32,
    },
    /// The text is not a Moving AI map.
    #[error("line {line}: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// The faulty line, counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A file cannot be read, or does not hold a map.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it, and on which line.
        cause: String,
    },
}

/// A rectangle of ground: a whole level, or a patch for one.
///
/// Column `x` of row `y` is the square from `(x, y)` to `(x + 1, y + 1)`.
#[derive(Clone, PartialEq, Eq)]
pub struct Map {
    width: u32,
    height: u32,
    /// The solid and the unknown bits of 64 cells. Each row starts a new word.
    words: Vec<[u64; 2]>,
}

impl Map {
    /// A map whose cell at column `x` and row `y` is `ground(x, y)`, called row by row.
    ///
    /// Each side must be 1 to 16,384 cells.
    pub fn from_fn(
        width: u32,
        height: u32,
        mut ground: impl FnMut(u32, u32) -> Ground,
    ) -> Result<Self, MapError> {
        let mut map = Self::without_rows(width, height)?;
        (0..height).for_each(|y| map.push_row(|x| ground(x, y)));
        Ok(map)
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The cell at column `x` and row `y`. Outside the map it is blocked.
    pub fn ground(&self, x: u32, y: u32) -> Ground {
        if x < self.width && y < self.height {
            Ground::from_bits(self.bits(x, y))
        } else {
            Ground::Blocked
        }
    }

    /// A map that is whole once each of its rows has been pushed.
    pub(super) fn without_rows(width: u32, height: u32) -> Result<Self, MapError> {
        if [width, height].iter().all(|side| (1..=MAX_MAP_SIDE).contains(side)) {
            Ok(Self { width, height, words: Vec::new() })
        } else {
            Err(MapError::Size { width, height })
        }
    }

    pub(super) fn push_row(&mut self, mut ground: impl FnMut(u32) -> Ground) {
        for first in (0..self.width).step_by(64) {
            let mut word = [0; 2];
            for bit in 0..(self.width - first).min(64) {
                let [solid, unknown] = ground(first + bit).to_bits();
                word = [word[0] | solid & 1 << bit, word[1] | unknown & 1 << bit];
            }
            self.words.push(word);
        }
    }

    /// The solid and the unknown bits of the 64 cells from `(x, y)`, which is inside the map.
    pub(super) fn bits(&self, x: u32, y: u32) -> [u64; 2] {
        let stride = self.width.div_ceil(64) as usize;
        let row = &self.words[y as usize * stride..][x as usize / 64..stride];
        let (low, high) = (row[0], row.get(1).copied().unwrap_or_default());
        [0, 1].map(|plane| straddle(low[plane], high[plane], x))
    }
}

/// For recordings: the solid and the unknown bits of each 64 cells. Each row starts a new pair.
pub fn words_of(map: &Map) -> &[[u64; 2]] {
    &map.words
}

/// The map that has these [words](words_of).
pub fn map_of_words(width: u32, height: u32, words: Vec<[u64; 2]>) -> Result<Map, MapError> {
    let map = Map { words, ..Map::without_rows(width, height)? };
    let is_whole = map.words.len() == (width.div_ceil(64) * height) as usize;
    if is_whole { Ok(map) } else { Err(MapError::Size { width, height }) }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Map({} x {})", self.width, self.height)
    }
}
