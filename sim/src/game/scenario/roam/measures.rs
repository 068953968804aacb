//! What the game sees of packs: their sizes, and how well they keep formation.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::RoamingMobs;
use crate::game::point::distance;
use crate::game::{Id, Setup};

/// The most members of a pack, by the default settings.
pub const MAX_SIZE: usize = 8;
/// A follower this far from its slot is astray.
const ASTRAY_METRES: f64 = 15.0;
/// A follower who is this far from its slot when it leaves has been left behind.
const BEHIND_METRES: f64 = 5.0;

/// Counts of parties by their size, taken once a second.
#[derive(Debug, Clone, Default)]
pub struct Sizes {
    parties: BTreeMap<usize, usize>,
    packed: BTreeSet<Id>,
    departures: usize,
}

impl Sizes {
    /// Counts the parties that there are now.
    pub fn note(&mut self, roaming: &RoamingMobs) {
        let packs = roaming.packs();
        let packed = BTreeSet::from_iter(packs.values().flatten().copied());
        *self.parties.entry(1).or_default() += roaming.positions().len() - packed.len();
        packs.values().for_each(|pack| *self.parties.entry(pack.len()).or_default() += 1);
        self.departures += self.packed.difference(&packed).count();
        self.packed = packed;
    }

    fn mob_seconds(&self) -> f64 {
        self.parties.iter().map(|(size, count)| size * count).sum::<usize>() as f64
    }

    /// The share of mobs that were in parties of `size`.
    pub fn share(&self, size: usize) -> f64 {
        (size * self.parties.get(&size).unwrap_or(&0)) as f64 / self.mob_seconds()
    }

    /// The share of mobs that were not alone.
    pub fn packed_share(&self) -> f64 {
        1.0 - self.share(1)
    }

    /// Over packs, without lone mobs.
    pub fn mean_size(&self) -> f64 {
        let packs = self.parties.range(2..).map(|(_, count)| count).sum::<usize>();
        self.packed_share() * self.mob_seconds() / packs as f64
    }

    /// How often a mob went from a pack to being alone.
    pub fn departures_per_minute(&self) -> f64 {
        60.0 * self.departures as f64 / self.mob_seconds()
    }
}

/// How far followers are from their slots, over all the ticks on which they are followers.
#[derive(Debug, Clone, Default)]
pub struct FormationStats {
    /// The greatest distance.
    pub furthest_metres: f64,
    /// The longest time for which any was over 15 m off.
    pub longest_astray: Duration,
    in_place_metres: f64,
    followed: Duration,
    in_place: Duration,
    left_behind: usize,
    /// For each follower, its distance and how long it has been astray.
    followers: BTreeMap<Id, (f64, Duration)>,
}

impl FormationStats {
    /// A follower is in place within two of its body widths.
    pub fn new(setup: &Setup) -> Result<Self> {
        Ok(Self { in_place_metres: 4.0 * setup.number("kinds.wolf.radius")?, ..Self::default() })
    }

    /// Plays one tick, and measures where it leaves the followers.
    pub fn step(&mut self, roaming: &mut RoamingMobs, dt: Duration) -> Result<()> {
        roaming.step(dt)?;
        let server = roaming.game.server();
        for order in server.orders() {
            let slot = order.pack.and_then(|_| server.inspect(order.id)?.formation_slot);
            let Some(slot) = slot else {
                let last = self.followers.remove(&order.id).filter(|_| order.pack.is_none());
                self.left_behind += usize::from(last.is_some_and(|(gap, _)| gap > BEHIND_METRES));
                continue;
            };
            let (gap, astray) = self.followers.entry(order.id).or_default();
            *gap = distance(roaming.game.world().position(order.id), slot);
            *astray = if *gap > ASTRAY_METRES { *astray + dt } else { Duration::ZERO };
            self.furthest_metres = self.furthest_metres.max(*gap);
            self.longest_astray = self.longest_astray.max(*astray);
            self.followed += dt;
            self.in_place += dt * u32::from(*gap <= self.in_place_metres);
        }
        Ok(())
    }

    /// The share of followers' ticks that they spent in place.
    pub fn in_place_share(&self) -> f64 {
        self.in_place.div_duration_f64(self.followed)
    }

    /// How often one left its pack while it was over 5 m from its slot, for whatever reason.
    pub fn left_behind_per_hour(&self) -> f64 {
        3600.0 * self.left_behind as f64 / self.followed.as_secs_f64()
    }
}
