//! All of a level that the game's physics know: its triangles, its doors and its links.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Axes, Block, Fault, Place, Triangles, separation, towards};
use crate::game::world::Id;

/// How fast a body is carried over a link, in metres a second.
const LINK_SPEED: f64 = 3.0;

/// A box that no body may enter while it is shut.
#[derive(Debug, Clone, Copy)]
pub struct Door {
    /// Where it is.
    pub block: Block,
    /// Whether bodies may pass.
    pub is_open: bool,
}

impl Door {
    /// Whether a body at `place` is in it, or within `margin` of that.
    pub fn holds(&self, place: Place, margin: f64) -> bool {
        let ([least, most], waist) = (self.block, [place[0], place[1] + 1.0, place[2]]);
        (0..3).all(|axis| (least[axis] - margin..most[axis] + margin).contains(&waist[axis]))
    }
}

/// The truth about a level.
#[derive(Debug, Clone)]
pub struct Solids {
    /// Its floors and walls.
    pub triangles: Arc<Triangles>,
    /// How its server counts.
    pub axes: Axes,
    /// Its doors.
    pub doors: Vec<Door>,
    /// The two ends of each link, by its id.
    pub links: Vec<[Place; 2]>,
    /// The bodies that are on a link, and where it takes them.
    carried: BTreeMap<Id, Place>,
}

impl Solids {
    /// A level with no doors or links.
    pub fn new(triangles: Arc<Triangles>, axes: Axes) -> Self {
        Self { triangles, axes, doors: Vec::new(), links: Vec::new(), carried: BTreeMap::new() }
    }

    /// Whether a body at `place` is in a door that is shut.
    pub fn is_shut(&self, place: Place) -> bool {
        self.doors.iter().any(|door| !door.is_open && door.holds(place, 0.0))
    }

    /// What is wrong with a step, if anything.
    pub fn fault(&self, from: Place, to: Place) -> Option<Fault> {
        if self.is_shut(to) {
            Some(Fault::ThroughWall)
        } else {
            self.triangles.step(from, to).err()
        }
    }

    /// Where a body is after `seconds`, if it is on a link or has been ordered onto one. It is
    /// taken all the way to the further end, whatever its later orders.
    pub fn carry(&mut self, id: Id, from: Place, link: Option<u64>, seconds: f64) -> Option<Place> {
        let further =
            |&[a, b]: &[Place; 2]| if separation(from, a) > separation(from, b) { a } else { b };
        let end =
            self.carried.remove(&id).or_else(|| self.links.get(link? as usize).map(further))?;
        let to = towards(from, end, LINK_SPEED * seconds);
        if to != end {
            self.carried.insert(id, end);
        }
        Some(to)
    }
}
