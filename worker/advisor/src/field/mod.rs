//! Field advice: for each subject, the few sources to keep live and a polynomial for the rest.

mod exam;
mod near;
mod occlusion;
mod shared_lines;
mod sources;
mod taylor;
mod walls;

use fearless_simd::{Level, Simd, dispatch};
use npcgrid_protocol::falloff::Exponents;
use npcgrid_protocol::field::{
    Expansion, FieldAdvice, MAX_LEAD_SECONDS, MAX_SIGHT_METRES, MAX_SUBJECTS, NEAR_SOURCES,
    NO_SOURCE, Place, Region, Subject,
};
use npcgrid_protocol::wire::{self, WireError, require};
use npcgrid_protocol::{Blob, JobKind, MAX_GLIMPSE_BYTES};

use self::near::Ranking;
use self::occlusion::Occlusion;
use self::shared_lines::SharedLines;
use self::sources::Sources;
use self::walls::{LINE_WORK, STEP_WORK, VISTA_WORK, WallMap, WallTracer};
use crate::registry::{Advise, Advisor};

/// How long something usually keeps its course. Predictions level off over about this long.
const PERSISTENCE_SECONDS: f32 = 2.0;
/// The share of the way to the nearest far source over which the series is trusted.
const TRUSTED_SHARE: f32 = 0.5;

/// For each profile, whether or not anyone sees the source.
const WORK_PER_SOURCE: u32 = 3;
const WORK_PER_SUBJECT: u32 = 150;
const WORK_PER_SOURCE_IN_RANGE: u32 = 3;

// Tiles need no budget: at the most, every subject walks the longest line to every source,
// and each source a short one to its neighbour.
const _: () = {
    let drift_metres = 32.0 * MAX_LEAD_SECONDS;
    let steps = 2 * (MAX_SIGHT_METRES + near::MAX_STRAY_METRES + drift_metres) as u32;
    let each =
        WORK_PER_SOURCE + WORK_PER_SOURCE_IN_RANGE + 2 * LINE_WORK + STEP_WORK * (steps + 16);
    let subject = WORK_PER_SUBJECT + VISTA_WORK + sources::CAPACITY as u32 * each;
    assert!(MAX_SUBJECTS as u32 * subject + occlusion::BUDGET < Advisor::MAX_WORK);
};

/// Scratch memory for field jobs.
#[derive(Debug)]
pub(crate) struct FieldAdvisor {
    level: Level,
    walls: WallMap,
    lines: SharedLines,
    /// Every source of the region, as the subjects of one profile feel it.
    all: Sources,
    /// Those of them that one subject may come to see.
    seen: Sources,
    ranking: Ranking,
    work: u32,
}

/// What a region's subjects share.
struct Scene<'a> {
    region: Region<'a>,
    exponents: Exponents,
    softening_squared: f32,
    /// For how long present velocities are carried on.
    carry_seconds: f32,
    lead_seconds: f32,
}

impl<'a> Scene<'a> {
    fn new(region: Region<'a>) -> Self {
        let lead_seconds = match region.expansion {
            Expansion::Plain => 0.0,
            Expansion::NearFar { lead_seconds } => lead_seconds,
        };
        Self {
            region,
            exponents: Exponents::of(region.all_falloffs()),
            softening_squared: region.softening_metres * region.softening_metres,
            carry_seconds: lead_seconds / (1.0 + 0.5 * lead_seconds / PERSISTENCE_SECONDS),
            lead_seconds,
        }
    }
}

impl Advise for FieldAdvisor {
    fn kind(&self) -> JobKind {
        JobKind::FIELD
    }

    fn advise(
        &mut self,
        mut glimpse: &[u8],
        blobs: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
        wire::within(glimpse, MAX_GLIMPSE_BYTES)?;
        require(!glimpse.is_empty(), "the glimpse has no region")?;
        self.work = 0;
        let mut answers = [FieldAdvice::default(); MAX_SUBJECTS];
        let (mut answered, mut tracing_work) = (0, 0);
        while !glimpse.is_empty() {
            let scene = Scene::new(Region::take(&mut glimpse, blobs.len())?);
            let slots = answers
                .get_mut(answered..answered + scene.region.subjects.len())
                .ok_or(WireError::Invalid("the glimpse has too many subjects"))?;
            answered += slots.len();
            let (region, grid) = (&scene.region, scene.region.grid);
            self.walls.load(if grid.is_none() { &region.walls } else { &[] }, blobs)?;
            let mut occlusion =
                grid.map(|grid| Occlusion::new(region, grid, blobs, tracing_work)).transpose()?;
            dispatch!(self.level, simd => self.advise_region(simd, &scene, &mut occlusion, slots));
            self.work += self.walls.work;
            tracing_work = occlusion.map_or(tracing_work, |occlusion| occlusion.work);
        }
        answers[..answered].iter().for_each(|answer| answer.write(advice));
        Ok(self.work + tracing_work)
    }

    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        exam::write(glimpse).into()
    }
}

impl FieldAdvisor {
    pub fn new(level: Level) -> Self {
        let (walls, lines, all, seen, ranking) = Default::default();
        Self { level, walls, lines, all, seen, ranking, work: 0 }
    }

    #[inline(always)]
    fn advise_region<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        occlusion: &mut Option<Occlusion>,
        answers: &mut [FieldAdvice],
    ) {
        if occlusion.is_some() || !self.walls.is_open() {
            self.lines.begin_region(&scene.region);
        }
        for profile in 0..scene.region.profiles.len() as u8 {
            self.all.load(&scene.region, profile, scene.carry_seconds);
            self.work += WORK_PER_SOURCE
                * (scene.region.sources.len() + scene.region.centroids.len()) as u32;
            for (number, subject) in scene.region.subjects.iter().enumerate() {
                if subject.profile == profile {
                    answers[number] =
                        self.advise_subject(simd, scene, occlusion, number as u8, subject);
                }
            }
        }
    }

    #[inline(always)]
    fn advise_subject<S: Simd>(
        &mut self,
        simd: S,
        scene: &Scene,
        occlusion: &mut Option<Occlusion>,
        number: u8,
        subject: &Subject,
    ) -> FieldAdvice {
        let profile = scene.region.profiles[usize::from(subject.profile)];
        let sight = profile.sight.get();
        let stray = near::stray_metres(profile.speed.get(), scene.lead_seconds);
        let place = expected_place(subject, scene.carry_seconds, |ahead| match occlusion {
            Some(occlusion) => occlusion.can_walk(number, ahead),
            None => self.walls.can_walk(subject.place.offset(), ahead.offset()),
        });
        let centre = place.offset();

        self.seen.select(simd, &self.all, centre, sight + stray);
        self.work += WORK_PER_SUBJECT + WORK_PER_SOURCE_IN_RANGE * self.seen.len() as u32;
        self.seen.silence_number(subject.itself.get());
        self.lines.begin_subject();
        let region = &scene.region;
        if let Some(occlusion) = occlusion {
            // Only its present place has a height.
            let viewer = (number, subject.place.offset());
            self.seen.silence_unless(|source| {
                occlusion.is_within(number, source, sight)
                    && self.lines.sees((region, occlusion), viewer, source)
            });
        } else if !self.walls.is_open() {
            let (mask, mut tracer) = (self.walls.mask(centre), WallTracer(&mut self.walls, region));
            self.seen.silence_unless(|source| {
                mask.is_open_to(tracer.place(source))
                    || self.lines.sees((region, &mut tracer), (number, centre), source)
            });
        }

        let special = subject.special.map(|source| source.get());
        let near = match scene.region.expansion {
            Expansion::Plain => [NO_SOURCE; NEAR_SOURCES],
            Expansion::NearFar { .. } => {
                self.ranking.strongest(simd, scene, &self.seen, stray, special)
            }
        };
        near.into_iter().chain(special).for_each(|source| self.seen.silence_number(source));
        self.seen.silence_beyond(simd, sight);
        for personal in scene.region.personal.iter().filter(|pull| pull.subject == number) {
            self.seen.push(personal.place.offset() - centre, personal.falloff.into());
        }

        let far = taylor::expand(simd, &self.seen, scene.exponents, scene.softening_squared);
        let radius = TRUSTED_SHARE * far.nearest_metres.min(sight);
        FieldAdvice {
            centre: place,
            radius: ((radius * Place::STEPS_PER_METRE) as u16).into(),
            terms: far.polynomial.0.map(|term| canonical(term).into()),
            near: near.map(Into::into),
        }
    }
}

/// Where the subject's velocity carries it, as far as it `can_walk`.
fn expected_place(
    subject: &Subject,
    carry_seconds: f32,
    mut can_walk: impl FnMut(Place) -> bool,
) -> Place {
    let (now, carried) = (subject.place.offset(), subject.drift.velocity() * carry_seconds);
    let mut places = [1.0, 0.5, 0.25].into_iter().map(|share| Place::new(now + carried * share));
    places.find(|&ahead| can_walk(ahead)).unwrap_or(subject.place)
}

/// One spelling for each value: NaNs and the sign of zero may differ between platforms.
fn canonical(term: f32) -> f32 {
    let limit = FieldAdvice::MAX_TERM;
    if term.is_nan() || term == 0.0 { 0.0 } else { term.clamp(-limit, limit) }
}
