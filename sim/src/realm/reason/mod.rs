//! The reasoners, and the words that their files share.

mod markov;
mod plan;
mod plan_file;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use self::markov::Chain;
pub use self::plan::{Intent, Plan};
use crate::random::SlimRandom;

/// Which reasoner an agent has. A Markov chain's state is the agent's last action.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Mind {
    Greedy,
    Markov,
    Plan(Intent),
}

words! {
    /// What an agent can spend a second on.
    #[derive(Serialize, Deserialize)]
    pub enum Action {
        Idle = "idle",
        Wander = "wander",
        Explore = "explore",
        Gather = "gather",
        Fetch = "fetch",
        Chat = "chat",
        Attack = "attack",
        Hunt = "hunt",
        Defend = "defend",
        Avenge = "avenge",
        Flee = "flee",
        Eat = "eat",
        Drink = "drink",
    }
}

words! {
    /// What a plan can ask about.
    pub enum Condition {
        Hurt = "hurt",
        Strong = "strong",
        Attacked = "attacked",
        Armed = "armed",
        HasKey = "has-key",
        HasFood = "has-food",
        HasPotion = "has-potion",
        SeesPlayer = "sees-player",
        SeesMonster = "sees-monster",
        SeesItem = "sees-item",
        SeesFoe = "sees-foe",
        RecallsItem = "recalls-item",
        DiedHere = "died-here",
    }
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
fn choose<T: Copy>(text: &str, words: &[T], name: fn(T) -> &'static str) -> Result<T> {
    words.iter().copied().find(|&word| name(word).eq_ignore_ascii_case(text.trim())).with_context(
        || {
            let names = Vec::from_iter(words.iter().copied().map(name));
            format!("{text:?} is not one of: {}", names.join(", "))
        },
    )
}

/// Checks the version that a matrix or a plan gives.
fn check_version(text: &str) -> Result<()> {
    anyhow::ensure!(text.trim() == "1", "this program reads version 1, not {text:?}");
    Ok(())
}

#[cfg(test)]
mod puppet {
    use super::*;
    use crate::Random;

    /// A body in a world that a test makes up.
    #[derive(Debug)]
    pub struct Puppet {
        pub facts: Vec<Condition>,
        pub impossible: Vec<Action>,
        /// The actions that take one second. The rest never end.
        pub brief: Vec<Action>,
        random: SlimRandom,
    }

    impl Puppet {
        pub fn new() -> Self {
            let random = Random::new(1).slim();
            Self { facts: Vec::new(), impossible: Vec::new(), brief: Vec::new(), random }
        }
    }

    impl Body for Puppet {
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
