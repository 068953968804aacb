//! Why one NPC moves as it does.

use npcgrid_protocol::{Cell, Rect, Vec2};

use super::{Membership, View};
use crate::order::{Inspection, Order};
use crate::pack::{self, Duty, Task};
use crate::position::{Layer, Position, Spot};
use crate::rules::{Influences, Mode};
use crate::steer::Leash;
use crate::world::{Aim, Slot, World};

/// The field is sampled out to this many spacings from the NPC.
const ARROW_REACH: i32 = 6;
const MAX_WAYPOINTS: usize = 512;

/// One NPC, as of its last order.
#[derive(Debug, Clone, PartialEq)]
pub struct Portrait {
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
    /// Its pack, if it is in one.
    pub pack: Option<Membership>,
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
    pub(super) fn portrait(self, npc: usize, arrow_spacing: f32) -> Portrait {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let (mind, advice) = (&npcs.minds[npc], npcs.advice.get(npc));
        let (body, traits) = (&bodies.all[mind.slot], rulebook.traits(mind.kind));
        let route = npcs.memories[npc].route();
        let special = mind.special(traits, bodies);
        let pull_of = |slot: Slot, law| {
            let source = &bodies.all[slot];
            let offset = body.position.to(source.position);
            let pull = rulebook.pull_in_sight(law, offset, traits.sight);
            let (entity, repels) = (self.entity(slot), law.weight < 0.0);
            (source.layer == body.layer).then_some(Pull {
                entity,
                position: source.position,
                pull,
                repels,
            })
        };
        let near = advice.near().filter(|slot| !special.contains(slot)).filter_map(|slot| {
            pull_of(slot, traits.influences.law(mind.mood, bodies.all[slot].looks()))
        });
        let attacker = mind.attacker_law(traits, bodies).filter(|_| special[0] != mind.attacker);
        let arrow_spacing = arrow_spacing.min(traits.sight / ARROW_REACH as f32).max(0.125);
        Portrait {
            key: mind.slot.0,
            kind: self.kind_name(mind.slot),
            layer: body.layer,
            position: body.position,
            order: *npcs.order(npc),
            pack: self.membership(mind.slot),
            advice_age: self.advice_age(npc),
            max_age: rulebook.navigation.max_age_seconds,
            trust: mind.trust,
            field: self.field(npc),
            near: near.collect(),
            goal: self.goal(npc, route.first().copied()),
            attacker: attacker.and_then(|law| pull_of(mind.attacker, law)),
            route: route[..route.len().min(MAX_WAYPOINTS)].to_vec(),
            arrow_spacing,
            arrows: advice.origin.map_or(Vec::new(), |_| self.arrows(npc, arrow_spacing)),
        }
    }

    /// The little of a portrait that a game may ask for, in its own units.
    pub(crate) fn inspection(self, id: u64) -> Option<Inspection> {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let slot = bodies.slot_of(id)?;
        let npc = self.world.npc_in(slot)?;
        let in_units = |position: Position| position.to_metres().map(|at| at * rulebook.unit);
        let Vec2 { x, y } = self.field(npc);
        Some(Inspection {
            field: [x.into(), y.into()],
            near: npcs.advice.get(npc).near().map(|source| bodies.all[source].id).collect(),
            route: npcs.memories[npc].route().iter().copied().map(in_units).collect(),
            advice_age: self.advice_age(npc).map(f64::from),
            formation_slot: pack::place_of(self.world, slot).map(in_units),
        })
    }

    /// As it was when the last tick began.
    fn advice_age(self, npc: usize) -> Option<f32> {
        let (clock, advice) = (&self.world.clock, self.world.npcs.advice.get(npc));
        let age = clock.seconds_since(advice.taken) - clock.length.as_secs_f32();
        advice.origin.map(|_| age.max(0.0))
    }

    /// The pull of the influences on an NPC where it stands.
    fn field(self, npc: usize) -> Vec2 {
        let World { rulebook, bodies, npcs, .. } = self.world;
        match rulebook.navigation.mode {
            // There is no sum yet between a reload into this mode and the next tick.
            Mode::Exact => self.exact.get(npc).copied().unwrap_or_default(),
            _ => self.arrow(npc, bodies.all[npcs.minds[npc].slot].position).pull,
        }
    }

    /// A goal that draws does so along the route, and from beyond sight no less than from there.
    fn goal(self, npc: usize, waypoint: Option<Position>) -> Option<Pull> {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let mind = &npcs.minds[npc];
        let (body, traits) = (&bodies.all[mind.slot], rulebook.traits(mind.kind));
        let aim = match (
            self.world.bindings.target(mind.slot),
            self.world.packs.roster.duty(mind.slot),
        ) {
            (Some(target), _) => Aim::Entity(target),
            (_, Some(&Duty { task: Task::Go { goal, quarry, .. }, .. })) => {
                let quarry = quarry.filter(|quarry| quarry.body(bodies).is_some());
                quarry.map_or(Aim::Point(goal), |quarry| Aim::Entity(quarry.slot))
            }
            (_, Some(&Duty { task: Task::Cross { goal, .. }, .. })) => Aim::Point(goal),
            _ => mind.aim,
        };
        let (position, slot) = match aim {
            _ if mind.leash == Leash::Returning => (npcs.memories[npc].home, None),
            Aim::Point(point) => (point, None),
            Aim::Heading(way) => (body.position.moved(way * Aim::HEADING_METRES), None),
            Aim::Entity(slot) if bodies.all[slot].layer == body.layer => {
                (bodies.all[slot].position, Some(slot))
            }
            Aim::Entity(_) | Aim::None => return None,
        };
        let law = match aim == mind.aim {
            true => mind.goal_law(slot.unwrap_or(Slot::NOBODY), traits, bodies),
            false => Influences::USUAL_GOAL,
        };
        let (offset, repels) = (body.position.to(position), law.weight < 0.0);
        let pull = if repels {
            rulebook.pull_in_sight(law, offset, traits.sight)
        } else {
            let way = body.position.to(waypoint.unwrap_or(position)).direction();
            way.unwrap_or_default() * rulebook.goal_strength(law, offset.length(), traits.sight)
        };
        Some(Pull { entity: slot.and_then(|slot| self.entity(slot)), position, pull, repels })
    }

    /// Samples on a lattice that is fixed to the world, so that they stay put as the NPC moves.
    fn arrows(self, npc: usize, spacing: f32) -> Vec<Arrow> {
        let body = &self.world.bodies.all[self.world.npcs.minds[npc].slot];
        let (floor, spacing) = (self.world.terrain.layer(body.layer), f64::from(spacing));
        let [x, y] = body.position.to_metres().map(|at| (at / spacing).floor() + 0.5);
        let points = Rect::at(Cell::default()).grown(ARROW_REACH).cells().filter_map(|step| {
            let point = [x + f64::from(step.x), y + f64::from(step.y)].map(|at| at * spacing);
            let is_in_reach = step.x.pow(2) + step.y.pow(2) <= ARROW_REACH * (ARROW_REACH + 1);
            Position::from_metres(point).filter(|_| is_in_reach)
        });
        let open = points.filter(|point| floor.is_none_or(|floor| !floor.is_solid(point.cell())));
        open.map(|point| self.arrow(npc, point)).collect()
    }

    fn arrow(self, npc: usize, position: Position) -> Arrow {
        let World { rulebook, bodies, npcs, .. } = self.world;
        let (mind, advice) = (&npcs.minds[npc], npcs.advice.get(npc));
        let spot = Spot::new(position, bodies.all[mind.slot].layer);
        let special = mind.special(rulebook.traits(mind.kind), bodies);
        let (pull, is_beyond) = advice.pull_at((self.level, self.world), spot, mind.kind, special);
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
