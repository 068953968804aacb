//! Packs, as a game sees them.

mod fights;
mod formations;
mod membership;
mod trees;

use std::collections::BTreeSet;

use npcgrid::{Conduct, Order};

use crate::stage::{Point, Stage};

/// Mobs that join at once and never leave.
const LOYAL: &str = "join_chance = 1\nmerge_chance = 1\nleave_chance = 0";

/// Settings with a kind `mob` that has these pack settings, and a `champion` who is a match for
/// three and a half mobs. Mobs repel each other, so that they need advice.
fn rules(pack: &str) -> String {
    format!(
        "influence = [{{ on = 'mob', from = 'mob', weight = -1 }}]
         kinds.champion = {{ role = 'player', hit_points = 350 }}
         [kinds.mob]
         sight = 20
         [kinds.mob.pack]
         {pack}"
    )
}

impl Stage {
    /// Mobs in a bunch by `[x, y]`.
    fn mobs(&mut self, count: u32, [x, y]: Point) -> Vec<u64> {
        let place = |index: u32| [x + f64::from(index % 3), y + f64::from(index / 3)];
        (0..count).map(|index| self.spawn("mob", place(index))).collect()
    }

    /// Loyal mobs, once they are one pack and have fallen in.
    fn pack(&mut self, count: u32, at: Point) -> Vec<u64> {
        let ids = self.mobs(count, at);
        self.within(20.0, |stage| stage.is_one_pack(&ids));
        self.run(3.0);
        ids
    }

    fn all(&self, ids: &[u64], holds: impl Fn(&Order) -> bool) -> bool {
        ids.iter().all(|id| holds(&self.orders[id]))
    }

    fn all_are(&self, ids: &[u64], conduct: Conduct) -> bool {
        self.all(ids, |order| order.conduct == Some(conduct))
    }

    fn is_one_pack(&self, ids: &[u64]) -> bool {
        let pack = self.orders[&ids[0]].pack;
        pack.is_some() && self.all(ids, |order| order.pack == pack)
    }

    /// The one leader among `ids`.
    #[track_caller]
    fn leader(&self, ids: &[u64]) -> u64 {
        let leaders = Vec::from_iter(ids.iter().filter(|id| self.orders[id].is_leader));
        assert_eq!(leaders.len(), 1, "at {}", self.now);
        *leaders[0]
    }

    /// The size of each pack, smallest first, once it is checked that each has one leader.
    fn pack_sizes(&self) -> Vec<usize> {
        let packs = BTreeSet::from_iter(self.orders.values().filter_map(|order| order.pack));
        let mut sizes = Vec::from_iter(packs.into_iter().map(|pack| {
            let members = self.orders.values().filter(|order| order.pack == Some(pack));
            let members = Vec::from_iter(members.map(|order| order.id));
            self.leader(&members);
            members.len()
        }));
        assert!(self.orders.values().all(|order| order.pack.is_some() || !order.is_leader));
        sizes.sort_unstable();
        sizes
    }

    /// A champion `metres` east of `id`.
    fn champion(&mut self, id: u64, metres: f64) -> u64 {
        self.spawn("champion", [self.at(id)[0] + metres, self.at(id)[1]])
    }
}
