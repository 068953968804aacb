//! Things that lie on the ground for a fighter to take.

use strum::Display;

use super::combat::{FULL_HEALTH, Fighter, MAX_ROUNDS, Weapon};

const ROUNDS_WITH_RIFLE: u32 = 3;
const ROUNDS_IN_BOX: u32 = 5;
const HEALTH_IN_PACK: u32 = 25;

/// What a fighter can pick up. Its name is that of its kind in a settings file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Item {
    /// A better gun, with a few rounds in it.
    Rifle,
    /// Rounds for any gun.
    Ammo,
    /// Some health.
    HealthPack,
}

impl Item {
    /// How much of it `fighter` lacks, from 0 to 1. A fighter leaves what it does not lack.
    pub fn lack(self, fighter: &Fighter) -> f64 {
        match self {
            Self::Rifle => f64::from(fighter.gun != Weapon::RIFLE),
            Self::Ammo => 1.0 - fighter.ammunition(),
            Self::HealthPack => 1.0 - fighter.health(),
        }
    }

    /// Gives it to `fighter`, who keeps as much as it can hold.
    pub fn give(self, fighter: &mut Fighter) {
        match self {
            Self::Rifle => {
                fighter.gun = Weapon::RIFLE;
                fighter.rounds += ROUNDS_WITH_RIFLE;
            }
            Self::Ammo => fighter.rounds += ROUNDS_IN_BOX,
            Self::HealthPack => fighter.health += HEALTH_IN_PACK,
        }
        fighter.rounds = fighter.rounds.min(MAX_ROUNDS);
        fighter.health = fighter.health.min(FULL_HEALTH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_makes_up_a_lack_and_no_more() {
        for item in [Item::Rifle, Item::Ammo, Item::HealthPack] {
            let mut fighter = Fighter::new(MAX_ROUNDS - 1);
            fighter.wound(1);
            assert!(item.lack(&fighter) > 0.0, "{item:?}");
            item.give(&mut fighter);
            assert_eq!(item.lack(&fighter), 0.0, "{item:?}");
            assert!(fighter.ammunition() <= 1.0 && fighter.health() <= 1.0, "{item:?}");
        }
    }
}
