//! Lines of sight through the blocks of occluders round one region.

use npcgrid_protocol::field::{BlockGrid, MAX_TILE_REACH, Place, Region, Walls};
use npcgrid_protocol::occluders::{Gap, HEIGHT_STEPS_PER_METRE, Occluders};
use npcgrid_protocol::wire::{WireError, require};
use npcgrid_protocol::{Blob, Cell, Vec2};

use super::shared_lines::Tracer;

/// The work after which a job traces no more lines, and takes every source to be hidden.
pub(super) const BUDGET: u32 = 200_000_000;

const SIDE: usize = 2 * MAX_TILE_REACH as usize + 1;
const BLOCK_WORK: u32 = 30;
const LINE_WORK: u32 = 30;
/// For each leaf that is looked up, and for each of its gaps.
const LEAF_WORK: u32 = 30;
const GAP_WORK: u32 = 2;

/// One end of a line.
#[derive(Debug, Clone, Copy)]
struct Eye {
    /// In cells from the least corner of the middle block.
    at: Vec2,
    height: i64,
}

pub(super) struct Occlusion<'a> {
    grid: BlockGrid,
    blocks: [[Option<Occluders<'a>>; SIDE]; SIDE],
    subjects: Vec<Eye>,
    /// The sources, and then the centroids.
    sources: Vec<Eye>,
    /// In the whole job so far.
    pub(super) work: u32,
}

impl<'a> Occlusion<'a> {
    pub(super) fn new(
        region: &Region,
        grid: BlockGrid,
        blobs: &'a [Blob],
        work: u32,
    ) -> Result<Self, WireError> {
        let (subjects, sources) = Default::default();
        let mut it = Self { grid, blocks: [[None; SIDE]; SIDE], subjects, sources, work };
        for &Walls { tile, blob } in region.walls.iter() {
            let [x, y] = tile.map(|at| (at + MAX_TILE_REACH) as usize);
            let earlier = it.blocks[y][x].replace(Occluders::read(&blobs[usize::from(blob)])?);
            require(earlier.is_none(), "a block is listed twice")?;
            it.work += BLOCK_WORK;
        }
        let mut heights = region.heights.iter().map(|height| height.0.get());
        let mut eye = |place| it.eye(place, heights.next().unwrap_or(0));
        let subjects = region.subjects.iter().map(|subject| eye(subject.place)).collect();
        let places = region.sources.iter().map(|source| source.place);
        let places = places.chain(region.centroids.iter().map(|centroid| centroid.place));
        let sources = places.map(eye).collect();
        Ok(Self { subjects, sources, ..it })
    }

    /// Whether a source is in a subject's `sight`, or out of it for another reason than its height.
    pub(super) fn is_within(&self, subject: u8, source: usize, sight: f32) -> bool {
        let (from, to) = (self.subjects[usize::from(subject)], self.sources[source]);
        let metres = (to.at - from.at).length() / self.grid.cells_per_metre;
        let rise = (to.height - from.height) as f32 / HEIGHT_STEPS_PER_METRE;
        metres > sight || metres * metres + rise * rise <= sight * sight
    }

    /// Whether a subject's eyes could go straight and level to `place`.
    pub(super) fn can_walk(&mut self, subject: u8, place: Place) -> bool {
        let from = self.subjects[usize::from(subject)];
        let to = Eye { at: self.in_cells(place), ..from };
        self.is_in_the_open(to) && self.is_clear(from, to)
    }

    /// The cells at its ends count too, so that nothing in a wall joins the two sides of it.
    fn joins(&mut self, [one, other]: [Eye; 2]) -> bool {
        2 * (one.height - other.height).abs() < self.grid.eye_level.into()
            && self.is_in_the_open(one)
            && self.is_in_the_open(other)
            && self.is_clear(one, other)
    }

    fn is_in_the_open(&mut self, eye: Eye) -> bool {
        self.leaf(Cell::holding(eye.at)).1.iter().any(|gap| passes(gap, [eye.height; 2]))
    }

    fn in_cells(&self, place: Place) -> Vec2 {
        let BlockGrid { origin: [x, y], cells_per_metre, .. } = self.grid;
        Vec2::new(x, y) + place.offset() * cells_per_metre
    }

    /// The eyes of one whose feet, or whose middle, are at `height`.
    fn eye(&mut self, place: Place, height: i32) -> Eye {
        let (at, level) = (self.in_cells(place), i64::from(self.grid.eye_level));
        let off = |gap: &&Gap| (i64::from(gap.floor.get()) - i64::from(height)).abs();
        let own =
            self.leaf(Cell::holding(at)).1.iter().min_by_key(off).filter(|it| off(it) <= level);
        // A leaf has the highest floor of its cells, which feet may be under.
        let feet = |gap: &Gap| i64::from(gap.floor.get().min(height));
        let over = |gap: &Gap| (feet(gap) + level).min(gap.top.get().into());
        Eye { at, height: own.map_or(i64::from(height) + level, over) }
    }

    #[inline]
    fn leaf(&mut self, cell: Cell) -> (u8, &'a [Gap]) {
        let level = self.grid.level;
        let [x, y] =
            [cell.x, cell.y].map(|at| ((at >> level) + i32::from(MAX_TILE_REACH)) as usize);
        let block = self.blocks.get(y).and_then(|row| row.get(x)?.as_ref());
        let leaf = block.map_or((level, &[Gap::AIR][..]), |block| block.leaf(level, cell));
        self.work += LEAF_WORK + GAP_WORK * leaf.1.len() as u32;
        leaf
    }

    /// Walks a line from leaf to leaf. As in the engine, the cells at its ends hide nothing, but
    /// their floors and ceilings do.
    fn is_clear(&mut self, from: Eye, to: Eye) -> bool {
        self.work += LINE_WORK;
        let (first, last, line) = (Cell::holding(from.at), Cell::holding(to.at), to.at - from.at);
        let x = Axis { from: from.at.x, length: line.x, last: last.x };
        let y = Axis { from: from.at.y, length: line.y, last: last.y };
        let (mut cell, mut height) = (first, from.height);
        while self.work < BUDGET {
            let (level, gaps) = self.leaf(cell);
            if cell == last {
                return !hides_end(gaps, to.height, height);
            }
            let level = if cell == first { 0 } else { level };
            let (share, next) = match (x.exit(cell.x, level), y.exit(cell.y, level)) {
                (Some((share, column)), row) if row.is_none_or(|(other, _)| share < other) => {
                    (share, Cell::new(column, y.cell_at(share, cell.y, level)))
                }
                (_, Some((share, row))) => (share, Cell::new(x.cell_at(share, cell.x, level), row)),
                _ => (x.entry(cell.x).max(y.entry(cell.y)), last),
            };
            let leaving = from.height + ((to.height - from.height) as f32 * share) as i64;
            let is_hidden = match cell == first {
                true => hides_end(gaps, from.height, leaving),
                false => !gaps.iter().any(|gap| passes(gap, [height, leaving])),
            };
            if is_hidden {
                return false;
            }
            (cell, height) = (next, leaving);
        }
        false
    }
}

impl Tracer for Occlusion<'_> {
    fn sees(&mut self, subject: u8, _: Vec2, source: usize) -> bool {
        self.is_clear(self.subjects[usize::from(subject)], self.sources[source])
    }

    fn joins_subjects(&mut self, subjects: [u8; 2], _: [Vec2; 2]) -> bool {
        self.joins(subjects.map(|subject| self.subjects[usize::from(subject)]))
    }

    fn joins_sources(&mut self, sources: [usize; 2]) -> bool {
        self.joins(sources.map(|source| self.sources[source]))
    }
}

#[inline]
fn passes(gap: &Gap, [a, b]: [i64; 2]) -> bool {
    a.min(b) >= gap.bottom.get().into() && a.max(b) <= gap.top.get().into()
}

/// Whether a line leaves the gap that holds the `eyes` before it leaves their cell, at `height`.
fn hides_end(gaps: &[Gap], eyes: i64, height: i64) -> bool {
    let holds = |gap: &Gap, height| (gap.base().into()..=gap.top.get().into()).contains(&height);
    gaps.iter().find(|gap| holds(gap, eyes)).is_some_and(|gap| !holds(gap, height))
}

/// A line along one axis. Its cells are whole numbers that only go towards the `last`, so rounding
/// can never carry it past its end.
struct Axis {
    from: f32,
    length: f32,
    last: i32,
}

impl Axis {
    /// The share of the line at which it leaves the leaf of `level` round `cell`, and the cell that
    /// it comes to, unless it ends first.
    #[inline]
    fn exit(&self, cell: i32, level: u8) -> Option<(f32, i32)> {
        let [least, most] = leaf_round(cell, level);
        let next = if self.last > most { most + 1 } else { least - 1 };
        (!(least..=most).contains(&self.last)).then(|| (self.share(cell, next), next))
    }

    /// The share at which it comes from `cell` to the last.
    #[inline]
    fn entry(&self, cell: i32) -> f32 {
        if cell == self.last { 0.0 } else { self.share(cell, self.last) }
    }

    #[inline]
    fn share(&self, cell: i32, next: i32) -> f32 {
        ((next + i32::from(next < cell)) as f32 - self.from) / self.length
    }

    /// Its cell at `share`, when it is still in the leaf of `level` round `cell`.
    #[inline]
    fn cell_at(&self, share: f32, cell: i32, level: u8) -> i32 {
        let [least, most] = leaf_round(cell, level);
        let furthest = self.last.clamp(least, most);
        let reached = npcgrid_protocol::floor(self.from + self.length * share);
        reached.clamp(cell.min(furthest), cell.max(furthest))
    }
}

#[inline]
fn leaf_round(cell: i32, level: u8) -> [i32; 2] {
    let rest = (1 << level) - 1;
    [cell & !rest, cell | rest]
}
