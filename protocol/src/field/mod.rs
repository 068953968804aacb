//! Field jobs: who stands where in a few regions, and the pull on each subject there.
//!
//! A glimpse is one or more [`Region`]s, one after another. Its advice is one [`FieldAdvice`] for
//! each subject, in the same order. Places count from the region's origin and sources are numbered
//! within it, so a glimpse shows neither where in the world it is nor any of the game's ids.

mod advice;

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{F32, I16, I32, U16};

pub use self::advice::{FieldAdvice, Polynomial};
use crate::falloff::Falloff;
use crate::occluders::BLOCK_LEVELS;
use crate::wire::{self, Packed, WireError, records, require};
use crate::{JobKind, MAX_ADVICE_BYTES, Vec2};

impl JobKind {
    /// Influence fields.
    pub const FIELD: Self = Self { id: 1, version: 3 };
}

/// How many sources the engine keeps live for each subject: one SIMD vector.
pub const NEAR_SOURCES: usize = 8;
/// The most subjects in one job, over all its regions.
pub const MAX_SUBJECTS: usize = 128;
/// The most profiles in one region.
pub const MAX_PROFILES: usize = 8;
/// The most classes of source in one region.
pub const MAX_CLASSES: usize = 48;
/// The furthest that a subject can see, in metres.
pub const MAX_SIGHT_METRES: f32 = 256.0;
/// The highest speed, in metres a second.
pub const MAX_SPEED: f32 = 200.0;
/// The longest that advice is computed ahead.
pub const MAX_LEAD_SECONDS: f32 = 4.0;
/// The range of the softening length, in metres. The least keeps every pull finite.
pub const SOFTENING_METRES: std::ops::RangeInclusive<f32> = 0.01..=16.0;
/// How many tiles from the origin's own a region's walls may lie.
pub const MAX_TILE_REACH: i8 = 5;
/// Stands where a source's number would, when there is none.
pub const NO_SOURCE: u16 = u16::MAX;

const _: () = assert!(MAX_SUBJECTS * size_of::<FieldAdvice>() <= MAX_ADVICE_BYTES);

records! {
    /// An offset from the region's origin, in 64ths of a metre.
    pub struct Place([I16; 2]);

    /// A velocity, in quarters of a metre a second.
    pub struct Drift([i8; 2]);

    /// The height of feet, in the [steps](crate::occluders::HEIGHT_STEPS_PER_METRE) of occluders.
    pub struct HeightRecord(pub I32);

    /// What subjects of one kind and condition share.
    pub struct Profile {
        /// How far they see, in metres.
        pub sight: F32,
        /// Their top speed, in metres a second.
        pub speed: F32,
    }

    /// A [`Falloff`] as it travels.
    pub struct FalloffRecord {
        weight: F32,
        decay: F32,
    }

    /// An NPC that wants advice.
    pub struct Subject {
        /// Where it is.
        pub place: Place,
        /// How it is moving.
        pub drift: Drift,
        /// Its row of the table of falloffs.
        pub profile: u8,
        /// Its own number among the sources.
        pub itself: U16,
        /// Its goal and its attacker. The engine weighs these itself, so they stay out of the far
        /// field. They go first among the near sources, for when they lose that role.
        pub special: [U16; 2],
    }

    /// An entity that pulls on some subject.
    pub struct Source {
        /// Where it is.
        pub place: Place,
        /// How it is moving.
        pub drift: Drift,
        /// Its column of the table of falloffs.
        pub class: u8,
    }

    /// Sources of one class that a crowded glimpse has no room to list.
    pub struct Centroid {
        /// Their mean place.
        pub place: Place,
        /// Their column of the table of falloffs.
        pub class: u8,
        /// How many they are.
        pub count: U16,
    }

    /// A pull on one subject alone, felt through walls and beyond sight.
    pub struct Personal {
        /// The subject's number in the region.
        pub subject: u8,
        /// Where the pull comes from.
        pub place: Place,
        /// How it pulls.
        pub falloff: FalloffRecord,
    }

    /// A tile with walls in it, or a block of a [`BlockGrid`]. Those that are not listed are open.
    pub struct Walls {
        /// Tiles from the one whose least corner is the origin, or blocks from the middle one.
        pub tile: [i8; 2],
        /// The tile's index among the job's blobs.
        pub blob: u8,
    }
}

impl Place {
    /// The steps in a metre.
    pub const STEPS_PER_METRE: f32 = 64.0;
    /// The furthest that a place can be from the origin, along either axis.
    pub const MAX_METRES: f32 = i16::MAX as f32 / Self::STEPS_PER_METRE;

    /// A place from whole steps.
    #[inline]
    pub fn from_steps(steps: [i16; 2]) -> Self {
        Self(steps.map(I16::new))
    }

    /// The place within a step of `offset`, or the last one in that direction.
    #[inline]
    pub fn new(offset: Vec2) -> Self {
        Self::from_steps([offset.x, offset.y].map(|metres| (metres * Self::STEPS_PER_METRE) as i16))
    }

    /// The offset in whole steps.
    #[inline]
    pub fn steps(self) -> [i16; 2] {
        self.0.map(I16::get)
    }

    /// The offset in metres.
    #[inline]
    pub fn offset(self) -> Vec2 {
        let [x, y] = self.steps().map(f32::from);
        Vec2::new(x, y) * Self::STEPS_PER_METRE.recip()
    }
}

impl Drift {
    /// The steps in a metre a second.
    pub const STEPS_PER_UNIT: f32 = 4.0;

    /// The drift within a step of `velocity`, or the fastest one on each axis.
    #[inline]
    pub fn new(velocity: Vec2) -> Self {
        Self([velocity.x, velocity.y].map(|speed| (speed * Self::STEPS_PER_UNIT) as i8))
    }

    /// A drift from whole steps.
    #[inline]
    pub fn from_steps(steps: [i8; 2]) -> Self {
        Self(steps)
    }

    /// The reverse.
    #[inline]
    pub fn steps(self) -> [i8; 2] {
        self.0
    }

    /// The velocity in metres a second.
    #[inline]
    pub fn velocity(self) -> Vec2 {
        Vec2::new(self.0[0].into(), self.0[1].into()) * Self::STEPS_PER_UNIT.recip()
    }
}

impl From<Falloff> for FalloffRecord {
    fn from(falloff: Falloff) -> Self {
        Self { weight: falloff.weight.into(), decay: falloff.decay.into() }
    }
}

impl From<FalloffRecord> for Falloff {
    fn from(record: FalloffRecord) -> Self {
        Self { weight: record.weight.get(), decay: record.decay.get() }
    }
}

/// How a region's fields are to be approximated.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Expansion {
    /// Every source goes in the polynomial, about where things are now.
    Plain,
    /// The strongest sources are left to the engine, and the rest expanded about where things
    /// will be.
    NearFar {
        /// How long after the glimpse the advice is expected to be in use.
        lead_seconds: f32,
    },
}

/// How a region's walls lie, if they are blocks of [occluders](crate::occluders).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BlockGrid {
    /// How fine the cells are.
    pub cells_per_metre: f32,
    /// Where the region's origin is, in cells from the least corner of the middle block.
    pub origin: [f32; 2],
    /// That of every block.
    pub level: u8,
    /// How far over the floor eyes are, in steps of height.
    pub eye_level: i32,
}

impl BlockGrid {
    fn is_valid(self) -> bool {
        (0.01..=100.0).contains(&self.cells_per_metre)
            && self.origin.iter().all(|cells| cells.abs() <= 1e5)
            && BLOCK_LEVELS.contains(&self.level)
    }
}

/// Subjects that stand close together, and everything that may pull on them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Region<'a> {
    /// The kind of advice wanted.
    pub expansion: Expansion,
    /// Keeps the field finite at a source.
    pub softening_metres: f32,
    /// The rows of `falloffs`.
    #[serde(borrow)]
    pub profiles: Packed<'a, Profile>,
    /// For each class of source in turn, its falloff for each profile.
    pub falloffs: Packed<'a, FalloffRecord>,
    /// Who wants advice.
    pub subjects: Packed<'a, Subject>,
    /// Each source once.
    pub sources: Packed<'a, Source>,
    /// The sources that did not fit.
    pub centroids: Packed<'a, Centroid>,
    /// Pulls on single subjects.
    pub personal: Packed<'a, Personal>,
    /// What hides sources.
    pub walls: Packed<'a, Walls>,
    /// With none, the walls are tiles of square metres.
    pub grid: Option<BlockGrid>,
    /// Among storeys, the height of each subject, then of each source, then of each centroid.
    pub heights: Packed<'a, HeightRecord>,
}

impl<'a> Region<'a> {
    /// Reads and checks the next region of a glimpse whose job has `blobs` blobs.
    pub fn take(glimpse: &mut &'a [u8], blobs: usize) -> Result<Self, WireError> {
        let region: Self = wire::take(glimpse)?;
        region.check_tables()?;
        region.check_references(blobs)?;
        Ok(region)
    }

    /// The falloff by which sources of `class` pull on subjects of `profile`.
    pub fn falloff(&self, profile: u8, class: u8) -> Falloff {
        self.falloffs[usize::from(class) * self.profiles.len() + usize::from(profile)].into()
    }

    /// Every falloff in the region.
    pub fn all_falloffs(&self) -> impl Iterator<Item = Falloff> {
        let personal = self.personal.iter().map(|personal| personal.falloff);
        self.falloffs.iter().copied().chain(personal).map(Falloff::from)
    }

    fn check_tables(&self) -> Result<(), WireError> {
        if let Expansion::NearFar { lead_seconds } = self.expansion {
            require((0.0..=MAX_LEAD_SECONDS).contains(&lead_seconds), "the lead is out of range")?;
        }
        require(
            SOFTENING_METRES.contains(&self.softening_metres),
            "the softening is out of range",
        )?;
        require(self.grid.is_none_or(BlockGrid::is_valid), "the grid of blocks is out of range")?;
        let bodies = self.subjects.len() + self.sources.len() + self.centroids.len();
        require([0, bodies].contains(&self.heights.len()), "the heights are not one for each")?;
        let profiles = self.profiles.len();
        require((1..=MAX_PROFILES).contains(&profiles), "a region has no profile or too many")?;
        for Profile { sight, speed } in self.profiles.iter() {
            require((0.0..=MAX_SIGHT_METRES).contains(&sight.get()), "a sight is out of range")?;
            require((0.0..=MAX_SPEED).contains(&speed.get()), "a speed is out of range")?;
        }
        require(self.falloffs.len().is_multiple_of(profiles), "the table of falloffs is ragged")?;
        require(self.falloffs.len() / profiles <= MAX_CLASSES, "a region has too many classes")?;
        require(self.all_falloffs().all(Falloff::is_valid), "a weight or a decay is out of range")
    }

    fn check_references(&self, blobs: usize) -> Result<(), WireError> {
        require(!self.subjects.is_empty(), "a region has no subject")?;
        for subject in self.subjects.iter() {
            let known = |source: &U16| is_source_or_none(*source, self.sources.len());
            require(usize::from(subject.profile) < self.profiles.len(), "a profile is unknown")?;
            require(known(&subject.itself), "a subject is an unknown source")?;
            require(subject.special.iter().all(known), "a goal or attacker is an unknown source")?;
        }
        let of_sources = self.sources.iter().map(|source| source.class);
        let highest = of_sources.chain(self.centroids.iter().map(|centroid| centroid.class)).max();
        let classes = self.falloffs.len() / self.profiles.len();
        require(highest.is_none_or(|class| usize::from(class) < classes), "a class is unknown")?;
        for personal in self.personal.iter() {
            require(usize::from(personal.subject) < self.subjects.len(), "a subject is unknown")?;
        }
        for walls in self.walls.iter() {
            let reach = -MAX_TILE_REACH..=MAX_TILE_REACH;
            require(walls.tile.iter().all(|at| reach.contains(at)), "a tile is out of reach")?;
            require(usize::from(walls.blob) < blobs, "a tile's blob is not listed")?;
        }
        Ok(())
    }
}

#[inline]
fn is_source_or_none(source: U16, sources: usize) -> bool {
    source.get() == NO_SOURCE || usize::from(source.get()) < sources
}
