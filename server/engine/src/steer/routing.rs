//! What the stages ask of the router. On another thread than its own, that is kept for later.

use npcgrid_protocol::Priority;

use super::Scene;
use crate::position::Position;
use crate::route::{RouteRequest, Router};
use crate::slot::Slot;
use crate::terrain::Footprint;

/// An NPC's request for a route from where it stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wish {
    pub(super) goal: Position,
    pub(super) priority: Priority,
    /// The game's id of the player who is the goal, if one is.
    pub(super) player: Option<u64>,
}

/// Whatever can be told that an NPC no longer wants its route.
pub(super) trait Forget {
    fn forget(&mut self, npc: Slot);
}

impl Forget for Router {
    fn forget(&mut self, npc: Slot) {
        Router::forget(self, npc.0);
    }
}

/// Calls to the router, in order. With no wish, the NPC is to be forgotten.
#[derive(Debug, Default)]
pub(super) struct Routing(Vec<(Slot, Option<Wish>)>);

impl Forget for Routing {
    fn forget(&mut self, npc: Slot) {
        self.0.push((npc, None));
    }
}

impl Routing {
    pub(super) fn request(&mut self, npc: Slot, wish: Wish) {
        self.0.push((npc, Some(wish)));
    }

    pub(super) fn pass_on(&mut self, Scene { rulebook, bodies, .. }: &Scene, router: &mut Router) {
        for (npc, wish) in self.0.drain(..) {
            let Some(Wish { goal, priority, player }) = wish else {
                router.forget(npc.0);
                continue;
            };
            let (body, cells_per_metre) = (&bodies.all[npc], rulebook.world.cells_per_metre as f32);
            router.request(RouteRequest {
                agent: npc.0,
                kind: body.kind,
                filter: rulebook.grounds.filter(body.kind, body.tags),
                footprint: Footprint::new(rulebook.traits(body.kind).radius, cells_per_metre),
                start: body.position,
                goal,
                priority,
                player,
            });
        }
    }
}
