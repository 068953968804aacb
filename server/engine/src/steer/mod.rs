//! The per-tick step: from each NPC's advice and surroundings to its order.

mod closest;
mod course;
mod crowd;
mod detour;
mod headway;
mod leash;
mod neighbours;
mod path;
mod pilot;
mod purpose;
mod resolve;
mod roam;
mod sense;
mod tactics;
mod walls;

use fearless_simd::{Level, dispatch};
use npcgrid_protocol::Vec2;
use npcgrid_protocol::field::Drift;

pub(crate) use self::course::Course;
pub(crate) use self::crowd::Jostle;
use self::crowd::{Contact, Stance};
pub(crate) use self::leash::Leash;
pub(crate) use self::neighbours::{Lookout, Neighbours};
use self::pilot::Pilot;
pub(crate) use self::resolve::Resolve;
use self::sense::{Sensed, sense};
pub(crate) use self::walls::Walls;
use crate::binding::{Arena, Bindings};
use crate::clock::Clock;
use crate::order::{Conduct, Order, State};
use crate::rulebook::{Role, Rulebook};
use crate::terrain::Terrain;
use crate::world::{Armoury, Bodies, BySlot, LANES, Mind, Npcs, Slot, World};

/// NPCs are sensed and then piloted this many at a time, so that both find them in the cache.
const BATCH: usize = 64;

/// What steering reads and no NPC changes.
#[derive(Clone, Copy)]
struct Scene<'a> {
    rulebook: &'a Rulebook,
    clock: &'a Clock,
    terrain: &'a Terrain,
    bodies: &'a Bodies,
    armoury: &'a Armoury,
    bindings: &'a Bindings,
    /// Each NPC's pull, in `exact` mode.
    exact: &'a [Vec2],
}

impl<'a> Scene<'a> {
    #[inline]
    fn arena(&self) -> Arena<'a> {
        let Self { rulebook, clock, bodies, armoury, .. } = *self;
        Arena { rulebook, clock, bodies, armoury }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Steering {
    pub(crate) orders: Vec<Order>,
    /// The orders to move, by their source.
    pub(crate) moving: [u64; 3],
    stances: BySlot<Stance>,
}

impl Steering {
    /// Writes an order for every NPC.
    pub(crate) fn steer(&mut self, level: Level, world: &mut World, exact: &[Vec2]) {
        let World {
            rulebook,
            clock,
            terrain,
            router,
            bodies,
            npcs,
            regions,
            armoury,
            bindings,
            packs,
            ..
        } = world;
        let scene = Scene { rulebook, clock, terrain, bodies, armoury, bindings, exact };
        let Npcs { minds, advice, neighbours, memories } = npcs;
        self.stances.0.resize(bodies.slot_count(), Stance::default());
        self.moving = [0; 3];
        self.orders.clear();
        self.orders.reserve(minds.len());

        let mut batch = [Sensed::default(); BATCH];
        let mut contacts = [Contact::default(); LANES];
        for first in (0..minds.len()).step_by(BATCH) {
            let npcs = first..(first + BATCH).min(minds.len());
            dispatch!(level, simd => {
                for (npc, sensed) in npcs.clone().zip(&mut batch) {
                    let state = (&minds[npc], &mut advice[npc], &neighbours[npc]);
                    *sensed = sense(simd, &scene, npc, state, packs.roster.is_follower(minds[npc].slot));
                }
            });
            for (npc, sensed) in npcs.zip(&batch) {
                let mind = &mut minds[npc];
                let (slot, body) = (mind.slot, &bodies.all[mind.slot]);
                if sensed.strayed {
                    regions.note_stray(bodies.marks[slot].region);
                }
                let count =
                    self.list_contacts(&scene, mind, &neighbours[npc], sensed.close, &mut contacts);
                let (traits, duty) = (rulebook.traits(mind.kind), packs.roster.duty(slot));
                let decision = Pilot {
                    scene: &scene,
                    router,
                    traits,
                    duty,
                    top_speed: traits.speed,
                    ignores_field: false,
                    mind,
                    memory: &mut memories[npc],
                    body,
                    contacts: &contacts[..count],
                    walls: None,
                    target: Slot::NOBODY,
                    quarry: 0,
                    shunned: Slot::NOBODY,
                    personal: Vec2::ZERO,
                    route_source: None,
                }
                .decide(sensed);

                self.stances[slot] = decision.stance;
                self.stances[slot].velocity = decision.velocity;
                self.moving[decision.source as usize] +=
                    u64::from(matches!(decision.state, State::Moving | State::Returning));
                let Vec2 { x, y } = decision.velocity;
                let (binding, strategy) = bindings.membership(slot).unzip();
                let (pack, is_leader, conduct) =
                    duty.map(|duty| (duty.pack, duty.is_leader, duty.conduct)).unwrap_or_default();
                let target = bindings.target(slot).or(match conduct {
                    None => decision.target.some(),
                    Some(Conduct::Seeking) => mind.pledge.some(),
                    // A mob that it is on its way to join is not one for the game to attack.
                    Some(_) => None,
                });
                if conduct.is_some() {
                    let duty = packs.roster.duty_mut(slot);
                    (duty.source, duty.is_halted) =
                        (decision.source, decision.state != State::Moving);
                }
                self.orders.push(Order {
                    id: body.id,
                    velocity: [f64::from(x) * rulebook.unit, f64::from(y) * rulebook.unit],
                    state: decision.state,
                    source: decision.source,
                    target: target.map(|target| bodies.all[target].id),
                    binding,
                    strategy,
                    pack,
                    is_leader,
                    conduct,
                });
            }
        }
    }

    /// Fills `contacts` with the neighbours in the lanes of `close`, and returns how many.
    #[inline]
    fn list_contacts(
        &self,
        scene: &Scene,
        mind: &Mind,
        neighbours: &Neighbours,
        mut close: u8,
        contacts: &mut [Contact; LANES],
    ) -> usize {
        let Scene { rulebook, bodies, clock, .. } = *scene;
        let mut count = 0;
        while close != 0 {
            let slot = Slot(neighbours.slots[close.trailing_zeros() as usize]);
            close &= close - 1;
            let mark = &bodies.marks[slot];
            let (traits, drift) = (rulebook.traits(mark.kind), mark.drift_at(clock.stamp));
            // The slot may have passed to something else since the list was made.
            if !traits.has_body() {
                continue;
            }
            let offset = bodies.spots[mind.slot].to(bodies.spots[slot]);
            let distance = offset.length();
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
                has_decided: mark.npc < bodies.marks[mind.slot].npc,
                stance: match traits.role {
                    Role::Player => Stance::unyielding(drift),
                    _ if traits.speed == 0.0 => Stance::unyielding(Drift::default()),
                    _ => self.stances[slot],
                },
            };
            count += 1;
        }
        count
    }
}

/// The pull of one NPC's advice where it stands now.
pub(crate) fn advised_pull(level: Level, world: &World, npc: usize, exact: &[Vec2]) -> Vec2 {
    let World { rulebook, clock, terrain, bodies, npcs, armoury, bindings, .. } = world;
    let scene = Scene { rulebook, clock, terrain, bodies, armoury, bindings, exact };
    let state = (&npcs.minds[npc], &mut npcs.advice[npc].clone(), &npcs.neighbours[npc]);
    dispatch!(level, simd => sense(simd, &scene, npc, state, false)).pull
}

/// A direction from one body to another on the very same point, opposite to the one back.
fn scatter(from: Slot, to: Slot) -> Vec2 {
    let pair = u64::from(from.min(to).0) << 32 | u64::from(from.max(to).0);
    let hash = (pair ^ pair >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let [x, y] = [hash >> 48, hash >> 32].map(|bits| f32::from(bits as i16) + 0.5);
    let direction = Vec2::new(x, y) * Vec2::new(x, y).length().recip();
    if from < to { direction } else { -direction }
}
