//! Maps, points and links as recordings store them.

use npcgrid_engine::rules::number_of_kind;
use npcgrid_engine::terrain::{map_of_words, named_words_of, words_of};
use serde::{Deserialize, Serialize};

use crate::{Kind, Link, Map, MapError, Point};

/// A map, as its two planes of bits: for each 64 cells of each row, the solid and the unknown.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Cells {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) words: Vec<[u64; 2]>,
}

impl Cells {
    pub(crate) fn into_map(self) -> Result<Map, MapError> {
        NamedCells { cells: self, named: Vec::new() }.into_map()
    }
}

/// The same with six more planes, for the numbers of named grounds, as far as there are any.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NamedCells {
    cells: Cells,
    named: Vec<[u64; 6]>,
}

impl NamedCells {
    pub(crate) fn new(map: &Map) -> Self {
        let cells = Cells { width: map.width(), height: map.height(), words: words_of(map).into() };
        Self { cells, named: named_words_of(map).into() }
    }

    pub(crate) fn into_map(self) -> Result<Map, MapError> {
        let Cells { width, height, words } = self.cells;
        map_of_words([width, height], words, self.named)
    }
}

/// The first two numbers of a point, and any third.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StoredPoint([f64; 2], Option<f64>);

impl From<Point> for StoredPoint {
    fn from(point: Point) -> Self {
        let numbers = point.coordinates();
        Self([numbers[0], numbers[1]], numbers.get(2).copied())
    }
}

impl From<StoredPoint> for Point {
    fn from(StoredPoint([x, y], z): StoredPoint) -> Self {
        z.map_or([x, y].into(), |z| [x, y, z].into())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredLink {
    ends: [(u16, StoredPoint); 2],
    is_two_way: bool,
    cost: Option<f64>,
    kinds: Vec<u16>,
    is_on: bool,
}

impl StoredLink {
    pub(crate) fn new(&Link { from, to, is_two_way, cost, ref kinds, is_on, .. }: &Link) -> Self {
        let ends = [from, to].map(|(layer, point)| (layer, point.into()));
        let kinds = kinds.iter().copied().map(number_of_kind).collect();
        Self { ends, is_two_way, cost, kinds, is_on }
    }

    /// The link, unless one of its kinds is past the end of `known`.
    pub(crate) fn link(self, known: &[Kind]) -> Option<Link> {
        let Self { ends: [from, to], is_two_way, cost, kinds, is_on } = self;
        let kinds = kinds.into_iter().map(|kind| known.get(usize::from(kind)).copied());
        let mut link = Link::new(from, to).only_for(kinds.collect::<Option<Vec<_>>>()?);
        (link.is_two_way, link.cost, link.is_on) = (is_two_way, cost, is_on);
        Some(link)
    }
}
