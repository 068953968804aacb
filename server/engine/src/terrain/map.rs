//! A rectangle of ground, as a game hands it over.

use std::fmt;
use std::sync::{Arc, OnceLock};

use npcgrid_protocol::tile::{Tile, TileAt, straddle};
use npcgrid_protocol::{Cell, Rect};

use super::level::{Level, Tiles, cells_of, tiles_over};
use super::sheet::{Sheet, within_tile};
use super::stack::Stack;
use crate::ground::{BUILT_IN_GROUNDS, Ground, GroundSet, MAX_GROUNDS, ground_numbered, number_of};

/// The most cells along either side of a [`Map`].
pub const MAX_MAP_SIDE: u32 = 16_384;

/// Each bit of the numbers of the named grounds in 64 cells. Other cells have zero.
type NamedWords = [u64; MAX_GROUNDS.ilog2() as usize];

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

/// A flat rectangle of ground: a whole level, or a patch for one.
///
/// Column `x` of row `y` is the square from `(x, y)` to `(x + 1, y + 1)`, counted in cells.
#[derive(Clone)]
pub struct Map {
    width: u32,
    height: u32,
    /// The solid and the unknown bits of 64 cells. Each row starts a new word.
    words: Vec<[u64; 2]>,
    /// In step with `words`, as far as the last named ground.
    named: Vec<NamedWords>,
    grounds: GroundSet,
    /// So that all the layers that are given this map share their tiles.
    level: OnceLock<Level>,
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
        if x >= self.width || y >= self.height {
            return Ground::Blocked;
        }
        let mut grounds = self.grounds.iter();
        grounds.find(|&ground| self.bits(ground, x, y) & 1 != 0).unwrap_or(Ground::Blocked)
    }

    /// A map that is whole once each of its rows has been pushed.
    pub(super) fn without_rows(width: u32, height: u32) -> Result<Self, MapError> {
        if [width, height].iter().all(|side| (1..=MAX_MAP_SIDE).contains(side)) {
            let (words, named, level) = Default::default();
            Ok(Self {
                width,
                height,
                words,
                named,
                grounds: GroundSet::from_iter(BUILT_IN_GROUNDS),
                level,
            })
        } else {
            Err(MapError::Size { width, height })
        }
    }

    pub(super) fn push_row(&mut self, mut ground: impl FnMut(u32) -> Ground) {
        for first in (0..self.width).step_by(64) {
            let (mut word, mut named) = ([0; 2], NamedWords::default());
            for bit in 0..(self.width - first).min(64) {
                match ground(first + bit) {
                    Ground::Open => {}
                    Ground::Blocked => word[0] |= 1 << bit,
                    Ground::Unknown => word = word.map(|plane| plane | 1 << bit),
                    ground => {
                        self.grounds |= GroundSet::of(ground);
                        for (plane, word) in named.iter_mut().enumerate() {
                            *word |= u64::from(number_of(ground) >> plane & 1) << bit;
                        }
                    }
                }
            }
            if named != NamedWords::default() {
                self.named.resize(self.words.len(), NamedWords::default());
                self.named.push(named);
            }
            self.words.push(word);
        }
    }

    /// The built-in grounds, and the named ones that it has.
    pub(super) fn grounds(&self) -> GroundSet {
        self.grounds
    }

    /// Which of the 64 cells from `(x, y)`, which is inside the map, are of `ground`.
    fn bits(&self, ground: Ground, x: u32, y: u32) -> u64 {
        let word = |index: usize| {
            let [solid, unknown] = self.words.get(index).copied().unwrap_or_default();
            let number = if GroundSet::NAMED.contains(ground) { number_of(ground) } else { 0 };
            let planes = self.named.get(index).copied().unwrap_or_default().into_iter().enumerate();
            let is_so =
                |(plane, word): (usize, u64)| if number >> plane & 1 != 0 { word } else { !word };
            match ground {
                Ground::Blocked => solid & !unknown,
                Ground::Unknown => solid & unknown,
                _ => planes.map(is_so).fold(!solid, |cells, word| cells & word),
            }
        };
        let index = (y * self.width.div_ceil(64) + x / 64) as usize;
        straddle(word(index), word(index + 1), x)
    }

    /// Paints the part of the map that lies on the tile `at`, if its first cell is at `origin`.
    pub(super) fn paint(&self, origin: Cell, at: TileAt, sheet: &mut Sheet) {
        let Rect { min, max } = self.cells_from(origin).intersection(cells_of(at));
        for ground in self.grounds.iter() {
            let mut cells = Tile::OPEN;
            for y in min.y..=max.y {
                let bits = self.bits(ground, (min.x - origin.x) as u32, (y - origin.y) as u32);
                cells.rows[within_tile(y)] =
                    bits << within_tile(min.x) & Tile::columns(min.x, max.x);
            }
            if cells != Tile::OPEN {
                sheet.paint(&cells, ground);
            }
        }
    }

    fn cells_from(&self, origin: Cell) -> Rect {
        Rect { min: origin, max: origin.shifted(self.width as i32 - 1, self.height as i32 - 1) }
    }
}

/// A map as a level, with its first cell at `origin`, which must be within the world. Everything
/// outside the map is blocked.
pub fn level_of(map: &Map, origin: Cell) -> Level {
    let mut tiles = Tiles::flat(Ground::Blocked);
    tiles.extend(tiles_over(map.cells_from(origin)).map(|at| {
        let mut sheet = Sheet::filled(Ground::Blocked);
        map.paint(origin, at, &mut sheet);
        (at, Arc::new(Stack::new(sheet, Vec::new())))
    }));
    tiles.into()
}

/// The map from the origin. Everything outside it is blocked.
impl From<&Map> for Level {
    fn from(map: &Map) -> Self {
        map.level.get_or_init(|| level_of(map, Cell::default())).clone()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.height, &self.words, &self.named)
            == (other.width, other.height, &other.words, &other.named)
    }
}

impl Eq for Map {}

/// For recordings: the solid and the unknown bits of each 64 cells. Each row starts a new pair.
pub fn words_of(map: &Map) -> &[[u64; 2]] {
    &map.words
}

/// The same for each bit of the numbers of named grounds, as far as there are any.
pub fn named_words_of(map: &Map) -> &[NamedWords] {
    &map.named
}

/// The map that has these [words](words_of) and [named words](named_words_of).
pub fn map_of_words(
    [width, height]: [u32; 2],
    words: Vec<[u64; 2]>,
    named: Vec<NamedWords>,
) -> Result<Map, MapError> {
    let mut map = Map { words, named, ..Map::without_rows(width, height)? };
    for words in map.named.iter().filter(|&&words| words != NamedWords::default()) {
        let number = |bit| words.iter().rfold(0, |high, word| high << 1 | (word >> bit & 1) as u8);
        map.grounds |= (0..u64::BITS).map(number).map(ground_numbered).collect();
    }
    let is_whole = map.words.len() == (width.div_ceil(64) * height) as usize;
    if is_whole { Ok(map) } else { Err(MapError::Size { width, height }) }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Map({} x {})", self.width, self.height)
    }
}
