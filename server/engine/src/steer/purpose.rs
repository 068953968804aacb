//! What an NPC's goal and route ask of it on this tick.

use npcgrid_protocol::{Priority, Vec2};

use super::Scene;
use super::contact::{MARGIN_METRES, Quarry};
use super::course::{Course, Guidance, Traveller};
use super::pilot::Pilot;
use super::walls::Footing;
use crate::order::State;
use crate::position::Position;
use crate::rules::{Mode, Role};
use crate::world::{Aim, Slot};

/// An NPC this close to where it stops has arrived.
const ARRIVAL_METRES: f32 = 0.05;
/// One that has arrived stays so until it is this far off.
pub(super) const LINGER_METRES: f32 = 0.3;
/// A goal entity this close to the middle of an open cell counts as in it, since a game's bodies
/// may brush its walls.
const BRUSH_METRES: f32 = 0.8;

pub(super) enum Purpose {
    /// It has no goal to go to, and follows the field.
    Free,
    Stay(State),
    Go(Errand),
    /// It keeps formation at this velocity or its top speed, and heeds no field.
    Keep(Vec2),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Errand {
    /// The offset to the point that it heads for now.
    pub(super) aim: Vec2,
    /// The unit vector along `aim`.
    pub(super) way: Vec2,
    /// The goal's pull along `way`.
    pub(super) strength: f32,
    /// How far it can go before it has to turn or stop.
    pub(super) leg_metres: f32,
    /// Whether the leg ends at the goal.
    pub(super) is_last: bool,
    /// Whether it has arrived, and is only keeping pace.
    pub(super) is_there: bool,
    /// How fast the goal is moving away.
    pub(super) receding: f32,
}

impl Errand {
    pub(super) fn along(way: Vec2, strength: f32) -> Self {
        let (aim, leg_metres) = (way * Aim::HEADING_METRES, f32::INFINITY);
        Self { aim, way, strength, leg_metres, is_last: false, is_there: false, receding: 0.0 }
    }
}

impl Pilot<'_> {
    /// Lets go of a goal, an attacker or an instinct that is gone, before its slot can be reused.
    #[inline]
    pub(super) fn drop_dead_links(&mut self) {
        let bodies = self.scene.bodies;
        let is_gone = |slot: Slot| slot != Slot::NOBODY && !bodies.all[slot].is_alive();
        if matches!(self.mind.aim, Aim::Entity(slot) if is_gone(slot)) {
            self.mind.aim = Aim::None;
            self.forget_course();
        }
        let mind = &mut *self.mind;
        if is_gone(mind.instinct) {
            mind.instinct = Slot::NOBODY;
        }
        if mind.attacker != Slot::NOBODY {
            let memory = self.scene.rulebook.navigation.attacker_memory_seconds;
            if is_gone(mind.attacker)
                || self.scene.clock.seconds_since(self.memory.attacked) > memory
            {
                mind.attacker = Slot::NOBODY;
            }
        }
    }

    #[inline]
    pub(super) fn purpose(&mut self) -> Purpose {
        if let Some(purpose) = self.traits.leash.and_then(|leash| self.mind_the_leash(leash)) {
            return purpose;
        }
        if let Some(tactic) = self.scene.bindings.tactic(self.mind.slot, self.scene.arena()) {
            return self.fight(tactic);
        }
        let (goal, target) = match self.mind.aim {
            Aim::None => return self.duty.map_or(Purpose::Free, |duty| self.roam(duty)),
            Aim::Heading(way) => {
                let law = self.traits.influences.goal_law(self.mind.mood, None);
                let pull = self.scene.rulebook.pull(law, way * Aim::HEADING_METRES);
                return Purpose::Go(Errand::along(way, pull.dot(way)));
            }
            Aim::Point(point) => (point, Slot::NOBODY),
            Aim::Entity(slot) => {
                let goal = &self.scene.bodies.all[slot];
                if goal.layer != self.body.layer {
                    return Purpose::Stay(State::Unreachable);
                }
                (goal.position, slot)
            }
        };
        let (Scene { rulebook, bodies, .. }, sight) = (*self.scene, self.traits.sight);
        let (law, to_goal) =
            (self.mind.goal_law(target, self.traits, bodies), self.body.position.to(goal));
        if law.weight < 0.0 {
            self.shunned = target;
            self.personal += rulebook.pull_in_sight(law, to_goal, sight);
            return Purpose::Free;
        }
        let distance = to_goal.length();
        self.law = law;
        self.travel(goal, target, (to_goal, distance), rulebook.goal_strength(law, distance, sight))
    }

    pub(super) fn forget_course(&mut self) {
        if let Some(course) = &mut self.memory.course {
            course.reset(self.mind.slot, self.router);
        }
    }

    #[inline]
    pub(super) fn travel(
        &mut self,
        goal: Position,
        target: Slot,
        (to_goal, distance): (Vec2, f32),
        strength: f32,
    ) -> Purpose {
        (self.target, self.quarry) = (target, quarry(goal, target));
        match self.guidance(goal, target) {
            Guidance::Goal => {}
            Guidance::Wait => return Purpose::Stay(State::Idle),
            Guidance::Unreachable => return Purpose::Stay(State::Unreachable),
            Guidance::Via(point) => {
                let aim = self.body.position.to(point);
                let errand = Errand::along(aim.direction().unwrap_or_default(), strength);
                return Purpose::Go(Errand { aim, leg_metres: aim.length(), ..errand });
            }
        }

        let way = if distance > 0.0 { to_goal * distance.recip() } else { Vec2::ZERO };
        let (mut leg_metres, mut receding) = (distance, 0.0);
        if target != Slot::NOBODY {
            let mark = &self.scene.bodies.marks[target];
            let traits = self.scene.rulebook.traits(mark.kind);
            if traits.has_body() {
                leg_metres -= traits.radius + self.traits.radius + 2.0 * MARGIN_METRES;
            }
            receding = mark.drift_at(self.scene.clock.stamp).velocity().dot(way).max(0.0);
        }
        let close_enough = if self.mind.arrived { LINGER_METRES } else { ARRIVAL_METRES };
        let is_in_corner = || {
            self.walls.is_some_and(|walls| {
                distance <= walls.corner_metres() + close_enough - ARRIVAL_METRES
                    && walls.leads_to(to_goal)
                    && (self.mind.arrived || !walls.is_clear(way * ARRIVAL_METRES))
            })
        };
        let is_in_touch = || self.memory.course.as_ref().is_none_or(|course| course.is_direct());
        let is_there = leg_metres <= close_enough + receding * self.scene.clock.dt && is_in_touch();
        // It keeps pace with a goal that moves on, rather than stop and start.
        if (is_there && (receding == 0.0 || leg_metres <= 0.0)) || is_in_corner() {
            return Purpose::Stay(State::Arrived);
        }
        let leg_metres = if leg_metres > 0.0 { leg_metres } else { distance };
        Purpose::Go(Errand {
            aim: to_goal,
            way,
            strength,
            leg_metres,
            is_last: true,
            is_there,
            receding,
        })
    }

    #[inline]
    fn guidance(&mut self, mut goal: Position, target: Slot) -> Guidance {
        let Some(walls) = &self.walls else { return Guidance::Goal };
        if target != Slot::NOBODY
            && walls.floor.is_solid(goal.cell())
            && let Footing::Caught(step) = Footing::of(walls.floor, goal, 0.0)
            && step.length() <= BRUSH_METRES
        {
            goal = goal.moved(step);
        }
        let rulebook = self.scene.rulebook;
        let hunts_player = target != Slot::NOBODY
            && rulebook.traits(self.scene.bodies.all[target].kind).role == Role::Player;
        let traveller = Traveller {
            slot: self.mind.slot,
            body: self.body,
            radius: self.traits.radius,
            speed: self.traits.speed,
            walls,
            goal,
            quarry: target,
            player: hunts_player.then(|| self.scene.bodies.all[target].id),
            priority: if hunts_player || self.mind.is_watched {
                Priority::Watched
            } else {
                Priority::Background
            },
        };
        let course = self.memory.course.get_or_insert_with(Course::boxed);
        self.has_course = true;
        let may_ask = rulebook.navigation.mode != Mode::Classic;
        let guidance = course.guide(&traveller, self.scene.clock, self.router, may_ask);
        self.route_source = course.source(self.scene.clock, rulebook.navigation.max_age_seconds);
        guidance
    }
}

#[inline]
fn quarry(goal: Position, target: Slot) -> Quarry {
    target.some().map_or_else(|| goal.digest() | 1 << 31, |slot| slot.0)
}
