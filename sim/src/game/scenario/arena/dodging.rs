//! How a standard bot moves in a fight. It is the one part of a bot that npcgrid replaces.

use std::ops::Range;
use std::time::Duration;

use crate::Random;
use crate::game::Weapon;
use crate::game::point::Point;

/// A bot with a gun starts to manoeuvre within this share of the gun's range.
const ENGAGING_SHARE: f64 = 0.8;
/// It gives ground to an enemy this close, to stay out of a blade's reach.
const CROWDED_METRES: f64 = 4.0;
const MANOEUVRE_SECONDS: Range<f64> = 0.4..1.2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Manoeuvre {
    #[default]
    Charge,
    Strafe,
    /// Back and to one side.
    Feint,
}

/// Attack movements, drawn at random from a few that are fixed.
#[derive(Debug, Clone, Default)]
pub(super) struct Dodging {
    manoeuvre: Manoeuvre,
    goes_left: bool,
    until: Duration,
}

impl Dodging {
    /// The unit vector to move along, against an enemy who lies along the unit vector `ahead`.
    pub fn heading(
        &mut self,
        (ahead, distance_metres): (Point, f64),
        weapon: &Weapon,
        now: Duration,
        random: &mut Random,
    ) -> Point {
        use Manoeuvre::{Charge, Feint, Strafe};
        if weapon.is_melee() || distance_metres > ENGAGING_SHARE * weapon.range_metres {
            return ahead;
        }
        if now >= self.until {
            self.manoeuvre = *random.pick(&[Strafe, Strafe, Strafe, Charge, Feint]);
            self.goes_left = random.chance(0.5);
            self.until = now + Duration::from_secs_f64(random.between(MANOEUVRE_SECONDS));
        }
        if distance_metres < CROWDED_METRES {
            self.manoeuvre = Feint;
        }
        let [forward, aside] = match self.manoeuvre {
            Charge => [1.0, 0.0],
            Strafe => [0.0, 1.0],
            Feint => [-0.8, 0.6],
        };
        let (left, [x, y]) = (if self.goes_left { aside } else { -aside }, ahead);
        [forward * x - left * y, forward * y + left * x]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::TICK;

    /// The shares of an hour spent closing in, strafing and giving ground.
    fn shares(weapon: Weapon, distance_metres: f64) -> [f64; 3] {
        let (mut dodging, mut random) = (Dodging::default(), Random::new(1));
        let mut ticks = [0; 3];
        for tick in 0..72_000 {
            let enemy = ([0.0, 1.0], distance_metres);
            let [x, y] = dodging.heading(enemy, &weapon, TICK * tick, &mut random);
            assert!((x * x + y * y - 1.0).abs() < 1e-12);
            ticks[usize::from(y <= 0.0) + usize::from(y < 0.0)] += 1;
        }
        ticks.map(|count| (f64::from(count) / 7200.0).round() / 10.0)
    }

    #[test]
    fn a_gunner_closes_in_then_mostly_strafes_and_keeps_out_of_reach() {
        assert_eq!(shares(Weapon::PISTOL, 14.0), [1.0, 0.0, 0.0]);
        assert_eq!(shares(Weapon::PISTOL, 8.0), [0.2, 0.6, 0.2]);
        assert_eq!(shares(Weapon::PISTOL, 3.0), [0.0, 0.0, 1.0]);
    }

    #[test]
    fn a_bot_with_a_blade_charges() {
        assert_eq!(shares(Weapon::BLADE, 1.0), [1.0, 0.0, 0.0]);
    }
}
