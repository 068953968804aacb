//! The shape of a body against walls, and where that shape meets one obstacle.
//!
//! A body that fits in a cell is a square, which slides along cells without catching on the seams
//! between them. A wider one is a disc, so that it passes a diagonal gap of its own width.

use npcgrid_protocol::Vec2;

use crate::rules::MAX_BODY_SIZE;

/// A body stops this short of a wall: more than a position's rounding.
const SKIN_METRES: f32 = 0.003;
/// The least half-width, so that even a point has room for that skin.
const MIN_HALF_METRES: f32 = 0.02;
/// How much narrower than its cells a body is taken to be, so that it fits a door of its own width.
const DOOR_PLAY_CELLS: f32 = 0.05;

/// A body as walls see it. All its lengths are in cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Footprint {
    /// The whole cells across it. With more than one it is a disc.
    pub size: u8,
    /// Its radius, or half of its side.
    pub half: f32,
    /// How far short of a wall it stops.
    pub skin: f32,
}

/// A solid rectangle, or the line of a cliff.
#[derive(Debug, Clone, Copy)]
pub(super) struct Obstacle {
    pub(super) min: Vec2,
    pub(super) max: Vec2,
}

/// Where a step meets an obstacle.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hit {
    /// How much of the step can be taken.
    pub(super) share: f32,
    /// A unit vector across the wall, either way.
    pub(super) normal: Vec2,
}

const X: Vec2 = Vec2::new(1.0, 0.0);
const Y: Vec2 = Vec2::new(0.0, 1.0);

impl Footprint {
    /// That of a body of `radius` metres.
    #[inline]
    pub fn new(radius: f32, cells_per_metre: f32) -> Self {
        let (radius, skin) = (radius * cells_per_metre, SKIN_METRES * cells_per_metre);
        let size = ((2.0 * radius + 0.999) as u8).clamp(1, MAX_BODY_SIZE);
        let fitting = 0.5 * f32::from(size) - DOOR_PLAY_CELLS.max(3.0 * skin);
        Self { size, half: radius.max(MIN_HALF_METRES * cells_per_metre).min(fitting), skin }
    }

    /// Whether it is round.
    #[inline]
    pub fn is_disc(&self) -> bool {
        self.size > 1
    }

    /// The half-width that a body at `at` could have beside `obstacle`, and the way from that.
    pub(super) fn clearance(&self, at: Vec2, Obstacle { min, max }: Obstacle) -> (f32, Vec2) {
        let away = at - Vec2::new(at.x.clamp(min.x, max.x), at.y.clamp(min.y, max.y));
        if self.is_disc() {
            (away.length(), away.direction().unwrap_or_default())
        } else if away.x.abs() > away.y.abs() {
            (away.x.abs(), X * away.x.signum())
        } else {
            (away.y.abs(), Y * away.y.signum())
        }
    }

    /// Where it meets an obstacle that the square round it would meet.
    #[inline]
    pub(super) fn hit(&self, at: Vec2, step: Vec2, Obstacle { min, max }: Obstacle) -> Option<Hit> {
        let sideways = overlap(at.x, step.x, [min.x, max.x], self.half).0;
        let ahead = overlap(at.y, step.y, [min.y, max.y], self.half).0;
        let (share, normal) = if sideways > ahead { (sideways, X) } else { (ahead, Y) };
        let touch = at + step * share.max(0.0);
        let corner = Vec2::new(touch.x.clamp(min.x, max.x), touch.y.clamp(min.y, max.y));
        if !self.is_disc() || corner.x == touch.x || corner.y == touch.y {
            return Some(Hit { share, normal });
        }
        let (way, to_corner) = (step.direction()?, corner - at);
        let (along, aside) = (way.dot(to_corner), way.cross(to_corner));
        let half_chord = (self.half * self.half - aside * aside).max(0.0).sqrt();
        let share = (along - half_chord) / step.length();
        let normal = (to_corner - step * share).direction()?;
        (along > 0.0 && half_chord > 0.0 && share <= 1.0).then_some(Hit { share, normal })
    }
}

/// The shares of a step along one axis between which a body overlaps what lies from `min` to `max`.
#[inline]
pub(super) fn overlap(at: f32, step: f32, [min, max]: [f32; 2], half: f32) -> (f32, f32) {
    let (low, high) = (min - half - at, max + half - at);
    match step {
        ..-1e-9 => (high / step, low / step),
        1e-9.. => (low / step, high / step),
        _ => (f32::NEG_INFINITY, f32::INFINITY),
    }
}
