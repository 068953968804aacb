//! The words that a tree is written in.

use std::ops::RangeInclusive;

use super::Step;
use crate::order::Conduct;
use crate::rules::MAX_PACK_SIZE;

/// Whose tree it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agent {
    Mob,
    Pack,
}

/// How often something happens by chance, in a form that holds over any stretch of time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rate {
    per_second: f32,
}

impl Rate {
    /// From the chance that it happens at least once in a second.
    pub(crate) fn of_chance(chance: f32) -> Self {
        Self { per_second: -libm::log1pf(-chance) }
    }

    /// Whether it happens within `seconds`, given a `draw` that is even from 0 up to 1.
    #[inline]
    pub(crate) fn happens(self, seconds: f32, draw: f32) -> bool {
        let expected = self.per_second * seconds;
        // The first test is implied by the last, and spares most draws the exponential.
        self.per_second.is_infinite() || (draw < expected && draw < -libm::expm1f(-expected))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    EnemyNear,
    Attacked,
    HelpCalled,
    FriendNear,
    /// By these odds, or else by those of the settings.
    Stronger(Option<f32>),
    InPack,
    Leader,
    SizeAtLeast(u8),
    HealthBelow(f32),
    /// The tag's place in the settings.
    Tagged(u8),
    Doing(Conduct),
    Chance(Rate),
    WantsToJoin,
    WantsToLeave,
    WantsToMerge,
}

/// Done in passing: the tree goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Notify,
    CallForHelp,
}

/// Ends a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Behave(Conduct),
    /// A mob's `join`, or a pack's `merge`.
    Join,
    Leave,
}

const MOB_ONLY: [&str; 7] =
    ["in_pack", "leader", "wants_to_join", "wants_to_leave", "notify", "join", "leave"];
const PACK_ONLY: [&str; 2] = ["wants_to_merge", "merge"];

/// What a line means, once its `not` and its priority are taken off.
pub(super) fn step(words: &[&str], agent: Agent, tags: &[String]) -> Result<Step, String> {
    let Some((&word, mut rest)) = words.split_first() else {
        return Err("the line names no node".to_owned());
    };
    match agent {
        Agent::Mob if PACK_ONLY.contains(&word) => {
            return Err(format!("`{word}` belongs in a pack's tree, and this is a mob's"));
        }
        Agent::Pack if MOB_ONLY.contains(&word) => {
            return Err(format!("`{word}` belongs in a mob's tree, and this is a pack's"));
        }
        _ => {}
    }
    let has_argument = !rest.is_empty();
    let mut argument = || rest.split_off_first().copied().unwrap_or_default();
    let test = |condition| Step::Test(condition, true);
    let behave = |conduct| Step::Action(Action::Behave(conduct));
    let step = match word {
        "selector" => Step::Selector,
        "sequence" => Step::Sequence,

        "enemy_near" => test(Condition::EnemyNear),
        "attacked" => test(Condition::Attacked),
        "help_called" => test(Condition::HelpCalled),
        "friend_near" => test(Condition::FriendNear),
        "stronger" => {
            let odds = has_argument.then(|| number(word, argument(), 0.0..=1000.0));
            test(Condition::Stronger(odds.transpose()?))
        }
        "in_pack" => test(Condition::InPack),
        "leader" => test(Condition::Leader),
        "size_at_least" => {
            let size =
                argument().parse().ok().filter(|size| (1..=MAX_PACK_SIZE as u8).contains(size));
            let fault = || format!("`{word}` takes a whole number from 1 to {MAX_PACK_SIZE}");
            test(Condition::SizeAtLeast(size.ok_or_else(fault)?))
        }
        "health_below" => test(Condition::HealthBelow(number(word, argument(), 0.0..=1.0)?)),
        "tagged" => {
            let name = argument();
            let tag = tags.iter().position(|tag| tag.eq_ignore_ascii_case(name));
            let fault = || format!("there is no tag {name:?} in the top-level `tags`");
            test(Condition::Tagged(tag.ok_or_else(fault)? as u8))
        }
        "doing" => test(Condition::Doing(match argument() {
            "resting" => Conduct::Resting,
            "wandering" => Conduct::Wandering,
            "seeking" => Conduct::Seeking,
            "fleeing" => Conduct::Fleeing,
            _ => return Err("`doing` takes resting, wandering, seeking or fleeing".to_owned()),
        })),
        "chance" => test(Condition::Chance(Rate::of_chance(number(word, argument(), 0.0..=1.0)?))),
        "wants_to_join" => test(Condition::WantsToJoin),
        "wants_to_leave" => test(Condition::WantsToLeave),
        "wants_to_merge" => test(Condition::WantsToMerge),

        "notify" => Step::Effect(Effect::Notify),
        "call_for_help" => Step::Effect(Effect::CallForHelp),

        "rest" => behave(Conduct::Resting),
        "wander" => behave(Conduct::Wandering),
        "seek" => behave(Conduct::Seeking),
        "flee" => behave(Conduct::Fleeing),
        "join" | "merge" => Step::Action(Action::Join),
        "leave" => Step::Action(Action::Leave),
        _ => {
            return Err(format!(
                "there is no node {word:?}; docs/reference/behaviour-trees.md lists them"
            ));
        }
    };
    match rest.first() {
        Some(extra) => Err(format!("{extra:?} is one word too many for `{word}`")),
        None => Ok(step),
    }
}

fn number(word: &str, text: &str, range: RangeInclusive<f32>) -> Result<f32, String> {
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        format!("`{word}` takes a number from {} to {}, not {text:?}", range.start(), range.end())
    })
}
