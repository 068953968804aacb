//! What entities fight with.

use crate::error::{Code, Result};
use crate::memory::list;

/// One way of attacking.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Weapon {
    /// One of the game's own types of damage, from 0 to 7.
    pub damage_type: u64,
    /// Hit points a second against no armour, with misses and reloading allowed for.
    pub damage: f64,
    /// From centre to centre.
    pub range: f64,
}

/// Protection from one type of damage. Of several against one type, the best counts.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Armour {
    /// From 0 to 7.
    pub damage_type: u64,
    /// The share that it stops, from 0 to 1.
    pub absorbs: f64,
}

/// An entity's own gear, in place of any other and of its kind's.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs, reason = "a count goes with the list above it")]
pub struct Gear {
    /// The entity.
    pub id: u64,
    /// At full health.
    pub hit_points: f64,
    /// At most five.
    pub weapons: *const Weapon,
    pub weapon_count: usize,
    /// Any number.
    pub armours: *const Armour,
    pub armour_count: usize,
}

impl Gear {
    pub(crate) unsafe fn read(&self) -> Result<npcgrid::Gear> {
        // SAFETY: the contract covers the lists that the struct points to.
        let (weapons, armours) = unsafe {
            (
                list("weapons", self.weapons, self.weapon_count)?,
                list("armours", self.armours, self.armour_count)?,
            )
        };
        let number = |given: u64| {
            u8::try_from(given).map_err(|_| {
                Code::Input.because(format_args!(
                    "entity {} was given the type of damage {given}",
                    self.id
                ))
            })
        };
        let mut gear = npcgrid::Gear::new(self.hit_points);
        for weapon in weapons {
            gear = gear.weapon(number(weapon.damage_type)?, weapon.damage, weapon.range);
        }
        for armour in armours {
            gear = gear.armour(number(armour.damage_type)?, armour.absorbs);
        }
        Ok(gear)
    }
}
