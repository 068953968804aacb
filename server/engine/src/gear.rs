//! What a game says that a character fights with.

use npcgrid_protocol::binding::{
    Arms, DAMAGE_TYPES, MAX_POINTS, MAX_RANGE_METRES, MAX_WEAPONS, Weapon,
};

/// A character's hit points, weapons and armours, from which bindings and packs judge a fight.
///
/// Types of damage are the game's own, numbered from 0 to 7. A character is taken to use its best
/// weapon in range, against the other's best armour for that type.
#[derive(Debug, Clone, PartialEq)]
pub struct Gear {
    pub(crate) pieces: Vec<Piece>,
}

impl Gear {
    /// No weapon and no armour, and so many hit points at full health.
    pub fn new(hit_points: f64) -> Self {
        Self { pieces: vec![Piece::Body { hit_points }] }
    }

    /// Adds one of at most five weapons. `damage` is in hit points a second against no armour,
    /// with misses and reloading allowed for. `range` is from centre to centre.
    #[must_use]
    pub fn weapon(mut self, damage_type: u8, damage: f64, range: f64) -> Self {
        self.pieces.push(Piece::Weapon { damage_type, damage, range });
        self
    }

    /// Adds an armour that absorbs a share of one type of damage, from 0 to 1.
    #[must_use]
    pub fn armour(mut self, damage_type: u8, absorbs: f64) -> Self {
        self.pieces.push(Piece::Armour { damage_type, absorbs });
        self
    }
}

/// One call on [`Gear`]. A body starts afresh.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Piece {
    Body { hit_points: f64 },
    Weapon { damage_type: u8, damage: f64, range: f64 },
    Armour { damage_type: u8, absorbs: f64 },
}

/// Gear that has been checked, in metres.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Kit {
    pub(crate) hit_points: f32,
    pub(crate) arms: Arms,
}

impl Kit {
    /// Adds `piece`, whose lengths are `unit` to the metre, or says what is wrong with it.
    pub(crate) fn add(&mut self, piece: Piece, unit: f64) -> Result<(), String> {
        let within = |name: &str, value: f64, least: f64, most: f64| {
            let fault = || format!("`{name}` must be from {least} to {most}, not {value}");
            (least..=most).contains(&value).then_some(value as f32).ok_or_else(fault)
        };
        let known =
            |damage_type: u8| within("type", damage_type.into(), 0.0, (DAMAGE_TYPES - 1) as f64);
        let most_points = f64::from(MAX_POINTS);
        match piece {
            Piece::Body { hit_points } => {
                let hit_points = within("hit_points", hit_points, 0.001, most_points)?;
                *self = Self { hit_points, ..Self::default() };
            }
            Piece::Weapon { .. } if self.arms.weapons().len() == MAX_WEAPONS => {
                return Err(format!("there may be at most {MAX_WEAPONS} weapons"));
            }
            Piece::Weapon { damage_type, damage, range } => {
                known(damage_type)?;
                within("range", range, 0.0, f64::from(MAX_RANGE_METRES) * unit)?;
                let damage = within("damage", damage, 0.0, most_points)?;
                self.arms.add_weapon(Weapon {
                    damage,
                    range_metres: (range / unit) as f32,
                    damage_type,
                });
            }
            Piece::Armour { damage_type, absorbs } => {
                known(damage_type)?;
                self.arms.add_armour(damage_type, within("absorbs", absorbs, 0.0, 1.0)?);
            }
        }
        Ok(())
    }
}
