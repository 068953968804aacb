//! Behaviour trees with priorities.
//!
//! A tree is one flat array that all the NPCs of a kind share. It holds no state: each thought runs
//! it from the root, and what has to last is on the blackboard.

mod parse;
#[cfg(test)]
mod tests;
mod words;

pub use self::parse::{MAX_TREE_BYTES, TreeError};
pub(crate) use self::words::{Action, Agent, Condition, Effect, Rate, Vocabulary};

/// The trees that are built in, by the names that the settings know them by.
pub(crate) const BUILT_IN: [(&str, Agent, &str); 4] = [
    ("mob", Agent::Mob, include_str!("../../../trees/mob.tree")),
    ("explorer", Agent::Mob, include_str!("../../../trees/explorer.tree")),
    ("pack", Agent::Pack, include_str!("../../../trees/pack.tree")),
    ("explorer-pack", Agent::Pack, include_str!("../../../trees/explorer-pack.tree")),
];

/// How strongly a branch claims its agent. Zero is a branch that nobody tagged.
pub(crate) type Priority = u8;

/// What a tree can ask of whoever runs it, and do to it.
pub(crate) trait Thinker {
    /// `node` tells one draw of chance from another within a thought.
    fn holds(&mut self, condition: Condition, node: usize) -> bool;
    fn perform(&mut self, effect: Effect);
    /// Whether there is anything to do `action` to: an enemy to flee, or a pack to leave.
    fn can(&mut self, action: Action) -> bool;
}

/// The action in which a run ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Choice {
    pub(crate) action: Action,
    pub(crate) priority: Priority,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Step {
    Selector,
    Sequence,
    /// Succeeds if the condition's answer is this one.
    Test(Condition, bool),
    Effect(Effect),
    Action(Action),
}

/// Nodes are in the order of the file, so a node's children follow it.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Node {
    step: Step,
    /// Its own, or else that of the nearest node above it that has one.
    priority: Priority,
    /// The highest priority in its branch.
    ceiling: Priority,
    /// The index after its branch.
    end: u16,
}

enum Outcome {
    Failure,
    Success,
    Chosen(Choice),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tree {
    nodes: Box<[Node]>,
    patrols: Vec<Patrol>,
}

/// Points in world units from an NPC's home, as seen from above.
type Patrol = Box<[[f32; 2]]>;

impl Tree {
    /// The points of one of its [patrols](Action::Patrol).
    pub(crate) fn patrol(&self, index: u16) -> Option<&[[f32; 2]]> {
        self.patrols.get(usize::from(index)).map(|points| &**points)
    }

    /// Whether it tests what the enemy is expected to do.
    pub(crate) fn reads_predictions(&self) -> bool {
        let reads =
            |step| matches!(step, Step::Test(Condition::Expects(_) | Condition::Response(_), _));
        self.nodes.iter().any(|node| reads(node.step))
    }

    /// Runs to the first action that can be done. Branches that are tagged below `floor`, the
    /// priority on the blackboard, fail without being looked at.
    pub(crate) fn run(&self, thinker: &mut impl Thinker, floor: Priority) -> Option<Choice> {
        match self.visit(0, thinker, floor) {
            Outcome::Chosen(choice) => Some(choice),
            Outcome::Failure | Outcome::Success => None,
        }
    }

    fn visit(&self, index: usize, thinker: &mut impl Thinker, floor: Priority) -> Outcome {
        let Node { step, priority, ceiling, end } = self.nodes[index];
        if priority != 0 && ceiling < floor {
            return Outcome::Failure;
        }
        let outcome = |succeeds| if succeeds { Outcome::Success } else { Outcome::Failure };
        match step {
            Step::Test(condition, wanted) => outcome(thinker.holds(condition, index) == wanted),
            Step::Effect(effect) => {
                thinker.perform(effect);
                Outcome::Success
            }
            Step::Action(action) if thinker.can(action) => {
                Outcome::Chosen(Choice { action, priority })
            }
            Step::Action(_) => Outcome::Failure,
            Step::Selector | Step::Sequence => {
                let (is_sequence, mut child) = (step == Step::Sequence, index + 1);
                while child < end.into() {
                    match (self.visit(child, thinker, floor), is_sequence) {
                        (Outcome::Success, true) | (Outcome::Failure, false) => {}
                        (outcome, _) => return outcome,
                    }
                    child = self.nodes[child].end.into();
                }
                outcome(is_sequence)
            }
        }
    }
}
