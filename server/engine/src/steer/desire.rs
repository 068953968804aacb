//! The third stage: the velocity that an NPC would take if no other body were in its way.

use npcgrid_protocol::Vec2;

use super::contact::{Contact, GoalKey, Stance, scatter};
use super::detour::Detour;
use super::leg::{CLOSING_SECONDS, LINGER_METRES, Leg, Motion, Target};
use super::mover::Mover;
use super::request::MoveRequest;
use super::store::Agent;
use super::stuck::Walker;
use super::{Scene, leash};
use crate::field::{Advice, FieldState};
use crate::order::State;
use crate::rules::Mode;
use crate::slot::Slot;
use crate::world::{Leash, Npc, NpcGoal};

/// How long an NPC takes to brake from its top speed.
pub(super) const BRAKING_SECONDS: f32 = 0.2;
/// Within this distance of its goal an NPC heeds nothing else.
pub(super) const HOMING_METRES: f32 = 0.5;
/// The key of all who follow the field to a body.
const FIELD_KEY: GoalKey = 1 << 30;

/// What the stage reads.
pub(super) struct Desire<'a> {
    pub(super) me: &'a Mover<'a>,
    pub(super) npc: &'a Npc,
    pub(super) field: &'a FieldState,
    pub(super) request: &'a MoveRequest,
    pub(super) advice: &'a Advice,
}

pub(super) struct Desired {
    pub(super) velocity: Vec2,
    pub(super) state: State,
    /// How far it is going.
    pub(super) range_metres: f32,
}

impl Desired {
    fn stay(state: State) -> Self {
        Self { velocity: Vec2::ZERO, state, range_metres: 0.0 }
    }

    fn go(velocity: Vec2) -> Self {
        Self { velocity, state: State::Moving, range_metres: f32::INFINITY }
    }
}

impl Desire<'_> {
    /// An NPC that follows the field takes a body that it comes up to as its `target`.
    #[inline]
    pub(super) fn velocity(
        &self,
        motion: &Motion,
        target: &mut Target,
        agent: &mut Agent,
    ) -> Desired {
        let desired = match motion {
            Motion::Stay(state) => Desired::stay(*state),
            Motion::Free => self.follow_field(target, agent),
            Motion::Walk(leg) => self.walk(leg, *target, agent),
            Motion::Keep(velocity) => Desired::go(self.keep_formation(*velocity)),
        };
        if self.npc.leash != Leash::Tethered || desired.state != State::Moving {
            return desired;
        }
        let velocity = leash::fence(self.me, self.npc.home, desired.velocity);
        if self.is_negligible(velocity) {
            Desired::stay(State::Idle)
        } else {
            Desired { velocity, ..desired }
        }
    }

    #[inline]
    fn walk(&self, leg: &Leg, target: Target, agent: &mut Agent) -> Desired {
        let (me, top_speed, clock) = (self.me, self.request.top_speed, self.me.scene.clock);
        let (has_contacts, dt) = (!me.contacts.is_empty(), clock.dt);
        if has_contacts && self.is_held_back(leg, target, agent) {
            return Desired::stay(State::Arrived);
        }
        let mut speed = top_speed.min(leg.metres / dt);
        if leg.is_last && leg.metres < top_speed * BRAKING_SECONDS {
            let braking = (2.0 * leg.metres * top_speed / BRAKING_SECONDS).sqrt();
            speed = speed.min(braking + leg.receding);
        }

        let is_included = self.advice.includes_goal && leg.is_last;
        let goal = if is_included { Vec2::ZERO } else { leg.way * self.request.strength };
        let advised = (goal + self.pull(target.entity)).direction().unwrap_or(leg.way);
        let is_straight = self.request.ignores_field
            || (leg.is_last && leg.metres < HOMING_METRES.max(top_speed * dt))
            || agent.escape.is_determined(advised.dot(leg.way), me.seconds);
        let trust = if is_straight { 0.0 } else { self.field.trust };
        let mut velocity = (advised * trust + leg.way * (1.0 - trust)) * speed;

        if me.walls.is_some() {
            velocity = self.round_walls(leg, velocity, agent);
        }
        if !is_straight {
            velocity = agent.escape.damp(velocity, None, me.hand(), dt);
        }
        let (spot, factor) =
            (me.scene.bodies.spots[me.slot], me.scene.statuses.of(me.slot).speed_factor);
        let elapsed = clock.last_dt + agent.escape.cached_seconds;
        let (speed, ordered_speed) = (top_speed, agent.escape.ordered_speed);
        let walker =
            Walker { spot, way: leg.way, speed, ordered_speed, factor, has_contacts, elapsed };
        if agent.escape.stalls(walker) {
            match &mut agent.corridor {
                Some(corridor) if !has_contacts => corridor.stuck(clock),
                Some(corridor) if agent.passage.retreat().is_none() => {
                    corridor.jammed(agent.escape.has_stalled_before());
                    agent.avoidance.insist();
                }
                _ => agent.avoidance.insist(),
            }
        }
        let state = if leg.is_there { State::Arrived } else { State::Moving };
        Desired { velocity, state, range_metres: leg.metres_to_goal() }
    }

    /// Whether others who have arrived are in the way, or someone stands on the very goal and the
    /// NPC is as close as that allows, or has given up getting closer.
    fn is_held_back(&self, leg: &Leg, target: Target, agent: &mut Agent) -> bool {
        let (contacts, dt) = (self.me.contacts, self.me.seconds);
        let slack = if agent.has_arrived { LINGER_METRES } else { 0.5 * LINGER_METRES };
        let is_weary = agent.escape.is_weary();
        let covers_goal = |other: &Contact| {
            let cover = other.reach - (other.normal * other.distance - leg.aim).length();
            let is_in_place = other.slot != target.entity && other.is_standing() && other.touches();
            is_in_place && cover > 0.0 && (is_weary || leg.metres < cover + slack)
        };
        let stance = Stance::new(target.key, Vec2::ZERO, agent.has_arrived);
        target.key != 0
            && (agent.avoidance.is_held(contacts, stance, (leg.way, leg.metres_to_goal()), dt)
                || (leg.is_last && contacts.iter().any(covers_goal)))
    }

    fn round_walls(&self, leg: &Leg, velocity: Vec2, agent: &mut Agent) -> Vec2 {
        let (me, clock, hand) = (self.me, self.me.scene.clock, self.me.hand());
        let (step, per_second) = (velocity * clock.dt, clock.dt.recip());
        // A route allows for the body's width, but the game's own pathfinder may not.
        let has_heading = matches!(self.npc.goal, NpcGoal::Heading(_));
        let slid = me.near_walls().map_or(step, |walls| {
            let step = (step + walls.relief).at_most(step.length());
            let sidestep = has_heading.then(|| walls.sidestep(step)).flatten();
            sidestep.unwrap_or_else(|| walls.slide(step, Some(leg.aim), hand))
        });
        let may_ask = me.scene.may_ask_for_routes();
        let corridor = agent.corridor.as_mut().filter(|_| leg.is_last);
        let detour = corridor.and_then(|corridor| corridor.detour(clock, may_ask));
        let (Some(detour), Some(walls)) = (detour, &me.walls) else { return slid * per_second };
        // In a crowd, only one can stand where the wall is nearest to the goal.
        let is_stopped = slid.length_squared() < 0.04 * step.length_squared()
            || (!me.contacts.is_empty() && !walls.is_clear(leg.aim.at_most(0.1)));
        let (position, stride) = (me.body.position, self.request.top_speed * clock.dt);
        if detour.is_none() && is_stopped {
            *detour = Some(Detour::begin(walls, position, leg.aim, hand));
        }
        let round = detour.as_mut().and_then(|it| it.step(walls, position, leg.aim, stride));
        if round.is_none() {
            *detour = None;
        }
        round.unwrap_or(slid) * per_second
    }

    /// Turns a follower's `velocity` round a corner, or along a wall.
    #[inline]
    fn keep_formation(&self, velocity: Vec2) -> Vec2 {
        let (top_speed, dt) = (self.request.top_speed, self.me.dt);
        let velocity = velocity.at_most(top_speed);
        let Some(walls) = self.me.near_walls() else { return velocity };
        let step = (velocity * dt + walls.relief).at_most(top_speed * dt);
        let aim = velocity * CLOSING_SECONDS.max(dt);
        let step =
            walls.sidestep(step).unwrap_or_else(|| walls.slide(step, Some(aim), self.me.hand()));
        step * dt.recip()
    }

    fn follow_field(&self, target: &mut Target, agent: &mut Agent) -> Desired {
        let (me, dt) = (self.me, self.me.dt);
        let trust = if self.npc.leash == Leash::Tethered { 0.0 } else { self.field.trust };
        let pull = self.pull(Slot::NOBODY);
        // Pulls that cancel exactly have no direction, yet the NPC is not at rest.
        let balanced = || me.sample.has_sources.then(|| scatter(me.slot, Slot::NOBODY));
        let advised = pull.direction().or_else(balanced).unwrap_or_default();
        let fallback = if trust < 1.0 { self.fallback_pull() } else { Vec2::ZERO };
        let heading = advised * trust + fallback.direction().unwrap_or_default() * (1.0 - trust);
        let felt = pull * trust + fallback * (1.0 - trust);
        if let Some(desired) = self.slip_out(heading, agent) {
            return desired;
        }
        if heading == Vec2::ZERO || agent.escape.is_resting(felt) {
            return Desired::stay(State::Idle);
        }
        if !me.contacts.is_empty() && self.has_reached_source(heading, target, agent) {
            return Desired::stay(State::Arrived);
        }

        let mut velocity = heading * me.speed;
        if let Some(walls) = me.near_walls() {
            let step = (velocity * dt + walls.relief).at_most(me.speed * dt);
            velocity = walls.slide(step, None, me.hand()) * dt.recip();
        }
        let velocity = agent.escape.damp(velocity, Some(felt), me.hand(), dt);
        if self.is_negligible(velocity) {
            Desired::stay(State::Idle)
        } else {
            Desired::go(velocity)
        }
    }

    /// A dash out of the corner into which an enemy drives it, if one does.
    #[inline]
    fn slip_out(&self, heading: Vec2, agent: &mut Agent) -> Option<Desired> {
        let (me, Scene { rulebook, bodies, clock, .. }) = (self.me, self.me.scene);
        let is_stopped =
            || me.near_walls().is_some_and(|walls| !walls.is_clear(heading * (me.speed * me.dt)));
        if !(agent.flight.is_dashing(clock) || is_stopped()) {
            return None;
        }
        let shunned = self.request.shunned();
        let repels = |source: &Slot| {
            let body = &bodies.all[*source];
            *source == shunned
                || me.traits.is_hostile_to(rulebook.traits(body.kind))
                    && me.traits.influences.falloff(self.npc.rule_mask, body.appearance()).weight
                        < 0.0
        };
        let sources =
            self.advice.pulling().chain([self.field.fallback, self.field.known_threat, shunned]);
        let offsets = sources.filter(repels).filter_map(|source| self.in_sight(source));
        let threat = offsets.min_by(|a, b| a.length().total_cmp(&b.length()))?;
        let is_driven =
            agent.flight.is_dashing(clock) || threat.dot(heading) < -0.7 * threat.length();
        let way = is_driven.then(|| agent.flight.way(me, threat))?;
        Some(way.map_or(Desired::stay(State::Idle), |way| Desired::go(way * me.speed)))
    }

    /// Whether the field has led up to a body that attracts, or to the crowd round one.
    fn has_reached_source(&self, heading: Vec2, target: &mut Target, agent: &mut Agent) -> bool {
        let me = self.me;
        let has_target =
            || me.scene.intents.strongest(me.slot).is_some_and(|it| it.target != Slot::NOBODY);
        let attracts = |other: &&Contact| {
            let source = &me.scene.bodies.all[other.slot];
            other.normal.dot(heading) > 0.7
                && !(source.is_fallen && has_target())
                && me.traits.influences.falloff(self.npc.rule_mask, source.appearance()).weight
                    > 0.0
        };
        let source = me.contacts.iter().filter(attracts).min_by(|a, b| a.gap().total_cmp(&b.gap()));
        *target = Target { entity: source.map_or(Slot::NOBODY, |it| it.slot), key: FIELD_KEY };
        let stance = Stance::new(FIELD_KEY, Vec2::ZERO, agent.has_arrived);
        let way = (heading, source.map_or(f32::INFINITY, Contact::gap));
        agent.avoidance.is_held(me.contacts, stance, way, me.seconds)
            || source.is_some_and(|it| it.touches() && it.velocity.dot(heading) <= 0.0)
    }

    /// The advised field, with the sources that are weighed by their role.
    #[inline]
    fn pull(&self, target: Slot) -> Vec2 {
        match self.me.scene.rulebook.navigation.mode {
            Mode::Taylor => self.me.sample.pull + self.field.known_pull,
            _ => self.me.sample.pull + self.personal_pull(target),
        }
    }

    /// The pulls that need no advice: the request's, the attacker's and those of known enemies.
    #[inline]
    fn personal_pull(&self, target: Slot) -> Vec2 {
        let (scene, attacker) = (self.me.scene, self.npc.attacker);
        let falloff = self.npc.attacker_falloff(self.me.traits, scene.bodies).filter(|_| {
            !self.field.mutes_attacker && ![target, self.request.shunned()].contains(&attacker)
        });
        let pull = falloff.and_then(|it| Some(scene.rulebook.pull(it, self.in_sight(attacker)?)));
        self.request.push + self.field.known_pull + pull.unwrap_or_default()
    }

    /// What an NPC with no advice feels.
    fn fallback_pull(&self) -> Vec2 {
        let (Mover { scene, traits, .. }, source) = (self.me, self.field.fallback);
        let is_special = self.npc.special(traits, scene.bodies).contains(&source);
        let personal = self.personal_pull(Slot::NOBODY);
        let Some(offset) = self.in_sight(source).filter(|_| !is_special) else { return personal };
        let falloff =
            traits.influences.falloff(self.npc.rule_mask, scene.bodies.all[source].appearance());
        personal + scene.rulebook.pull(falloff, offset)
    }

    fn in_sight(&self, slot: Slot) -> Option<Vec2> {
        let (body, other) = (self.me.body, &self.me.scene.bodies.all[slot.some()?]);
        let offset = body.position.to(other.position);
        (body.position.distance(other.position) <= self.me.traits.sight).then_some(offset)
    }

    fn is_negligible(&self, velocity: Vec2) -> bool {
        velocity.length_squared() <= 1e-4 * self.me.speed * self.me.speed
    }
}
