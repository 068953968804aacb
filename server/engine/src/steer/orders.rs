//! From what one NPC has sensed, through its pilot, to its order.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;
use npcgrid_protocol::law::Law;

use super::contact::{Contact, Stance};
use super::neighbours::MAX_NEIGHBOURS;
use super::pilot::{Decision, Pilot};
use super::sense::Sensed;
use super::{Scene, scatter};
use crate::columns::Columnar;
use crate::order::{Conduct, Order};
use crate::pack::Roster;
use crate::route::Router;
use crate::rules::Role;
use crate::wide::bits;
use crate::world::{Npcs, Slot};

/// Has an NPC's pilot decide, and writes its order.
#[inline]
pub(super) fn renew(
    scene: &Scene,
    (router, roster): (&mut Router, &mut Roster),
    npcs: &mut Npcs,
    npc: usize,
    sensed: &Sensed,
) {
    let Scene { rulebook, bodies, bindings, .. } = *scene;
    npcs.rouse(npc);
    let mut contacts = [Contact::default(); MAX_NEIGHBOURS];
    let count = list_contacts(scene, npcs, npc, sensed.close, &mut contacts);
    let (mind, advice) = (&mut npcs.minds[npc], npcs.advice.get(npc));
    let (slot, traits) = (mind.slot, rulebook.traits(mind.kind));
    let (body, duty) = (&bodies.all[slot], roster.duty(slot));
    let Decision { velocity, state, source, target, stance, cruise } = Pilot {
        scene,
        router,
        traits,
        duty,
        mind,
        memory: &mut npcs.memories[npc],
        body,
        contacts: &contacts[..count],
        job: advice.job,
        includes_goal: advice.includes_goal,
        walls: None,
        has_course: false,
        law: Law::default(),
        top_speed: traits.speed,
        ignores_field: false,
        target: Slot::NOBODY,
        quarry: 0,
        shunned: Slot::NOBODY,
        personal: Vec2::ZERO,
        route_source: None,
    }
    .decide(sensed);

    (mind.stance, mind.resolve.cruise_seconds) = (stance, cruise.map_or(0.0, |it| it.seconds));
    if let Some(cruise) = cruise {
        npcs.cruises.set(npc, cruise);
    }
    let (helms, lane) = npcs.helms.lane(npc);
    velocity.put(&mut helms.velocity, lane);
    mind.special(traits, bodies).put(&mut helms.special, lane);

    let (binding, strategy) = bindings.membership(slot).unzip();
    let (pack, is_leader, conduct) =
        duty.map(|duty| (duty.pack, duty.is_leader, duty.conduct)).unwrap_or_default();
    let target = bindings.target(slot).or(match conduct {
        None => target.some(),
        Some(Conduct::Seeking) => mind.pledge.some(),
        // A mob that it is on its way to join is not one for the game to attack.
        Some(_) => None,
    });
    let order = Order {
        id: body.id,
        velocity: [f64::from(velocity.x) * rulebook.unit, f64::from(velocity.y) * rulebook.unit],
        state,
        source,
        target: target.map(|target| bodies.all[target].id),
        binding,
        strategy,
        pack,
        is_leader,
        conduct,
    };
    let row = helms.row[lane] as usize;
    npcs.write_order(row, order);
}

/// Fills `contacts` with an NPC's neighbours in the places of `close`, and returns how many.
#[inline]
fn list_contacts(
    scene: &Scene,
    npcs: &Npcs,
    npc: usize,
    close: u8,
    contacts: &mut [Contact; MAX_NEIGHBOURS],
) -> usize {
    let (Scene { rulebook, bodies, clock, .. }, mind) = (*scene, &npcs.minds[npc]);
    let mut count = 0;
    for place in bits(close) {
        let slot = npcs.neighbour(npc, place);
        let mark = &bodies.marks[slot];
        let (traits, drift) = (rulebook.traits(mark.kind), mark.drift_at(clock.stamp));
        // The slot may have passed to something else since the list was made.
        if !traits.has_body() {
            continue;
        }
        let (offset, other) = (bodies.spots[mind.slot].to(bodies.spots[slot]), mark.npc as usize);
        let distance = offset.length();
        let (stance, ordered) = match traits.role {
            Role::Player => (Stance::unyielding(drift), Vec2::ZERO),
            _ if traits.speed == 0.0 => (Stance::unyielding(Drift::default()), Vec2::ZERO),
            _ if other < npc => (npcs.minds[other].stance, npcs.helms.get(other).velocity),
            _ => (npcs.minds[other].stance, Vec2::ZERO),
        };
        contacts[count] = Contact {
            slot,
            normal: if distance > 0.0 {
                offset * distance.recip()
            } else {
                scatter(mind.slot, slot)
            },
            distance,
            reach: rulebook.traits(mind.kind).radius + traits.radius,
            velocity: drift.velocity(),
            stance,
            ordered,
        };
        count += 1;
    }
    count
}
