//! What the engine keeps of a glimpse, so that it can read the advice.

use std::sync::Arc;

use npcgrid_guest as guest;
use npcgrid_protocol::Vec2;
use npcgrid_protocol::module::Module;

use crate::clock::Stamp;
use crate::position::Position;
use crate::slot::Slot;
use crate::terrain::MAX_QUERY_METRES;
use crate::world::{EntityRef, World};

/// A place in advice that is this near to one that the glimpse showed is on the storey of that.
const LANDMARK_METRES: f32 = 0.05;

/// The key to one glimpse: who its numbered entities were, and where its origin was.
#[derive(Debug, Default)]
pub(super) struct Key {
    pub(super) module: Option<Arc<Module>>,
    pub(super) taken: Stamp,
    /// At the height of the first NPC.
    pub(super) origin: Position,
    /// Among storeys, where the NPCs were and then every other place that was shown.
    pub(super) landmarks: Vec<Position>,
    /// The advised NPCs come first.
    pub(super) entities: Vec<EntityRef>,
    pub(super) npc_count: usize,
}

impl Key {
    pub(super) fn number(&self, slot: Slot) -> Option<usize> {
        self.entities.iter().position(|link| link.slot == slot)
    }

    pub(super) fn place(&self, position: Position) -> guest::Vec2 {
        vector(self.origin.to(position))
    }

    /// The reverse, unless it is beyond the world's edge. A place that the glimpse did not show is
    /// on the NPCs' own storey, or else on the floor that leads there from them.
    pub(super) fn position(&self, world: &World, place: guest::Vec2) -> Option<Position> {
        let position = self.origin.moved(Vec2::new(place.x, place.y));
        Position::from_metres(position.to_metres())?;
        let Some((floor, &head)) = world.terrain.layer(position.layer).zip(self.landmarks.first())
        else {
            return Some(position);
        };
        // The NPCs come last, since one that is right under its prey does not mean to stay there.
        let (npcs, others) = self.landmarks.split_at(self.npc_count);
        let mut shown = others.iter().chain(npcs);
        let shown =
            shown.find(|it| it.to(position).length() <= LANDMARK_METRES).map(|it| it.height);
        let own = || floor.span_at(floor.cell_of(position), head.height).map(|span| span.height());
        let onward = || floor.moved(head, head.to(position).at_most(MAX_QUERY_METRES)).height;
        Some(position.at_height(shown.or_else(own).unwrap_or_else(onward)))
    }
}

pub(super) fn vector(Vec2 { x, y }: Vec2) -> guest::Vec2 {
    guest::Vec2::new(x, y)
}
