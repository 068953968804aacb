//! What a character fights with, and the damage between a pair.

/// How many types of damage a game can tell apart.
pub const DAMAGE_TYPES: usize = 8;
/// The most weapons that one character carries.
pub const MAX_WEAPONS: usize = 5;
/// The furthest that a weapon reaches.
pub const MAX_RANGE_METRES: f32 = 256.0;
/// The most hit points, and the most damage a second. Sums of their products stay finite.
pub const MAX_POINTS: f32 = 1e10;
/// A weapon that must first be carried this far is worth half as much.
const CLOSING_METRES: f32 = 50.0;

/// One way of attacking.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Weapon {
    /// Hit points a second against no armour, with misses and reloading allowed for.
    pub damage: f32,
    /// From centre to centre.
    pub range_metres: f32,
    /// Below [`DAMAGE_TYPES`].
    pub damage_type: u8,
}

/// The weapon that one character would use on another.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Choice {
    /// Its damage a second through the other's armour, less for any way still to go.
    pub worth: f32,
    /// Its range.
    pub range_metres: f32,
}

/// A character's weapons, and the best of its armours against each type of damage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Arms {
    weapons: [Weapon; MAX_WEAPONS],
    count: u8,
    /// The share of each type of damage that gets through.
    pub(super) passes: [f32; DAMAGE_TYPES],
}

impl Default for Arms {
    fn default() -> Self {
        Self { weapons: Default::default(), count: 0, passes: [1.0; DAMAGE_TYPES] }
    }
}

impl Arms {
    /// Adds a weapon, unless there are too many.
    pub fn add_weapon(&mut self, weapon: Weapon) {
        if let Some(place) = self.weapons.get_mut(usize::from(self.count)) {
            *place = weapon;
            self.count += 1;
        }
    }

    /// Adds an armour. Of several against one type, the best counts.
    pub fn add_armour(&mut self, damage_type: u8, absorbs: f32) {
        let passes = &mut self.passes[usize::from(damage_type) % DAMAGE_TYPES];
        *passes = passes.min(1.0 - absorbs);
    }

    /// The weapons, in the order in which they were added.
    #[inline]
    pub fn weapons(&self) -> &[Weapon] {
        &self.weapons[..usize::from(self.count)]
    }

    /// The share of each type of damage that its armours absorb.
    pub fn absorbs(&self) -> [f32; DAMAGE_TYPES] {
        self.passes.map(|passes| 1.0 - passes)
    }

    /// The range of its longest weapon.
    #[inline]
    pub fn reach_metres(&self) -> f32 {
        self.weapons().iter().fold(0.0, |most, weapon| greater(most, weapon.range_metres))
    }

    /// The damage a second that it can do to `victim` from where it stands.
    #[inline]
    pub fn damage(&self, victim: &Self, distance_metres: f32) -> f32 {
        self.weapons().iter().fold(0.0, |most, weapon| {
            let reaches = distance_metres <= weapon.range_metres;
            greater(most, if reaches { victim.suffers(weapon) } else { 0.0 })
        })
    }

    /// The best weapon against `victim`, if need be after closing in.
    #[inline]
    pub fn choose(&self, victim: &Self, distance_metres: f32) -> Choice {
        self.weapons().iter().fold(Choice::default(), |best, weapon| {
            let way_metres = greater(0.0, distance_metres - weapon.range_metres);
            let worth = victim.suffers(weapon) * CLOSING_METRES / (CLOSING_METRES + way_metres);
            if worth > best.worth {
                Choice { worth, range_metres: weapon.range_metres }
            } else {
                best
            }
        })
    }

    #[inline]
    fn suffers(&self, weapon: &Weapon) -> f32 {
        weapon.damage * self.passes[usize::from(weapon.damage_type) % DAMAGE_TYPES]
    }
}

/// How far one fighting strength is ahead of another, as a share of the other: 0 is an even
/// fight, and -1 is no threat at all. This is the score of a coupling and of a binding.
#[inline]
pub fn score(ours: f32, theirs: f32) -> f32 {
    const GREATEST: f32 = 1000.0;
    if ours >= theirs * GREATEST { GREATEST } else { ours / theirs - 1.0 }
}

/// `f32::max` pays for NaNs, which cannot occur here, and orders zeros as the platform likes.
#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archer() -> Arms {
        let mut arms = Arms::default();
        arms.add_weapon(Weapon { damage: 20.0, range_metres: 2.0, damage_type: 0 });
        arms.add_weapon(Weapon { damage: 12.0, range_metres: 30.0, damage_type: 1 });
        arms
    }

    #[test]
    fn damage_is_that_of_the_best_weapon_in_range_through_the_best_armour() {
        let mut knight = Arms::default();
        assert_eq!([1.0, 10.0, 31.0].map(|far| archer().damage(&knight, far)), [20.0, 12.0, 0.0]);
        knight.add_armour(0, 0.75);
        knight.add_armour(0, 0.5);
        knight.add_armour(1, 0.25);
        assert_eq!(archer().damage(&knight, 1.0), 9.0);
    }

    #[test]
    fn a_short_weapon_is_chosen_only_when_it_is_worth_the_walk() {
        let choose = |distance| archer().choose(&Arms::default(), distance);
        assert_eq!(choose(27.0), Choice { worth: 20.0 / 1.5, range_metres: 2.0 });
        let mut knight = Arms::default();
        knight.add_armour(0, 0.25);
        assert_eq!(archer().choose(&knight, 27.0), Choice { worth: 12.0, range_metres: 30.0 });
    }

    #[test]
    fn a_score_is_finite_even_against_the_harmless() {
        assert_eq!([score(3.0, 2.0), score(0.0, 2.0), score(1.0, 0.0)], [0.5, -1.0, 1000.0]);
    }
}
