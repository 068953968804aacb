//! The grounds that materials stand for.

use npcgrid_engine::rules::GroundRules;

use crate::Ground;

/// The ground with a material's name, or else open ground.
pub(super) fn ground_of(material: &str, grounds: &GroundRules) -> Ground {
    // Blender calls the copies of a material `name.001` and so on.
    let is_copy = |(_, number): &(&str, &str)| number.bytes().all(|it| it.is_ascii_digit());
    let original = || grounds.named(material.rsplit_once('.').filter(is_copy)?.0);
    // Exporters call a missing material "unknown".
    let ground = grounds.named(material).or_else(original).filter(|&it| it != Ground::Unknown);
    ground.unwrap_or(Ground::Open)
}
