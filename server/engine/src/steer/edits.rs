//! Holding caches and routes to a terrain that the game edits.
//!
//! Caches are what keeps NPCs out of walls, so those near an edit end at once. Any route may pass
//! any edit, so routes are checked over as many ticks as that takes. Meanwhile each NPC still
//! checks the stretch ahead of it.

use npcgrid_protocol::Rect;
use npcgrid_protocol::tile::TileAt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Steering;
use super::cache::MOST_ROOM_METRES;
use super::corridor::Bystander;
use crate::position::Layer;
use crate::route::Router;
use crate::slot::Slot;
use crate::world::{Body, Event, World};

/// Past this many edits on one layer they are merged, which costs only needless checks.
const MAX_EDITS: usize = 64;
/// A tick checks one route against one edit this often for each NPC, or at least so often in all.
const CHECKS_PER_NPC: f32 = 0.75;
const LEAST_CHECKS: f32 = 2000.0;
/// What it costs, in checks, to find that an entity has nothing to check.
const GLANCE: f32 = 0.1;

#[derive(Debug, Default)]
pub(super) struct Edits {
    /// Those since the last tick.
    fresh: Vec<(Layer, Rect)>,
    /// Those that routes are being checked against, with the slot that is next...
    checking: Round,
    cursor: u32,
    /// ...and those that have come since that began.
    waiting: Round,
    /// The layers that had terrain on the last tick. On any other a cache may reach anywhere.
    walled: FxHashSet<Layer>,
}

#[derive(Debug, Default)]
struct Round {
    cells: FxHashMap<Layer, Vec<Rect>>,
    /// Whether any link has changed, or the ground that one leads to.
    has_new_links: bool,
}

impl Round {
    fn is_empty(&self) -> bool {
        self.cells.is_empty() && !self.has_new_links
    }
}

impl Edits {
    pub(super) fn on_event(&mut self, world: &World, event: Event) {
        match event {
            Event::LinkChanged(_) => self.waiting.has_new_links = true,
            Event::TerrainEdited { layer, cells } => {
                // It may have opened a way for those on the far side of a link.
                self.waiting.has_new_links |= world.terrain.links().touch(layer);
                let edits = self.waiting.cells.entry(layer).or_default();
                match edits.get_mut(MAX_EDITS - 1) {
                    Some(merged) => *merged = merged.union(cells),
                    None => edits.push(cells),
                }
                match self.fresh.last_mut() {
                    Some((its, merged)) if *its == layer && edits.len() == MAX_EDITS => {
                        *merged = merged.union(cells);
                    }
                    _ => self.fresh.push((layer, cells)),
                }
            }
            Event::LayerRemoved(layer) => _ = self.walled.remove(&layer),
            _ => {}
        }
    }
}

impl Steering {
    /// Does a tick's share.
    pub(crate) fn check_edits(&mut self, world: &mut World, router: &mut Router) {
        while let Some((layer, cells)) = self.edits.fresh.pop() {
            self.wake_round(world, layer, cells);
        }
        if self.edits.checking.is_empty() {
            std::mem::swap(&mut self.edits.checking, &mut self.edits.waiting);
        }
        let mut budget = LEAST_CHECKS.max(CHECKS_PER_NPC * world.npcs.len() as f32);
        while budget > 0.0 && !self.edits.checking.is_empty() {
            self.edits.cursor = (self.edits.cursor + 1) % world.bodies.slot_count() as u32;
            if self.edits.cursor == 0 {
                self.edits.checking.cells.clear();
                self.edits.checking.has_new_links = false;
            } else {
                budget -= GLANCE + self.check_route(world, router, Slot(self.edits.cursor));
            }
        }
    }

    /// Wakes the NPCs whose caches could take them into `cells`.
    fn wake_round(&mut self, world: &World, layer: Layer, cells: Rect) {
        let World { rulebook, regions, terrain, .. } = world;
        let was_walled = match terrain.layer(layer) {
            Some(_) => !self.edits.walled.insert(layer),
            None => self.edits.walled.remove(&layer),
        };
        let widest = rulebook.kinds.iter().map(|traits| traits.radius).fold(0.0, f32::max);
        let cells = if was_walled { cells } else { Rect::EVERYWHERE };
        let near =
            rulebook.world.squares_of(cells).grown((2.0 * MOST_ROOM_METRES + widest) as i32 + 2);
        regions.between(layer, [near.min, near.max].map(TileAt::of), |region| {
            let entries = regions.entries(&regions[region]).iter();
            let is_near = |&slot: &Slot| near.contains(world.bodies.all[slot].position.square());
            let npcs = entries.map(|it| it.slot).filter(is_near).filter_map(|it| world.npc_in(it));
            npcs.for_each(|index| self.wake(index));
        });
    }

    /// Returns how many checks that took.
    fn check_route(&mut self, world: &mut World, router: &mut Router, slot: Slot) -> f32 {
        let Some(index) = world.npc_in(slot) else { return 0.0 };
        let World { rulebook, clock, terrain, bodies, npcs, .. } = world;
        let Body { position, kind, tags, .. } = bodies.all[slot];
        let (round, agent) = (&self.edits.checking, &mut self.store.agents[index]);
        let edits = round.cells.get(&position.layer).map_or(&[][..], Vec::as_slice);
        let Some(corridor) =
            agent.corridor.as_mut().filter(|_| round.has_new_links || !edits.is_empty())
        else {
            return 0.0;
        };
        let mut is_concerned = true;
        if let Some(floor) = terrain.layer(position.layer) {
            let closed = rulebook.grounds.filter(kind, tags).closed;
            let me = Bystander { position, radius: rulebook.traits(kind).radius, closed };
            is_concerned = false;
            for &cells in edits {
                is_concerned |= corridor.terrain_changed(floor, cells, me, clock);
            }
            is_concerned |=
                round.has_new_links && corridor.links_changed(terrain.links(), kind, clock);
        } else {
            agent.forget_path(&mut npcs.all[index], router);
        }
        let checks = edits.len() as f32;
        if is_concerned {
            self.wake(index);
        }
        checks
    }
}
