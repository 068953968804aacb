//! Weapons, aim and wounds.

use std::f64::consts::SQRT_2;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The health of an unhurt fighter, in points.
pub const FULL_HEALTH: u32 = 100;
/// The most ammunition that a fighter can carry. All guns draw on the one store.
pub const MAX_ROUNDS: u32 = 40;

/// What a fighter attacks with.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Weapon {
    /// The health that a hit takes.
    pub damage: u32,
    /// The time from one attack to the next.
    pub period: Duration,
    /// How far it reaches, from centre to centre.
    pub range_metres: f64,
    /// How far past a body's edge an attack may pass and still hit.
    pub sweep_metres: f64,
    /// The ammunition that an attack spends. A melee weapon spends none.
    pub rounds: u32,
}

impl Weapon {
    /// What is left when the ammunition is gone.
    pub const BLADE: Self = Self {
        damage: 8,
        period: Duration::from_millis(500),
        range_metres: 1.5,
        sweep_metres: 0.4,
        rounds: 0,
    };
    /// A light gun.
    pub const PISTOL: Self = Self {
        damage: 4,
        period: Duration::from_millis(300),
        range_metres: 15.0,
        sweep_metres: 0.0,
        rounds: 1,
    };
    /// A gun that hits harder and further.
    pub const RIFLE: Self = Self {
        damage: 10,
        period: Duration::from_millis(500),
        range_metres: 25.0,
        sweep_metres: 0.0,
        rounds: 1,
    };

    /// Whether it needs no ammunition.
    pub fn is_melee(&self) -> bool {
        self.rounds == 0
    }
}

/// A body as the one who aims at it sees it.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    /// From centre to centre.
    pub distance_metres: f64,
    /// Half its width.
    pub radius_metres: f64,
    /// Its speed across the line of fire, in metres a second.
    pub crossing_speed: f64,
}

/// How well someone aims. An attack misses by a normal error made of these two parts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aim {
    /// The unsteadiness of the hand, which makes far targets hard to hit.
    pub error_radians: f64,
    /// How far the aim trails a target, which makes crossing targets hard to hit.
    pub lag_seconds: f64,
}

impl Aim {
    /// The chance that one attack with `weapon` hits `target`, if that is in range.
    pub fn chance(self, weapon: &Weapon, target: Target) -> f64 {
        let deviation = libm::hypot(
            self.error_radians * target.distance_metres,
            self.lag_seconds * target.crossing_speed,
        );
        libm::erf((target.radius_metres + weapon.sweep_metres) / (deviation * SQRT_2))
    }
}

/// The health and arms of one body.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fighter {
    pub(super) health: u32,
    pub(super) rounds: u32,
    pub(super) gun: Weapon,
    ready_at: Duration,
}

impl Fighter {
    /// An unhurt fighter with a blade, and a pistol that holds so many rounds.
    pub fn new(rounds: u32) -> Self {
        let rounds = rounds.min(MAX_ROUNDS);
        Self { health: FULL_HEALTH, rounds, gun: Weapon::PISTOL, ready_at: Duration::ZERO }
    }

    /// Its health, from 0 to 1.
    pub fn health(&self) -> f64 {
        f64::from(self.health) / f64::from(FULL_HEALTH)
    }

    /// Its health in points.
    pub fn points(&self) -> u32 {
        self.health
    }

    /// Takes up `weapon` in place of its gun. That does not bring its next attack any sooner.
    pub fn wield(&mut self, weapon: Weapon) {
        self.gun = weapon;
    }

    /// Its ammunition, from 0 to 1.
    pub fn ammunition(&self) -> f64 {
        f64::from(self.rounds) / f64::from(MAX_ROUNDS)
    }

    /// Whether it has any health left.
    pub fn is_alive(&self) -> bool {
        self.health > 0
    }

    /// What it wields: its gun while that can fire, and then its blade.
    pub fn weapon(&self) -> Weapon {
        if self.rounds >= self.gun.rounds { self.gun } else { Weapon::BLADE }
    }

    /// Attacks something so far away, if its weapon is ready and reaches, and returns that weapon.
    pub fn attack(&mut self, distance_metres: f64, now: Duration) -> Option<Weapon> {
        let weapon = self.weapon();
        (now >= self.ready_at && distance_metres <= weapon.range_metres).then(|| {
            self.rounds -= weapon.rounds;
            self.ready_at = now + weapon.period;
            weapon
        })
    }

    /// Takes a hit, and returns whether it was this one that killed.
    pub fn wound(&mut self, damage: u32) -> bool {
        let was_alive = self.is_alive();
        self.health = self.health.saturating_sub(damage);
        was_alive && !self.is_alive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_to_hit_follows_the_normal_distribution() {
        let aim = Aim { error_radians: 0.03, lag_seconds: 0.05 };
        let chance = |distance_metres, crossing_speed| {
            aim.chance(
                &Weapon::RIFLE,
                Target { distance_metres, radius_metres: 0.5, crossing_speed },
            )
        };
        // Errors of 0.3 m and 0.4 m make one of 0.5 m: the body is one deviation wide each way.
        assert!((chance(10.0, 8.0) - 0.682_689).abs() < 1e-6);
        assert!((chance(5.0, 4.0) - 0.954_500).abs() < 1e-6);
        assert_eq!(chance(0.0, 0.0), 1.0);
    }

    #[test]
    fn a_fighter_shoots_at_its_guns_pace_and_then_draws_its_blade() {
        let mut fighter = Fighter::new(2);
        let mut attack = |metres, millis| fighter.attack(metres, Duration::from_millis(millis));
        assert_eq!(attack(16.0, 0), None);
        assert_eq!(attack(10.0, 0), Some(Weapon::PISTOL));
        assert_eq!(attack(10.0, 250), None);
        assert_eq!(attack(10.0, 300), Some(Weapon::PISTOL));
        assert_eq!(attack(10.0, 600), None);
        assert_eq!(attack(1.0, 600), Some(Weapon::BLADE));
    }

    #[test]
    fn only_one_wound_kills() {
        let mut fighter = Fighter::new(0);
        assert_eq!([60, 60, 60].map(|damage| fighter.wound(damage)), [false, true, false]);
    }
}
