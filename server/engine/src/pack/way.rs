//! How a follower gets to its place: straight, by its leader's trail, or else by a route.

use std::cmp::Ordering;

use super::Pack;
use super::trail::{Leader, Placement, Trail};
use crate::order::State;
use crate::position::Position;
use crate::slot::Slot;
use crate::terrain::Walls;
use crate::world::World;

/// A pack waits this long for the next of those who are cut off to get through.
const WAITING_SECONDS: f32 = 20.0;

#[derive(Debug, Clone, Copy)]
pub(super) enum Way {
    Straight,
    /// By a point of the trail.
    Via(Position),
    /// A link, a floor or a ground lies between it and all of the trail.
    CutOff,
}

/// For a follower that is out of place.
pub(super) fn find(
    world: &World,
    follower: Slot,
    (trail, leader): (&Trail, &Leader),
    placement: Placement,
) -> Way {
    if leader.floor.is_none() && world.terrain.links().is_empty() {
        return Way::Straight;
    }
    let here = world.bodies.all[follower].position;
    let is_linked_off = || {
        here.distance(leader.position) > leader.range_metres()
            || world.npc(follower).crossing().is_some()
    };
    if here.layer != leader.position.layer || leader.has_links && is_linked_off() {
        return Way::CutOff;
    }
    let Some(walls) = leader.walls_at(here).filter(|it| !reaches(it, here, placement.position))
    else {
        return Way::Straight;
    };
    match along_trail(trail, leader, (&walls, here), placement) {
        Some(way) => way,
        // Among plain walls it is mostly just round a corner, which steering slides along.
        None if walls.floor.is_plain() && !leader.has_links => Way::Straight,
        None => Way::CutOff,
    }
}

/// One who is cut off and is waited for no longer: there is no route, or nobody is getting through.
pub(super) fn lost(world: &World, pack: &mut Pack) -> Option<Slot> {
    let cut_off = pack.members().iter().filter(|it| it.is_cut_off).map(|it| it.slot);
    let (count, (before, since)) = (cut_off.clone().count(), pack.waiting);
    let is_crossing = |slot| world.npc(slot).crossing().is_some();
    let is_moving = before == 0 || count < before || cut_off.clone().any(is_crossing);
    let is_late = !is_moving && world.clock.seconds_since(since) > WAITING_SECONDS;
    let lost =
        cut_off.clone().find(|&slot| is_late || world.order(slot).state == State::Unreachable);
    let left = count - usize::from(lost.is_some());
    pack.waiting = (left, if is_moving { world.clock.stamp } else { since });
    lost
}

fn reaches(walls: &Walls, here: Position, there: Position) -> bool {
    walls.is_clear(here.to(there)) && walls.lands_on(there)
}

/// The way by the crumb that is nearest to the slot along the trail, if any can be walked to.
fn along_trail(
    trail: &Trail,
    leader: &Leader,
    (walls, here): (&Walls, Position),
    placement: Placement,
) -> Option<Way> {
    let older = (placement.crumb..).map_while(|age| Some((age, trail.position(age)?)));
    let newer = (0..placement.crumb).rev().filter_map(|age| Some((age, trail.position(age)?)));
    let (age, crumb) = older.chain(newer).find(|&(_, crumb)| reaches(walls, here, crumb))?;
    let next = match age.cmp(&placement.crumb) {
        Ordering::Less => trail.position(age + 1),
        Ordering::Equal => None,
        Ordering::Greater => trail.position(age - 1),
    };
    // The line between two crumbs may clip a corner, which steering can slide round. One that has
    // set out along that line is not sent back to its start.
    let (onward, come) = (crumb.to(next.unwrap_or(placement.position)), crumb.to(here));
    let near = 0.5 * leader.step_metres();
    let is_on_line = come.dot(onward) > 0.0 && come.cross(onward).abs() < near * onward.length();
    let aim = if come.length() <= near || is_on_line { next } else { Some(crumb) };
    Some(aim.map_or(Way::Straight, Way::Via))
}
