//! One NPC's tick: from its purpose and the field to a wish, and through the reflexes to an order.

use npcgrid_protocol::law::Law;
use npcgrid_protocol::{JobId, Vec2};

use super::contact::{Contact, Quarry, Stance};
use super::crowd::Crowd;
use super::cruise::Cruise;
use super::leash::Leash;
use super::purpose::Purpose;
use super::sense::{Basis, Sensed};
use super::walls::{Footing, Walls};
use super::{Scene, scatter};
use crate::order::{Source, State};
use crate::pack::Duty;
use crate::route::Router;
use crate::rules::{Mode, Traits};
use crate::world::{Body, Memory, Mind, Slot};

/// How long the change from advice to the fallback takes, or back.
const FADE_SECONDS: f32 = 0.5;
/// The quarry of all who follow the field to a body.
const FIELD_QUARRY: Quarry = 1 << 30;

/// What an NPC has decided, in metres.
pub(super) struct Decision {
    pub(super) velocity: Vec2,
    pub(super) state: State,
    pub(super) source: Source,
    pub(super) target: Slot,
    pub(super) stance: Stance,
    pub(super) cruise: Option<Cruise>,
}

pub(super) struct Pilot<'a> {
    pub(super) scene: &'a Scene<'a>,
    pub(super) router: &'a mut Router,
    pub(super) mind: &'a mut Mind,
    pub(super) memory: &'a mut Memory,
    pub(super) body: &'a Body,
    pub(super) traits: &'a Traits,
    pub(super) duty: Option<&'a Duty>,
    pub(super) contacts: &'a [Contact],
    /// The job of its field advice, and whether that includes its goal.
    pub(super) job: JobId,
    pub(super) includes_goal: bool,
    // What it finds out along the way.
    pub(super) walls: Option<Walls<'a>>,
    pub(super) has_course: bool,
    /// That of its goal.
    pub(super) law: Law,
    /// The most that it means to go at. It may still dodge at its kind's speed.
    pub(super) top_speed: f32,
    pub(super) ignores_field: bool,
    pub(super) target: Slot,
    pub(super) quarry: Quarry,
    /// A goal that it flees from, whose pull is in `personal`.
    pub(super) shunned: Slot,
    pub(super) personal: Vec2,
    pub(super) route_source: Option<(Source, JobId)>,
}

/// A velocity before other bodies are minded.
pub(super) struct Wish {
    pub(super) velocity: Vec2,
    pub(super) state: State,
    pub(super) range_metres: f32,
}

impl Wish {
    pub(super) fn stay(state: State) -> Self {
        Self { velocity: Vec2::ZERO, state, range_metres: 0.0 }
    }
}

impl Pilot<'_> {
    #[inline]
    pub(super) fn decide(mut self, sensed: &Sensed) -> Decision {
        self.drop_dead_links();
        self.adjust_trust(sensed);
        let (dt, mut near_walls) = (self.scene.clock.dt, None);
        if let Some(floor) = self.scene.terrain.layer(self.body.layer) {
            let (position, Traits { radius, speed, .. }) = (self.body.position, self.traits);
            self.walls = Walls::roomy(floor, position, *radius, speed * dt);
            if self.walls.is_none() {
                match Footing::of(floor, position, *radius) {
                    Footing::Free(walls) => self.walls = Some(walls),
                    Footing::Caught(step) => return self.break_free(step, sensed),
                    Footing::Stranded => return self.break_free(Vec2::ZERO, sensed),
                }
                near_walls = self.walls.filter(|walls| !walls.has_room(speed * dt));
            }
        }
        let purpose = self.purpose();
        let mut wish = match purpose {
            Purpose::Stay(state) => Wish::stay(state),
            Purpose::Free => self.follow_field(sensed, near_walls.as_ref()),
            Purpose::Go(errand) => self.run_errand(&errand, sensed, near_walls.as_ref()),
            Purpose::Keep(velocity) => {
                let velocity = velocity.at_most(self.top_speed);
                let velocity = near_walls.map_or(velocity, |walls| self.skirt(velocity, &walls));
                Wish { velocity, state: State::Moving, range_metres: f32::INFINITY }
            }
        };
        if self.mind.leash == Leash::Tethered && wish.state == State::Moving {
            wish.velocity = self.fenced(wish.velocity);
            if self.is_negligible(wish.velocity) {
                wish = Wish::stay(State::Idle);
            }
        }
        (self.mind.resolve.heading, self.mind.wish) = (wish.velocity, wish.velocity);
        self.mind.arrived = wish.state == State::Arrived;

        let mut stance = Stance::new(self.quarry, wish.velocity, self.mind.arrived);
        let velocity = self.mind_the_crowd(&wish, near_walls.as_ref(), &mut stance);
        let velocity = near_walls.map_or(velocity, |walls| walls.clip(velocity * dt) * dt.recip());
        let state = match wish.state {
            State::Moving if self.mind.leash == Leash::Returning => State::Returning,
            State::Idle if velocity != Vec2::ZERO => State::Moving,
            state => state,
        };
        let cruise = match wish.state {
            State::Moving if near_walls.is_none() => self.cruise(&purpose, sensed),
            State::Idle | State::Arrived if velocity == Vec2::ZERO => self.doze(&purpose, sensed),
            _ => None,
        };
        let source = self.source(sensed);
        Decision { velocity, state, source, target: self.target, stance, cruise }
    }

    #[cold]
    fn break_free(self, step: Vec2, sensed: &Sensed) -> Decision {
        let velocity = (step * self.scene.clock.dt.recip()).at_most(self.traits.speed);
        let state = if velocity == Vec2::ZERO { State::Idle } else { State::Moving };
        let (source, stance) = (self.source(sensed), Stance::new(0, velocity, false));
        Decision { velocity, state, source, target: Slot::NOBODY, stance, cruise: None }
    }

    /// Where its field advice came from, unless it needs none.
    #[inline]
    fn field_source(&self, sensed: &Sensed) -> Option<Source> {
        match (sensed.basis, self.scene.rulebook.navigation.mode) {
            (Basis::WORKER, _) => Some(Source::Worker),
            (Basis::LOCAL, _) => Some(Source::Local),
            (Basis::STALE, _) | (_, Mode::Classic) => Some(Source::Fallback),
            (_, Mode::Exact) => None,
            _ => self.mind.needs_advice.then_some(Source::Fallback),
        }
    }

    /// The trust that it fades towards.
    #[inline]
    pub(super) fn due_trust(&self, sensed: &Sensed) -> f32 {
        f32::from(self.field_source(sensed) != Some(Source::Fallback))
    }

    #[inline]
    fn adjust_trust(&mut self, sensed: &Sensed) {
        let aim = self.due_trust(sensed);
        if self.mind.trust != aim {
            // One that stands has no heading to keep smooth.
            let stands = self.mind.resolve.heading == Vec2::ZERO;
            let most = if stands { 1.0 } else { self.scene.clock.dt / FADE_SECONDS };
            self.mind.trust += (aim - self.mind.trust).clamp(-most, most);
        }
    }

    #[inline]
    fn source(&self, sensed: &Sensed) -> Source {
        match (self.field_source(sensed), self.route_source) {
            _ if self.scene.rulebook.navigation.mode == Mode::Classic => Source::Fallback,
            (Some(Source::Fallback), _) | (_, Some((Source::Fallback, _))) => Source::Fallback,
            (Some(field), Some((_, job))) if self.job > job => field,
            (_, Some((source, _))) | (Some(source), None) => source,
            (None, None) => Source::Local,
        }
    }

    /// The advised field, with the sources that are weighed by their role.
    #[inline]
    pub(super) fn pull(&self, sensed: &Sensed) -> Vec2 {
        match self.scene.rulebook.navigation.mode {
            Mode::Taylor => sensed.pull,
            _ => sensed.pull + self.personal_pull(),
        }
    }

    /// The pulls of its attacker and of a goal that it flees from, which need no advice.
    #[inline]
    fn personal_pull(&self) -> Vec2 {
        let (rulebook, mut pull) = (self.scene.rulebook, self.personal);
        if let Some(law) = self.mind.attacker_law(self.traits, self.scene.bodies)
            && ![self.target, self.shunned].contains(&self.mind.attacker)
        {
            pull +=
                self.in_sight(self.mind.attacker).map_or(Vec2::ZERO, |at| rulebook.pull(law, at));
        }
        pull
    }

    fn in_sight(&self, slot: Slot) -> Option<Vec2> {
        let other = &self.scene.bodies.all[slot.some()?];
        let offset = self.body.position.to(other.position);
        (other.layer == self.body.layer && offset.length() <= self.traits.sight).then_some(offset)
    }

    /// The side that this NPC takes when nothing else decides.
    #[inline]
    pub(super) fn hand(&self) -> f32 {
        if self.mind.slot.0 & 1 == 0 { 1.0 } else { -1.0 }
    }

    fn follow_field(&mut self, sensed: &Sensed, walls: Option<&Walls>) -> Wish {
        let trust = if self.mind.leash == Leash::Tethered { 0.0 } else { self.mind.trust };
        let dt = self.scene.clock.dt;
        let pull = self.pull(sensed);
        // Pulls that cancel exactly have no direction, yet the NPC is not at peace.
        let balanced = || sensed.has_sources.then(|| scatter(self.mind.slot, Slot::NOBODY));
        let advised = pull.direction().or_else(balanced).unwrap_or_default();
        let instinct = if trust < 1.0 { self.instinct() } else { Vec2::ZERO };
        let heading = advised * trust + instinct.direction().unwrap_or_default() * (1.0 - trust);
        let felt = pull * trust + instinct * (1.0 - trust);
        if heading == Vec2::ZERO || self.mind.resolve.is_resting(felt) {
            return Wish::stay(State::Idle);
        }
        if !self.contacts.is_empty() && self.has_reached_lure(heading) {
            return Wish::stay(State::Arrived);
        }

        let mut velocity = heading * self.traits.speed;
        if let Some(walls) = walls {
            let step = (velocity * dt + walls.relief).at_most(self.traits.speed * dt);
            velocity = walls.slide(step, None, self.hand()) * dt.recip();
        }
        let velocity = self.mind.resolve.damp(velocity, Some(felt), self.hand(), dt);
        if self.is_negligible(velocity) {
            return Wish::stay(State::Idle);
        }
        Wish { velocity, state: State::Moving, range_metres: f32::INFINITY }
    }

    fn is_negligible(&self, velocity: Vec2) -> bool {
        velocity.length_squared() <= 1e-4 * self.traits.speed * self.traits.speed
    }

    fn instinct(&self) -> Vec2 {
        let is_special =
            self.mind.special(self.traits, self.scene.bodies).contains(&self.mind.instinct);
        let offset = self.in_sight(self.mind.instinct).filter(|_| !is_special);
        let Some(offset) = offset else { return self.personal_pull() };
        let source = self.scene.bodies.all[self.mind.instinct].looks();
        let law = self.traits.influences.law(self.mind.mood, source);
        self.personal_pull() + self.scene.rulebook.pull(law, offset)
    }

    /// Whether the field has led up to a body that attracts, or to the crowd round one.
    fn has_reached_lure(&mut self, heading: Vec2) -> bool {
        let attracts = |other: &&Contact| {
            let source = self.scene.bodies.all[other.slot].looks();
            other.normal.dot(heading) > 0.7
                && self.traits.influences.law(self.mind.mood, source).weight > 0.0
        };
        self.quarry = FIELD_QUARRY;
        let lure = self.contacts.iter().filter(attracts).min_by(|a, b| a.gap().total_cmp(&b.gap()));
        self.target = lure.map_or(Slot::NOBODY, |lure| lure.slot);
        let me = Stance::new(self.quarry, Vec2::ZERO, self.mind.arrived);
        self.mind.jostle.is_held(
            self.contacts,
            me,
            (heading, lure.map_or(f32::INFINITY, Contact::gap)),
            self.scene.clock.dt,
        ) || lure.is_some_and(|lure| lure.touches() && lure.velocity.dot(heading) <= 0.0)
    }

    #[inline]
    fn mind_the_crowd(&mut self, wish: &Wish, walls: Option<&Walls>, stance: &mut Stance) -> Vec2 {
        if self.contacts.is_empty() {
            self.mind.jostle = Default::default();
            return wish.velocity;
        }
        let crowd = Crowd {
            contacts: self.contacts,
            walls: walls.or(self.walls.as_ref()),
            slot: self.mind.slot,
            radius: self.traits.radius,
            speed: self.traits.speed,
            target: self.target,
            range: wish.range_metres,
            hand: self.hand(),
            dt: self.scene.clock.dt,
        };
        self.mind.jostle.settle(&crowd, wish.velocity, stance)
    }
}
