//! Lines of sight that neighbours share.
//!
//! In a crowd, subjects that stand together see the same sources, and sources that stand together
//! are seen by the same subjects. So the first in each small square stands for those who have a clear
//! line to it. Scarce sources, such as players, each get lines of their own.

use npcgrid_protocol::field::{MAX_SUBJECTS, Region};
use npcgrid_protocol::{Cell, Vec2};

use super::sources::CAPACITY;

/// The side of a square. Advice is about as far out of date by the time that it is used.
const SQUARE_METRES: f32 = 2.0;
/// A class with no more sources than this in the region's glimpse is scarce.
const MOST_SCARCE: u16 = 32;
/// Squares are remembered in a table that wraps round after so many.
const TABLE_SIDE: usize = 32;
const WORDS: usize = CAPACITY.div_ceil(64);
const NOBODY: u16 = u16::MAX;

/// Traces the lines of one region.
pub(super) trait Tracer {
    /// Whether nothing lies between a subject that looks from `eye` and a source.
    fn sees(&mut self, subject: u8, eye: Vec2, source: usize) -> bool;

    /// The same between two subjects, or two sources, that are in one square as seen from above.
    fn joins_subjects(&mut self, subjects: [u8; 2], eyes: [Vec2; 2]) -> bool;
    fn joins_sources(&mut self, sources: [usize; 2]) -> bool;
}

/// A subject that stands for its square, with a bit for each source.
#[derive(Debug, Clone, Copy)]
struct Viewpoint {
    subject: u8,
    eye: Vec2,
    is_traced: [u64; WORDS],
    is_seen: [u64; WORDS],
}

#[derive(Debug, Default)]
pub(super) struct SharedLines {
    viewpoints: Vec<Viewpoint>,
    /// That of the present subject, once it has needed one.
    viewpoint: Option<usize>,
    class_sizes: Vec<u16>,
    /// For each source that has been asked about, the one that stands for it.
    stand_ins: Vec<u16>,
    /// The last to stand for each square.
    by_square: Vec<u16>,
}

impl SharedLines {
    pub(super) fn begin_region(&mut self, region: &Region) {
        self.viewpoints.clear();
        self.viewpoints.reserve(MAX_SUBJECTS);
        refill(&mut self.class_sizes, 1 << u8::BITS, 0);
        region.sources.iter().for_each(|it| self.class_sizes[usize::from(it.class)] += 1);
        refill(&mut self.stand_ins, region.sources.len(), NOBODY);
        refill(&mut self.by_square, TABLE_SIDE * TABLE_SIDE, NOBODY);
    }

    pub(super) fn begin_subject(&mut self) {
        self.viewpoint = None;
    }

    #[inline]
    pub(super) fn sees(
        &mut self,
        (region, tracer): (&Region, &mut impl Tracer),
        (subject, eye): (u8, Vec2),
        source: usize,
    ) -> bool {
        let class = region.sources.get(source).map(|it| usize::from(it.class));
        if class.is_none_or(|class| self.class_sizes[class] <= MOST_SCARCE) {
            return tracer.sees(subject, eye, source);
        }
        if self.stand_ins[source] == NOBODY {
            self.stand_ins[source] = self.find_stand_in(region, tracer, source);
        }
        let at = self.viewpoint.unwrap_or_else(|| self.find_viewpoint(tracer, subject, eye));
        let (view, source) = (&mut self.viewpoints[at], usize::from(self.stand_ins[source]));
        let (word, bit) = (source / 64, 1 << (source % 64));
        if view.is_traced[word] & bit == 0 {
            view.is_traced[word] |= bit;
            view.is_seen[word] |= bit * u64::from(tracer.sees(view.subject, view.eye, source));
        }
        view.is_seen[word] & bit != 0
    }

    fn find_viewpoint(&mut self, tracer: &mut impl Tracer, subject: u8, eye: Vec2) -> usize {
        let near = self.viewpoints.iter().rposition(|it| square(it.eye) == square(eye));
        let shared = near.filter(|&at| {
            tracer.joins_subjects(
                [self.viewpoints[at].subject, subject],
                [self.viewpoints[at].eye, eye],
            )
        });
        *self.viewpoint.insert(shared.unwrap_or_else(|| {
            self.viewpoints.push(Viewpoint {
                subject,
                eye,
                is_traced: [0; WORDS],
                is_seen: [0; WORDS],
            });
            self.viewpoints.len() - 1
        }))
    }

    fn find_stand_in(&mut self, region: &Region, tracer: &mut impl Tracer, source: usize) -> u16 {
        let own = square(region.sources[source].place.offset());
        let entry = &mut self.by_square
            [own.y as usize % TABLE_SIDE * TABLE_SIDE + own.x as usize % TABLE_SIDE];
        let other = region.sources.get(usize::from(*entry));
        let is_near = other.is_some_and(|it| square(it.place.offset()) == own);
        if !(is_near && tracer.joins_sources([usize::from(*entry), source])) {
            *entry = source as u16;
        }
        *entry
    }
}

fn square(point: Vec2) -> Cell {
    Cell::holding(point * SQUARE_METRES.recip())
}

fn refill(list: &mut Vec<u16>, length: usize, value: u16) {
    list.clear();
    list.resize(length, value);
}
