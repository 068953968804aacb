//! Packs surveyed regions into jobs, splitting those that are too crowded for one.

use std::ops::Range;

use npcgrid_protocol::field::{
    self, Centroid, Expansion, FalloffRecord, HeightRecord, MAX_SUBJECTS, NO_SOURCE, Personal,
    Place, Profile, Source,
};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Job, JobKind, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES, Priority, View};

use super::MAX_SOURCES;
use super::atlas::Atlas;
use super::key::Key;
use super::personal::personal_pulls;
use super::scenery::Scenery;
use super::survey::{Seen, Subject, Survey};
use super::thinning::Thinner;
use crate::jobs::{Outbox, Pool, name_player};
use crate::rules::Role;
use crate::slot::{BySlot, Slot};
use crate::world::{Area, NpcGoal, Region, World};

/// A region's fixed fields and the lengths of its arrays, at their longest.
const HEADER_BYTES: usize = 24;
/// What a grid of blocks adds to that.
const GRID_BYTES: usize = 20;

/// What a region is written with.
pub(super) struct Context<'a> {
    pub(super) world: &'a World,
    pub(super) region: &'a Region,
    pub(super) expansion: Expansion,
    pub(super) outbox: &'a mut Outbox,
    pub(super) keys: &'a mut Pool<Key>,
    pub(super) atlas: &'a mut Atlas,
}

/// The arrays of the region that is being written.
#[derive(Debug, Default)]
struct Records {
    profiles: Vec<Profile>,
    falloffs: Vec<FalloffRecord>,
    subjects: Vec<field::Subject>,
    sources: Vec<Source>,
    centroids: Vec<Centroid>,
    personal: Vec<Personal>,
    heights: Vec<HeightRecord>,
    scenery: Scenery,
    /// The slot of each source.
    slots: Vec<Slot>,
    /// The slot of each subject, and whether its goal is among the personal pulls.
    asked: Vec<(Slot, bool)>,
}

#[derive(Debug)]
pub(super) struct GlimpseWriter {
    /// With the ticket of its key.
    draft: Option<(Job, usize)>,
    records: Records,
    /// Each source's number. Never cleared: an entry counts only if `records.slots` agrees.
    numbers: BySlot<u16>,
    thinner: Thinner,
}

impl Default for GlimpseWriter {
    /// With room for the largest glimpse.
    fn default() -> Self {
        let records = Records {
            subjects: Vec::with_capacity(MAX_SUBJECTS),
            sources: Vec::with_capacity(MAX_SOURCES),
            slots: Vec::with_capacity(MAX_SOURCES),
            asked: Vec::with_capacity(MAX_SUBJECTS),
            ..Records::default()
        };
        Self { draft: None, records, numbers: BySlot::default(), thinner: Thinner::default() }
    }
}

impl GlimpseWriter {
    /// Asks for advice for all the subjects of `survey`, unless their walls are not ready.
    pub(super) fn write(&mut self, cx: &mut Context, survey: &mut Survey) -> bool {
        let scenery = &mut self.records.scenery;
        let Some(view) = scenery.list(cx.world, cx.atlas, cx.region, survey) else { return false };
        if scenery.has_heights {
            survey.add_heights(cx.world);
        }
        self.numbers.0.resize(cx.world.bodies.slot_count(), NO_SOURCE);
        self.list_tables(cx, survey);
        self.split(cx, survey, view, 0..survey.subjects.len(), 0..survey.sources.len());
        true
    }

    /// Posts the job that is being filled.
    pub(super) fn flush(&mut self, outbox: &mut Outbox) {
        if let Some((job, key_index)) = self.draft.take() {
            outbox.post(job, key_index);
        }
    }

    fn list_tables(&mut self, cx: &Context, survey: &Survey) {
        let Records { profiles, falloffs, .. } = &mut self.records;
        profiles.clear();
        profiles.extend(survey.profiles.iter().map(|&(kind, _)| {
            let traits = cx.world.rulebook.traits(kind);
            Profile { sight: traits.sight.into(), speed: traits.speed.into() }
        }));
        falloffs.clear();
        for column in &survey.classes {
            falloffs.extend(column[..profiles.len()].iter().copied().map(FalloffRecord::from));
        }
    }

    /// Halves the subjects until they fit. The sources are thinned on the way down, in proportion
    /// to the subjects, so that a crowd of n costs n log n.
    fn split(
        &mut self,
        cx: &mut Context,
        survey: &mut Survey,
        view: View,
        subjects: Range<usize>,
        mut sources: Range<usize>,
    ) {
        let personal_each = if cx.expansion == Expansion::Plain { 2 } else { 0 };
        let fits = subjects.len() <= MAX_SUBJECTS >> (personal_each / 2);
        let room = if fits {
            let Records { profiles, falloffs, scenery, .. } = &self.records;
            let height = usize::from(scenery.has_heights) * size_of::<HeightRecord>();
            let subject = size_of::<field::Subject>() + personal_each * size_of::<Personal>();
            let tables =
                size_of_val(&**profiles) + size_of_val(&**falloffs) + size_of_val(&*scenery.walls);
            let taken = HEADER_BYTES + scenery.grid.map_or(0, |_| GRID_BYTES) + tables;
            (MAX_GLIMPSE_BYTES - taken - (subject + height) * subjects.len())
                / (size_of::<Source>() + height)
        } else {
            MAX_GLIMPSE_BYTES / 4 + 4 * subjects.len()
        };
        let top = survey.sources.len();
        if sources.len() > room {
            let area = survey.area(&survey.subjects[subjects.clone()]);
            let middle = survey.subjects[subjects.start.midpoint(subjects.end)].slot;
            let height = self
                .records
                .scenery
                .has_heights
                .then(|| cx.world.bodies.all[middle].position.height);
            let area = (area, height.unwrap_or_default());
            let limits = (room, cx.world.rulebook.world.headroom);
            sources = self.thinner.thin(&mut survey.sources, sources, area, limits);
        }

        if fits {
            self.list_heights(
                cx,
                &survey.subjects[subjects.clone()],
                &survey.sources[sources.clone()],
            );
            self.list_sources(survey, sources);
            self.list_subjects(cx, &survey.subjects[subjects]);
            self.append(cx, survey, view);
        } else {
            let middle = subjects.start + halve(&mut survey.subjects[subjects.clone()]);
            self.split(cx, survey, view, subjects.start..middle, sources.clone());
            self.split(cx, survey, view, middle..subjects.end, sources);
        }
        survey.sources.truncate(top);
    }

    fn list_heights(&mut self, cx: &Context, subjects: &[Subject], sources: &[Seen]) {
        self.records.heights.clear();
        if self.records.scenery.has_heights {
            let subjects = subjects.iter().map(|it| cx.world.bodies.all[it.slot].position.height);
            let single = sources.iter().filter(|source| source.slot != Slot::NOBODY);
            let merged = sources.iter().filter(|source| source.slot == Slot::NOBODY);
            let heights = subjects.chain(single.chain(merged).map(|source| source.height));
            self.records.heights.extend(heights.map(|height| HeightRecord(height.0.into())));
        }
    }

    fn list_sources(&mut self, survey: &Survey, range: Range<usize>) {
        let Records { sources, centroids, slots, .. } = &mut self.records;
        sources.clear();
        centroids.clear();
        slots.clear();
        for seen in &survey.sources[range] {
            let (place, class) = (seen.place, seen.class);
            if seen.slot == Slot::NOBODY {
                let count = u16::try_from(seen.count).unwrap_or(u16::MAX).into();
                centroids.push(Centroid { place, class, count });
            } else {
                self.numbers[seen.slot] = slots.len() as u16;
                slots.push(seen.slot);
                sources.push(Source { place, drift: seen.drift, class });
            }
        }
    }

    fn list_subjects(&mut self, cx: &Context, listed: &[Subject]) {
        let Records { subjects, personal, slots, asked, .. } = &mut self.records;
        subjects.clear();
        personal.clear();
        asked.clear();
        let World { rulebook, bodies, npcs, .. } = cx.world;
        let number = |slot: Slot| {
            let number = self.numbers[slot];
            if slots.get(usize::from(number)) == Some(&slot) { number } else { NO_SOURCE }.into()
        };
        for (index, subject) in (0..).zip(listed) {
            let npc = &npcs.all[subject.npc as usize];
            let special = npc.special(rulebook.traits(npc.kind), bodies);
            subjects.push(field::Subject {
                place: Place::new(subject.place),
                drift: subject.drift,
                profile: subject.profile,
                itself: number(subject.slot),
                special: special.map(number),
            });
            let mut includes_goal = false;
            if cx.expansion == Expansion::Plain {
                let [goal, attacker] = personal_pulls(cx.world, subject, index);
                includes_goal = goal.is_some();
                personal.extend(goal.into_iter().chain(attacker));
            }
            asked.push((subject.slot, includes_goal));
        }
    }

    /// Adds the records to the draft, or to a new one if they would not fit.
    fn append(&mut self, cx: &mut Context, survey: &Survey, view: View) {
        let bytes = wire::encoded_len(&self.records.region(cx));
        let overflows = |(job, key_index): &(Job, usize)| {
            job.glimpse.len() + bytes > MAX_GLIMPSE_BYTES
                || cx.keys[*key_index].subjects() + self.records.subjects.len() > MAX_SUBJECTS
                || job.blobs.len() + self.records.scenery.blobs.len() > MAX_BLOBS_PER_JOB
        };
        if self.draft.as_ref().is_some_and(overflows) {
            self.flush(cx.outbox);
        }
        let (job, key_index) = self.draft.get_or_insert_with(|| {
            let job = Job { droppable: true, ..cx.outbox.draft(JobKind::FIELD) };
            let key_index = cx.keys.take();
            cx.keys[key_index].begin(&cx.world.clock);
            (job, key_index)
        });

        let Scenery { walls, blobs, .. } = &mut self.records.scenery;
        for (walls, blob) in walls.iter_mut().zip(&*blobs) {
            walls.blob = job.blobs.iter().position(|known| known == blob).unwrap_or_else(|| {
                job.blobs.push(blob.clone());
                job.blobs.len() - 1
            }) as u8;
        }
        if !survey.players.is_empty() {
            job.priority = Priority::Watched;
        }
        job.views.push(view);
        // A personal pull points at its source, however far off that is.
        let World { rulebook, bodies, .. } = cx.world;
        for &(slot, _) in self.records.asked.iter().filter(|_| cx.expansion == Expansion::Plain) {
            let npc = cx.world.npc(slot);
            let goal = if let NpcGoal::Entity(goal) = npc.goal { goal } else { Slot::NOBODY };
            for body in [goal, npc.attacker].map(|source| &bodies.all[source]) {
                if body.is_alive() && rulebook.traits(body.kind).role == Role::Player {
                    name_player(job, body.id);
                }
            }
        }
        job.work += self.records.work();
        wire::encode(&self.records.region(cx), &mut job.glimpse);
        cx.keys[*key_index].add_region(
            cx.region.origin(),
            &self.records.asked,
            &self.records.slots,
        );
    }
}

impl Records {
    fn region(&self, cx: &Context) -> field::Region<'_> {
        field::Region {
            expansion: cx.expansion,
            softening_metres: cx.world.rulebook.navigation.softening_metres,
            profiles: Packed(&self.profiles),
            falloffs: Packed(&self.falloffs),
            subjects: Packed(&self.subjects),
            sources: Packed(&self.sources),
            centroids: Packed(&self.centroids),
            personal: Packed(&self.personal),
            walls: Packed(&self.scenery.walls),
            grid: self.scenery.grid,
            heights: Packed(&self.heights),
        }
    }

    /// About a third of a region's sources are in one subject's sight.
    fn work(&self) -> u32 {
        let sources = self.sources.len() + self.centroids.len();
        (self.subjects.len() * (150 + self.scenery.work_per_source() * sources)) as u32
    }
}

/// Puts the lesser half of `subjects` along their longer axis first, and returns its length.
fn halve(subjects: &mut [Subject]) -> usize {
    let Area { min, max } = Area::around(subjects.iter().map(|subject| subject.place));
    let is_wide = max.x - min.x > max.y - min.y;
    let along = |subject: &Subject| if is_wide { subject.place.x } else { subject.place.y };
    let half = subjects.len() / 2;
    subjects.select_nth_unstable_by(half, |a, b| along(a).total_cmp(&along(b)));
    half
}
