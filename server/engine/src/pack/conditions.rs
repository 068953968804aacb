//! What a tree's conditions come to, for one agent of one party.

use super::thought::Thought;
use crate::ground::Ground;
use crate::order::Awareness;
use crate::position::Position;
use crate::rules::Response;
use crate::rules::tree::{Agent, Condition, Rate};
use crate::senses::{Memory, can_hit};
use crate::slot::Slot;

impl Thought<'_> {
    pub(super) fn test(&mut self, condition: Condition, node: usize) -> bool {
        let (cx, rules, slot, size) = (self.cx, self.rules, self.agent.1, self.party.len());
        let (world, unit) = (cx.world, cx.world.rulebook.world.unit as f32);
        let may_grow = size < rules.max_size;
        let enemy = || self.sighting().map(|sighting| sighting.report.place);
        let guess = || world.guess(self.sighting()?.report.enemy.slot);
        match condition {
            Condition::EnemyNear => self.own_sighting().is_some(),
            Condition::Attacked => {
                self.memories().flat_map(Memory::records).any(|it| it.struck.is_some())
            }
            Condition::HelpCalled => self.heard.is_some(),
            Condition::Awareness(awareness) => {
                self.memories()
                    .map(|it| it.awareness(world))
                    .max_by_key(|&it| urgency(it))
                    .unwrap_or(Awareness::Unaware)
                    == awareness
            }
            Condition::CanHit => self
                .memories()
                .any(|it| it.target().is_some_and(|target| can_hit(world, it.npc, target))),
            Condition::EnemyWithin(units) => {
                let is_near = |place| {
                    self.subjects().iter().any(|&it| world.distance_to(it, place) <= units / unit)
                };
                enemy().is_some_and(is_near)
            }
            Condition::HomeWithin(units) => {
                world.npc(slot).metres_from_home(cx.bodies.all[slot].position) <= units / unit
            }
            Condition::OnGround(ground) => self.is_on(cx.bodies.all[slot].position, ground),
            Condition::EnemyOnGround(ground) => {
                enemy().is_some_and(|place| self.is_on(place, ground))
            }
            Condition::Finished(action, seconds) => self.subjects().iter().any(|&mob| {
                let finished = cx.store.performances.finished(mob, action);
                finished.is_some_and(|it| {
                    cx.clock.seconds_since(it) <= seconds.unwrap_or(rules.memory_seconds)
                })
            }),
            Condition::Expects(made) => guess().is_some_and(|(guess, _)| guess.next == made),
            Condition::Response(wanted) => guess().map_or(Response::TakeHit, |it| it.1) == wanted,
            Condition::FriendNear => may_grow && self.friend().is_some(),
            Condition::Stronger(odds) => self.is_stronger(odds.unwrap_or(rules.odds)),
            Condition::InPack => self.is_pack(),
            Condition::Leader => self.is_pack() && slot == self.party[0],
            Condition::SizeAtLeast(least) => size >= least.into(),
            Condition::HealthBelow(share) => {
                let healths = self.subjects().iter().map(|&slot| world.loadouts.health(slot));
                healths.sum::<f32>() < share * self.subjects().len() as f32
            }
            Condition::Tagged(tag) => cx.bodies.all[slot].tags >> tag & 1 != 0,
            Condition::Doing(conduct) => self.conduct() == Some(conduct),
            Condition::Chance(rate) => self.happens(rate, self.seconds, node),
            Condition::WantsToJoin | Condition::WantsToMerge => {
                let rate = if self.is_pack() { rules.merge_rate } else { rules.join_rate };
                may_grow
                    && self.is_pack() == (condition == Condition::WantsToMerge)
                    && !self.is_joining()
                    && self.happens(rate, self.seconds, node)
            }
            Condition::WantsToLeave => {
                let free =
                    cx.clock.seconds_since(cx.store.mobs[slot].joined) - rules.min_stay_seconds;
                self.is_pack()
                    && free >= 0.0
                    && self.happens(rules.leave_rate, free.min(self.seconds), node)
                    && !cx.store.goals.contains_key(&self.party[0].0)
            }
        }
    }

    /// Those whom a condition is about: the whole pack, or the one mob.
    pub(super) fn subjects(&self) -> &[Slot] {
        match &self.agent {
            (Agent::Pack, _) => self.party,
            (Agent::Mob, slot) => std::slice::from_ref(slot),
        }
    }

    pub(super) fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.subjects().iter().filter_map(|&slot| self.cx.senses.memory(slot))
    }

    /// A door counts whether it is open or shut.
    fn is_on(&self, place: Position, ground: u8) -> bool {
        let grounds = &self.cx.world.rulebook.grounds;
        let found =
            self.cx.world.terrain.layer(place.layer).map_or(Ground::Open, |it| it.ground_at(place));
        let found = grounds.door(found).map_or(found, |[shut, _]| shut);
        grounds.names().nth(ground.into()).is_some_and(|(wanted, _)| wanted == found)
    }

    fn happens(&self, rate: Rate, seconds: f32, node: usize) -> bool {
        let (agent, slot) = self.agent;
        rate.happens(seconds, self.cx.draw(slot, 1 + 2 * node as u32 + agent as u32))
    }
}

/// A pack is as aware as the most aware of its members.
fn urgency(awareness: Awareness) -> u8 {
    match awareness {
        Awareness::Unaware => 0,
        Awareness::Suspicious => 1,
        Awareness::Searching => 2,
        Awareness::Alert => 3,
    }
}
