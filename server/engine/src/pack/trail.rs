//! The way that a leader has just come, and how much room there is on either side of it.
//!
//! A formation is laid along the trail instead of being rigid. So it bends where the leader turned,
//! narrows where the leader passed a door, and has no place that the leader could not have walked to.

use npcgrid_protocol::Vec2;

use crate::ground::GroundSet;
use crate::position::Position;
use crate::rules::Place;
use crate::terrain::{CostMap, Floor, Hop, Walls};

/// Enough for the deepest formation, and for a follower who has fallen behind it.
const MAX_CRUMBS: usize = 24;
/// The least distance between crumbs, in spacings.
const STEP_SPACINGS: f32 = 0.45;
/// How fast the room may widen along the trail, which makes a funnel of each door.
const FUNNEL_SLOPE: f32 = 0.8;
/// How far from a wall the outermost place stays.
const ELBOW_METRES: f32 = 0.1;
/// Members no further apart than this, or than their formation is wide, are together.
const TOGETHER_METRES: f32 = 16.0;
/// A leader may take a link from this far off its start.
const LINK_METRES: f32 = 2.5;

#[derive(Debug, Clone, Copy, Default)]
struct Crumb {
    position: Position,
    /// A unit vector.
    heading: Vec2,
    /// How far a body can go against the heading's perpendicular, and along it.
    room: [f32; 2],
    /// The distance to the crumb before.
    metres: f32,
    /// The cost of the dearest ground on the way to the crumb after.
    dearest: f32,
}

/// A leader, and what its trail is measured with.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leader<'a> {
    /// While it is on a link, where that starts.
    pub(super) position: Position,
    pub(super) floor: Option<&'a Floor>,
    pub(super) has_links: bool,
    pub(super) closed: GroundSet,
    pub(super) costs: Option<CostMap<'a>>,
    /// The dear grounds that it has kept off, and so its followers do too.
    pub(super) shunned: GroundSet,
    pub(super) radius: f32,
    pub(super) spacing: f32,
    /// How far its formation reaches.
    pub(super) reach: f32,
}

impl<'a> Leader<'a> {
    /// The walls round a body of its size, unless there are none or it is caught in them.
    pub(super) fn walls_at(&self, position: Position) -> Option<Walls<'a>> {
        let walls = Walls::round(self.floor?, position, self.radius, self.closed)?;
        Some(walls.shunning(self.shunned))
    }

    pub(super) fn step_metres(&self) -> f32 {
        STEP_SPACINGS * self.spacing
    }

    /// How far from it members are still together.
    pub(super) fn range_metres(&self) -> f32 {
        together_metres(self.reach)
    }

    #[inline]
    fn moved(&self, from: Position, offset: Vec2) -> Position {
        self.floor.map_or(from.moved(offset), |floor| floor.moved(from, offset))
    }

    /// How far a body at `position` can go along `way`, up to `metres`.
    fn room(&self, position: Position, way: Vec2, metres: f32) -> f32 {
        match (self.floor, self.walls_at(position)) {
            (None, _) => metres,
            (_, None) => 0.0,
            (_, Some(walls)) => {
                (walls.clip(way * (metres + ELBOW_METRES)).length() - ELBOW_METRES).max(0.0)
            }
        }
    }
}

/// How far apart the members of a formation of this reach may be, and still be together.
pub(super) fn together_metres(reach_metres: f32) -> f32 {
    (2.0 * reach_metres).max(TOGETHER_METRES)
}

/// A place in a formation, laid on a trail.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Placement {
    pub(super) position: Position,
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

    pub(super) fn position(&self, age: usize) -> Option<Position> {
        (age < self.count).then(|| self.crumb(age).position)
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
        let behind = leader.room(leader.position, -heading, leader.reach + leader.spacing);
        self.count = 0;
        for age in (0..=((behind / step) as usize).min(MAX_CRUMBS - 1)).rev() {
            let position = leader.moved(leader.position, heading * (-step * age as f32));
            self.push(leader, position, heading);
        }
    }

    /// Whether the leader has left it behind, by the link that it took last or in any other way.
    pub(super) fn is_broken(&self, leader: &Leader, hop: Option<Hop>) -> bool {
        let (last, here) = (self.crumb(0).position, leader.position);
        let is_across = |Hop { from, to, .. }: Hop| {
            last.distance(from) < last.distance(to).min(leader.step_metres() + LINK_METRES)
                && here.distance(to) < here.distance(from)
        };
        last.distance(here) > leader.range_metres() || hop.is_some_and(is_across)
    }

    /// Notes that the leader has just walked on ground of this cost.
    pub(super) fn tread(&mut self, cost: f32) {
        let dearest = &mut self.crumbs[self.newest].dearest;
        *dearest = dearest.max(cost);
    }

    /// The cost of the dearest ground along it.
    pub(super) fn dearest(&self) -> f32 {
        (0..self.count).map(|age| self.crumb(age).dearest).fold(0.0, f32::max)
    }

    /// Drops a crumb if the leader has gone far enough from the last.
    pub(super) fn extend(&mut self, leader: &Leader) {
        let stride = self.crumb(0).position.to(leader.position);
        if stride.length() >= leader.step_metres() {
            // Over two crumbs, so that a sidestep does not swing the wings.
            let long = self.position(1).and_then(|earlier| earlier.to(leader.position).direction());
            let heading = long.or(stride.direction()).unwrap_or(self.heading());
            self.push(leader, leader.position, heading);
        }
    }

    /// Forgets the part that lies ahead of a new leader.
    pub(super) fn rewind(&mut self, leader: Position) {
        let distance = |&age: &usize| self.crumb(age).position.distance(leader).to_bits();
        let nearest = (0..self.count).min_by_key(distance).unwrap_or(0);
        let dropped = (nearest + 1).min(self.count - 1);
        (self.newest, self.count) = (self.index(dropped), self.count - dropped);
    }

    fn push(&mut self, leader: &Leader, position: Position, heading: Vec2) {
        let across = heading.perpendicular();
        let mut room = [-across, across].map(|way| leader.room(position, way, leader.reach));
        let metres = self.position(0).map_or(0.0, |last| last.to(position).length());
        if self.count > 0 {
            let before = self.crumb(0).room;
            room = [0, 1].map(|side| room[side].min(before[side] + FUNNEL_SLOPE * metres));
        }
        self.newest = self.index(MAX_CRUMBS - 1);
        self.count = (self.count + 1).min(MAX_CRUMBS);
        self.crumbs[self.newest] = Crumb { position, heading, room, metres, dearest: 0.0 };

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
    pub(super) fn placement(&self, leader: &Leader, place: Place) -> Placement {
        let side = usize::from(place.aside > 0.0);
        let share = |room: f32| (room / place.half_width.max(0.01)).min(1.0);
        let (mut point, mut crumb) = self.behind(leader, place.back);
        let squeeze = 1.0 - 0.5 * (share(point.room[0]) + share(point.room[1]));
        if squeeze * place.stagger > 0.0 {
            (point, crumb) = self.behind(leader, place.back + squeeze * place.stagger);
        }
        let aside = point.heading.perpendicular() * (place.aside * share(point.room[side]));
        Placement { position: leader.moved(point.position, aside), heading: point.heading, crumb }
    }

    /// The trail `metres` behind the leader, or its end, and the age of the next crumb behind that.
    fn behind(&self, leader: &Leader, mut metres: f32) -> (Crumb, usize) {
        let (newest, position) = (*self.crumb(0), leader.position);
        let mut ahead = Crumb { position, metres: newest.position.to(position).length(), ..newest };
        for age in 0..self.count {
            let crumb = self.crumb(age);
            if metres < ahead.metres {
                let share = metres / ahead.metres;
                let between = Crumb {
                    position: leader
                        .moved(ahead.position, ahead.position.to(crumb.position) * share),
                    heading: ahead.heading + (crumb.heading - ahead.heading) * share,
                    room: [0, 1].map(|side| {
                        ahead.room[side] + (crumb.room[side] - ahead.room[side]) * share
                    }),
                    ..Crumb::default()
                };
                return (between, age);
            }
            (metres, ahead) = (metres - ahead.metres, *crumb);
        }
        (ahead, self.count - 1)
    }
}
