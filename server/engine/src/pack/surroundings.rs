//! What the mobs of one region can see and hear: players, calls for help, and each other.

use super::blackboard::Sighting;
use super::store::{Call, Party, Standing};
use super::{Context, THOUGHT_SECONDS};
use crate::position::Position;
use crate::rules::Role;
use crate::slot::Slot;
use crate::world::{Area, EntityRef, Entry, Region};

/// The most players, and the most calls, that a region's mobs know of at one thought. More are
/// thinned evenly, so that a crowd costs in proportion to its size.
const MAX_LISTED: usize = 256;
/// How many entities of one region are looked at for a friend.
const MAX_TRIED: usize = 256;
/// A party looks for lines of sight only to the nearest few.
const MAX_LOOKED_AT: usize = 6;
/// Mobs band together only if their homes are within this share of their leash.
const NEIGHBOUR_LEASHES: f32 = 0.4;

/// The nearest few of all that are offered, nearest first.
#[derive(Debug, Clone, Copy)]
struct Nearest([(f32, Slot); MAX_LOOKED_AT]);

impl Nearest {
    const NONE: Self = Self([(f32::INFINITY, Slot::NOBODY); MAX_LOOKED_AT]);

    fn offer(&mut self, distance_squared: f32, slot: Slot) {
        if let Some(rank) = self.0.iter().position(|&(other, _)| distance_squared < other) {
            self.0[rank..].rotate_right(1);
            self.0[rank] = (distance_squared, slot);
        }
    }

    fn slots(self) -> impl Iterator<Item = Slot> {
        self.0.into_iter().map_while(|(_, slot)| slot.some())
    }
}

#[derive(Debug)]
pub(super) struct Surroundings {
    region: Region,
    players: Vec<Entry>,
    callers: Vec<Entry>,
}

impl Default for Surroundings {
    fn default() -> Self {
        let list = || Vec::with_capacity(4 * MAX_LISTED);
        Self { region: Region::default(), players: list(), callers: list() }
    }
}

impl Surroundings {
    /// Lists the players and the callers round `region`. Returns false if it has no mobs.
    pub(super) fn survey(&mut self, cx: &Context, region: &Region) -> bool {
        let (origin, own) = (region.origin(), cx.world.regions.entries(region));
        let reach = |entry: &Entry| {
            let traits = cx.world.rulebook.traits(entry.kind);
            let rules = traits.pack.as_deref()?;
            Some((traits.sight + rules.formation.reach_metres).max(rules.call_range_metres))
        };
        let Some(reach) = own.iter().filter_map(reach).reduce(f32::max) else { return false };
        let area = Area::around(own.iter().map(|entry| origin.to(entry.spot))).grown(reach);
        self.region = region.clone();
        self.players.clear();
        self.callers.clear();
        cx.world.regions.visit(region, area, |&entry, _| {
            match cx.world.rulebook.traits(entry.kind).role {
                Role::Player if !cx.bodies.all[entry.slot].is_fallen => {
                    self.players.push(entry);
                }
                Role::Npc if cx.store.signs[entry.slot].is_calling => {
                    self.callers.push(entry);
                }
                _ => {}
            }
        });
        for list in [&mut self.players, &mut self.callers] {
            let stride = list.len().div_ceil(MAX_LISTED).max(1);
            let mut count = (cx.draw(own[0].slot, 0) * stride as f32) as usize;
            list.retain(|_| {
                count += 1;
                count.is_multiple_of(stride)
            });
        }
        true
    }

    /// Has each member of `party` note the enemy that it sees: the one that it knew, or else the
    /// nearest.
    pub(super) fn look(&self, cx: &mut Context, party: &Party) {
        if self.players.is_empty() {
            return;
        }
        let (head, mut nearest) = (cx.bodies.spots[party[0]], Nearest::NONE);
        for player in &self.players {
            nearest.offer(
                head.to(player.spot).length_squared() + handicap(cx, party[0], player.slot),
                player.slot,
            );
        }
        for &slot in party.iter() {
            let known = cx.store.mobs[slot].sighting.map(|sighting| sighting.enemy.slot);
            let others = nearest.slots().filter(|&player| Some(player) != known);
            let seen = known.into_iter().chain(others).find(|&player| {
                sees(cx, slot, player) && is_in_leash(cx, slot, cx.bodies.all[player].position)
            });
            if let Some(player) = seen {
                let sighting = Sighting::new(EntityRef::to(cx.bodies, player), cx.clock.stamp);
                cx.store.mobs[slot].sighting = Some(sighting);
            }
        }
    }

    pub(super) fn players(&self) -> impl Iterator<Item = Slot> {
        self.players.iter().map(|player| player.slot)
    }

    /// The calls of other parties of its kind that `head` hears, with their squared distances.
    pub(super) fn calls(&self, cx: &Context, head: Slot) -> impl Iterator<Item = (f32, Call)> {
        self.callers.iter().filter_map(move |caller| {
            let (body, range) = (&cx.bodies.all[head], cx.rules(head).call_range_metres);
            let squared = cx.bodies.spots[head].to(caller.spot).length_squared();
            let is_heard = squared <= range * range
                && caller.kind == body.kind
                && caller.slot != head
                && cx.store.signs[caller.slot].is_calling
                && !cx.world.is_floor_between(head, caller.slot);
            let call = is_heard.then(|| cx.store.mobs[caller.slot].plans.call)??;
            let enemy = call.sighting.enemy.body(cx.bodies)?;
            enemy.stands_on(body.position.layer).then_some((squared, call))
        })
    }

    /// The enemy of the nearest party that calls and has met it. Hearsay is not passed on, or one
    /// player would alarm a whole map.
    pub(super) fn listen(&self, cx: &Context, head: Slot) -> Option<Sighting> {
        let calls = self.calls(cx, head).filter(|(_, Call { sighting, .. })| {
            sighting.is_firsthand
                && is_in_leash(cx, head, cx.bodies.all[sighting.enemy.slot].position)
        });
        let (_, call) = calls.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Sighting { is_firsthand: false, ..call.sighting })
    }

    /// The head of the nearest party in sight that `party` could unite with.
    pub(super) fn friend(&self, cx: &Context, party: &Party) -> Option<Slot> {
        let (head, regions) = (party[0], &cx.world.regions);
        let (spot, kind) = (cx.bodies.spots[head], cx.bodies.all[head].kind);
        let sight = cx.world.rulebook.traits(kind).sight;
        // A mob joins whoever it meets, but a pack merges only with a pack.
        let sizes = party.len().min(2)..=cx.rules(head).max_size.saturating_sub(party.len());
        let area = Area::around([self.region.origin().to(spot)]).grown(sight);
        let mut nearest = Nearest::NONE;
        for entries in regions.around(&self.region, area).chain([regions.entries(&self.region)]) {
            let stride = entries.len().div_ceil(MAX_TRIED).max(1);
            let first = (cx.draw(head, u32::MAX - 1) * stride as f32) as usize;
            for entry in entries.iter().skip(first).step_by(stride) {
                let squared = spot.to(entry.spot).length_squared();
                if squared <= sight * sight
                    && entry.kind == kind
                    && entry.slot != head
                    && let Standing::Head(size) = cx.store.standing(entry.slot)
                    && sizes.contains(&size.into())
                {
                    nearest.offer(squared + handicap(cx, head, entry.slot), entry.slot);
                }
            }
        }
        nearest.slots().find(|&other| are_neighbours(cx, head, other) && sees(cx, head, other))
    }
}

/// What is added to the squared distance of one who is at another height. Only the nearest few are
/// looked at, and a crowd overhead must not take their places.
#[inline]
fn handicap(cx: &Context, slot: Slot, other: Slot) -> f32 {
    let rise = f64::from(cx.world.rise(slot, other).abs());
    let sight = || cx.world.traits(slot).sight;
    if 2.0 * rise > cx.world.rulebook.world.headroom.metres() { sight() * sight() } else { 0.0 }
}

/// Whether `other` is within the sight of the mob in `slot`, with no wall between.
pub(super) fn sees(cx: &Context, slot: Slot, other: Slot) -> bool {
    let (body, other) = (&cx.bodies.all[slot], &cx.bodies.all[other]);
    let floor = cx.world.terrain.layer(body.position.layer);
    body.position.distance(other.position) <= cx.world.rulebook.traits(body.kind).sight
        && floor.is_none_or(|floor| floor.is_in_view(body.position, other.position))
}

/// Whether the mob in `slot` may go to `position`, and could still think better of going on
/// before its leash runs out.
pub(super) fn is_in_leash(cx: &Context, slot: Slot, position: Position) -> bool {
    let traits = cx.world.traits(slot);
    let within = |leash: f32| (leash - 1.5 * THOUGHT_SECONDS * traits.speed).max(0.5 * leash);
    traits.leash.is_none_or(|leash| cx.world.npc(slot).metres_from_home(position) <= within(leash))
}

/// Whether two mobs' leashes leave them enough ground to roam together.
fn are_neighbours(cx: &Context, one: Slot, other: Slot) -> bool {
    let leash = cx.world.traits(one).leash;
    let apart = || cx.world.npc(one).home.distance(cx.world.npc(other).home);
    leash.is_none_or(|leash| apart() <= NEIGHBOUR_LEASHES * leash)
}
