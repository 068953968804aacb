//! The row of stages, for one NPC that is awake.

use npcgrid_protocol::{JobId, Vec2};

use super::avoidance::{Avoidance, Crowd};
use super::batch::Rows;
use super::cache::{self, Cache, Manner};
use super::contact::{self, Contact, Rank, Stance};
use super::desire::Desire;
use super::leg::{self, Guidance, Motion};
use super::link::{Progress, Queues};
use super::mover::Mover;
use super::neighbours::MAX_NEIGHBOURS;
use super::request::{Goal, MoveRequest};
use super::routing::Routing;
use super::sample::Sample;
use super::store::{Agent, Kinematics};
use super::{Scene, leash};
use crate::columns::{Columnar, LANES};
use crate::field::{Advice, FieldState};
use crate::inspection::Reason;
use crate::intent::Stop;
use crate::order::{Awareness, Order, Source, State, lone_order};
use crate::rules::Mode;
use crate::slot::Slot;
use crate::terrain::{LocalSearch, Walls};
use crate::world::{Leash, Npc, NpcGoal};

/// How long the change from advice to the fallback takes, or back.
const FADE_SECONDS: f32 = 0.5;

/// What the stages come to, in metres.
struct Plan {
    velocity: Vec2,
    state: State,
    /// The entity that it goes for.
    target: Slot,
    /// Where its route and its intent came from.
    source: Option<(Source, JobId)>,
    stance: Stance,
    cache: Option<Cache>,
}

/// What NPCs take turns at, and so can only use on the tick's own thread.
#[derive(Debug, Default)]
pub(super) struct Commons {
    queues: Queues,
    search: LocalSearch,
}

impl Commons {
    pub(super) fn begin_tick(&mut self, tick: u64) {
        self.queues.begin_tick(tick);
        self.search.begin_tick();
    }

    /// An NPC that only finds out while it is planned has them on the next tick.
    #[inline]
    pub(super) fn are_needed(scene: &Scene, npc: &Npc, agent: &Agent) -> bool {
        npc.crossing().is_some()
            || agent.corridor.as_ref().is_some_and(|corridor| {
                corridor.wants_bypass()
                    || corridor.next_hop().is_some()
                    || scene.intents.strongest(npc.slot).is_some_and(|it| it.stop == Stop::Nearest)
            })
    }
}

/// Plans the NPC in `row`. Returns its order, and what others are to see of it.
#[inline(always)]
pub(super) fn order(
    scene: &Scene,
    rows: &mut Rows,
    (row, sample): (usize, &Sample),
    (router, mut commons): (&mut Routing, Option<&mut Commons>),
) -> (Order, Stance) {
    let (npc, agent, field) = (&mut rows.npcs[row], &mut rows.agents[row], &mut rows.fields[row]);
    let (slot, traits) = (npc.slot, scene.rulebook.traits(npc.kind));
    let (block, lane) = (row / LANES, row % LANES);
    let mut contacts = [Contact::default(); MAX_NEIGHBOURS];
    let contacts =
        contact::list(scene, (slot, &rows.neighbours[block], lane), sample.close, &mut contacts);
    let (caches, kinematics) = (&mut rows.caches[block], &mut rows.kinematics[block]);
    let (advice, last) =
        (Advice::get(&rows.advice[block], lane), Kinematics::get(kinematics, lane));
    let (manner, seconds_left) = caches.take(lane);
    if manner == Manner::Passing {
        agent.avoidance.side = caches.side[lane];
        agent.avoidance.blocked_seconds = caches.blocked_seconds[lane];
    }
    let crowded_seconds =
        agent.escape.resume(last.velocity, seconds_left, manner == Manner::Crowded);
    drop_lost_links(scene, npc, agent, field, router);
    fade_trust(scene, sample, agent, field);

    let (body, dt, walls) = (&scene.bodies.all[slot], scene.clock.dt, None);
    let speed = traits.speed * scene.statuses.of(slot).speed_factor;
    let mut me = Mover {
        scene,
        dt,
        seconds: dt + crowded_seconds,
        slowdown: if field.is_slowed { scene.rulebook.navigation.unwatched_slowdown } else { 1.0 },
        slot,
        body,
        traits,
        speed,
        sample,
        contacts,
        walls,
        is_near_walls: false,
    };
    agent.hindrance = None;
    let footing = me.find_walls();
    let on_link =
        commons.as_mut().and_then(|it| follow_link(&me, npc, agent, &mut it.queues, router));
    let plan = match (on_link, footing) {
        (Some(plan), _) => plan,
        (None, Ok(())) => run_stages(&me, npc, agent, (field, &advice), (router, commons)),
        (None, Err(step)) => break_free(&me, agent, step),
    };

    npc.is_obstructed = !agent.has_clear_line();
    agent.escape.cached_seconds = plan.cache.map_or(0.0, |cache| cache.seconds);
    if let Some(cache) = plan.cache {
        cache.put(caches, lane);
    }
    let (velocity, special) = (plan.velocity, npc.special(traits, scene.bodies));
    Kinematics { velocity, special }.put(kinematics, lane);

    let mode = scene.rulebook.navigation.mode;
    let source = match (sample.source(mode, field), plan.source) {
        _ if mode == Mode::Classic => Source::Fallback,
        (Some(Source::Fallback), _) | (_, Some((Source::Fallback, _))) => Source::Fallback,
        (Some(of_field), Some((_, job))) if advice.job > job => of_field,
        (_, Some((source, _))) | (Some(source), None) => source,
        (None, None) => Source::Local,
    };
    let mut order = lone_order(body.id, scene.in_units(velocity), plan.state, source, None);
    order.awareness = traits.senses.as_ref().map(|_| Awareness::Unaware);
    order.link = npc.crossing().map(|hop| hop.link);
    let target = scene.intents.explain(slot, plan.target, &mut order);
    (Order { target: target.map(|target| scene.bodies.all[target].id), ..order }, plan.stance)
}

#[inline]
fn run_stages(
    me: &Mover,
    npc: &mut Npc,
    agent: &mut Agent,
    (field, advice): (&mut FieldState, &Advice),
    (router, commons): (&mut Routing, Option<&mut Commons>),
) -> Plan {
    let (queues, search) = commons.map(|it| (&mut it.queues, &mut it.search)).unzip();

    // Intent.
    leash::update(me, npc, agent, field, router);
    let intent = me.scene.intents.strongest(me.slot);
    let request = &MoveRequest::new(me.scene, npc, intent);

    // Path corridor.
    let mut guidance = leg::next(me, request, agent, field.is_watched, (router, search));
    if npc.leash == Leash::Returning && matches!(guidance.motion, Motion::Stay(State::Unreachable))
    {
        leash::settle_here(me, npc, agent, router);
        guidance.motion = Motion::Stay(State::Idle);
    }
    if guidance.is_at_link
        && let Some(corridor) = &mut agent.corridor
        && corridor.next_hop().zip(queues).is_some_and(|(hop, queues)| queues.enter(me, npc, hop))
    {
        corridor.pause(me.slot, router);
        return wait_on_link(me, npc);
    }
    let shunning = me.shunning(guidance.shunned);
    let me = shunning.as_ref().unwrap_or(me);

    // Desired velocity.
    let desire = Desire { me, npc, field, request, advice };
    let desired = desire.velocity(&guidance.motion, &mut guidance.target, agent);
    let Guidance { target, source, .. } = guidance;
    agent.escape.last_desired = desired.velocity;
    agent.has_arrived = desired.state == State::Arrived;

    // Avoidance.
    let mut stance = Stance::new(target.key, desired.velocity, agent.has_arrived);
    agent.passage.follow(me, desired.velocity);
    let [velocity, course] = if me.contacts.is_empty() && agent.passage.retreat().is_none() {
        agent.avoidance = Avoidance::default();
        [desired.velocity; 2]
    } else {
        let crowd = Crowd { me, target: target.entity, range: desired.range_metres };
        agent.avoidance.settle(&crowd, desired.velocity, &mut stance, &mut agent.passage)
    };

    agent.hindrance =
        agent.avoidance.hindrance().or(guidance.is_at_link.then_some(Reason::Queueing));

    // Wall clip.
    let clip = |walls: &Walls| walls.clip(velocity * me.dt) * me.dt.recip();
    let velocity = me.near_walls().map_or(velocity, clip);
    let velocity = agent.poise.steady(velocity, me.speed, me.scene.clock, || {
        // With nothing in its way, it turns as often as the game turns its goal.
        let is_against_wall = me.is_near_walls
            && !matches!(guidance.motion, Motion::Walk(leg) if velocity.dot(leg.way) >= 0.0);
        (is_against_wall || !me.contacts.is_empty())
            && !agent.avoidance.is_dodge(me.contacts, velocity)
    });

    let outcome = cache::Outcome { desire, agent, intent, guidance };
    let cache = match desired.state {
        State::Moving if !me.is_near_walls && stance.rank == Rank::NONE => outcome.cache_motion(),
        State::Idle | State::Arrived if velocity == Vec2::ZERO => outcome.cache_rest(),
        _ => None,
    };
    let cache = cache.or_else(|| outcome.cache_course(course, velocity));
    let state = match desired.state {
        State::Moving if npc.leash == Leash::Returning => State::Returning,
        State::Idle if velocity != Vec2::ZERO => State::Moving,
        state => state,
    };
    npc.desired_velocity = desired.velocity;
    Plan { velocity, state, target: target.entity, source, stance, cache }
}

/// The plan of an NPC that is on a link. One that has just left a link goes on with its route.
#[inline]
fn follow_link(
    me: &Mover,
    npc: &mut Npc,
    agent: &mut Agent,
    queues: &mut Queues,
    router: &mut Routing,
) -> Option<Plan> {
    match (queues.follow(me, npc)?, &mut agent.corridor) {
        (Progress::UnderWay, _) => return Some(wait_on_link(me, npc)),
        (Progress::Across, Some(corridor)) => corridor.resume(me),
        _ => agent.forget_path(npc, router),
    }
    agent.escape = Default::default();
    None
}

/// On a link an NPC is the game's to move, wherever that puts it, and others go round it.
#[cold]
fn wait_on_link(me: &Mover, npc: &mut Npc) -> Plan {
    let stance = Stance::unyielding(Default::default());
    npc.desired_velocity = Vec2::ZERO;
    let state = if npc.leash == Leash::Returning { State::Returning } else { State::Moving };
    let target = match MoveRequest::new(me.scene, npc, me.scene.intents.strongest(me.slot)).goal {
        Goal::Reach(place) => place.entity,
        _ => Slot::NOBODY,
    };
    Plan { velocity: Vec2::ZERO, state, target, source: None, stance, cache: None }
}

/// An NPC that is in a wall does nothing but take `step` out of it.
#[cold]
fn break_free(me: &Mover, agent: &mut Agent, step: Vec2) -> Plan {
    let velocity = (step * me.dt.recip()).at_most(me.speed);
    let state = if velocity == Vec2::ZERO { State::Idle } else { State::Moving };
    let stance = Stance::new(0, velocity, false);
    agent.hindrance = Some(Reason::InWall);
    Plan { velocity, state, target: Slot::NOBODY, source: None, stance, cache: None }
}

/// Lets go of a goal, an attacker or a fallback that is gone, before its slot can be reused.
#[inline]
fn drop_lost_links(
    scene: &Scene,
    npc: &mut Npc,
    agent: &mut Agent,
    field: &mut FieldState,
    router: &mut Routing,
) {
    let is_gone = |slot: Slot| slot != Slot::NOBODY && !scene.bodies.all[slot].is_alive();
    if is_gone(npc.goal.entity()) {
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
