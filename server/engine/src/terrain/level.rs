//! Terrain that is ready to play on, and that many layers can share.

use std::fmt;
use std::sync::{Arc, Weak};

use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use npcgrid_protocol::{Cell, Rect};

use super::borders::{self, Border, NOTED_SHEETS};
use super::directory::{Directory, Slot};
use super::sheet::{Sheet, within_tile};
use super::stack::{Stack, UNIFORM};
use crate::ground::{BUILT_IN_GROUNDS, Ground, GroundSet};
use crate::rules::WorldRules;

/// A list of so many tiles takes about the memory of one.
const LISTED_PER_TILE: usize = 32;

/// Terrain that is ready to play on: a flat map, or floors that were baked from triangles or voxels.
///
/// It is cheap to clone, and all the layers that are given it share one copy.
#[derive(Clone)]
pub struct Level(pub(super) Arc<Tiles>);

/// The tiles of a level. A layer that edits them gets a list of its own, and shares the rest.
#[derive(Clone)]
pub struct Tiles {
    directory: Directory,
    fill: Ground,
    /// By slot. The first are each wholly of one ground, a built-in one or the fill.
    stacks: Vec<Arc<Stack>>,
    uniform_count: usize,
    /// By slot: the east border and the south one. A flat level has none.
    borders: Vec<[Border; 2]>,
    free: Vec<Slot>,
    weight: usize,
    grounds: GroundSet,
    baked_for: Option<WorldRules>,
    /// The level whose tiles it shares and is not charged for, if it is an instance that was edited.
    base: Option<Level>,
}

impl From<Tiles> for Level {
    fn from(tiles: Tiles) -> Self {
        Self(Arc::new(tiles))
    }
}

impl Level {
    /// The same terrain, for a layer to edit while others keep this.
    pub(super) fn instance(&self) -> Self {
        let mut tiles = Tiles::clone(&self.0);
        if tiles.base.is_none() {
            tiles.weight = self.0.listed().len() / LISTED_PER_TILE;
            tiles.base = Some(self.clone());
        }
        tiles.into()
    }

    /// Itself, and any level whose tiles it shares. Each is charged for once.
    pub(super) fn with_base(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.0.base)
    }
}

/// What a level is made of.
pub fn tiles_of(level: &Level) -> &Tiles {
    &level.0
}

/// The same, for telling a level again without keeping it alive. An edit makes it another.
pub fn weak_tiles_of(level: &Level) -> Weak<Tiles> {
    Arc::downgrade(&level.0)
}

impl Tiles {
    /// A flat plane of one ground.
    pub fn flat(fill: Ground) -> Self {
        let mut stacks = UNIFORM.to_vec();
        let built_in = BUILT_IN_GROUNDS.iter().position(|&ground| ground == fill);
        let slot = built_in.unwrap_or_else(|| {
            stacks.push(Arc::new(Stack::new(Sheet::filled(fill), Vec::new())));
            UNIFORM.len()
        });
        Self {
            directory: Directory::new(slot as Slot),
            fill,
            uniform_count: stacks.len(),
            stacks,
            borders: Vec::new(),
            free: Vec::new(),
            weight: 0,
            grounds: GroundSet::of(fill),
            baked_for: None,
            base: None,
        }
    }

    /// Room for floors that are baked for `world`. Where it has no tile there is no floor, or
    /// else, if it `is_partial`, unknown ground.
    pub fn baked(world: &WorldRules, is_partial: bool) -> Self {
        let fill = if is_partial { Ground::Unknown } else { Ground::Blocked };
        Self { baked_for: Some(*world), ..Self::flat(fill) }
    }

    /// The settings that its floors were baked for, unless it is flat.
    #[inline]
    pub fn baked_for(&self) -> Option<&WorldRules> {
        self.baked_for.as_ref()
    }

    /// What a tile holds.
    #[inline]
    pub fn stack(&self, at: TileAt) -> &Arc<Stack> {
        &self.stacks[self.directory.get(at) as usize]
    }

    /// The tiles that differ from the fill, in no particular order.
    pub fn listed(&self) -> impl ExactSizeIterator<Item = TileAt> {
        self.directory.listed()
    }

    /// What everything outside the [`extent`](Self::extent) is.
    pub fn fill(&self) -> Ground {
        self.fill
    }

    /// Whole tiles of cells, outside which it is all of one ground.
    pub fn extent(&self) -> Option<Rect> {
        self.directory.extent().map(|tiles| tiles.in_cells(TILE_SIDE))
    }

    /// Holds every named ground that it has, and perhaps some that it had.
    #[inline]
    pub fn named_grounds(&self) -> GroundSet {
        self.grounds & GroundSet::NAMED
    }

    /// Replaces whole tiles. They must be flat if the level is, and baked for it if it is not.
    pub fn extend(&mut self, stacks: impl IntoIterator<Item = (TileAt, Arc<Stack>)>) {
        for (at, stack) in stacks {
            self.weight =
                self.weight + self.weight_of(at, &stack) - self.weight_of(at, self.stack(at));
            self.grounds |= stack.grounds();
            let old = self.directory.get(at);
            if old as usize >= self.uniform_count {
                self.stacks[old as usize] = Arc::clone(&UNIFORM[0]);
                self.free.push(old);
            }
            let slot = self.shared_slot(&stack).unwrap_or_else(|| self.store(stack));
            self.directory.set(at, slot);
            self.note_borders(at);
        }
        self.directory.refit();
    }

    fn note_borders(&mut self, at: TileAt) {
        let Some(world) = self.baked_for else { return };
        self.borders.resize(self.stacks.len(), Default::default());
        for (axis, [dx, dy]) in [[1, 0], [0, 1]].into_iter().enumerate() {
            for first in [TileAt { x: at.x - dx, y: at.y - dy }, at] {
                let next = self.stack(TileAt { x: first.x + dx, y: first.y + dy });
                let border = borders::between(self.stack(first), next, axis, &world);
                self.borders[self.directory.get(first) as usize][axis] = border;
            }
        }
    }

    /// The sheet of the next tile that `sheet` is known to run on into, from one cell to the next.
    #[inline]
    pub(super) fn sheet_across(&self, sheet: &Sheet, from: Cell, to: Cell) -> Option<&Sheet> {
        let [ours, theirs] = [from, to].map(|cell| self.directory.get(TileAt::of(cell)) as usize);
        let (axis, along) = if from.y == to.y { (0, to.y) } else { (1, to.x) };
        let border =
            self.borders.get(if from < to { ours } else { theirs }).filter(|_| ours != theirs)?;
        let mut sheets = self.stacks[ours].sheets().take(NOTED_SHEETS);
        let index = sheets.position(|other| std::ptr::eq(other, sheet))?;
        let is_joined = border[axis][index] >> within_tile(along) & 1 != 0;
        is_joined.then(|| self.stacks[theirs].sheets().nth(index))?
    }

    fn store(&mut self, stack: Arc<Stack>) -> Slot {
        let Some(slot) = self.free.pop() else {
            self.stacks.push(stack);
            return self.stacks.len() as Slot - 1;
        };
        self.stacks[slot as usize] = stack;
        slot
    }

    /// What it counts as against the limit on tiles.
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    /// What one tile adds to that.
    pub(super) fn weight_of(&self, at: TileAt, stack: &Arc<Stack>) -> usize {
        let is_borrowed =
            self.base.as_ref().is_some_and(|base| Arc::ptr_eq(base.0.stack(at), stack));
        let is_fill = || self.shared_slot(stack) == Some(self.directory.fill());
        if is_borrowed || is_fill() { 0 } else { stack.weight() }
    }

    /// The slot that a tile shares with its like, if it is wholly of one of the first grounds.
    fn shared_slot(&self, stack: &Stack) -> Option<Slot> {
        let mut uniform = self.stacks[..self.uniform_count].iter();
        uniform.position(|uniform| **uniform == *stack).map(|slot| slot as Slot)
    }
}

impl fmt::Debug for Tiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles, the rest {:?}", self.listed().len(), self.fill())
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Level({:?})", self.0)
    }
}

/// The cells of a tile.
pub fn cells_of(at: TileAt) -> Rect {
    Rect::at(Cell::new(at.x, at.y)).in_cells(TILE_SIDE)
}

/// The tiles that hold some cells, row by row.
pub fn tiles_over(cells: Rect) -> impl Iterator<Item = TileAt> {
    cells.in_squares(TILE_SIDE).cells().map(|Cell { x, y }| TileAt { x, y })
}
