//! What the game attaches to the boss and the heroes: all of the fight that a glimpse would not
//! otherwise show.

use npcgrid_guest::Glimpse;
use serde::{Deserialize, Serialize};

use crate::rules::{Boss, Fight, Hero, MAX_ZONES, PARTY_SIZE, Zone};

/// The bytes that are attached to the boss.
#[derive(Debug, Serialize, Deserialize)]
pub struct BossNote {
    rollouts: u32,
    boss: Boss,
    /// Placed from where the boss stands, since a glimpse has an origin of its own.
    zones: [Option<Zone>; MAX_ZONES],
}

impl BossNote {
    /// The note on the boss of `fight`. A job's work is in proportion to `rollouts`.
    pub fn write(fight: &Fight, rollouts: u32) -> Vec<u8> {
        let zones = fight.zones.map(|zone| Some(zone?.moved(-fight.boss.position)));
        postcard::to_stdvec(&Self { rollouts, boss: fight.boss, zones }).unwrap_or_default()
    }
}

/// The bytes that are attached to a hero.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeroNote {
    /// Its place in the party, which names it from one glimpse to the next.
    seat: usize,
    hero: Hero,
}

impl HeroNote {
    /// The note on the hero in `seat`.
    pub fn write(fight: &Fight, seat: usize) -> Vec<u8> {
        postcard::to_stdvec(&Self { seat, hero: fight.heroes[seat] }).unwrap_or_default()
    }
}

/// A fight, as put together again from a glimpse.
pub(crate) struct Scene {
    pub fight: Fight,
    pub rollouts: u32,
    /// By seat, the glimpse's number for each hero that it shows.
    pub entities: [Option<usize>; PARTY_SIZE],
}

impl Scene {
    /// None if the boss has no note, or no hero is there.
    pub fn read(glimpse: &Glimpse) -> Option<Self> {
        let me = glimpse.entities.first().filter(|_| !glimpse.npcs.is_empty())?;
        let BossNote { rollouts, boss, zones } = postcard::from_bytes(me.attached).ok()?;
        let mut fight = Fight::new(me.position);
        fight.boss = Boss { position: me.position, ..boss };
        fight.zones = zones.map(|zone| Some(zone?.moved(me.position)));

        let mut entities = [None; PARTY_SIZE];
        for (number, entity) in glimpse.players() {
            if let Ok(HeroNote { seat: seat @ ..PARTY_SIZE, hero }) =
                postcard::from_bytes(entity.attached)
            {
                fight.heroes[seat] = Hero { position: entity.position, ..hero };
                entities[seat] = Some(number);
            }
        }
        entities.iter().any(Option::is_some).then_some(Self { fight, rollouts, entities })
    }
}
