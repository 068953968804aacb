//! The heroes' script, of which the boss's advisor knows nothing.
//!
//! Ten times a second each hero weighs the places that it could step to. It fears what is marked on
//! the ground, keeps its own range from the boss and some room from its friends, and wants a clear
//! shot, or cover when it is hurt.

use std::f32::consts::TAU;

use npcgrid_boss::rules::{Fight, Hero, PARTY_SIZE, TICK_SECONDS, Ticks, Zone, slide, travel};
use npcgrid_guest::{Ground, Vec2};

use crate::Random;

const WAYS: usize = 12;
const LOOKAHEAD_METRES: f32 = 1.2;
const MARGIN_METRES: f32 = 0.5;
const SPACING_METRES: f32 = 4.0;
/// With less than this share of its health, a hero hides so many metres off until it is healed.
const HURT_SHARE: f32 = 0.35;
const HIDING_METRES: f32 = 12.0;
/// A hero keeps its dash for blows of this size.
const HEAVY_DAMAGE: f32 = 20.0;
const HEAL: f32 = 20.0;
const HEAL_COOLDOWN: Ticks = 30;

/// What a hero is good at.
#[derive(Debug)]
pub(super) struct Role {
    /// Its kind in the settings.
    pub name: &'static str,
    pub health: f32,
    pub reach: f32,
    /// How far from the boss it likes to stand.
    range: f32,
    /// Hit points a second.
    damage: f32,
    heals: bool,
}

/// By seat.
#[rustfmt::skip]
pub(super) const ROLES: [Role; PARTY_SIZE] = [
    Role { name: "knight", health: 250.0, reach: 3.0, range: 2.3, damage: 8.0, heals: false },
    Role { name: "rogue", health: 120.0, reach: 3.2, range: 2.6, damage: 20.0, heals: false },
    Role { name: "archer", health: 100.0, reach: 13.0, range: 11.0, damage: 12.0, heals: false },
    Role { name: "mage", health: 100.0, reach: 10.0, range: 9.0, damage: 16.0, heals: false },
    Role { name: "healer", health: 100.0, reach: 12.0, range: 10.0, damage: 4.0, heals: true },
];

/// The player behind one hero.
#[derive(Debug)]
pub(super) struct Player {
    seat: usize,
    /// The directions that it weighs. They differ from one player to the next.
    ways: [Vec2; WAYS],
    way: Vec2,
    /// How old a zone is before it notices.
    reaction: Ticks,
    is_due_to_think: bool,
    heal_cooldown: Ticks,
    random: Random,
}

impl Player {
    pub fn new(seat: usize, mut random: Random) -> Self {
        let turn = random.between(0.0..1.0) as f32;
        let ways = std::array::from_fn(|way| {
            let (sine, cosine) = libm::sincosf((way as f32 + turn) * TAU / WAYS as f32);
            Vec2::new(cosine, sine)
        });
        let is_due_to_think = random.chance(0.5);
        Self { seat, ways, way: Vec2::ZERO, reaction: 0, is_due_to_think, heal_cooldown: 0, random }
    }

    /// Plays one tick, and returns the damage that it does to the boss.
    pub fn play(&mut self, fight: &mut Fight, ground: &Ground) -> f32 {
        if fight.zones.iter().flatten().any(|zone| zone.age == 0) {
            self.reaction = 4 + self.random.below(6) as Ticks;
        }
        self.is_due_to_think ^= true;
        self.heal_cooldown = self.heal_cooldown.saturating_sub(1);
        if !fight.heroes[self.seat].can_act() {
            return 0.0;
        }
        let (hero, role) = (self.moved(fight, ground), &ROLES[self.seat]);
        fight.heroes[self.seat] = hero;
        if role.heals && self.heal_cooldown == 0 {
            self.heal(fight, ground);
        }
        let boss = fight.boss.position;
        let hits =
            hero.position.distance(boss) <= hero.reach && ground.line_of_sight(hero.position, boss);
        if hits { role.damage * TICK_SECONDS } else { 0.0 }
    }

    fn moved(&mut self, fight: &Fight, ground: &Ground) -> Hero {
        let hero = fight.heroes[self.seat];
        if self.is_due_to_think {
            let is_caught = self.noticed(fight).any(|zone| {
                zone.stats().damage >= HEAVY_DAMAGE
                    && zone.depth(hero.position).0 > hero.run(zone.time_left().max(6))
            });
            if is_caught && hero.can_dash() {
                let way = self.best_way(fight, ground, |way| hero.dashed(way, ground).position);
                return hero.dashed(way, ground);
            }
            let end = |way| travel(ground, hero.position, hero.position + way * LOOKAHEAD_METRES);
            self.way = self.best_way(fight, ground, end);
        }
        Hero { position: slide(ground, hero.position, self.way * hero.run(1)), ..hero }
    }

    fn noticed<'a>(&self, fight: &'a Fight) -> impl Iterator<Item = &'a Zone> {
        fight.zones.iter().flatten().filter(|zone| zone.age >= self.reaction)
    }

    /// The way whose `end` it likes best, or zero if none is clearly better than standing.
    fn best_way(&self, fight: &Fight, ground: &Ground, end: impl Fn(Vec2) -> Vec2) -> Vec2 {
        let standing =
            (self.dislike(fight.heroes[self.seat].position, fight, ground) - 0.1, Vec2::ZERO);
        let ways = self.ways.iter().map(|&way| (self.dislike(end(way), fight, ground), way));
        ways.fold(standing, |best, next| if next.0 < best.0 { next } else { best }).1
    }

    fn dislike(&self, place: Vec2, fight: &Fight, ground: &Ground) -> f32 {
        let (hero, boss) = (&fight.heroes[self.seat], fight.boss.position);
        let is_hurt = hero.health < HURT_SHARE * hero.full_health;
        let danger = self.noticed(fight).filter_map(|zone| {
            let depth = zone.depth(place).0 + MARGIN_METRES;
            let urgency = 1.0 / (0.5 + f32::from(zone.time_left()) * TICK_SECONDS);
            (depth > 0.0 && ground.line_of_sight(zone.origin, place))
                .then_some((1.0 + depth) * (10.0 + zone.stats().damage) * urgency)
        });
        let friends = fight.standing().filter(|&(seat, _)| seat != self.seat);
        let crowding =
            friends.map(|(_, it)| (SPACING_METRES - it.position.distance(place)).max(0.0));
        let range = if is_hurt { HIDING_METRES } else { ROLES[self.seat].range };
        danger.sum::<f32>()
            + 0.3 * crowding.sum::<f32>()
            + 0.5 * (place.distance(boss) - range).abs()
            + 1.5 * f32::from(ground.line_of_sight(place, boss) == is_hurt)
    }

    /// Heals whoever in sight is worst off.
    fn heal(&mut self, fight: &mut Fight, ground: &Ground) {
        let place = fight.heroes[self.seat].position;
        let hurt = fight.heroes.iter_mut().filter(|hero| {
            hero.is_up()
                && hero.health + HEAL <= hero.full_health
                && ground.line_of_sight(place, hero.position)
        });
        let share = |hero: &Hero| hero.health / hero.full_health;
        if let Some(patient) = hurt.min_by(|a, b| share(a).total_cmp(&share(b))) {
            patient.health += HEAL;
            self.heal_cooldown = HEAL_COOLDOWN;
        }
    }
}
