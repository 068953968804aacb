//! What the engine keeps of each field job, so that its answer can be checked and applied.

use std::collections::VecDeque;
use std::time::Duration;

use npcgrid_protocol::field::{FieldAdvice, MAX_SUBJECTS, NO_SOURCE, Place};
use npcgrid_protocol::wire::WireError;
use npcgrid_protocol::{JobId, Origin};

use super::advice::Near;
use super::{Advice, MAX_SOURCES};
use crate::cache::{FITS_IN_CACHE, prefetch, prefetch_at};
use crate::clock::{Clock, Stamp};
use crate::columns::LANES;
use crate::outbox::restock_count;
use crate::position::Spot;
use crate::rules::Mode;
use crate::world::{Slot, World};

#[derive(Debug, Clone, Copy)]
struct Part {
    origin: Spot,
    subjects: usize,
    sources: usize,
}

/// The key to one glimpse: who its numbered subjects and sources were.
#[derive(Debug)]
pub(super) struct Pending {
    tick: u64,
    pub(super) taken: Stamp,
    parts: Vec<Part>,
    subjects: Vec<(Slot, bool)>,
    sources: Vec<Slot>,
}

impl Pending {
    pub(super) fn subjects(&self) -> usize {
        self.subjects.len()
    }

    pub(super) fn add_region(&mut self, origin: Spot, subjects: &[(Slot, bool)], sources: &[Slot]) {
        self.parts.push(Part { origin, subjects: subjects.len(), sources: sources.len() });
        self.subjects.extend(subjects);
        self.sources.extend(sources);
    }

    /// Gives each subject its answer, or none of them any if one answer is faulty.
    pub(super) fn install(
        &self,
        world: &mut World,
        job: JobId,
        bytes: &[u8],
        origin: Origin,
    ) -> Result<(), WireError> {
        let answers = FieldAdvice::all(bytes, self.subjects.len())?;
        for (answer, (_, sources)) in answers.iter().zip(self.regions_of_subjects()) {
            answer.check(sources.len())?;
        }
        self.fetch(world, answers);
        // Most pairs of a subject and a source are like the pair before.
        let mut last = None;
        let is_plain = world.rulebook.navigation.mode == Mode::Taylor;
        for ((answer, &(slot, includes_goal)), (region_origin, sources)) in
            answers.iter().zip(&self.subjects).zip(self.regions_of_subjects())
        {
            // Whoever has jumped, or is new to its slot, is not who the glimpse showed.
            let shown =
                |slot: Slot| Some(&world.bodies.all[slot]).filter(|b| b.since_tick <= self.tick);
            let Some(npc) = shown(slot).map(|_| world.bodies.marks[slot].npc as usize) else {
                continue;
            };
            if world.packs.roster.is_follower(slot) || world.npcs.advice.get(npc).job > job {
                continue;
            }
            let mut advice = Advice {
                near: Default::default(),
                centre: region_origin.moved(answer.centre.offset()),
                far: answer.terms.map(Into::into),
                radius_metres: match is_plain {
                    true => Place::MAX_METRES,
                    false => f32::from(answer.radius.get()) / Place::STEPS_PER_METRE,
                },
                job,
                taken: self.taken,
                origin: Some(origin),
                includes_goal,
            };

            // The laws come from the rulebook, so a worker cannot make a source pull harder.
            let mind = &world.npcs.minds[npc];
            let influences = &world.rulebook.traits(mind.kind).influences;
            let near =
                answer.near.iter().map(|number| number.get()).take_while(|&n| n != NO_SOURCE);
            for (lane, source) in near.map(|number| sources[usize::from(number)]).enumerate() {
                if let Some(body) = shown(source) {
                    let pair = (mind.kind, mind.mood, body.looks());
                    last.take_if(|(known, _)| *known != pair);
                    let ruling = || (pair, influences.ruling(mind.mood, body.looks()));
                    advice.near[lane] = Near::new(source, last.get_or_insert_with(ruling).1);
                }
            }
            world.npcs.advice.set(npc, advice);
        }
        Ok(())
    }

    /// Has all that installing `answers` will touch on its way at once.
    fn fetch(&self, World { bodies, npcs, .. }: &World, answers: &[FieldAdvice]) {
        if bodies.slot_count() < FITS_IN_CACHE {
            return;
        }
        for &(slot, _) in &self.subjects {
            prefetch(&bodies.marks[slot]);
            prefetch(&bodies.all[slot]);
        }
        for (answer, (_, sources)) in answers.iter().zip(self.regions_of_subjects()) {
            let near = answer.near.iter().filter_map(|it| sources.get(usize::from(it.get())));
            near.for_each(|&source| prefetch(&bodies.all[source]));
        }
        let mut last_block = usize::MAX;
        for &(slot, _) in &self.subjects {
            let npc = bodies.marks[slot].npc as usize;
            npcs.minds.get(npc).inspect(|mind| prefetch(&mind.mood));
            if std::mem::replace(&mut last_block, npc / LANES) != last_block {
                prefetch_at(&npcs.advice.blocks, last_block);
            }
        }
    }

    /// For each subject in turn, the origin and the sources of its region.
    fn regions_of_subjects(&self) -> impl Iterator<Item = (Spot, &[Slot])> {
        let mut rest = &self.sources[..];
        self.parts.iter().flat_map(move |part| {
            let sources;
            (sources, rest) = rest.split_at(part.sources);
            std::iter::repeat_n((part.origin, sources), part.subjects)
        })
    }
}

/// The field jobs on their way, oldest first. Their number is bounded by the deadline.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    jobs: VecDeque<(JobId, Option<Pending>)>,
    spare: Vec<Pending>,
}

impl Ledger {
    /// An empty key with room for the largest glimpse, so that reusing it never allocates.
    pub(super) fn blank(&mut self, clock: &Clock) -> Pending {
        let (tick, taken) = (clock.tick, clock.stamp);
        if let Some(spare) = self.spare.pop() {
            return Pending { tick, taken, ..spare };
        }
        let blank = || Pending {
            tick,
            taken,
            parts: Vec::with_capacity(MAX_SUBJECTS),
            subjects: Vec::with_capacity(MAX_SUBJECTS),
            sources: Vec::with_capacity(MAX_SOURCES),
        };
        let more = restock_count(self.jobs.len());
        self.jobs.reserve(2 * more);
        self.spare.reserve(self.jobs.capacity());
        self.spare.extend(std::iter::repeat_with(blank).take(more));
        blank()
    }

    pub(super) fn file(&mut self, job: JobId, pending: Pending) {
        self.jobs.push_back((job, Some(pending)));
    }

    /// The key to `job`, which should be [recycled](Self::recycle).
    pub(super) fn take(&mut self, job: JobId) -> Option<Pending> {
        let index = self.jobs.binary_search_by_key(&job, |(job, _)| *job).ok()?;
        self.jobs[index].1.take()
    }

    pub(super) fn recycle(&mut self, mut pending: Pending) {
        pending.parts.clear();
        pending.subjects.clear();
        pending.sources.clear();
        self.spare.push(pending);
    }

    /// Forgets the jobs that have ended, or that should have.
    pub(super) fn expire(&mut self, clock: &Clock, deadline: Duration) {
        let is_over =
            |pending: &Pending| clock.seconds_since(pending.taken) > deadline.as_secs_f32();
        while self.jobs.front().is_some_and(|(_, pending)| pending.as_ref().is_none_or(is_over)) {
            if let Some((_, Some(pending))) = self.jobs.pop_front() {
                self.recycle(pending);
            }
        }
    }
}
