//! The row of stages, for one NPC that is awake.

use npcgrid_protocol::{JobId, Vec2};

use super::avoidance::{Avoidance, Crowd};
use super::cache::{self, Cache};
use super::contact::{self, Contact, Stance};
use super::desire::Desire;
use super::leg::{self, Guidance, Motion};
use super::link::{Progress, Queues};
use super::neighbours::MAX_NEIGHBOURS;
use super::request::{Goal, MoveRequest};
use super::sample::Sample;
use super::store::{Agent, Kinematics, SteeringStore};
use super::{Scene, leash};
use crate::field::{FieldState, FieldStore};
use crate::ground::{Filter, GroundSet};
use crate::order::{Order, Source, State, lone_order};
use crate::route::Router;
use crate::rules::{Mode, Traits};
use crate::slot::Slot;
use crate::terrain::{CostMap, Footing, Walls};
use crate::world::{Body, Leash, Npc, NpcGoal};

/// How long the change from advice to the fallback takes, or back.
const FADE_SECONDS: f32 = 0.5;

/// An NPC and its surroundings, which every stage reads and none changes.
#[derive(Clone, Copy)]
pub(super) struct Mover<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) dt: f32,
    pub(super) slot: Slot,
    pub(super) body: &'a Body,
    pub(super) traits: &'a Traits,
    pub(super) sample: &'a Sample,
    pub(super) contacts: &'a [Contact],
    /// Those of its layer, if that has terrain.
    pub(super) walls: Option<Walls<'a>>,
    /// Whether it could reach one of them on this tick.
    is_near_walls: bool,
}

/// What the stages come to, in metres.
struct Plan {
    velocity: Vec2,
    state: State,
    /// The entity that it goes for.
    target: Slot,
    /// Where its route and its intent came from.
    source: Option<(Source, JobId)>,
    cache: Option<Cache>,
}

/// Plans the NPC at `index`, and returns its order.
#[inline]
pub(super) fn order(
    scene: &Scene,
    store: &mut SteeringStore,
    field: &mut FieldStore,
    router: &mut Router,
    (index, npc): (usize, &mut Npc),
    sample: &Sample,
) -> Order {
    let (slot, traits) = (npc.slot, scene.rulebook.traits(npc.kind));
    let mut contacts = [Contact::default(); MAX_NEIGHBOURS];
    let contacts = contact::list(scene, store, (index, npc), sample.close, &mut contacts);
    let (advice, field) = (field.advice.get(index), &mut field.states[index]);
    let (agent, (caches, lane)) = (&mut store.agents[index], store.caches.lane(index));
    agent.escape.resume(store.kinematics.get(index).velocity, caches.take(lane));
    drop_lost_links(scene, npc, agent, field, router);
    fade_trust(scene, sample, agent, field);

    let (body, dt, walls) = (&scene.bodies.all[slot], scene.clock.dt, None);
    let mut me =
        Mover { scene, dt, slot, body, traits, sample, contacts, walls, is_near_walls: false };
    let (footing, queues) = (me.find_walls(), &mut store.queues);
    let plan = match (follow_link(&me, npc, agent, queues, router), footing) {
        (Some(plan), _) => plan,
        (None, Ok(())) => {
            run_stages(&me, npc, agent, field, (router, queues), advice.includes_goal)
        }
        (None, Err(step)) => break_free(&me, agent, step),
    };

    npc.is_obstructed = !agent.has_clear_line();
    agent.escape.cached_seconds = plan.cache.map_or(0.0, |cache| cache.seconds);
    if let Some(cache) = plan.cache {
        store.caches.set(index, cache);
    }
    let (velocity, special) = (plan.velocity, npc.special(traits, scene.bodies));
    store.kinematics.set(index, Kinematics { velocity, special });

    let mode = scene.rulebook.navigation.mode;
    let source = match (sample.source(mode, field), plan.source) {
        _ if mode == Mode::Classic => Source::Fallback,
        (Some(Source::Fallback), _) | (_, Some((Source::Fallback, _))) => Source::Fallback,
        (Some(of_field), Some((_, job))) if advice.job > job => of_field,
        (_, Some((source, _))) | (Some(source), None) => source,
        (None, None) => Source::Local,
    };
    let mut order = lone_order(body.id, scene.in_units(velocity), plan.state, source, None);
    order.link = npc.crossing().map(|hop| hop.link);
    let target = scene.intents.explain(slot, plan.target, &mut order);
    Order { target: target.map(|target| scene.bodies.all[target].id), ..order }
}

#[inline]
fn run_stages(
    me: &Mover,
    npc: &mut Npc,
    agent: &mut Agent,
    field: &mut FieldState,
    (router, queues): (&mut Router, &mut Queues),
    includes_goal: bool,
) -> Plan {
    // Intent.
    leash::update(me, npc, agent, field, router);
    let intent = me.scene.intents.strongest(me.slot);
    let request = &MoveRequest::new(me.scene, npc, intent);

    // Path corridor.
    let mut guidance = leg::next(me, request, agent, field.is_watched, router);
    if npc.leash == Leash::Returning && matches!(guidance.motion, Motion::Stay(State::Unreachable))
    {
        leash::settle_here(me, npc, agent, router);
        guidance.motion = Motion::Stay(State::Idle);
    }
    if let Some(hop) = guidance.hop
        && queues.enter(me, npc, hop)
    {
        agent.corridor.iter_mut().for_each(|corridor| corridor.pause(me.slot, router));
        return wait_on_link(me, npc, agent);
    }
    let shunning = me.shunning(guidance.shunned);
    let me = shunning.as_ref().unwrap_or(me);

    // Desired velocity.
    let desire = Desire { me, npc, field, request, includes_goal };
    let desired = desire.velocity(&guidance.motion, &mut guidance.target, agent);
    let Guidance { target, source, .. } = guidance;
    agent.escape.last_desired = desired.velocity;
    agent.has_arrived = desired.state == State::Arrived;

    // Avoidance.
    agent.stance = Stance::new(target.key, desired.velocity, agent.has_arrived);
    let velocity = if me.contacts.is_empty() {
        agent.avoidance = Avoidance::default();
        desired.velocity
    } else {
        let crowd = Crowd { me, target: target.entity, range: desired.range_metres };
        agent.avoidance.settle(&crowd, desired.velocity, &mut agent.stance)
    };

    // Wall clip.
    let clip = |walls: &Walls| walls.clip(velocity * me.dt) * me.dt.recip();
    let velocity = me.near_walls().map_or(velocity, clip);

    let outcome = cache::Outcome { desire, agent, intent, guidance };
    let cache = match desired.state {
        State::Moving if !me.is_near_walls => outcome.cache_motion(),
        State::Idle | State::Arrived if velocity == Vec2::ZERO => outcome.cache_rest(),
        _ => None,
    };
    let state = match desired.state {
        State::Moving if npc.leash == Leash::Returning => State::Returning,
        State::Idle if velocity != Vec2::ZERO => State::Moving,
        state => state,
    };
    npc.desired_velocity = desired.velocity;
    Plan { velocity, state, target: target.entity, source, cache }
}

/// The plan of an NPC that is on a link. One that has just left a link goes on with its route.
#[inline]
fn follow_link(
    me: &Mover,
    npc: &mut Npc,
    agent: &mut Agent,
    queues: &mut Queues,
    router: &mut Router,
) -> Option<Plan> {
    match (queues.follow(me, npc)?, &mut agent.corridor) {
        (Progress::UnderWay(_), _) => return Some(wait_on_link(me, npc, agent)),
        (Progress::Across, Some(corridor)) => corridor.resume(me),
        _ => agent.forget_path(npc, router),
    }
    agent.escape = Default::default();
    None
}

/// On a link an NPC is the game's to move, wherever that puts it, and others go round it.
#[cold]
fn wait_on_link(me: &Mover, npc: &mut Npc, agent: &mut Agent) -> Plan {
    agent.stance = Stance::unyielding(Default::default());
    npc.desired_velocity = Vec2::ZERO;
    let state = if npc.leash == Leash::Returning { State::Returning } else { State::Moving };
    let target = match MoveRequest::new(me.scene, npc, me.scene.intents.strongest(me.slot)).goal {
        Goal::Reach(place) => place.entity,
        _ => Slot::NOBODY,
    };
    Plan { velocity: Vec2::ZERO, state, target, source: None, cache: None }
}

/// An NPC that is in a wall does nothing but take `step` out of it.
#[cold]
fn break_free(me: &Mover, agent: &mut Agent, step: Vec2) -> Plan {
    let velocity = (step * me.dt.recip()).at_most(me.traits.speed);
    let state = if velocity == Vec2::ZERO { State::Idle } else { State::Moving };
    agent.stance = Stance::new(0, velocity, false);
    Plan { velocity, state, target: Slot::NOBODY, source: None, cache: None }
}

/// Lets go of a goal, an attacker or a fallback that is gone, before its slot can be reused.
#[inline]
fn drop_lost_links(
    scene: &Scene,
    npc: &mut Npc,
    agent: &mut Agent,
    field: &mut FieldState,
    router: &mut Router,
) {
    let is_gone = |slot: Slot| slot != Slot::NOBODY && !scene.bodies.all[slot].is_alive();
    if matches!(npc.goal, NpcGoal::Entity(slot) if is_gone(slot)) {
        npc.goal = NpcGoal::None;
        agent.forget_path(npc, router);
    }
    if is_gone(field.fallback) {
        field.fallback = Slot::NOBODY;
    }
    let memory = scene.rulebook.navigation.attacker_memory_seconds;
    if npc.attacker != Slot::NOBODY
        && (is_gone(npc.attacker) || scene.clock.seconds_since(npc.attacked) > memory)
    {
        npc.attacker = Slot::NOBODY;
    }
}

#[inline]
fn fade_trust(scene: &Scene, sample: &Sample, agent: &Agent, field: &mut FieldState) {
    let due = sample.due_trust(scene.rulebook.navigation.mode, field);
    if field.trust != due {
        // One that stands has no heading to keep smooth.
        let stands = agent.escape.last_desired == Vec2::ZERO;
        let most = if stands { 1.0 } else { scene.clock.dt / FADE_SECONDS };
        field.trust += (due - field.trust).clamp(-most, most);
    }
}

impl<'a> Mover<'a> {
    /// Fails, with the step that leads out, if the NPC is in a wall.
    #[inline]
    fn find_walls(&mut self) -> Result<(), Vec2> {
        let position = self.body.position;
        let Some(floor) = self.scene.terrain.layer(position.layer) else { return Ok(()) };
        let (radius, closed) = (self.traits.radius, self.filter().closed);
        let stride = self.traits.speed * self.dt;
        let unchecked = Walls::unchecked(floor, position, radius, closed);
        self.walls = unchecked.and_then(|walls| walls.with_room(stride));
        if self.walls.is_none() {
            let footing = unchecked
                .map_or_else(|| Footing::of(floor, position, radius, closed), Walls::footing);
            let walls = match footing {
                Footing::Free(walls) => walls,
                Footing::Caught(step) => return Err(step),
                Footing::Stranded => return Err(Vec2::ZERO),
            };
            (self.walls, self.is_near_walls) = (Some(walls), !walls.has_room(stride));
        }
        Ok(())
    }

    /// The same NPC with dear `grounds` among its walls, if there are any.
    #[inline]
    fn shunning(&self, grounds: GroundSet) -> Option<Self> {
        let walls = self.walls.as_ref().filter(|_| !grounds.is_empty())?.shunning(grounds);
        let is_near_walls = !walls.has_room(self.traits.speed * self.dt);
        Some(Self { walls: Some(walls), is_near_walls, ..*self })
    }

    /// The grounds as they are to it.
    #[inline]
    pub(super) fn filter(&self) -> Filter<'a> {
        self.scene.rulebook.grounds.filter(self.body.kind, self.body.tags)
    }

    /// What its layer's grounds cost it, unless a metre is a metre on all of them.
    #[inline]
    pub(super) fn costs(&self) -> Option<CostMap<'a>> {
        CostMap::new(self.walls.as_ref()?.floor, self.filter())
    }

    /// The walls, if it could reach one on this tick.
    #[inline]
    pub(super) fn near_walls(&self) -> Option<&Walls<'a>> {
        self.walls.as_ref().filter(|_| self.is_near_walls)
    }

    /// The side that it takes when nothing else decides.
    #[inline]
    pub(super) fn hand(&self) -> f32 {
        if self.slot.0 & 1 == 0 { 1.0 } else { -1.0 }
    }
}
