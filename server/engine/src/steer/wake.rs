//! How steering keeps up with what happens between its passes: events and routes.
//!
//! Each of them wakes the NPCs that it concerns. A change of intent needs nothing here, since the
//! [sampling pass](super::sample) sees it.

use npcgrid_protocol::JobId;

use super::Steering;
use super::escape::Escape;
use super::link;
use super::neighbours::Neighbours;
use super::path::Walker;
use crate::columns::Columnar;
use crate::intent::Intents;
use crate::route::Router;
use crate::rules::Rulebook;
use crate::slot::Slot;
use crate::terrain::{CostMap, Walls};
use crate::world::{Event, Leash, NpcGoal, World};

/// A game that steers by points sends a slightly different one on each tick. One that has moved
/// less than this is the same goal.
const SAME_GOAL_METRES: f32 = 2.0;

impl Steering {
    pub(crate) fn on_event(&mut self, world: &mut World, router: &mut Router, event: Event) {
        self.neighbour_query.on_event(world, event);
        self.edits.on_event(world, event);
        let subject = event.subject().and_then(|slot| world.npc_in(slot));
        if let Some(index) = subject {
            self.reconsider(world, index);
        }
        match (event, subject) {
            (Event::Rows(change), _) => self.store.change_rows(change),
            (Event::Jumped(_), Some(index)) => {
                self.forget_progress(index);
                if world.npcs.all[index].crossing().is_none() {
                    self.store.agents[index].forget_path(&mut world.npcs.all[index], router);
                }
            }
            (Event::TagsChanged(slot), _) if world.rulebook.grounds.has_keys() => {
                self.check_keys(world, router, slot);
            }
            (Event::Spawned(slot), _) => self.presences.forget(slot),
            (Event::GoalChanged { previous, .. }, Some(index)) => {
                self.change_goal(world, router, index, previous);
            }
            (Event::Reloaded { previous }, _) => self.reload(world, router, previous),
            _ => {}
        }
    }

    /// Has an NPC go through all the stages on this tick.
    pub(super) fn wake(&mut self, index: usize) {
        let (caches, lane) = self.store.caches.lane(index);
        caches.keep_if(lane, false);
    }

    /// Wakes an NPC whose inputs have changed, and has the field leave out a new goal or attacker.
    fn reconsider(&mut self, World { rulebook, bodies, npcs, .. }: &World, index: usize) {
        self.wake(index);
        let (npc, (kinematics, lane)) = (&npcs.all[index], self.store.kinematics.lane(index));
        npc.special(rulebook.traits(npc.kind), bodies).put(&mut kinematics.special, lane);
    }

    /// Has an NPC find its way afresh if its new tags have opened or closed a ground to it.
    fn check_keys(&mut self, world: &mut World, router: &mut Router, slot: Slot) {
        let (Some(index), closed) = (world.npc_in(slot), world.filter(slot).closed) else { return };
        let agent = &mut self.store.agents[index];
        if agent.corridor.as_ref().is_some_and(|corridor| corridor.closed != closed) {
            agent.forget_path(&mut world.npcs.all[index], router);
        }
        self.wake(index);
    }

    fn forget_progress(&mut self, index: usize) {
        let agent = &mut self.store.agents[index];
        (agent.has_arrived, agent.escape) = (false, Escape::default());
        self.store.caches.set(index, Default::default());
    }

    fn change_goal(
        &mut self,
        world: &mut World,
        router: &mut Router,
        index: usize,
        previous: &NpcGoal,
    ) {
        let npc = &mut world.npcs.all[index];
        let continues = match (previous, &npc.goal) {
            (&NpcGoal::Point(old), &NpcGoal::Point(new)) => {
                self.store.agents[index].has_arrived = false;
                old.distance(new) < SAME_GOAL_METRES
            }
            (NpcGoal::Heading(_), NpcGoal::Heading(_)) => true,
            _ => false,
        };
        if continues || npc.leash == Leash::Returning {
            return;
        }
        self.forget_progress(index);
        let agent = &mut self.store.agents[index];
        // A link that the game has begun to perform is seen through.
        let (here, radius) =
            (world.bodies.all[npc.slot].position, world.rulebook.traits(npc.kind).radius);
        if let Some(passage) = npc.passage.as_mut().filter(|passage| passage.is_under_way) {
            passage.is_under_way = !link::is_at_start(&world.terrain, &passage.hop, here, radius);
            return agent.forget_path(npc, router);
        }
        // A goal close to the last one is served by the same route, even if there has been none
        // between them, and the corridor can tell.
        agent.corridor.iter_mut().for_each(|corridor| corridor.doubt(&world.clock));
    }

    fn reload(&mut self, world: &mut World, router: &mut Router, previous: &Rulebook) {
        for index in 0..world.npcs.len() {
            self.reconsider(world, index);
            let (npc, agent) = (&mut world.npcs.all[index], &mut self.store.agents[index]);
            let traits = world.rulebook.traits(npc.kind);
            if traits.leash.is_none() && npc.leash != Leash::Slack {
                npc.leash = Leash::Slack;
                agent.restart(npc, router);
            } else if traits.radius != previous.traits(npc.kind).radius {
                agent.forget_path(npc, router);
            }
            // Only those with bodies have their lists made afresh.
            if !traits.has_body() {
                self.store.neighbours.set(index, Neighbours::default());
            }
        }
    }

    /// Starts afresh the NPCs whose deciders have asked for that.
    pub(crate) fn restart_trips(
        &mut self,
        world: &mut World,
        intents: &mut Intents,
        router: &mut Router,
    ) {
        for slot in intents.take_restarts() {
            if let Some(index) = world.npc_in(slot) {
                self.store.agents[index].restart(&mut world.npcs.all[index], router);
            }
        }
    }

    /// Hands the router's answers to the corridors that asked.
    pub(crate) fn take_routes(&mut self, world: &World, router: &mut Router) {
        while let Some(answer) = router.poll(&world.terrain) {
            let slot = Slot(answer.agent);
            let (body, index) = (&world.bodies.all[slot], world.index(slot));
            self.wake(index);
            if let Some(floor) = world.terrain.layer(body.position.layer)
                && let Some(corridor) = &mut self.store.agents[index].corridor
            {
                let (position, filter) = (body.position, world.filter(slot));
                let walls = Walls::round(floor, position, world.traits(slot).radius, filter.closed);
                let costs = CostMap::new(floor, filter);
                let walker = walls.as_ref().map(|walls| Walker { position, walls, costs });
                corridor.answer(&answer, walker, &world.clock);
            }
        }
    }

    /// Drops the routes that came from jobs that are no longer believed.
    pub(crate) fn revoke(&mut self, is_revoked: &dyn Fn(JobId) -> bool) {
        for index in 0..self.store.agents.len() {
            if self.store.agents[index].corridor.as_mut().is_some_and(|it| it.revoke(is_revoked)) {
                self.wake(index);
            }
        }
    }
}
