//! Which regions a player could perceive. NPCs in the others decide and ask for advice less often.

use std::time::Duration;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::tile::TileAt;

use super::{Region, World};
use crate::slot::{Slot, SlotSet};

/// How often each player marks the regions round them. A mark lasts for two such rounds...
const ROUND: Duration = Duration::from_millis(500);
/// ...and reaches this much further than they perceive, for where they may have got to by then.
const MARGIN_METRES: f32 = 16.0;

#[derive(Debug, Default)]
pub(super) struct Audience {
    players: SlotSet,
    /// Those who have just spawned, jumped or come into another region.
    newcomers: SlotSet,
    /// With none, the game has not said where its players are, so all is taken to be watched.
    count: usize,
}

impl Audience {
    pub(super) fn add(&mut self, player: Slot) {
        for set in [&mut self.players, &mut self.newcomers] {
            set.grow_to(player);
            set.insert(player);
        }
        self.count += 1;
    }

    #[inline]
    pub(super) fn note_arrival(&mut self, slot: Slot) {
        if self.players.contains(slot) {
            self.newcomers.insert(slot);
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        if self.players.contains(slot) {
            self.players.remove(slot);
            self.count -= 1;
        }
    }
}

impl World {
    /// Lets the players whose turn it is mark the regions round them.
    pub(crate) fn mark_watched(&mut self) {
        let Self { rulebook, clock, bodies, regions, audience, .. } = self;
        if rulebook.navigation.unwatched_slowdown == 1.0 {
            return;
        }
        let reach = rulebook.watch_metres() + MARGIN_METRES;
        audience.players.retain(|player| {
            let phase = Duration::from_millis(u64::from(player.0) * 191);
            if audience.newcomers.contains(player) || clock.crosses(ROUND, phase) {
                let position = bodies.all[player].position;
                let tile = |by: f32| TileAt::of(position.moved(Vec2::new(by, by)).square());
                regions.mark_watched(position.layer, [tile(-reach), tile(reach)], clock.stamp);
            }
            true
        });
        audience.newcomers.clear();
    }

    /// How many times as seldom as usual the NPCs of a region may decide.
    #[inline]
    pub(crate) fn slowdown(&self, region: &Region) -> f32 {
        let lasting = 2.0 * ROUND.as_secs_f32() + self.clock.last_dt;
        let is_watched =
            self.audience.count == 0 || self.clock.seconds_since(region.watched) <= lasting;
        if is_watched { 1.0 } else { self.rulebook.navigation.unwatched_slowdown }
    }
}
