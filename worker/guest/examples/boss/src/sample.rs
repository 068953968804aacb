//! One moment of a fight, for tests and benchmarks.

use npcgrid_guest::{Entity, Glimpse};

use crate::rules::{Fight, Hero};
use crate::{BossNote, HeroNote};

const HALL: [&str; 16] = [
    "##########################",
    "#........................#",
    "#..h.....................#",
    "#.....##..........##.....#",
    "#.....##..........##..h..#",
    "#........................#",
    "#..........h.............#",
    "#........................#",
    "#............B.h.........#",
    "#........................#",
    "#........................#",
    "#.....##..........##.....#",
    "#.....##..........##.....#",
    "#..........h.............#",
    "#........................#",
    "##########################",
];

/// The bytes of a glimpse that asks for so many rollouts.
pub fn glimpse(rollouts: u32, seed: u64) -> Vec<u8> {
    let legend = [('B', Entity::npc("boss")), ('h', Entity::player("hero"))];
    let mut glimpse = Glimpse::from_rows(&HALL, &legend);
    (glimpse.seed, glimpse.delay) = (seed, 0.3);

    let mut fight = Fight::new(glimpse.entities[0].position);
    for (hero, entity) in fight.heroes.iter_mut().zip(&glimpse.entities[1..]) {
        let is_close = entity.position.distance(fight.boss.position) < 4.0;
        *hero = Hero::new(entity.position, 120.0, if is_close { 3.0 } else { 11.0 });
    }
    let heroes = (0..fight.heroes.len()).map(|seat| HeroNote::write(&fight, seat));
    let notes = Vec::from_iter([BossNote::write(&fight, rollouts)].into_iter().chain(heroes));
    for (entity, note) in glimpse.entities.iter_mut().zip(&notes) {
        entity.attached = note;
    }
    glimpse.to_bytes()
}
