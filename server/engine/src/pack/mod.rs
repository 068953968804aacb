//! Packs: roaming NPCs that band together, keep formation, and decide as one.
//!
//! A **mob** is an NPC of a kind that has pack settings. A **party** is a pack or a lone mob, and
//! its **head** is the leader or that mob. Parties think on a beat of game time, region by region,
//! and leave each mob a [`Duty`] for steering to carry out on the ticks between.

mod blackboard;
mod decide;
mod direct;
mod duty;
mod leg;
mod marshal;
mod membership;
mod roster;
mod strength;
mod surroundings;
mod thought;
mod trail;

pub(crate) use self::duty::{Duty, Link, Station, Task};
use self::roster::Standing;
pub(crate) use self::roster::{Pack, Roster};
use self::surroundings::Surroundings;
use crate::cache::{FITS_IN_CACHE, prefetch};
use crate::chance::draw;
use crate::position::Position;
use crate::rules::{MAX_PACK_SIZE, Role};
use crate::world::{Chore, Region, Rota, Slot, World};

/// How often a party thinks. It is a whole number of ticks at the usual rates.
const THOUGHT_SECONDS: f32 = 0.4;
/// How soon it thinks again after a hit, a death or a newcomer.
const ALARM_SECONDS: f32 = 0.1;

/// Everything that the engine keeps for packs. It stays empty in a game that has none.
#[derive(Debug)]
pub(crate) struct Packs {
    pub(crate) roster: Roster,
    /// Taken out while it is in use, so that the world can be lent whole.
    scratch: Option<(Rota, Surroundings)>,
    /// The next pack to be marshalled, and the fraction of one that the last tick left over.
    turn: (usize, f32),
    /// The mobs that the game has just moved far.
    jumped: Vec<Slot>,
    has_lost_player: bool,
}

impl Default for Packs {
    fn default() -> Self {
        Self {
            roster: Roster::default(),
            scratch: Some((Rota::new(Chore::Packs), Surroundings::default())),
            turn: (0, 0.0),
            jumped: Vec::new(),
            has_lost_player: false,
        }
    }
}

/// Lets the parties whose turn it is think, and gives followers their places.
pub(crate) fn think(world: &mut World) {
    if !world.rulebook.has_packs {
        return;
    }
    world.packs.roster.cover(world.bodies.slot_count());
    if std::mem::take(&mut world.packs.has_lost_player) {
        direct::drop_void_pledges(world);
    }
    while let Some(slot) = world.packs.jumped.pop() {
        membership::regroup(world, slot);
    }

    let Some((mut rota, mut around)) = world.packs.scratch.take() else { return };
    for &id in rota.take_turn(&mut world.regions, &world.clock, THOUGHT_SECONDS, ALARM_SECONDS) {
        let region = world.regions[id].clone();
        if !around.survey(world, &region) {
            continue;
        }
        fetch(world, &region);
        for index in 0..world.regions.entries(&region).len() {
            let entry = world.regions.entries(&region)[index];
            if world.rulebook.traits(entry.kind).pack.is_none() {
                continue;
            }
            if world.packs.roster.standing(entry.slot) == Standing::Apart {
                membership::enrol(world, entry.slot);
            }
            if let Standing::Head(_) = world.packs.roster.standing(entry.slot) {
                decide::decide(world, &around, entry.slot);
            }
        }
    }
    world.packs.scratch = Some((rota, around));
    marshal::take_turn(world);
    while let Some(slot) = world.packs.roster.redirected.pop() {
        if let Some(npc) = world.npc_in(slot) {
            world.npcs.rouse(npc);
        }
    }
}

/// Has what the parties of `region` will read on its way at once.
fn fetch(World { bodies, npcs, regions, packs, .. }: &World, region: &Region) {
    if bodies.slot_count() < FITS_IN_CACHE {
        return;
    }
    let (roster, entries) = (&packs.roster, regions.entries(region));
    for entry in entries {
        prefetch(&roster.mobs[entry.slot]);
        prefetch(&bodies.all[entry.slot]);
        prefetch(&bodies.marks[entry.slot]);
        roster.prefetch(entry.slot);
    }
    for head in entries.iter().filter(|it| matches!(roster.standing(it.slot), Standing::Head(_))) {
        prefetch(&npcs.minds[head.npc as usize]);
        prefetch(&npcs.memories[head.npc as usize]);
        roster.pack_of(head.slot).inspect(|pack| pack.prefetch());
    }
}

/// The entity in `slot` is about to despawn.
pub(crate) fn note_despawn(world: &mut World, slot: Slot) {
    note_departure(world, slot);
    membership::excuse(world, slot);
}

/// The entity in `slot` has been teleported, or has changed layer.
pub(crate) fn note_jump(world: &mut World, slot: Slot) {
    note_departure(world, slot);
    if world.packs.roster.standing(slot) != Standing::Apart {
        world.packs.jumped.push(slot);
    }
}

/// The entity in `slot` has fallen, or has gone in some other way.
pub(crate) fn note_departure(world: &mut World, slot: Slot) {
    let role = world.rulebook.traits(world.bodies.all[slot].kind).role;
    world.packs.has_lost_player |= role == Role::Player;
}

/// The game has given the NPC in `slot` a goal, which comes before its pack.
pub(crate) fn note_goal(world: &mut World, slot: Slot) {
    membership::excuse(world, slot);
}

/// A mob that is hit by a player knows of that player, in sight or not.
pub(crate) fn note_attack(world: &mut World, victim: Slot, attacker: Slot) {
    let is_player = world.rulebook.traits(world.bodies.all[attacker].kind).role == Role::Player;
    if is_player && world.packs.roster.standing(victim) != Standing::Apart {
        let (mob, now) = (&mut world.packs.roster.mobs[victim], world.clock.stamp);
        mob.sighting = Some(blackboard::Sighting::new(Link::to(&world.bodies, attacker), now));
        mob.struck = Some(now);
        alarm(world, victim);
    }
}

/// Brings packs within the settings that have just been loaded.
pub(crate) fn note_reload(world: &mut World) {
    for npc in 0..world.npcs.len() {
        membership::conform(world, world.npcs.minds[npc].slot);
    }
    if !world.rulebook.has_packs {
        world.packs.roster.clear();
    }
}

/// Where in its formation the NPC in `slot` should be by now, if it is a follower.
pub(crate) fn place_of(world: &World, slot: Slot) -> Option<Position> {
    let Task::Keep(Station { place, velocity, since, .. }, _) = world.packs.roster.duty(slot)?.task
    else {
        return None;
    };
    let offset = world.bodies.spots[slot].to(place) + velocity * world.clock.seconds_since(since);
    Some(world.bodies.all[slot].position.moved(offset))
}

/// Brings forward the next thought of the party that `mob` is in.
fn alarm(world: &mut World, mob: Slot) {
    let head = &world.bodies.all[world.packs.roster.head_of(mob)];
    world.regions.stir_around(Chore::Packs, head.layer, head.position, 0.0);
}

/// One of the draws that `mob` makes on this tick.
#[inline]
fn draw_now(world: &World, mob: Slot, which: u32) -> f32 {
    draw([mob.0, world.clock.now.as_millis() as u32, which])
}

/// Has a mob set out afresh, with no route.
fn restart(world: &mut World, slot: Slot) {
    world.mind_mut(slot).arrived = false;
    world.forget_course(slot);
    world.packs.roster.redirected.push(slot);
}
