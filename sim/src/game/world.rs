//! The truth of the game: where the walls and bodies are, and what orders do to them.

use npcgrid::{Order, Source, State};

use super::level::{Fault, Place, Solids, plan};
use super::overlap::overlapping_if;
use super::point::{Point, advanced};
use super::{Tally, Terrain};

/// Names a body, to the game and to the server.
pub type Id = u64;

/// Two bodies pass over each other if their feet are this far apart.
const BODY_HEIGHT_METRES: f64 = 1.5;

/// Terrain and bodies. Its physics judge the engine, so they share no code with it.
#[derive(Debug, Clone)]
pub struct World {
    terrain: Option<Terrain>,
    /// In place of that, on a level.
    pub(super) solids: Option<Solids>,
    // One array for each property, by id, as in a game that cares for its cache.
    positions: Vec<Point>,
    heights: Vec<f64>,
    radii: Vec<f64>,
    /// The state in each body's last order. Only NPCs get orders.
    states: Vec<Option<State>>,
    present: Vec<bool>,
    tally: Tally,
}

impl World {
    pub(super) fn new(terrain: Option<Terrain>) -> Self {
        let (solids, positions, heights, radii, states, present, tally) = Default::default();
        Self { terrain, solids, positions, heights, radii, states, present, tally }
    }

    /// The walls, unless the world is open and unbounded.
    pub fn terrain(&self) -> Option<&Terrain> {
        self.terrain.as_ref()
    }

    /// The level, if the game is on one.
    pub fn solids(&self) -> Option<&Solids> {
        self.solids.as_ref()
    }

    /// Where each body is, or last was, by id.
    pub fn positions(&self) -> &[Point] {
        &self.positions
    }

    /// The bodies that are in play, and where.
    pub fn bodies(&self) -> impl Iterator<Item = (Id, Point)> {
        let all = (0..).zip(&self.positions).zip(&self.present);
        all.filter_map(|((id, &position), present)| present.then_some((id, position)))
    }

    /// Whether a body is in play.
    pub fn is_present(&self, id: Id) -> bool {
        self.present[id as usize]
    }

    /// Where a body is.
    pub fn position(&self, id: Id) -> Point {
        self.positions[id as usize]
    }

    /// The same with its height.
    pub fn place_of(&self, id: Id) -> Place {
        let [x, z] = self.position(id);
        [x, self.heights[id as usize], z]
    }

    /// The state in a body's last order, if it has had one.
    pub fn state(&self, id: Id) -> Option<State> {
        self.states[id as usize]
    }

    /// What has become of all orders so far.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub(super) fn add(&mut self, position: Point, radius: f64) -> Id {
        self.positions.push(position);
        self.heights.push(0.0);
        self.radii.push(radius);
        self.states.push(None);
        self.present.push(true);
        self.positions.len() as Id - 1
    }

    pub(super) fn remove(&mut self, id: Id) {
        (self.present[id as usize], self.states[id as usize]) = (false, None);
    }

    pub(super) fn restore(&mut self, id: Id, position: Point) {
        self.present[id as usize] = true;
        self.place(id, position);
    }

    pub(super) fn place(&mut self, id: Id, position: Point) {
        self.positions[id as usize] = position;
    }

    pub(super) fn place_at(&mut self, id: Id, place: Place) {
        (self.positions[id as usize], self.heights[id as usize]) = (plan(place), place[1]);
    }

    /// Notes an NPC's state, and who steered it.
    pub(super) fn note(&mut self, id: Id, state: State, source: Source) {
        self.states[id as usize] = Some(state);
        self.tally.orders += 1;
        if matches!(state, State::Moving | State::Returning) {
            match source {
                Source::Worker => self.tally.by_worker += 1,
                Source::Local => self.tally.by_local += 1,
                _ => self.tally.by_fallback += 1,
            }
        }
    }

    /// Moves an NPC. A faulty velocity is counted and moves nothing, so that it is counted once.
    pub(super) fn drive(&mut self, id: Id, velocity: Point, seconds: f64) {
        let from = self.position(id);
        let to = advanced(from, velocity, seconds);
        if !to.iter().all(|coordinate| coordinate.is_finite()) {
            self.tally.non_finite_orders += 1;
        } else if self.terrain().is_some_and(|terrain| !terrain.is_clear(from, to)) {
            self.tally.wall_violations += 1;
        } else {
            self.place(id, to);
        }
    }

    /// Moves an NPC on a level. Nothing stops it or lets it fall, so every faulty step is counted.
    pub(super) fn drive_on_level(&mut self, order: &Order, seconds: f64) {
        let from = self.place_of(order.id);
        let Some(solids) = &mut self.solids else { return };
        if let Some(to) = solids.carry(order.id, from, order.link, seconds) {
            return self.place_at(order.id, to);
        }
        let velocity = solids.axes.place(order.velocity_3d().unwrap_or([f64::NAN; 3]));
        let to = [0, 1, 2].map(|axis| from[axis] + velocity[axis] * seconds);
        if !to.iter().all(|coordinate| coordinate.is_finite()) {
            self.tally.non_finite_orders += 1;
            return;
        }
        match solids.fault(from, to) {
            Some(Fault::ThroughWall) => self.tally.wall_violations += 1,
            Some(Fault::OffFloor) => self.tally.floor_violations += 1,
            None => {}
        }
        self.place_at(order.id, to);
    }

    pub(super) fn count_overlaps(&mut self) {
        let (positions, radii): (Vec<_>, Vec<_>) =
            self.bodies().map(|(id, position)| (position, self.radii[id as usize])).unzip();
        let heights = Vec::from_iter(self.bodies().map(|(id, _)| self.heights[id as usize]));
        let are_level = |a: usize, b: usize| (heights[a] - heights[b]).abs() < BODY_HEIGHT_METRES;
        let bodies = overlapping_if(&positions, &radii, are_level).into_iter().zip(self.bodies());
        let npcs = bodies.filter(|&(overlaps, (id, _))| overlaps && self.state(id).is_some());
        self.tally.overlaps += npcs.count() as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_planted_fault_is_counted() {
        let mut world = World::new(Some(Terrain::from_fn([5, 1], |[x, _]| x != 2)));
        let npc = world.add([0.5, 0.5], 0.3);
        world.add([1.9, 0.5], 0.3);
        for velocity in [[2.0, 0.0], [4.0, 0.0], [f64::NAN, 0.0]] {
            world.note(npc, State::Moving, Source::Worker);
            world.drive(npc, velocity, 0.5);
        }
        world.note(npc, State::Arrived, Source::Fallback);
        world.count_overlaps();

        assert_eq!(world.position(npc), [1.5, 0.5]);
        let faults =
            Tally { wall_violations: 1, non_finite_orders: 1, overlaps: 1, ..Tally::default() };
        assert_eq!(world.tally(), Tally { orders: 4, by_worker: 3, ..faults });
    }
}
