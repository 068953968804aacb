//! The marks on the ground that warn of an ability.

use npcgrid_guest::Vec2;
use serde::{Deserialize, Serialize};

use super::{Ability, Aim, Effect, Shape, Stats, Ticks};

const SHORT_METRES: f32 = 1.5;
const LONG_METRES: f32 = 5.0;
/// The sine and the cosine of half a cone's angle.
const CONE: (f32, f32) = (0.8, 0.6);

/// An ability that has been aimed, and is still to land or still burns.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    /// Which one it is.
    pub ability: Ability,
    /// The middle of a circle, or the start of a line or a cone. Walls hide heroes from it.
    #[serde(with = "Coordinates")]
    pub origin: Vec2,
    /// A unit vector.
    #[serde(with = "Coordinates")]
    pub facing: Vec2,
    /// That of a line or a cone.
    pub length: f32,
    /// How long ago it was aimed.
    pub age: Ticks,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Vec2")]
struct Coordinates {
    x: f32,
    y: f32,
}

impl Zone {
    /// The zone of an ability that a `boss` uses on a `target`.
    pub fn aimed(ability: Ability, aim: Aim, boss: Vec2, target: Vec2) -> Self {
        let (stats, facing) = (ability.stats(), (target - boss).normalize_or_zero());
        let origin = match (stats.shape, aim) {
            (Shape::Spot(_), Aim::At) => target,
            (Shape::Spot(_), Aim::Short) => boss + facing * SHORT_METRES,
            (Shape::Spot(_), Aim::Long) => target + facing * LONG_METRES,
            _ => boss,
        };
        let length = if stats.effect == Effect::Rush { boss.distance(target) } else { stats.range };
        Self { ability, origin, facing, length, age: 0 }
    }

    /// The numbers of its ability.
    pub fn stats(&self) -> &'static Stats {
        self.ability.stats()
    }

    /// How long until it lands.
    pub fn time_left(&self) -> Ticks {
        self.stats().fuse.saturating_sub(self.age)
    }

    /// How far inside it `place` is, which is negative outside, and the shortest way out.
    #[inline]
    pub fn depth(&self, place: Vec2) -> (f32, Vec2) {
        let (offset, across) = (place - self.origin, self.facing.perpendicular());
        let circle = |offset: Vec2, radius: f32| {
            let distance = offset.length();
            (radius - distance, if distance > 1e-3 { offset / distance } else { across })
        };
        match self.stats().shape {
            Shape::Around(radius) | Shape::Spot(radius) => circle(offset, radius),
            Shape::Line(radius) => {
                let along = offset.dot(self.facing).max(0.0).min(self.length);
                circle(offset - self.facing * along, radius)
            }
            Shape::Cone => {
                let side = if offset.dot(across) < 0.0 { -across } else { across };
                let outward = side * CONE.1 - self.facing * CONE.0;
                let (edge, arc) = ((-offset.dot(outward), outward), circle(offset, self.length));
                if edge.0 < arc.0 { edge } else { arc }
            }
        }
    }

    /// Whether `place` is inside it.
    #[inline]
    pub fn covers(&self, place: Vec2) -> bool {
        self.depth(place).0 >= 0.0
    }

    pub(crate) fn moved(self, offset: Vec2) -> Self {
        Self { origin: self.origin + offset, ..self }
    }
}
