//! The influence field: deciding who needs advice, asking for it, and taking the answers in.
//!
//! It is the weakest decider. An NPC with no intent and no goal follows the field, and the field
//! bends the way of those that have one.

mod advice;
mod atlas;
mod exact;
mod fallback;
mod glimpse;
mod key;
mod knowledge;
mod personal;
mod scenery;
mod store;
mod survey;
mod thinning;

use npcgrid_protocol::field::{Expansion, MAX_LEAD_SECONDS, Source};
use npcgrid_protocol::tile::TileAt;
use npcgrid_protocol::{JobId, MAX_GLIMPSE_BYTES, Rect};

pub(crate) use self::advice::{Advice, AdviceBlock, Observers, Pulls};
use self::atlas::Atlas;
use self::exact::ExactField;
use self::fallback::Fallback;
use self::glimpse::{Context, GlimpseWriter};
use self::key::Key;
use self::knowledge::Knowledge;
pub(crate) use self::store::{FieldState, FieldStore};
use self::survey::Survey;
use crate::intent::Intents;
use crate::jobs::{JobEnd, Outbox, Pool};
use crate::rules::Mode;
use crate::schedule::RegionSlicer;
use crate::senses::Senses;
use crate::slot::Slot;
use crate::system::System;
use crate::world::{Event, Leash, NpcGoal, Region, RegionId, World};

/// No glimpse has room for more sources.
const MAX_SOURCES: usize = MAX_GLIMPSE_BYTES / size_of::<Source>();
/// How much each answer moves the estimate of the round trip.
const ROUND_TRIP_GAIN: f32 = 0.1;
/// An entity that appears or changes brings forward the advice of NPCs this close.
const NEWCOMER_METRES: f32 = 16.0;

/// Keeps every NPC's field advice fresh.
#[derive(Debug, Default)]
pub(crate) struct Field {
    pub(crate) store: FieldStore,
    pub(crate) exact: ExactField,
    /// From a glimpse to its advice, in game time, once there has been an answer.
    pub(crate) round_trip_seconds: Option<f32>,
    slicer: RegionSlicer,
    due: Vec<RegionId>,
    /// For each region, how many of its NPCs were outside their advice's radius on the last tick.
    pub(crate) strays: Vec<u32>,
    survey: Survey,
    writer: GlimpseWriter,
    keys: Pool<Key>,
    atlas: Atlas,
    /// The first tick of the present mode. Advice for another mode means nothing in this one.
    mode_since_tick: u64,
}

impl System for Field {
    fn on_event(&mut self, world: &World, event: Event) {
        self.store.on_event(world, event);
        let World { rulebook, regions, bodies, .. } = world;
        match event {
            Event::Spawned(slot)
            | Event::Jumped(slot)
            | Event::TagsChanged(slot)
            | Event::VisibilityChanged(slot) => {
                self.slicer.mark_around(regions, &bodies.all[slot], NEWCOMER_METRES);
            }
            Event::RuleMaskChanged(slot) => self.slicer.mark_dirty(bodies.marks[slot].region),
            Event::TerrainEdited { layer, cells } => {
                let sight = rulebook.kinds.iter().map(|traits| traits.sight).fold(0.0, f32::max);
                let Rect { min, max } = rulebook.world.squares_of(cells).grown(sight as i32);
                self.atlas.forget(layer, cells);
                self.slicer.mark_tiles(regions, layer, [min, max].map(TileAt::of));
            }
            Event::LayerRemoved(layer) => self.atlas.forget(layer, Rect::EVERYWHERE),
            Event::Reloaded { previous } => {
                self.slicer.mark_all();
                if previous.navigation.mode != rulebook.navigation.mode {
                    self.slicer.rewind();
                    self.store.advice.blocks.fill(AdviceBlock::default());
                    (self.round_trip_seconds, self.mode_since_tick) = (None, world.clock.tick);
                }
            }
            _ => {}
        }
    }

    /// Brings forward the regions in which many NPCs have strayed.
    fn update(
        &mut self,
        world @ World { regions, .. }: &World,
        _: &mut Senses,
        intents: &mut Intents,
    ) {
        self.store.drop_vanished_sources(world, intents);
        self.strays.resize(regions.capacity(), 0);
        for &id in regions.tour() {
            let strays = std::mem::take(&mut self.strays[id.index()]);
            if strays > 0 && strays * 4 > regions[id].population {
                self.slicer.mark_dirty(id);
            }
        }
    }

    /// Surveys the regions whose turn it is, and posts the jobs that they need.
    fn post_jobs(
        &mut self,
        world: &World,
        _: &mut Senses,
        intents: &mut Intents,
        outbox: &mut Outbox,
    ) {
        let Self { store, survey, writer, keys, atlas, .. } = self;
        atlas.begin_tick(&world.terrain);
        let navigation = world.rulebook.navigation;
        let (refresh, round_trip) =
            (navigation.refresh_seconds, self.round_trip_seconds.unwrap_or(0.0));
        // However seldom a region asks, its advice must not go stale.
        let longest = (navigation.max_age_seconds - round_trip - refresh).max(refresh);
        let period = |region: &Region| (refresh * world.slowdown(region)).min(longest);

        self.slicer.take_due(
            world,
            refresh,
            |id| [1.0, 0.5].map(|share| share * period(&world.regions[id])),
            &mut self.due,
        );
        for (id, region) in self.due.iter().map(|&id| (id, &world.regions[id])) {
            // Advice is in use from its arrival until that of the next.
            let lead_seconds = (round_trip + 0.5 * period(region)).min(MAX_LEAD_SECONDS);
            let expansion = match navigation.mode {
                Mode::NearFar => Some(Expansion::NearFar { lead_seconds }),
                Mode::Taylor => Some(Expansion::Plain),
                Mode::Exact | Mode::Classic => None,
            };
            survey.begin(world, store, region);
            while survey.next_round(world, store, region, lead_seconds) {
                select_subjects(world, store, intents, region, survey);
                if let Some(expansion) = expansion.filter(|_| !survey.subjects.is_empty()) {
                    let cx = &mut Context { world, region, expansion, outbox, keys, atlas };
                    if !writer.write(cx, survey) {
                        self.slicer.mark_dirty(id);
                    }
                }
            }
        }
        writer.flush(outbox);
    }

    /// Faulty advice is as good as none.
    fn finish_job(
        &mut self,
        world: &World,
        senses: &mut Senses,
        intents: &mut Intents,
        end: JobEnd,
    ) {
        let key = &self.keys[end.key_index];
        if let Some((advice, origin)) = end.advice
            && key.tick >= self.mode_since_tick
            && key.install(world, &mut self.store, end.id, advice, origin).is_ok()
        {
            for memory in key.subject_slots().filter_map(|slot| senses.memory(slot)) {
                let knowledge = Knowledge::new(world, memory, intents);
                self.store.heed(world, world.index(memory.npc), knowledge, true);
            }
            let sample = world.clock.seconds_since(key.taken);
            let estimate = self.round_trip_seconds.get_or_insert(sample);
            *estimate += ROUND_TRIP_GAIN * (sample - *estimate);
        }
        self.keys.release(end.key_index);
    }

    fn revoke(&mut self, is_revoked: &dyn Fn(JobId) -> bool) {
        for npc in 0..self.store.states.len() {
            if is_revoked(self.store.advice.get(npc).job) {
                self.store.advice.set(npc, Advice::default());
            }
        }
    }

    fn decide(&mut self, world: &World, senses: &mut Senses, intents: &mut Intents) {
        for memory in senses.memories() {
            let npc = memory.npc;
            if world.traits(npc).influences.is_empty() {
                continue;
            }
            let has_news = memory.has_news || intents.changed().is_some_and(|it| it.contains(npc));
            let knowledge = Knowledge::new(world, memory, intents);
            if (has_news || memory.has_looked)
                && self.store.heed(world, world.index(npc), knowledge, has_news)
            {
                intents.mark_changed(npc);
            }
        }
        if world.rulebook.navigation.mode == Mode::Exact {
            self.exact.sum(world, &self.store, senses, intents);
        }
    }
}

/// Notes which subjects need advice and drops the others. Those that may have to do without it
/// are given a fallback.
fn select_subjects(
    world: &World,
    store: &mut FieldStore,
    intents: &mut Intents,
    region: &Region,
    survey: &mut Survey,
) {
    let navigation = world.rulebook.navigation;
    let (slowdown, mut kept) = (world.slowdown(region), 0);
    for place in 0..survey.subjects.len() {
        let subject = survey.subjects[place];
        let index = subject.npc as usize;
        let (npc, state) = (&world.npcs.all[index], &mut store.states[index]);
        let has_personal_pulls = navigation.mode == Mode::Taylor
            && (matches!(npc.goal, NpcGoal::Point(_) | NpcGoal::Entity(_))
                || npc.attacker != Slot::NOBODY);
        let needs_advice = has_personal_pulls || survey.has_source(&subject);

        let may_go_without = || {
            let advice = store.advice.get(index);
            let age =
                world.clock.seconds_since(advice.taken) + slowdown * navigation.refresh_seconds;
            navigation.mode != Mode::Exact
                && (advice.origin.is_none() || age > navigation.max_age_seconds)
        };
        let wants_fallback = needs_advice
            && (npc.leash != Leash::Slack || (npc.goal == NpcGoal::None && may_go_without()));
        let Fallback { source: fallback, is_torn } = match wants_fallback {
            true => fallback::choose(world, region, survey, &subject, state.fallback),
            false => Fallback::default(),
        };

        let (is_watched, is_slowed) = (!survey.players.is_empty(), slowdown > 1.0);
        if (state.needs_advice, state.fallback) != (needs_advice, fallback)
            || state.is_slowed && !is_slowed
        {
            intents.mark_changed(subject.slot);
        }
        *state = FieldState { needs_advice, fallback, is_torn, is_watched, is_slowed, ..*state };
        if needs_advice {
            survey.subjects[kept] = subject;
            kept += 1;
        } else if store.advice.get(index).origin.is_some() {
            store.advice.set(index, Advice::default());
        }
    }
    survey.subjects.truncate(kept);
}
