//! The gear that the settings give a kind.

use serde::Deserialize;
use toml::Spanned;

use super::check::{Fault, fault};
use super::file::KindTable;
use crate::gear::{Kit, Piece};

const USUAL_HIT_POINTS: f64 = 100.0;
const USUAL_DAMAGE: f64 = 10.0;
const USUAL_RANGE_METRES: f64 = 2.0;

/// One of a kind's `weapons`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WeaponTable {
    #[serde(default, rename = "type")]
    damage_type: u8,
    damage: f64,
    range: f64,
}

/// One of a kind's `armours`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ArmourTable {
    #[serde(default, rename = "type")]
    damage_type: u8,
    absorbs: f64,
}

pub(super) fn kit(table: &KindTable, unit: f64) -> Result<Kit, Fault> {
    let hit_points = table.hit_points.clone().unwrap_or(Spanned::new(0..0, USUAL_HIT_POINTS));
    let blade =
        WeaponTable { damage_type: 0, damage: USUAL_DAMAGE, range: USUAL_RANGE_METRES * unit };
    let blade = [Spanned::new(0..0, blade)];

    let mut kit = Kit::default();
    let body = Piece::Body { hit_points: *hit_points.get_ref() };
    kit.add(body, unit).map_err(|message| fault(&hit_points, message))?;
    for weapon in table.weapons.as_deref().unwrap_or(&blade) {
        let &WeaponTable { damage_type, damage, range } = weapon.get_ref();
        let piece = Piece::Weapon { damage_type, damage, range };
        kit.add(piece, unit).map_err(|message| fault(weapon, message))?;
    }
    for armour in &table.armours {
        let &ArmourTable { damage_type, absorbs } = armour.get_ref();
        let piece = Piece::Armour { damage_type, absorbs };
        kit.add(piece, unit).map_err(|message| fault(armour, message))?;
    }
    Ok(kit)
}
