//! One thought of one party: the pack's tree, and then each member's. It changes nothing.

use super::blackboard::{Blackboard, Command, Sighting};
use super::store::Party;
use super::surroundings::{Surroundings, is_in_leash};
use super::{Context, MAX_PACK_SIZE, strength};
use crate::order::Conduct;
use crate::rules::PackRules;
use crate::rules::tree::{Action, Agent, Choice, Condition, Effect, Rate, Thinker};
use crate::slot::Slot;
use crate::world::EntityRef;

/// A party that is attacking goes on until its odds are this much worse than it needed to begin.
const PERSISTENCE: f32 = 0.9;

/// What a party has made up its mind to.
#[derive(Debug)]
pub(super) struct Resolution {
    pub(super) board: Blackboard,
    /// For each member, what it does of its own accord, and the enemy that it then has in mind.
    pub(super) own: [Option<(Action, Option<EntityRef>)>; MAX_PACK_SIZE],
    /// The enemy against which the party calls for help.
    pub(super) call: Option<Sighting>,
    /// The head of a party that it sets off to join.
    pub(super) joins: Option<Slot>,
}

struct Thought<'a> {
    cx: &'a Context<'a>,
    around: &'a Surroundings,
    rules: &'a PackRules,
    party: &'a Party,
    /// The time since its last thought, over which chances are drawn.
    seconds: f32,
    heard: Option<Sighting>,
    /// Whose tree is running. The pack's runs on its leader.
    agent: (Agent, Slot),
    has_news: bool,
    // Found when they are first asked for.
    friend: Option<Option<Slot>>,
    odds: Option<(Slot, f32)>,
    resolution: Resolution,
}

/// Runs the trees of `party`, which has `board` and last thought `seconds` ago.
pub(super) fn think(
    cx: &Context,
    around: &Surroundings,
    party: &Party,
    board: Blackboard,
    seconds: f32,
) -> Resolution {
    let mut thought = Thought {
        cx,
        around,
        rules: cx.rules(party[0]),
        party,
        seconds,
        heard: around.listen(cx, party[0]),
        agent: (Agent::Mob, party[0]),
        has_news: false,
        friend: None,
        odds: None,
        resolution: Resolution { board, own: [None; MAX_PACK_SIZE], call: None, joins: None },
    };
    thought.run_trees();
    // Or those who saw an enemy would each act alone until the pack's next thought.
    if thought.has_news {
        (thought.resolution.call, thought.resolution.joins) = (None, None);
        thought.run_trees();
    }
    thought.resolution
}

impl Thought<'_> {
    fn run_trees(&mut self) {
        let (rules, party) = (self.rules, self.party);
        if self.is_pack() {
            self.agent = (Agent::Pack, party[0]);
            if let Some(Choice { action, priority }) = rules.pack_tree.run(self, 0) {
                let conduct = self.commit(action).unwrap_or(Conduct::Wandering);
                let (when, sighting) = (self.cx.clock.stamp, self.sighting());
                let board = &mut self.resolution.board;
                board.command = Some(Command { conduct, priority, when });
                if matches!(conduct, Conduct::Seeking | Conduct::Fleeing) {
                    board.sighting = sighting;
                }
            }
        }
        let floor = self.resolution.board.priority();
        for (index, &slot) in party.iter().enumerate() {
            self.agent = (Agent::Mob, slot);
            let choice = rules.mob_tree.run(self, floor);
            let choice = choice.filter(|choice| !self.is_pack() || choice.priority > floor);
            self.resolution.own[index] = choice.map(|Choice { action, .. }| {
                self.commit(action);
                (action, self.sighting().map(|sighting| sighting.enemy))
            });
        }
    }

    /// Notes whom a `join` or a `merge` is with, and returns the conduct of any other action.
    fn commit(&mut self, action: Action) -> Option<Conduct> {
        match action {
            Action::Behave(conduct) => return Some(conduct),
            Action::Join if !self.is_joining() => self.resolution.joins = self.friend(),
            Action::Join | Action::Leave => {}
        }
        None
    }

    fn is_pack(&self) -> bool {
        self.party.len() > 1
    }

    fn is_joining(&self) -> bool {
        self.cx.store.mobs[self.party[0]].plans.joining.is_some()
    }

    /// Those whom a condition is about: the whole pack, or the one mob.
    fn subjects(&self) -> &[Slot] {
        match &self.agent {
            (Agent::Pack, _) => self.party,
            (Agent::Mob, slot) => std::slice::from_ref(slot),
        }
    }

    /// The enemy that the agent itself knows of. A pack knows only what is on its blackboard.
    fn own_sighting(&self) -> Option<Sighting> {
        match self.agent {
            (Agent::Pack, _) => self.resolution.board.sighting,
            (Agent::Mob, slot) => self.cx.store.mobs[slot].sighting,
        }
    }

    fn sighting(&self) -> Option<Sighting> {
        self.own_sighting().or(self.resolution.board.sighting).or(self.heard)
    }

    fn conduct(&self) -> Option<Conduct> {
        match self.agent {
            (Agent::Pack, _) => Some(self.resolution.board.conduct()),
            (Agent::Mob, slot) => self.cx.intent(slot).reason.conduct,
        }
    }

    fn friend(&mut self) -> Option<Slot> {
        *self.friend.get_or_insert_with(|| self.around.friend(self.cx, self.party))
    }

    fn is_stronger(&mut self, needed: f32) -> bool {
        let Some(enemy) = self.sighting().map(|sighting| sighting.enemy.slot) else { return true };
        let known = self.odds.filter(|&(its, _)| its == enemy).map(|(_, odds)| odds);
        let odds = known.unwrap_or_else(|| strength::odds(self.cx, self.around, self.party, enemy));
        self.odds = Some((enemy, odds));
        odds > needed * if self.conduct() == Some(Conduct::Seeking) { PERSISTENCE } else { 1.0 }
    }

    fn happens(&self, rate: Rate, seconds: f32, node: usize) -> bool {
        let (agent, slot) = self.agent;
        rate.happens(seconds, self.cx.draw(slot, 1 + 2 * node as u32 + agent as u32))
    }
}

impl Thinker for Thought<'_> {
    fn holds(&mut self, condition: Condition, node: usize) -> bool {
        let (cx, rules, slot, size) = (self.cx, self.rules, self.agent.1, self.party.len());
        let mobs = &cx.store.mobs;
        let may_grow = size < rules.max_size;
        match condition {
            Condition::EnemyNear => self.own_sighting().is_some(),
            Condition::Attacked => self.subjects().iter().any(|&slot| mobs[slot].struck.is_some()),
            Condition::HelpCalled => self.heard.is_some(),
            Condition::FriendNear => may_grow && self.friend().is_some(),
            Condition::Stronger(odds) => self.is_stronger(odds.unwrap_or(rules.odds)),
            Condition::InPack => self.is_pack(),
            Condition::Leader => self.is_pack() && slot == self.party[0],
            Condition::SizeAtLeast(least) => size >= least.into(),
            Condition::HealthBelow(share) => {
                let healths = self.subjects().iter().map(|&slot| cx.world.loadouts.health(slot));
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
                let free = cx.clock.seconds_since(mobs[slot].joined) - rules.min_stay_seconds;
                self.is_pack()
                    && free >= 0.0
                    && self.happens(rules.leave_rate, free.min(self.seconds), node)
            }
        }
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Notify => {
                if let Some(news) = self.own_sighting().or(self.heard).filter(|_| self.is_pack()) {
                    self.has_news |= self.resolution.board.post(news, self.cx.clock);
                }
            }
            Effect::CallForHelp => self.resolution.call = self.resolution.call.or(self.sighting()),
        }
    }

    fn can(&mut self, action: Action) -> bool {
        let (cx, (agent, slot)) = (self.cx, self.agent);
        match action {
            Action::Behave(Conduct::Seeking) => self.sighting().is_some_and(|sighting| {
                sighting.is_chase
                    || is_in_leash(cx, slot, cx.bodies.all[sighting.enemy.slot].position)
            }),
            Action::Behave(Conduct::Fleeing) => self.sighting().is_some(),
            Action::Behave(_) => true,
            Action::Join => {
                self.is_pack() == (agent == Agent::Pack)
                    && (self.is_joining() || self.friend().is_some())
            }
            Action::Leave => self.is_pack(),
        }
    }
}
