//! Why one NPC moves as it does.

use std::collections::BTreeMap;

use npcgrid_protocol::{Cell, Rect, Vec2};

use super::{Membership, View, ViewCone};
use crate::ground::Ground;
use crate::inspection::{Details, Inspection, Known, Reason};
use crate::order::Order;
use crate::position::{Layer, Position, Spot};
use crate::rules::Mode;
use crate::slot::Slot;
use crate::steer::Goal;
use crate::world::{NpcGoal, World};

/// The field is sampled out to this many spacings from the NPC.
const ARROW_REACH: i32 = 6;
const MAX_WAYPOINTS: usize = 512;

/// One NPC, as of its last order.
#[derive(Debug, Clone, PartialEq)]
pub struct DebugInfo {
    /// The key of its dot.
    pub key: u32,
    /// The name of its kind.
    pub kind: String,
    /// Its layer.
    pub layer: Layer,
    /// Where it is.
    pub position: Position,
    /// Its last order, whose velocity is in world units.
    pub order: Order,
    /// Why it got that.
    pub reason: Reason,
    /// What that is about, in world units.
    pub details: Details,
    /// What it has in mind, likewise.
    pub known: Vec<Known>,
    /// The name of the kind of each entity in those two, by its id.
    pub kinds: BTreeMap<u64, String>,
    /// The place in its order, if that is on its layer.
    pub place: Option<Position>,
    /// What it can see, if its kind has senses.
    pub view: Option<ViewCone>,
    /// Its pack, if it is in one.
    pub pack: Option<Membership>,
    /// The last action that its kind's advisor gave it, and the seconds since.
    pub last_action: Option<(u32, f32)>,
    /// The seconds since the glimpse behind its field advice, if it has any.
    pub advice_age: Option<f32>,
    /// The age at which advice is stale.
    pub max_age: f32,
    /// From 0 to 1: how much of its heading comes from advice rather than from the fallback.
    pub trust: f32,
    /// The pull of all sources but its goal and its attacker.
    pub field: Vec2,
    /// The sources that it tracks live. The rest of the field is the far sources' polynomial.
    pub near: Vec<Pull>,
    /// Where it is going, if that is on its layer.
    pub goal: Option<Pull>,
    /// Its last attacker, if a rule singles that out.
    pub attacker: Option<Pull>,
    /// The first waypoints that are left of its route.
    pub route: Vec<Position>,
    /// The distance between the arrows.
    pub arrow_spacing: f32,
    /// Its advised field on the open ground round it.
    pub arrows: Vec<Arrow>,
}

/// Something that draws or repels an NPC.
#[derive(Debug, Clone, PartialEq)]
pub struct Pull {
    /// The id, the dot's key and the kind's name, if it is an entity.
    pub entity: Option<(u64, u32, String)>,
    /// Where it is.
    pub position: Position,
    /// Its pull on the NPC.
    pub pull: Vec2,
    /// Whether that is away from it.
    pub repels: bool,
}

/// The field that an NPC would feel somewhere else, with the advice that it has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Arrow {
    /// Where.
    pub position: Position,
    /// The field there.
    pub pull: Vec2,
    /// Whether that is outside the radius in which the polynomial holds.
    pub is_beyond: bool,
}

impl View<'_> {
    pub(super) fn debug_info(self, npc: usize, arrow_spacing: f32) -> DebugInfo {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let (it, advice) = (&npcs.all[npc], self.field.store.advice.get(npc));
        let (body, traits) = (&bodies.all[it.slot], rulebook.traits(it.kind));
        let route = self.steering.route(self.world, self.intents, npc);
        let special = it.special(traits, bodies);
        let pull_of = |slot: Slot, falloff| {
            let source = &bodies.all[slot];
            let offset = body.position.to(source.position);
            let pull = rulebook.pull_in_sight(falloff, offset, traits.sight);
            let (entity, repels) = (self.entity(slot), falloff.weight < 0.0);
            (source.position.layer == body.position.layer).then_some(Pull {
                entity,
                position: source.position,
                pull,
                repels,
            })
        };
        let near = advice.near().filter(|slot| !special.contains(slot)).filter_map(|slot| {
            pull_of(slot, traits.influences.falloff(it.rule_mask, bodies.all[slot].appearance()))
        });
        let attacker = it.attacker_falloff(traits, bodies).filter(|_| special[0] != it.attacker);
        let arrow_spacing = arrow_spacing.min(traits.sight / ARROW_REACH as f32).max(0.125);
        let (reason, details) = self.reason(npc);
        let known = self.senses.known(self.world, it.slot);
        let ids = known.iter().filter_map(|known| known.id).chain(details.entity);
        let focus = self.senses.memory(it.slot).and_then(|memory| memory.focus(self.world));
        DebugInfo {
            key: it.slot.0,
            kind: self.kind_name(it.slot),
            layer: body.position.layer,
            position: body.position,
            order: *self.world.orders.get(npc),
            reason,
            details,
            kinds: ids.filter_map(|id| Some((id, self.kind_name(bodies.slot_of(id)?)))).collect(),
            known,
            place: focus.map(|record| record.place).filter(|it| it.layer == body.position.layer),
            view: self.view_cone(it.slot),
            pack: self.membership(it.slot),
            last_action: self.advisors.last_action(it.slot, &self.world.clock),
            advice_age: self.advice_age(npc),
            max_age: rulebook.navigation.max_age_seconds,
            trust: self.field.store.states[npc].trust,
            field: self.field(npc),
            near: near.collect(),
            goal: self.goal(npc, route.first().copied()),
            attacker: attacker.and_then(|falloff| pull_of(it.attacker, falloff)),
            route: route[..route.len().min(MAX_WAYPOINTS)].to_vec(),
            arrow_spacing,
            arrows: advice.origin.map_or(Vec::new(), |_| self.arrows(npc, arrow_spacing)),
        }
    }

    /// The little of the debug info that a game may ask for, in its own units.
    pub(crate) fn inspection(self, id: u64) -> Option<Inspection> {
        let World { rulebook, bodies, .. } = self.world;
        let slot = bodies.slot_of(id)?;
        let npc = self.world.npc_in(slot)?;
        let in_units = |position: Position| position.to_metres().map(|at| at * rulebook.world.unit);
        let as_reported = |position| rulebook.world.point(position, bodies.all[slot].has_height);
        let Vec2 { x, y } = self.field(npc);
        let (reason, details) = self.reason(npc);
        Some(Inspection {
            reason,
            details,
            known: self.senses.known(self.world, slot),
            field: [x.into(), y.into()],
            near: self
                .field
                .store
                .advice
                .get(npc)
                .near()
                .map(|source| bodies.all[source].id)
                .collect(),
            route: self
                .steering
                .route(self.world, self.intents, npc)
                .iter()
                .copied()
                .map(in_units)
                .collect(),
            waypoints: self
                .steering
                .route(self.world, self.intents, npc)
                .iter()
                .copied()
                .map(as_reported)
                .collect(),
            advice_age: self.advice_age(npc).map(f64::from),
            formation_slot: self.formation_slot(slot).map(in_units),
        })
    }

    /// As it was when the last tick began.
    fn advice_age(self, npc: usize) -> Option<f32> {
        let (clock, advice) = (&self.world.clock, self.field.store.advice.get(npc));
        let age = clock.seconds_since(advice.taken) - clock.length.as_secs_f32();
        advice.origin.map(|_| age.max(0.0))
    }

    /// The pull of the influences on an NPC where it stands.
    pub(super) fn field(self, npc: usize) -> Vec2 {
        let World { rulebook, bodies, npcs, .. } = self.world;
        match rulebook.navigation.mode {
            // There is no sum yet between a reload into this mode and the next tick.
            Mode::Exact => self.field.exact.pulls.get(npc).copied().unwrap_or_default(),
            _ => self.arrow(npc, bodies.all[npcs.all[npc].slot].position).pull,
        }
    }

    /// As steering's first stage gives it. A goal that draws does so along the route.
    fn goal(self, npc: usize, waypoint: Option<Position>) -> Option<Pull> {
        let request = self.steering.request(self.world, self.intents, npc);
        let here = self.world.bodies.all[self.world.npcs.all[npc].slot].position;
        let (position, entity) = match request.goal {
            Goal::Reach(place) | Goal::Line(place) | Goal::Flee(place) | Goal::Away(place) => {
                (place.position, place.entity)
            }
            Goal::Direction(way) => (here.moved(way * NpcGoal::HEADING_METRES), Slot::NOBODY),
            Goal::Field | Goal::Stay(_) | Goal::Formation(_) => return None,
        };
        let way = here.to(waypoint.unwrap_or(position)).direction().unwrap_or_default();
        let (pull, repels) = match request.goal {
            Goal::Flee(_) => (request.push, true),
            Goal::Away(_) => (-way * request.strength, true),
            _ => (way * request.strength, false),
        };
        Some(Pull { entity: self.entity(entity), position, pull, repels })
    }

    /// Samples on a lattice that is fixed to the world, so that they stay put as the NPC moves.
    fn arrows(self, npc: usize, spacing: f32) -> Vec<Arrow> {
        let body = &self.world.bodies.all[self.world.npcs.all[npc].slot];
        let (floor, spacing) = (self.world.terrain.layer(body.position.layer), f64::from(spacing));
        let [x, y] = body.position.to_metres().map(|at| (at / spacing).floor() + 0.5);
        let points = Rect::at(Cell::default()).grown(ARROW_REACH).cells().filter_map(|step| {
            let point = [x + f64::from(step.x), y + f64::from(step.y)].map(|at| at * spacing);
            let is_in_reach = step.x.pow(2) + step.y.pow(2) <= ARROW_REACH * (ARROW_REACH + 1);
            let point = Position::from_metres(point).filter(|_| is_in_reach)?;
            Some(point.on(body.position.layer).at_height(body.position.height))
        });
        let open = points.filter(|point| {
            floor.is_none_or(|floor| {
                !matches!(floor.ground_at(*point), Ground::Blocked | Ground::Unknown)
            })
        });
        open.map(|point| self.arrow(npc, point)).collect()
    }

    fn arrow(self, npc: usize, position: Position) -> Arrow {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let (it, advice) = (&npcs.all[npc], self.field.store.advice.get(npc));
        let spot = Spot::new(position);
        let special = it.special(rulebook.traits(it.kind), bodies);
        let (pull, is_beyond) = advice.pull_at((self.level, self.world), spot, it.kind, special);
        Arrow { position, pull, is_beyond }
    }

    fn entity(self, slot: Slot) -> Option<(u64, u32, String)> {
        let body = &self.world.bodies.all[slot];
        body.is_alive().then(|| (body.id, slot.0, self.kind_name(slot)))
    }

    fn kind_name(self, slot: Slot) -> String {
        let kind = self.world.bodies.all[slot].kind;
        self.world.rulebook.kind_names().nth(kind.index()).unwrap_or_default().to_owned()
    }
}
