//! What lies about a level, by the numbers under which the game tells its clients of it.

/// A weapon, by its bit in a player's arsenal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Weapon(pub u8);

impl Weapon {
    pub const COUNT: usize = 16;

    /// Whether it is better than the gauntlet and the machine gun, with which all players start.
    pub fn is_heavy(self) -> bool {
        matches!(self.0, 3..=9 | 11..=13)
    }

    /// Whether its blast hurts a user who is close: grenades, rockets, the BFG and mines.
    pub fn is_explosive(self) -> bool {
        matches!(self.0, 4 | 5 | 9 | 12)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pickup {
    Weapon(Weapon),
    Ammo(Weapon),
    /// With the points that it gives.
    Health(u8),
    Armour(u8),
    Powerup,
}

impl Pickup {
    /// `None` for flags, holdables and the like, which are left to the bot's own judgement.
    pub fn from_model(model: i32) -> Option<Self> {
        let nth = |first: i32, values: &[u8]| values[(model - first) as usize];
        Some(match model {
            1..=3 => Self::Armour(nth(1, &[5, 50, 100])),
            4..=7 => Self::Health(nth(4, &[5, 25, 50, 100])),
            8..=16 => Self::Weapon(Weapon(nth(8, &[1, 3, 2, 4, 5, 6, 7, 8, 9]))),
            18..=25 => Self::Ammo(Weapon(nth(18, &[3, 2, 4, 8, 6, 5, 7, 9]))),
            28..=33 => Self::Powerup,
            39..=41 => Self::Ammo(Weapon(nth(39, &[11, 12, 13]))),
            49..=51 => Self::Weapon(Weapon(nth(49, &[11, 12, 13]))),
            _ => return None,
        })
    }
}
