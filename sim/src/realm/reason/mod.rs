//! The reasoners, and the words that their files share.

mod markov;
mod plan;
mod plan_file;

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::markov::Chain;
pub use self::plan::{Plan, PlanState};
use crate::random::SlimRandom;

/// Which reasoner an agent has. A Markov chain's state is the agent's last action.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Reasoner {
    Greedy,
    Markov,
    Plan(PlanState),
}

/// What an agent can spend a second on.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, IntoStaticStr, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Action {
    Idle,
    Wander,
    Explore,
    Gather,
    Fetch,
    Chat,
    Attack,
    Hunt,
    Defend,
    Avenge,
    Flee,
    Eat,
    Drink,
}

/// What a plan can ask about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Condition {
    Hurt,
    Strong,
    Attacked,
    Armed,
    HasKey,
    HasFood,
    HasPotion,
    SeesPlayer,
    SeesMonster,
    SeesItem,
    SeesFoe,
    RecallsItem,
    DiedHere,
}

/// What came of trying an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing was done, and the second is still to be spent.
    Impossible,
    /// The second was spent, and there is more to do.
    Underway,
    /// The second was spent, and the action has reached its end.
    Done,
}

/// An agent in its world, as a reasoner sees it.
pub trait Body {
    fn holds(&self, condition: Condition) -> bool;

    fn attempt(&mut self, action: Action) -> Outcome;

    fn random(&mut self) -> &mut SlimRandom;
}

/// The one of `words` that `text` is, or an error that lists them.
fn choose<T: Copy + fmt::Display>(text: &str, words: &[T]) -> Result<T> {
    let names = Vec::from_iter(words.iter().map(T::to_string));
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()));
    Ok(words[found.with_context(|| format!("{text:?} is not one of: {}", names.join(", ")))?])
}

/// Checks the version that a matrix or a plan gives.
fn check_version(text: &str) -> Result<()> {
    anyhow::ensure!(text.trim() == "1", "this program reads version 1, not {text:?}");
    Ok(())
}

#[cfg(test)]
mod mock {
    use super::*;
    use crate::Random;

    /// A body in a world that a test makes up.
    #[derive(Debug)]
    pub struct MockBody {
        pub facts: Vec<Condition>,
        pub impossible: Vec<Action>,
        /// The actions that take one second. The rest never end.
        pub brief: Vec<Action>,
        random: SlimRandom,
    }

    impl MockBody {
        pub fn new() -> Self {
            let random = Random::new(1).slim();
            Self { facts: Vec::new(), impossible: Vec::new(), brief: Vec::new(), random }
        }
    }

    impl Body for MockBody {
        fn holds(&self, condition: Condition) -> bool {
            self.facts.contains(&condition)
        }

        fn attempt(&mut self, action: Action) -> Outcome {
            match (self.impossible.contains(&action), self.brief.contains(&action)) {
                (true, _) => Outcome::Impossible,
                (false, true) => Outcome::Done,
                (false, false) => Outcome::Underway,
            }
        }

        fn random(&mut self) -> &mut SlimRandom {
            &mut self.random
        }
    }
}
