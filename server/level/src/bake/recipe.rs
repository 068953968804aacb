//! What a bake needs of the settings.

use std::f64::consts::FRAC_1_SQRT_2;

use npcgrid_engine::ground::GroundSet;
use npcgrid_engine::position::{Height, MAX_COORDINATE_METRES, MAX_HEIGHT_METRES};
use npcgrid_engine::rules::{Rulebook, WorldRules};
use npcgrid_engine::terrain::TerrainError;

use crate::LevelError;

/// Exporters round their numbers, so a ramp that was made at just the steepest slope may pass it.
const SLOPE_TOLERANCE_DEGREES: f64 = 0.1;
/// And so may a step or a ceiling, which the settings round as well.
const HEIGHT_TOLERANCE_METRES: f64 = 1.0 / Height::STEPS_PER_METRE;

/// What a bake needs of the settings. Its lengths are in metres.
#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    pub(crate) world: WorldRules,
    pub(super) doors: GroundSet,
    grounds: GroundSet,
    pub(super) cell: f64,
    pub(super) climb: f64,
    pub(super) headroom: f64,
    /// The cosine of the steepest slope.
    pub(super) least_uprightness: f64,
    /// How far a mesh that is all floor grows, if `inset` is not given.
    pub(super) usual_inset: f64,
}

impl Recipe {
    /// The recipe for these settings.
    pub fn new(rulebook: &Rulebook) -> Self {
        let (world, grounds) = (*rulebook.world(), rulebook.grounds());
        let slope = f64::from(world.slope_degrees) + SLOPE_TOLERANCE_DEGREES;
        Self {
            world,
            doors: grounds.all().iter().filter(|&ground| grounds.door(ground).is_some()).collect(),
            grounds: grounds.all(),
            cell: world.cells_per_metre.recip(),
            climb: world.climb.metres() + HEIGHT_TOLERANCE_METRES,
            headroom: world.headroom.metres() - HEIGHT_TOLERANCE_METRES,
            least_uprightness: libm::cos(slope.to_radians()),
            // A square corner moves out by its radius, so no body's centre can leave the triangles.
            usual_inset: f64::from(rulebook.least_npc_radius().unwrap_or(0.0)) * FRAC_1_SQRT_2,
        }
    }

    /// A game's point as cells along the ground, and a height in metres.
    #[inline]
    pub(super) fn place(&self, point: [f64; 3]) -> [f64; 3] {
        let WorldRules { unit, cells_per_metre, up, .. } = self.world;
        let ([x, y], height) = up.split(point);
        [x / unit * cells_per_metre, y / unit * cells_per_metre, height / unit]
    }

    pub(super) fn check_point(&self, point: [f64; 3]) -> Result<(), LevelError> {
        let [x, y, height] = self.place(point);
        let far = f64::from(MAX_COORDINATE_METRES) * self.world.cells_per_metre.min(1.0);
        if x.abs() <= far && y.abs() <= far && height.abs() <= MAX_HEIGHT_METRES.into() {
            return Ok(());
        }
        Err(LevelError::TooLarge(format!(
            "the point {point:?} is over {MAX_COORDINATE_METRES} metres or cells from the origin, \
             or over {MAX_HEIGHT_METRES} metres from height zero"
        )))
    }

    pub(crate) fn check_grounds(&self, grounds: GroundSet) -> Result<(), LevelError> {
        let is_ours = grounds.without(self.grounds).is_empty();
        if is_ours { Ok(()) } else { Err(TerrainError::OtherSettings.into()) }
    }
}
