//! Where a bot can see and run, asked of the engine's own collision model.
//!
//! A level has floors above floors, ledges and lava, which npcgrid's flat terrain cannot hold.

use crate::geometry::{Point, between, length, offset, raised};

const SOLID: u32 = 1;
/// Lava and slime.
const HARMFUL: u32 = 8 | 16;
/// Invisible walls, for all players and for bots alone.
const CLIP_BRUSHES: u32 = 0x1_0000 | 0x40_0000;
const OBSTACLES: u32 = SOLID | HARMFUL | CLIP_BRUSHES;

const RAY: [Point; 2] = [[0.0; 3]; 2];
/// A player's box about its origin, less the 18 units that it can step up.
const BODY: [Point; 2] = [[-15.0, -15.0, -6.0], [15.0, 15.0, 24.0]];
const EYE_HEIGHT: f64 = 26.0;
/// How far below a path the floor may lie: 24 units to the feet, and a jump's height more.
const FLOOR_DEPTH: f64 = 72.0;
const PROBE_SPACING: f64 = 96.0;
/// The least upward part of a floor's normal on which a player does not slide.
const MIN_FLOOR_NORMAL_Z: f64 = 0.7;
/// How far ahead a step is checked: what a bot needs to stop or turn.
const STRIDE: f64 = 56.0;

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    /// The upward part of the surface's normal.
    pub normal_z: f64,
    pub contents: u32,
}

/// A level's geometry.
pub trait CollisionModel {
    /// Moves a box along a line, and returns the first thing with any of the contents `stops`.
    fn sweep(&self, from: Point, to: Point, corners: [Point; 2], stops: u32) -> Option<Hit>;

    /// Whether a player at `from` sees the point `to`.
    fn has_line_of_sight(&self, from: Point, to: Point) -> bool {
        self.sweep(raised(from, EYE_HEIGHT), to, RAY, SOLID).is_none()
    }

    /// Whether a player can run straight from one point to another, with safe floor all the way.
    fn has_clear_path(&self, from: Point, to: Point) -> bool {
        let probes = (length(offset(from, to)) / PROBE_SPACING).ceil().max(1.0);
        let has_floor = |probe: u32| {
            let above = between(from, to, f64::from(probe) / probes);
            self.sweep(above, raised(above, -FLOOR_DEPTH), RAY, OBSTACLES).is_some_and(|hit| {
                hit.normal_z >= MIN_FLOOR_NORMAL_Z && hit.contents & HARMFUL == 0
            })
        };
        self.sweep(from, to, BODY, OBSTACLES).is_none() && (1..=probes as u32).all(has_floor)
    }

    /// Whether a player can safely set off along the unit vector `way`.
    fn has_room(&self, from @ [x, y, z]: Point, way: [f64; 2]) -> bool {
        self.has_clear_path(from, [x + way[0] * STRIDE, y + way[1] * STRIDE, z])
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A level of boxes, each with its two corners and its contents.
    pub struct Boxes(pub Vec<(Point, Point, u32)>);

    impl Boxes {
        /// A floor at height 0, from x = -1,000 to `east`.
        pub fn floor(east: f64) -> Self {
            Self(vec![([-1000.0, -1000.0, -10.0], [east, 1000.0, 0.0], SOLID)])
        }

        /// Adds a barrier across the x axis, from 200 to 400.
        pub fn barred(mut self, top: f64, contents: u32) -> Self {
            self.0.insert(0, ([200.0, -100.0, -10.0], [400.0, 100.0, top], contents));
            self
        }
    }

    impl CollisionModel for Boxes {
        fn sweep(&self, from: Point, to: Point, corners: [Point; 2], stops: u32) -> Option<Hit> {
            (0..=1000).find_map(|step| {
                let at = between(from, to, f64::from(step) / 1000.0);
                let found = self.0.iter().find(|(low, high, contents)| {
                    let overlaps = |i: usize| {
                        at[i] + corners[1][i] > low[i] && at[i] + corners[0][i] < high[i]
                    };
                    contents & stops != 0 && (0..3).all(overlaps)
                });
                found.map(|&(.., contents)| Hit { normal_z: f64::from(to[2] < from[2]), contents })
            })
        }
    }

    const HERE: Point = [0.0, 0.0, 24.0];
    const THERE: Point = [600.0, 0.0, 24.0];

    #[test]
    fn a_step_is_no_obstacle_and_a_low_wall_stops_feet_but_not_eyes() {
        let ways = [16.0, 20.0, 100.0].map(|top| {
            let level = Boxes::floor(1000.0).barred(top, SOLID);
            (level.has_clear_path(HERE, THERE), level.has_line_of_sight(HERE, THERE))
        });
        assert_eq!(ways, [(true, true), (false, true), (false, false)]);
    }

    #[test]
    fn no_way_leads_through_lava_or_a_fence_or_over_a_drop() {
        assert!(!Boxes::floor(1000.0).barred(1.0, 8).has_clear_path(HERE, THERE));
        assert!(!Boxes::floor(1000.0).barred(100.0, 0x1_0000).has_clear_path(HERE, THERE));
        assert!(!Boxes::floor(500.0).has_clear_path(HERE, THERE));
    }

    #[test]
    fn a_bot_on_a_ledge_has_room_along_it_but_not_over_it() {
        let level = Boxes::floor(30.0);
        let ways = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]];
        assert_eq!(ways.map(|way| level.has_room(HERE, way)), [false, true, true]);
    }
}
