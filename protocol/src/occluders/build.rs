//! Writes blocks: a tile from its cells, and a larger block from its four quarters.

use std::collections::BTreeMap;
use std::ops::Range;

use zerocopy::IntoBytes;
use zerocopy::little_endian::U16;

use super::{BLOCK_LEVELS, Gap, LEAF, Occluders};
use crate::wire::{self, Packed};
use crate::{Blob, Cell, MAX_BLOB_BYTES, Rect};

/// The root and the lengths of the tables, at their longest.
const HEADER_BYTES: usize = 12;
/// A leaf keeps no more gaps than this, so that a block of one leaf always fits.
const MAX_GAPS: usize = 64;

impl Occluders<'_> {
    /// The block of one tile. `describe` is given a square of its cells. If they are all alike, as
    /// a single cell is, it appends their gaps from the lowest up and returns true.
    ///
    /// Heights are kept to a fraction of the `headroom`.
    pub fn from_fn(headroom: i32, describe: impl Fn(Rect, &mut Vec<Gap>) -> bool) -> Blob {
        write(headroom, &Described(describe), Cell::default(), *BLOCK_LEVELS.start()).0
    }

    /// The block of `level` that has these quarters, row by row, and how many nodes were read.
    pub fn join(headroom: i32, quarters: [Occluders; 4], level: u8) -> (Blob, usize) {
        write(headroom, &quarters, None, level)
    }
}

/// A quadtree that a block is written from.
trait Tree {
    type Node: Copy;

    /// A node's quarters. If it has none, its gaps are appended.
    fn open(&self, node: Self::Node, level: u8, gaps: &mut Vec<Gap>) -> Option<[Self::Node; 4]>;

    /// The same for all uses of a node, in a tree that shares its nodes.
    fn key(_: Self::Node) -> Option<(u8, u16)> {
        None
    }
}

struct Described<F>(F);

impl<F: Fn(Rect, &mut Vec<Gap>) -> bool> Tree for Described<F> {
    /// The least cell.
    type Node = Cell;

    #[inline]
    fn open(&self, min: Cell, level: u8, gaps: &mut Vec<Gap>) -> Option<[Cell; 4]> {
        let (last, half) = ((1 << level) - 1, 1 << level >> 1);
        let is_leaf = self.0(Rect { min, max: min.shifted(last, last) }, gaps) || level == 0;
        (!is_leaf).then(|| [0, 1, 2, 3].map(|at| min.shifted(at % 2 * half, at / 2 * half)))
    }
}

impl Tree for [Occluders<'_>; 4] {
    /// A quarter and one of its nodes, or else the whole.
    type Node = Option<(u8, u16)>;

    fn open(&self, node: Self::Node, level: u8, gaps: &mut Vec<Gap>) -> Option<[Self::Node; 4]> {
        let Some((quarter, node)) = node else {
            return Some([0, 1, 2, 3].map(|at| Some((at, self[usize::from(at)].root))));
        };
        let block = &self[usize::from(quarter)];
        gaps.extend(block.column(node));
        let quarters = block.quarters(node).filter(|_| level > 0)?;
        Some(quarters.map(|node| Some((quarter, node.get()))))
    }

    fn key(node: Self::Node) -> Option<(u8, u16)> {
        node
    }
}

/// Writes `tree` with leaves that are as small as will fit, and counts the nodes read.
fn write<T: Tree>(headroom: i32, tree: &T, root: T::Node, level: u8) -> (Blob, usize) {
    let mut visits = 0;
    let attempt = |finest| {
        let mut writer = Writer { headroom, finest, ..Writer::default() };
        let root = writer.part(tree, root, level).and_then(|part| writer.node(part));
        visits += writer.visits;
        let (branches, columns) = (Packed(&writer.branches), Packed(&writer.columns));
        let block = Occluders { root: root?, branches, columns, gaps: Packed(&writer.gaps) };
        let mut bytes = Vec::new();
        wire::encode(&block, &mut bytes);
        Some(Blob::new(&bytes))
    };
    ((0..=level).find_map(attempt).expect("one leaf fits in a blob"), visits)
}

/// A square that has been read. A leaf is not written until it is known not to merge.
#[derive(Clone)]
enum Part {
    /// Its gaps, on the writer's stack.
    Leaf(Range<usize>),
    Branch(u16),
}

/// Its methods give `None` once the block is too large.
#[derive(Default)]
struct Writer {
    headroom: i32,
    /// The level of the smallest leaves.
    finest: u8,
    branches: Vec<[U16; 4]>,
    columns: Vec<[U16; 2]>,
    gaps: Vec<Gap>,
    known_branches: BTreeMap<[u16; 4], u16>,
    known_columns: BTreeMap<Box<[u8]>, u16>,
    /// The branch that each shared node has become, by its key and its level.
    written: BTreeMap<((u8, u16), u8), u16>,
    stack: Vec<Gap>,
    visits: usize,
}

impl Writer {
    fn part<T: Tree>(&mut self, tree: &T, node: T::Node, level: u8) -> Option<Part> {
        let (start, key) = (self.stack.len(), T::key(node).map(|key| (key, level)));
        self.visits += 1;
        let Some(quarters) = tree.open(node, level, &mut self.stack) else {
            self.stack.truncate(start + MAX_GAPS);
            return Some(Part::Leaf(start..self.stack.len()));
        };
        if let Some(&branch) = key.and_then(|key| self.written.get(&key)) {
            return Some(Part::Branch(branch));
        }
        let mut part = |quarter: usize| self.part(tree, quarters[quarter], level - 1);
        let parts = [part(0)?, part(1)?, part(2)?, part(3)?];
        if let [Part::Leaf(a), Part::Leaf(b), Part::Leaf(c), Part::Leaf(d)] = parts.clone()
            && self.merge(a, [b, c, d], level <= self.finest)
        {
            return Some(Part::Leaf(start..self.stack.len()));
        }
        let [a, b, c, d] = parts.map(|part| self.node(part));
        let quarters = [a?, b?, c?, d?];
        self.stack.truncate(start);
        let branch = *self.known_branches.entry(quarters).or_insert_with(|| {
            self.branches.push(quarters.map(U16::new));
            self.branches.len() as u16 - 1
        });
        self.written.extend(key.map(|key| (key, branch)));
        self.fits().then_some(Part::Branch(branch))
    }

    /// Replaces the four leaves at the top of the stack by what is open in all of them, if they
    /// are alike or it `must`.
    fn merge(&mut self, first: Range<usize>, others: [Range<usize>; 3], must: bool) -> bool {
        let are_alike = |other: &Range<usize>| {
            let mut pairs = self.stack[first.clone()].iter().zip(&self.stack[other.clone()]);
            other.len() == first.len() && pairs.all(|(a, b)| self.are_alike(a, b))
        };
        if others.iter().all(are_alike) {
            for (ours, theirs) in others.into_iter().flat_map(|other| first.clone().zip(other)) {
                self.stack[ours] = shared(&self.stack[ours], &self.stack[theirs]);
            }
            self.stack.truncate(first.end);
            return true;
        }
        if must {
            let merged = others.into_iter().fold(self.stack[first.clone()].to_vec(), |ours, it| {
                let theirs = &self.stack[it];
                let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| shared(a, b)));
                pairs.filter(|gap| gap.base() < gap.top.get()).take(MAX_GAPS).collect()
            });
            self.stack.splice(first.start.., merged);
        }
        must
    }

    /// The lower a ceiling is, the less of the gap under it can be spared.
    fn are_alike(&self, a: &Gap, b: &Gap) -> bool {
        let tolerance = ((a.top.get() - a.floor.get()) / 16).clamp(0, self.headroom / 8);
        let pairs = [(a.floor, b.floor), (a.bottom, b.bottom), (a.top, b.top)];
        pairs.iter().all(|(a, b)| (a.get() - b.get()).abs() <= tolerance)
    }

    fn node(&mut self, part: Part) -> Option<u16> {
        let column = match part {
            Part::Branch(branch) => return Some(branch),
            Part::Leaf(gaps) => &mut self.stack[gaps],
        };
        // Rounded, so that a slope has few different columns.
        let rest = (1 << (self.headroom / 32).max(1).ilog2()) - 1;
        for gap in column.iter_mut() {
            let [floor, bottom] = [gap.floor, gap.bottom].map(|it| (it.get() + rest) & !rest);
            *gap = Gap::new(floor, bottom, gap.top.get() & !rest);
        }
        if let Some(&node) = self.known_columns.get(column.as_bytes()) {
            return Some(node);
        }
        let (node, start) = (LEAF | self.columns.len() as u16, self.gaps.len());
        self.known_columns.insert(column.as_bytes().into(), node);
        self.gaps.extend(&*column);
        self.columns.push([start, self.gaps.len()].map(|end| U16::new(end as u16)));
        self.fits().then_some(node)
    }

    fn fits(&self) -> bool {
        let Self { branches, columns, gaps, .. } = self;
        HEADER_BYTES + size_of_val(&**branches) + size_of_val(&**columns) + size_of_val(&**gaps)
            <= MAX_BLOB_BYTES
    }
}

/// What is open in both.
fn shared(a: &Gap, b: &Gap) -> Gap {
    Gap { floor: a.floor.max(b.floor), bottom: a.bottom.max(b.bottom), top: a.top.min(b.top) }
}
