//! A player who watches the mobs, and then tries to cross the map unseen.
//!
//! Mobs do not react to a player before they see it, so a crossing is judged against footage of the
//! map without the player, by the game's own lines of sight.

use std::collections::BTreeMap;
use std::time::Duration;

use pathfinding::directed::dijkstra::dijkstra;

use crate::game::point::{Cell, Point, along, cell_of, centre_of, distance};
use crate::game::{Terrain, steps_from};

/// The time between two frames of footage.
pub const FRAME: Duration = Duration::from_millis(500);
/// How far the intruder goes in a frame.
const STRIDE_METRES: f64 = 2.0;
/// How many frames it may spend in waiting, before it sets out and on the way.
const SPARE_FRAMES: usize = 120;
/// It keeps this much further than their sight from where it expects the mobs.
const CAUTION_METRES: f64 = 1.5;
/// A cell that is in some mob's sight all the time costs as much as this many that never are.
const DANGER_COST: f64 = 2000.0;
/// Two moments are alike if a mob was in the same places this many frames before each.
const LOOKBACKS: [usize; 3] = [0, 4, 20];

/// Where each mob was in each frame.
pub type Footage = [Vec<Point>];

/// What a player has learnt from watching a whole map.
#[derive(Debug)]
pub struct Intruder<'a> {
    terrain: &'a Terrain,
    sight_metres: f64,
    /// For each cell, the mean number of mobs that saw it.
    danger: Vec<f64>,
}

impl<'a> Intruder<'a> {
    /// One who has watched `footage`, of mobs that see so far.
    pub fn new(terrain: &'a Terrain, sight_metres: f64, footage: &Footage) -> Self {
        let mut visits = BTreeMap::<Cell, f64>::new();
        for &position in footage.iter().flatten() {
            *visits.entry(cell_of(position)).or_default() += 1.0 / footage.len() as f64;
        }
        let ([width, height], reach) = (terrain.size(), sight_metres as i32);
        let mut intruder =
            Self { terrain, sight_metres, danger: vec![0.0; (width * height) as usize] };
        for ([x, y], share) in visits {
            let around =
                (-reach..=reach).flat_map(|dx| (-reach..=reach).map(move |dy| [x + dx, y + dy]));
            for cell in around.filter(|&cell| terrain.is_open(cell)) {
                if intruder.is_seen(centre_of(cell), [centre_of([x, y])], 0.0) {
                    intruder.danger[(cell[1] * width + cell[0]) as usize] += share;
                }
            }
        }
        intruder
    }

    /// Whether a player who has learnt nothing gets across unseen, by the shortest way and at once.
    pub fn dashes(&self, ends: [Cell; 2], future: &Footage) -> bool {
        let route = self.route(ends, 0.0);
        route.iter().zip(future).all(|(&at, mobs)| !self.is_seen(at, mobs.iter().copied(), 0.0))
    }

    /// Whether it gets across unseen, by the way that was least watched and with the timing that
    /// suits what it expects. `past` ends with the frame before the first of `future`.
    pub fn sneaks(&self, ends: [Cell; 2], past: &Footage, future: &Footage) -> bool {
        let route = self.route(ends, DANGER_COST);
        let frames = (route.len() + SPARE_FRAMES).min(future.len()).min(past.len() / 2);
        let plan = self.timing(&route, &forecast(past, frames));
        let is_seen = |(at, mobs): (Option<usize>, &Vec<Point>)| {
            at.is_some_and(|at| self.is_seen(route[at], mobs.iter().copied(), 0.0))
        };
        plan.last() == Some(&Some(route.len() - 1)) && !plan.into_iter().zip(future).any(is_seen)
    }

    fn is_seen(
        &self,
        at: Point,
        mobs: impl IntoIterator<Item = Point>,
        margin_metres: f64,
    ) -> bool {
        mobs.into_iter().any(|mob| {
            distance(mob, at) <= self.sight_metres + margin_metres && self.terrain.is_clear(mob, at)
        })
    }

    /// The cheapest way between two connected cells, as a point for each stride.
    fn route(&self, [start, end]: [Cell; 2], danger_cost: f64) -> Vec<Point> {
        let width = self.terrain.size()[0];
        let steps = |&cell: &Cell| {
            steps_from(Some(self.terrain), cell, [50, 71]).map(|(next, length)| {
                let danger = self.danger[(next[1] * width + next[0]) as usize];
                (next, (f64::from(length) * (1.0 + danger_cost * danger)) as u64)
            })
        };
        let cells = dijkstra(&start, steps, |&cell| cell == end).map_or(vec![], |(cells, _)| cells);
        let (mut route, mut due) = (Vec::new(), 0.0);
        for pair in cells.windows(2) {
            let [from, to] = [pair[0], pair[1]].map(centre_of);
            let length = distance(from, to);
            if due < length {
                route.push(along(from, to, due / length));
                due += STRIDE_METRES;
            }
            due -= length;
        }
        route.push(centre_of(end));
        route
    }

    /// For each frame until it is across, its place on `route`, or none before it sets out. The
    /// plan is the earliest of those that are least often in the `expected` mobs' sight.
    fn timing(&self, route: &[Point], expected: &Footage) -> Vec<Option<usize>> {
        // Column 0 is off the map, and column n is the route's nth point.
        let mut costs =
            vec![Vec::from_iter((0..=route.len()).map(|at| if at == 0 { 0 } else { u32::MAX }))];
        for mobs in expected {
            let before = &costs[costs.len() - 1];
            let cost = |at: usize| match before[at].min(before[at - 1]) {
                u32::MAX => u32::MAX,
                cost => {
                    cost + u32::from(self.is_seen(
                        route[at - 1],
                        mobs.iter().copied(),
                        CAUTION_METRES,
                    ))
                }
            };
            costs.push([0].into_iter().chain((1..=route.len()).map(cost)).collect());
        }
        let arrival = (0..costs.len()).min_by_key(|&frame| costs[frame][route.len()]).unwrap_or(0);
        let (mut plan, mut at) = (Vec::new(), route.len());
        for frame in (0..arrival).rev() {
            plan.push(at.checked_sub(1));
            at -= usize::from(at > 0 && costs[frame][at - 1] < costs[frame][at]);
        }
        plan.reverse();
        plan
    }
}

/// The next `frames`, if each mob goes on as it did from the past moment that is most like now.
fn forecast(past: &Footage, frames: usize) -> Vec<Vec<Point>> {
    let now = past.len() - 1;
    let moments = Vec::from_iter((0..past[now].len()).map(|mob| {
        let unlikeness = |&then: &usize| -> f64 {
            LOOKBACKS
                .iter()
                .map(|back| distance(past[now - back][mob], past[then - back][mob]))
                .sum()
        };
        let moments = LOOKBACKS[LOOKBACKS.len() - 1]..=now - frames;
        moments.min_by(|a, b| unlikeness(a).total_cmp(&unlikeness(b))).unwrap_or(0)
    }));
    let frame = |ahead: usize| {
        Vec::from_iter(moments.iter().enumerate().map(|(mob, then)| past[then + ahead][mob]))
    };
    (1..=frames).map(frame).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENDS: [Cell; 2] = [[0, 20], [39, 20]];

    /// A guard who paces up and down the middle of a hall, which takes it 40 s.
    fn pacing(frames: std::ops::Range<usize>) -> Vec<Vec<Point>> {
        frames.map(|frame| vec![[20.0, 0.5 + ((frame % 80) as f64 - 40.0).abs() * 0.97]]).collect()
    }

    #[test]
    fn watching_beats_a_guard_who_keeps_time_but_not_one_who_sees_everything() {
        let hall = Terrain::from_fn([40, 40], |_| true);
        let (past, future) = (pacing(0..1210), pacing(1210..1600));
        let intruder = Intruder::new(&hall, 8.0, &past);
        assert!(!intruder.dashes(ENDS, &future));
        assert!(intruder.sneaks(ENDS, &past, &future));
        assert!(!Intruder::new(&hall, 45.0, &past).sneaks(ENDS, &past, &future));
    }
}
