//! What is kept for each NPC that has an advisor: its job, its plan and its memory.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use npcgrid_protocol::JobId;

use super::key::Key;
use super::plan::{Plan, Trip};
use crate::clock::Stamp;
use crate::intent::Intents;
use crate::order::Source;
use crate::position::Position;
use crate::rules::AdvisorRules;
use crate::slot::Slot;
use crate::world::{Leash, World};

/// Memory is traced back through this many of the latest jobs that workers answered.
const MAX_LINEAGE: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Mind {
    pub(super) rules: Arc<AdvisorRules>,
    asked: Option<Stamp>,
    /// The one job whose advice it will take.
    awaits: Option<JobId>,
    /// One that it has given up on, and that its next job replaces.
    abandoned: Option<JobId>,
    plan: Option<Plan>,
    trip: Trip,
    pub(super) memory: Vec<u8>,
    pub(super) basis: Option<Basis>,
    pub(super) last_action: Option<(u32, Stamp)>,
}

/// The advice from which a plan and a memory came.
#[derive(Debug, Clone, Copy)]
pub(super) struct Basis {
    job: JobId,
    /// The earliest job from which memory has been handed down to that one.
    first_job: JobId,
    /// When its glimpse was taken, and from where.
    pub(super) taken: Stamp,
    pub(super) origin: Position,
    pub(super) delay_seconds: f32,
}

impl Mind {
    /// Nothing that one version of an advisor has said is left for another.
    pub(super) fn change_rules(&mut self, rules: &Arc<AdvisorRules>) {
        if self.rules.module.id != rules.module.id {
            self.forget();
        }
        self.rules = Arc::clone(rules);
    }

    /// Drops its plan and its job, and has it ask at once.
    pub(super) fn start_over(&mut self) {
        self.abandoned = self.awaits.take().or(self.abandoned);
        (self.plan, self.asked) = (None, None);
    }

    fn forget(&mut self) {
        self.start_over();
        (self.memory, self.basis) = (Vec::new(), None);
    }

    /// Returns whether it was waiting for `job`.
    pub(super) fn stop_waiting(&mut self, job: JobId) -> bool {
        self.awaits.take_if(|awaited| *awaited == job).is_some()
    }

    /// Writes the NPC's intent for this tick, and what its order is to say.
    #[inline]
    pub(super) fn carry_out(&mut self, world: &World, npc: Slot, intents: &mut Intents) {
        let (clock, max_age) = (&world.clock, self.rules.max_age_seconds);
        if self.basis.is_some_and(|basis| clock.seconds_since(basis.taken) > max_age) {
            self.plan = None;
        }
        let action = self.trip.follow(self.plan.as_mut(), world, npc, intents);
        self.last_action = action.map(|action| (action, clock.stamp)).or(self.last_action);
    }
}

#[derive(Debug, Default)]
pub(super) struct Minds {
    /// As far as the last slot that has had one.
    by_slot: Vec<Option<Box<Mind>>>,
    /// The workers' advice that has left an NPC a memory, oldest first.
    lineage: VecDeque<(JobId, Slot)>,
}

impl Minds {
    #[inline]
    pub(super) fn get(&self, npc: Slot) -> Option<&Mind> {
        self.by_slot.get(npc.0 as usize)?.as_deref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, npc: Slot) -> Option<&mut Mind> {
        self.by_slot.get_mut(npc.0 as usize)?.as_deref_mut()
    }

    pub(super) fn insert(&mut self, npc: Slot, rules: &Arc<AdvisorRules>) {
        let index = npc.0 as usize;
        self.by_slot.resize_with(self.by_slot.len().max(index + 1), || None);
        self.by_slot[index] = Some(Box::new(Mind {
            rules: Arc::clone(rules),
            asked: None,
            awaits: None,
            abandoned: None,
            plan: None,
            trip: Trip::default(),
            memory: Vec::new(),
            basis: None,
            last_action: None,
        }));
    }

    pub(super) fn remove(&mut self, npc: Slot) {
        self.by_slot.get_mut(npc.0 as usize).and_then(Option::take);
    }

    /// Whether a group should be asked for now. One that its leash has called home need not be.
    #[inline]
    pub(super) fn are_due(&self, world: &World, members: &[Slot], period: f32) -> bool {
        let is_due = |&npc: &Slot| {
            self[npc].asked.is_none_or(|asked| world.clock.has_waited(asked, period))
                && world.npc(npc).leash != Leash::Returning
        };
        members.iter().all(|&npc| self[npc].awaits.is_none()) && members.iter().any(is_due)
    }

    /// Has a group wait for `job`, if there is one, and returns a job that it has given up on.
    pub(super) fn note_asked(
        &mut self,
        members: &[Slot],
        now: Stamp,
        job: Option<JobId>,
    ) -> Option<JobId> {
        members.iter().fold(None, |abandoned, &npc| {
            (self[npc].asked, self[npc].awaits) = (Some(now), job);
            self[npc].abandoned.take().or(abandoned)
        })
    }

    /// Takes in an NPC's part of advice that has been checked.
    pub(super) fn accept(
        &mut self,
        world: &World,
        npc: Slot,
        plan: npcgrid_guest::Plan,
        key: &Key,
        (source, job): (Source, JobId),
    ) {
        if source == Source::Worker && !plan.memory.is_empty() {
            if self.lineage.len() == MAX_LINEAGE {
                self.lineage.pop_front();
            }
            self.lineage.push_back((job, npc));
        }
        let (mind, &Key { taken, origin, .. }) = (&mut self[npc], key);
        let first_job =
            mind.basis.filter(|_| !mind.memory.is_empty()).map_or(job, |it| it.first_job);
        let delay_seconds = world.clock.seconds_since(taken);
        mind.basis = Some(Basis { job, first_job, taken, origin, delay_seconds });
        (mind.plan, mind.memory) = (Some(Plan::new(&plan.steps, key, world, source)), plan.memory);
    }

    /// Wipes the minds that rest on a revoked job, be it their last or one behind their memory.
    pub(super) fn revoke(&mut self, npcs: &[Slot], is_revoked: &dyn Fn(JobId) -> bool) {
        let Self { by_slot, lineage } = self;
        let mut wipe_if = |npc: Slot, is_tainted: &dyn Fn(Basis) -> bool| {
            if let Some(mind) = &mut by_slot[npc.0 as usize]
                && mind.basis.is_some_and(is_tainted)
            {
                mind.forget();
            }
        };
        for &npc in npcs {
            wipe_if(npc, &|basis| is_revoked(basis.job));
        }
        for &(job, npc) in lineage.iter().filter(|(job, _)| is_revoked(*job)) {
            wipe_if(npc, &|basis| basis.first_job <= job);
        }
    }
}

impl Index<Slot> for Minds {
    type Output = Mind;
    #[inline]
    fn index(&self, npc: Slot) -> &Mind {
        self.get(npc).expect("every member of a group has a mind")
    }
}

impl IndexMut<Slot> for Minds {
    #[inline]
    fn index_mut(&mut self, npc: Slot) -> &mut Mind {
        self.get_mut(npc).expect("every member of a group has a mind")
    }
}
