//! Steering: from each NPC's intent and surroundings to its order.
//!
//! It is a row of stages, each of which takes the result of the one before.
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | Intent | [`request`], after the [`leash`] | A move request: the goal, its pull and a top speed |
//! | Path corridor | [`leg`], with a [`corridor`] among walls | The next straight leg, or a [`link`] to take |
//! | Desired velocity | [`desire`] | That leg, bent by the influence field and slid along walls |
//! | Avoidance | [`avoidance`] | A velocity that keeps clear of other bodies |
//! | Wall clip | [`plan`], which runs the row | The velocity that is ordered |
//! | Heights | [`heights`], for all NPCs at the end | The vertical speed that follows the floor |
//!
//! When the way is clear, steering [caches](cache) its result and skips the stages until something
//! changes: the NPC's intent, something that an event says of it, or its route. What is left on
//! each tick is one SIMD pass, which [samples](sample) the field and avoids the [`crowd`].
//!
//! NPCs are steered a [`batch`] at a time, on any number of threads. They see of each other only
//! their [`presence`] before the pass.

mod avoidance;
mod batch;
mod bypass;
mod cache;
mod closest;
mod contact;
mod corridor;
mod crowd;
mod desire;
mod detour;
mod edits;
mod escape;
mod flight;
mod heights;
mod leash;
mod leg;
mod link;
mod mover;
mod neighbours;
mod passage;
mod path;
mod plan;
mod poise;
mod prefetch;
mod presence;
mod reason;
mod request;
mod routing;
mod sample;
mod store;
mod stuck;
mod trip;
mod wake;

use fearless_simd::Level;
use npcgrid_protocol::Vec2;

use self::batch::{Output, Rows};
use self::contact::Stance;
use self::edits::Edits;
use self::neighbours::NeighbourQuery;
use self::plan::Commons;
use self::presence::{Presence, Presences};
pub(crate) use self::reason::Cause;
pub(crate) use self::request::{Goal, MoveRequest};
use self::store::SteeringStore;
use crate::clock::Clock;
use crate::executor::Executor;
use crate::field::Field;
use crate::intent::Intents;
use crate::position::Position;
use crate::route::Router;
use crate::rules::{Mode, Rulebook};
use crate::slot::BySlot;
use crate::terrain::Terrain;
use crate::world::{Bodies, Regions, Statuses, World};

/// So many batches are steered before their outputs are taken in, which bounds the memory of those.
const ROUND_BATCHES: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Steering {
    store: SteeringStore,
    presences: Presences,
    commons: Commons,
    outputs: Vec<Output>,
    neighbour_query: NeighbourQuery,
    edits: Edits,
}

/// What steering reads and no NPC changes.
#[derive(Clone, Copy)]
struct Scene<'a> {
    rulebook: &'a Rulebook,
    clock: &'a Clock,
    terrain: &'a Terrain,
    bodies: &'a Bodies,
    regions: &'a Regions,
    statuses: &'a Statuses,
    intents: &'a Intents,
    presences: &'a BySlot<Presence>,
    stances: &'a BySlot<Stance>,
    /// In `exact` mode, the field at each NPC.
    exact_pulls: &'a [Vec2],
}

impl Steering {
    /// Brings every NPC's order up to date.
    pub(crate) fn steer(
        &mut self,
        (level, executor): (Level, &dyn Executor),
        world: &mut World,
        intents: &Intents,
        field: &mut Field,
        router: &mut Router,
    ) {
        let Self { store, presences, commons, outputs, neighbour_query, .. } = self;
        commons.begin_tick(world.clock.tick);
        neighbour_query.refresh((level, executor), world, &mut store.neighbours);
        presences.refresh(executor, world);
        let World { rulebook, clock, terrain, bodies, regions, statuses, npcs, orders, .. } = world;
        let scene = &Scene {
            rulebook,
            clock,
            terrain,
            bodies,
            regions,
            statuses,
            intents,
            presences: &presences.all,
            stances: &presences.stances,
            exact_pulls: &field.exact.pulls,
        };
        let mut rows = Rows {
            first: 0,
            keys: &npcs.keys.blocks,
            neighbours: &store.neighbours.blocks,
            advice: &mut field.store.advice.blocks,
            kinematics: &mut store.kinematics.blocks,
            caches: &mut store.caches.blocks,
            npcs: &mut npcs.all,
            agents: &mut store.agents,
            fields: &mut field.store.states,
        };
        let count = rows.npcs.len();
        outputs.resize_with(count.div_ceil(batch::NPCS).min(ROUND_BATCHES), Output::default);
        for first in (0..count).step_by(ROUND_BATCHES * batch::NPCS) {
            let batches = rows.batches_from(first).zip(outputs.iter_mut());
            executor.for_each(batches, |(mut batch, out)| batch.steer(level, scene, out));
            for out in &mut *outputs {
                for at in 0..out.postponed.len() {
                    let (index, sample) = out.postponed[at];
                    rows.plan(scene, (index as usize, &sample), Some(commons), out);
                }
                out.postponed.clear();
                out.routing.pass_on(scene, router);
                presences.new_stances.append(&mut out.stances);
                for slot in out.strays.drain(..) {
                    field.strays[scene.bodies.marks[slot].region.index()] += 1;
                }
                orders.set_velocities(&mut out.velocities, |it| scene.in_units(it));
                orders.set_all(&mut out.orders);
            }
        }
        presences.commit();
    }

    /// What the first stage makes of an NPC as it is now.
    pub(crate) fn request(&self, world: &World, intents: &Intents, npc: usize) -> MoveRequest {
        let (World { rulebook, clock, terrain, bodies, regions, statuses, .. }, npc) =
            (world, &world.npcs.all[npc]);
        let Presences { all: presences, stances, .. } = &self.presences;
        let scene = Scene {
            rulebook,
            clock,
            terrain,
            bodies,
            regions,
            statuses,
            intents,
            presences,
            stances,
            exact_pulls: &[],
        };
        MoveRequest::new(&scene, npc, intents.strongest(npc.slot))
    }

    /// The waypoints that are left of an NPC's route.
    pub(crate) fn route(&self, world: &World, intents: &Intents, npc: usize) -> &[Position] {
        let is_in_use = matches!(self.request(world, intents, npc).goal, Goal::Reach(_));
        let corridor = self.store.agents[npc].corridor.as_ref().filter(|_| is_in_use);
        corridor.map_or(&[], |corridor| corridor.route())
    }
}

impl Scene<'_> {
    #[inline]
    fn may_ask_for_routes(&self) -> bool {
        self.rulebook.navigation.mode != Mode::Classic
    }

    #[inline]
    fn in_units(&self, Vec2 { x, y }: Vec2) -> [f64; 2] {
        [x, y].map(|it| f64::from(it) * self.rulebook.world.unit)
    }
}
