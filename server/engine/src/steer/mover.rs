//! What the stages know of one NPC on this tick.

use npcgrid_protocol::Vec2;

use super::Scene;
use super::contact::Contact;
use super::sample::Sample;
use crate::ground::{Filter, GroundSet};
use crate::rules::Traits;
use crate::slot::Slot;
use crate::terrain::{CostMap, Footing, Walls};
use crate::world::Body;

/// An NPC and its surroundings, which every stage reads and none changes.
#[derive(Clone, Copy)]
pub(super) struct Mover<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) dt: f32,
    /// The time that this plan is for: the tick, and any that it has just spent in a crowd on the last.
    pub(super) seconds: f32,
    /// How many times as seldom as usual it may decide.
    pub(super) slowdown: f32,
    pub(super) slot: Slot,
    pub(super) body: &'a Body,
    pub(super) traits: &'a Traits,
    /// Its kind's, times its speed factor.
    pub(super) speed: f32,
    pub(super) sample: &'a Sample,
    pub(super) contacts: &'a [Contact],
    /// Those of its layer, if that has terrain.
    pub(super) walls: Option<Walls<'a>>,
    /// Whether it could reach one of them on this tick.
    pub(super) is_near_walls: bool,
}

impl<'a> Mover<'a> {
    /// Fails, with the step that leads out, if the NPC is in a wall.
    #[inline]
    pub(super) fn find_walls(&mut self) -> Result<(), Vec2> {
        let position = self.body.position;
        let Some(floor) = self.scene.terrain.layer(position.layer) else { return Ok(()) };
        let (radius, closed) = (self.traits.radius, self.filter().closed);
        let stride = self.speed * self.dt;
        let unchecked = Walls::unchecked(floor, position, radius, closed);
        self.walls = unchecked.and_then(|walls| walls.with_room(stride));
        if self.walls.is_none() {
            let footing = unchecked
                .map_or_else(|| Footing::of(floor, position, radius, closed), Walls::footing);
            let walls = match footing {
                Footing::Free(walls) => walls,
                Footing::Caught(step) => return Err(step),
                Footing::Stranded => return Err(Vec2::ZERO),
            };
            (self.walls, self.is_near_walls) = (Some(walls), !walls.has_room(stride));
        }
        Ok(())
    }

    /// The same NPC with dear `grounds` among its walls, if there are any.
    #[inline]
    pub(super) fn shunning(&self, grounds: GroundSet) -> Option<Self> {
        let walls = self.walls.as_ref().filter(|_| !grounds.is_empty())?.shunning(grounds);
        let is_near_walls = !walls.has_room(self.speed * self.dt);
        Some(Self { walls: Some(walls), is_near_walls, ..*self })
    }

    /// The grounds as they are to it.
    #[inline]
    pub(super) fn filter(&self) -> Filter<'a> {
        self.scene.rulebook.grounds.filter(self.body.kind, self.body.tags)
    }

    /// What its layer's grounds cost it, unless a metre is a metre on all of them.
    #[inline]
    pub(super) fn costs(&self) -> Option<CostMap<'a>> {
        CostMap::new(self.walls.as_ref()?.floor, self.filter())
    }

    /// The walls, if it could reach one on this tick.
    #[inline]
    pub(super) fn near_walls(&self) -> Option<&Walls<'a>> {
        self.walls.as_ref().filter(|_| self.is_near_walls)
    }

    /// The side that it takes when nothing else decides.
    #[inline]
    pub(super) fn hand(&self) -> f32 {
        if self.slot.0 & 1 == 0 { 1.0 } else { -1.0 }
    }
}
