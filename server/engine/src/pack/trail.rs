//! The way that a leader has just come, and how much room there is on either side of it.
//!
//! A formation is laid along the trail instead of being rigid. So it bends where the leader turned,
//! narrows where the leader passed a door, and has no place that the leader could not have walked to.

use npcgrid_protocol::Vec2;

use crate::ground::GroundSet;
use crate::position::{Position, Spot};
use crate::rules::Place;
use crate::terrain::{Floor, Walls};

/// Enough for the deepest formation, and for a follower who has fallen behind it.
const MAX_CRUMBS: usize = 24;
/// The least distance between crumbs, in spacings.
const STEP_SPACINGS: f32 = 0.45;
/// How fast the room may widen along the trail, which makes a funnel of each door.
const FUNNEL_SLOPE: f32 = 0.8;
/// How far from a wall the outermost place stays.
const ELBOW_METRES: f32 = 0.1;

#[derive(Debug, Clone, Copy, Default)]
struct Crumb {
    spot: Spot,
    /// A unit vector.
    heading: Vec2,
    /// How far a body can go against the heading's perpendicular, and along it.
    room: [f32; 2],
    /// The distance to the crumb before.
    metres: f32,
}

/// A leader, and what its trail is measured with.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leader<'a> {
    pub(super) spot: Spot,
    pub(super) position: Position,
    pub(super) floor: Option<&'a Floor>,
    pub(super) closed: GroundSet,
    pub(super) radius: f32,
    pub(super) spacing: f32,
    /// How far its formation reaches.
    pub(super) reach: f32,
}

impl<'a> Leader<'a> {
    /// The walls round a body of its size at `spot`, unless there are none or it is caught in them.
    pub(super) fn walls_at(&self, spot: Spot) -> Option<Walls<'a>> {
        let floor = self.floor?;
        Walls::round(
            floor,
            floor.moved(self.position, self.spot.to(spot)),
            self.radius,
            self.closed,
        )
    }

    pub(super) fn step_metres(&self) -> f32 {
        STEP_SPACINGS * self.spacing
    }

    /// How far a body at `spot` can go along `way`, up to `metres`.
    fn room(&self, spot: Spot, way: Vec2, metres: f32) -> f32 {
        match (self.floor, self.walls_at(spot)) {
            (None, _) => metres,
            (_, None) => 0.0,
            (_, Some(walls)) => {
                (walls.clip(way * (metres + ELBOW_METRES)).length() - ELBOW_METRES).max(0.0)
            }
        }
    }
}

/// A place in a formation, laid on a trail.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Placement {
    pub(super) spot: Spot,
    pub(super) heading: Vec2,
    /// The age of the crumb just behind it.
    pub(super) crumb: usize,
}

/// A ring of crumbs, which are counted by age: the newest is 0.
#[derive(Debug, Default)]
pub(super) struct Trail {
    newest: usize,
    count: usize,
    crumbs: [Crumb; MAX_CRUMBS],
}

impl Trail {
    #[inline]
    fn index(&self, age: usize) -> usize {
        (self.newest + age) % MAX_CRUMBS
    }

    #[inline]
    fn crumb(&self, age: usize) -> &Crumb {
        &self.crumbs[self.index(age)]
    }

    pub(super) fn spot(&self, age: usize) -> Option<Spot> {
        (age < self.count).then(|| self.crumb(age).spot)
    }

    pub(super) fn heading(&self) -> Vec2 {
        self.crumb(0).heading
    }

    /// The room that a body has from side to side where the leader is.
    pub(super) fn width_metres(&self) -> f32 {
        self.crumb(0).room.iter().sum()
    }

    /// Starts afresh, as if the leader had come straight along `heading`.
    pub(super) fn lay(&mut self, leader: &Leader, heading: Vec2) {
        let step = leader.step_metres();
        let behind = leader.room(leader.spot, -heading, leader.reach + leader.spacing);
        self.count = 0;
        for age in (0..=((behind / step) as usize).min(MAX_CRUMBS - 1)).rev() {
            self.push(leader, leader.spot.moved(heading * (-step * age as f32)), heading);
        }
    }

    /// Drops a crumb if the leader has gone far enough from the last.
    pub(super) fn extend(&mut self, leader: &Leader) {
        let stride = self.crumb(0).spot.to(leader.spot);
        if stride.length() >= leader.step_metres() {
            // Over two crumbs, so that a sidestep does not swing the wings.
            let long = self.spot(1).and_then(|earlier| earlier.to(leader.spot).direction());
            let heading = long.or(stride.direction()).unwrap_or(self.heading());
            self.push(leader, leader.spot, heading);
        }
    }

    /// Forgets the part that lies ahead of a new leader.
    pub(super) fn rewind(&mut self, leader: Spot) {
        let distance = |&age: &usize| self.crumb(age).spot.to(leader).length_squared().to_bits();
        let nearest = (0..self.count).min_by_key(distance).unwrap_or(0);
        let dropped = (nearest + 1).min(self.count - 1);
        (self.newest, self.count) = (self.index(dropped), self.count - dropped);
    }

    fn push(&mut self, leader: &Leader, spot: Spot, heading: Vec2) {
        let across = heading.perpendicular();
        let mut room = [-across, across].map(|way| leader.room(spot, way, leader.reach));
        let metres = self.spot(0).map_or(0.0, |last| last.to(spot).length());
        if self.count > 0 {
            let before = self.crumb(0).room;
            room = [0, 1].map(|side| room[side].min(before[side] + FUNNEL_SLOPE * metres));
        }
        self.newest = self.index(MAX_CRUMBS - 1);
        self.count = (self.count + 1).min(MAX_CRUMBS);
        self.crumbs[self.newest] = Crumb { spot, heading, room, metres };

        for age in 1..self.count {
            let (newer, crumb) = (*self.crumb(age - 1), self.index(age));
            let room = &mut self.crumbs[crumb].room;
            let most = newer.room.map(|room| room + FUNNEL_SLOPE * newer.metres);
            if room[0] <= most[0] && room[1] <= most[1] {
                break;
            }
            *room = [room[0].min(most[0]), room[1].min(most[1])];
        }
    }

    /// Where `place` lies now. A row with too little room closes up, and strings out into a file.
    pub(super) fn placement(&self, leader: Spot, place: Place) -> Placement {
        let side = usize::from(place.aside > 0.0);
        let share = |room: f32| (room / place.half_width.max(0.01)).min(1.0);
        let (mut point, mut crumb) = self.behind(leader, place.back);
        let squeeze = 1.0 - 0.5 * (share(point.room[0]) + share(point.room[1]));
        if squeeze * place.stagger > 0.0 {
            (point, crumb) = self.behind(leader, place.back + squeeze * place.stagger);
        }
        let aside = point.heading.perpendicular() * (place.aside * share(point.room[side]));
        Placement { spot: point.spot.moved(aside), heading: point.heading, crumb }
    }

    /// The trail `metres` behind the leader, or its end, and the age of the next crumb behind that.
    fn behind(&self, leader: Spot, mut metres: f32) -> (Crumb, usize) {
        let newest = *self.crumb(0);
        let mut ahead = Crumb { spot: leader, metres: newest.spot.to(leader).length(), ..newest };
        for age in 0..self.count {
            let crumb = self.crumb(age);
            if metres < ahead.metres {
                let share = metres / ahead.metres;
                let between = Crumb {
                    spot: ahead.spot.moved(ahead.spot.to(crumb.spot) * share),
                    heading: ahead.heading + (crumb.heading - ahead.heading) * share,
                    room: [0, 1].map(|side| {
                        ahead.room[side] + (crumb.room[side] - ahead.room[side]) * share
                    }),
                    metres: 0.0,
                };
                return (between, age);
            }
            (metres, ahead) = (metres - ahead.metres, *crumb);
        }
        (ahead, self.count - 1)
    }
}
