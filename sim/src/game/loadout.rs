//! Hundreds of weapons and armours, and soldiers who carry a few of each.

use std::time::Duration;

use npcgrid::Gear;

use super::{Aim, Target, Weapon};
use crate::Random;

/// How many kinds of weapon there are, and of armour.
const KINDS: usize = 300;
/// How many of each a soldier carries.
const CARRIED: usize = 5;
const DAMAGE_TYPES: usize = 6;
const BODY_METRES: f64 = 0.4;
const AIM: Aim = Aim { error_radians: 0.015, lag_seconds: 0.03 };

#[derive(Debug, Clone, Copy)]
struct Arm {
    weapon: Weapon,
    damage_type: u8,
    /// Its damage a second on a target that stands near the end of its range.
    rate: f64,
}

/// Every kind of weapon and armour in one game.
#[derive(Debug)]
pub struct Catalogue {
    arms: Vec<Arm>,
    /// Each with its type of damage and the share of that which it absorbs.
    armours: Vec<(u8, f64)>,
}

impl Catalogue {
    /// Weapons that reach from 3 to 40 m, and hit the harder the shorter they are.
    pub fn new(random: &mut Random) -> Self {
        let mut arm = || {
            let range_metres = random.between(3.0..40.0);
            let period = Duration::from_millis(200 * (2 + random.below(6) as u64));
            let rate = random.between(5.0..12.0) * (1.3 - range_metres / 60.0);
            let damage = (rate * period.as_secs_f64()).ceil() as u32;
            let weapon =
                Weapon { damage, period, range_metres, sweep_metres: 0.3, ..Weapon::BLADE };
            let chance = AIM.chance(&weapon, target(0.8 * range_metres, 0.0));
            let rate = chance * f64::from(damage) / period.as_secs_f64();
            Arm { weapon, damage_type: random.below(DAMAGE_TYPES) as u8, rate }
        };
        let arms = (0..KINDS).map(|_| arm()).collect();
        let armour = |_| (random.below(DAMAGE_TYPES) as u8, random.between(0.1..0.8));
        Self { arms, armours: (0..KINDS).map(armour).collect() }
    }

    /// A soldier with five weapons and five armours drawn at random, and about so many hit points.
    pub fn equip(&self, hit_points: f64, random: &mut Random) -> Soldier {
        let hit_points = hit_points * random.between(0.7..1.3);
        let mut passes = [1.0; DAMAGE_TYPES];
        for _ in 0..CARRIED {
            let (damage_type, absorbs) = *random.pick(&self.armours);
            let passes = &mut passes[usize::from(damage_type)];
            *passes = f64::min(*passes, 1.0 - absorbs);
        }
        let arms = [(); CARRIED].map(|()| *random.pick(&self.arms));
        let reach_metres = arms.iter().map(|arm| arm.weapon.range_metres).fold(0.0, f64::max);
        Soldier {
            hit_points,
            health: hit_points,
            reach_metres,
            passes,
            arms,
            ready_at: Duration::ZERO,
        }
    }
}

fn target(distance_metres: f64, crossing_speed: f64) -> Target {
    Target { distance_metres, radius_metres: BODY_METRES, crossing_speed }
}

/// The health and gear of one body. It meets each attack with its best armour for that.
#[derive(Debug, Clone)]
pub struct Soldier {
    hit_points: f64,
    health: f64,
    reach_metres: f64,
    passes: [f64; DAMAGE_TYPES],
    arms: [Arm; CARRIED],
    ready_at: Duration,
}

impl Soldier {
    /// What the game tells the server of it.
    pub fn gear(&self) -> Gear {
        let armed = self.arms.iter().fold(Gear::new(self.hit_points), |gear, arm| {
            gear.weapon(arm.damage_type, arm.rate, arm.weapon.range_metres)
        });
        (0..)
            .zip(self.passes)
            .fold(armed, |gear, (damage_type, passes)| gear.armour(damage_type, 1.0 - passes))
    }

    /// The hit points that it has left.
    pub fn health(&self) -> f64 {
        self.health
    }

    /// The same, from 0 to 1.
    pub fn health_share(&self) -> f64 {
        self.health / self.hit_points
    }

    /// Whether it has any.
    pub fn is_alive(&self) -> bool {
        self.health > 0.0
    }

    /// The range of its longest weapon.
    pub fn reach_metres(&self) -> f64 {
        self.reach_metres
    }

    /// Whether it has recovered from its last attack.
    pub fn is_ready(&self, now: Duration) -> bool {
        now >= self.ready_at
    }

    /// The damage a second and the range of its best weapon against `foe`, of those that reach so far.
    pub fn best(&self, foe: &Self, distance_metres: f64) -> Option<(f64, f64)> {
        self.arm_for(foe, distance_metres).map(|arm| (foe.suffers(arm), arm.weapon.range_metres))
    }

    /// Attacks with its best weapon, and returns the damage that `foe` is to take, if it hits.
    pub fn attack(
        &self,
        foe: &Self,
        distance_metres: f64,
        crossing_speed: f64,
        random: &mut Random,
    ) -> Option<Blow> {
        let arm = self.arm_for(foe, distance_metres)?;
        let hits = random.chance(AIM.chance(&arm.weapon, target(distance_metres, crossing_speed)));
        let damage = f64::from(arm.weapon.damage) * foe.passes[usize::from(arm.damage_type)];
        Some(Blow { damage: if hits { damage } else { 0.0 }, recovery: arm.weapon.period })
    }

    /// Begins to recover from a blow that it has dealt.
    pub fn deal(&mut self, blow: Blow, now: Duration) {
        self.ready_at = now + blow.recovery;
    }

    /// Takes a blow.
    pub fn take(&mut self, blow: Blow) {
        self.health = (self.health - blow.damage).max(0.0);
    }

    /// Makes it whole again.
    pub fn heal(&mut self) {
        self.health = self.hit_points;
    }

    fn arm_for(&self, foe: &Self, distance_metres: f64) -> Option<&Arm> {
        let arms = self.arms.iter().filter(|arm| distance_metres <= arm.weapon.range_metres);
        arms.max_by(|a, b| foe.suffers(a).total_cmp(&foe.suffers(b)))
    }

    fn suffers(&self, arm: &Arm) -> f64 {
        arm.rate * self.passes[usize::from(arm.damage_type)]
    }
}

/// One attack, which may have missed.
#[derive(Debug, Clone, Copy)]
pub struct Blow {
    damage: f64,
    recovery: Duration,
}
