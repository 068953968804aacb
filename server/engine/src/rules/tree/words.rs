//! The words that a tree is written in.

use std::ops::RangeInclusive;

use strum::VariantArray;

use super::{Patrol, Step};
use crate::action::Action as Name;
use crate::error::MAX_PATROL_POINTS;
use crate::order::{Awareness, Conduct};
use crate::rules::{MAX_PACK_SIZE, Move, Response};

/// The greatest length in a tree, in world units.
const MAX_LENGTH: f32 = 1e6;

/// The names from the settings that a tree may use.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    pub(crate) tags: Vec<String>,
    pub(crate) grounds: Vec<String>,
    pub(crate) moves: Vec<String>,
}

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
    Awareness(Awareness),
    CanHit,
    /// In world units, like every length in a tree.
    EnemyWithin(f32),
    HomeWithin(f32),
    /// The ground's place among the names of all.
    OnGround(u8),
    EnemyOnGround(u8),
    /// Within so many seconds, or else within `memory`.
    Finished(Name, Option<f32>),
    /// Of the enemy.
    Expects(Move),
    Response(Response),
}

/// Done in passing: the tree goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Notify,
    CallForHelp,
}

/// Ends a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Action {
    #[default]
    Rest,
    Wander,
    Seek,
    Flee,
    Investigate,
    KeepDistance(f32),
    Approach,
    Intercept,
    /// Whose tree has it, and its place among that tree's.
    Patrol(Agent, u16),
    Perform(Name),
    /// A mob's `join`, or a pack's `merge`.
    Join,
    Leave,
}

impl Action {
    /// How it shows in an order.
    pub(crate) fn conduct(self) -> Conduct {
        match self {
            Self::Rest => Conduct::Resting,
            Self::Wander | Self::Join | Self::Leave => Conduct::Wandering,
            Self::Seek => Conduct::Seeking,
            Self::Flee => Conduct::Fleeing,
            Self::Investigate => Conduct::Investigating,
            Self::KeepDistance(_) | Self::Approach | Self::Intercept => Conduct::Stalking,
            Self::Patrol(..) => Conduct::Travelling,
            Self::Perform(_) => Conduct::Performing,
        }
    }

    pub(crate) fn needs_enemy(self) -> bool {
        matches!(self.conduct(), Conduct::Seeking | Conduct::Fleeing | Conduct::Stalking)
    }
}

const MOB_ONLY: [&str; 7] =
    ["in_pack", "leader", "wants_to_join", "wants_to_leave", "notify", "join", "leave"];
const PACK_ONLY: [&str; 2] = ["wants_to_merge", "merge"];

/// Reads the lines of one tree.
pub(super) struct Reader<'a> {
    agent: Agent,
    vocabulary: &'a Vocabulary,
    pub(super) patrols: Vec<Patrol>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(agent: Agent, vocabulary: &'a Vocabulary) -> Self {
        Self { agent, vocabulary, patrols: Vec::new() }
    }

    /// What a line means, once its `not` and its priority are taken off.
    pub(super) fn step(&mut self, words: &[&str]) -> Result<Step, String> {
        let Self { agent, vocabulary: Vocabulary { tags, grounds, moves }, .. } = *self;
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
        let count = rest.len();
        let mut argument = || rest.split_off_first().copied().unwrap_or_default();
        let test = |condition| Step::Test(condition, true);
        let length = |text| number(word, text, 0.0..=MAX_LENGTH);
        let ground = |name: &str| {
            let place = grounds.iter().position(|ground| ground == name);
            place.map(|place| place as u8).ok_or_else(|| format!("there is no ground {name:?}"))
        };
        let step = match word {
            "selector" => Step::Selector,
            "sequence" => Step::Sequence,

            "enemy_near" => test(Condition::EnemyNear),
            "attacked" => test(Condition::Attacked),
            "help_called" => test(Condition::HelpCalled),
            "friend_near" => test(Condition::FriendNear),
            "stronger" => {
                let odds = (count > 0).then(|| number(word, argument(), 0.0..=1000.0));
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
            "doing" => test(Condition::Doing(one_of(word, argument())?)),
            "awareness" => test(Condition::Awareness(one_of(word, argument())?)),
            "can_hit" => test(Condition::CanHit),
            "enemy_within" => test(Condition::EnemyWithin(length(argument())?)),
            "home_within" => test(Condition::HomeWithin(length(argument())?)),
            "on_ground" => test(Condition::OnGround(ground(argument())?)),
            "enemy_on_ground" => test(Condition::EnemyOnGround(ground(argument())?)),
            "finished" => {
                let action = name(word, argument())?;
                let seconds = (count > 1).then(|| number(word, argument(), 0.0..=86_400.0));
                test(Condition::Finished(action, seconds.transpose()?))
            }
            "expects" => {
                let name = std::mem::take(&mut rest).join(" ");
                let place = moves.iter().position(|known| known.eq_ignore_ascii_case(&name));
                let fault = || format!("there is no move {name:?} in `prediction.moves`");
                test(Condition::Expects(Move::from_index(place.ok_or_else(fault)? as u8)))
            }
            "response" => test(Condition::Response(one_of(word, argument())?)),
            "chance" => {
                test(Condition::Chance(Rate::of_chance(number(word, argument(), 0.0..=1.0)?)))
            }
            "wants_to_join" => test(Condition::WantsToJoin),
            "wants_to_leave" => test(Condition::WantsToLeave),
            "wants_to_merge" => test(Condition::WantsToMerge),

            "notify" => Step::Effect(Effect::Notify),
            "call_for_help" => Step::Effect(Effect::CallForHelp),

            "rest" => Step::Action(Action::Rest),
            "wander" => Step::Action(Action::Wander),
            "seek" => Step::Action(Action::Seek),
            "flee" => Step::Action(Action::Flee),
            "investigate" => Step::Action(Action::Investigate),
            "keep_distance" => Step::Action(Action::KeepDistance(length(argument())?)),
            "approach" => Step::Action(Action::Approach),
            "intercept" => Step::Action(Action::Intercept),
            "patrol" => {
                self.patrols.push(patrol(std::mem::take(&mut rest))?);
                Step::Action(Action::Patrol(agent, self.patrols.len() as u16 - 1))
            }
            "perform" => Step::Action(Action::Perform(name(word, argument())?)),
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
}

fn one_of<T: VariantArray + Copy + Into<&'static str>>(
    word: &str,
    text: &str,
) -> Result<T, String> {
    let names = || Vec::from_iter(T::VARIANTS.iter().map(|&variant| variant.into())).join(", ");
    let variant = T::VARIANTS.iter().copied().find(|&variant| variant.into() == text);
    variant.ok_or_else(|| format!("`{word}` takes one of {}", names()))
}

fn name(word: &str, text: &str) -> Result<Name, String> {
    Name::named(text).ok_or_else(|| {
        let most = Name::MAX_LENGTH;
        format!("`{word}` takes a name of up to {most} letters, digits, _ and -, not {text:?}")
    })
}

fn patrol(words: &[&str]) -> Result<Patrol, String> {
    if !(1..=MAX_PATROL_POINTS).contains(&words.len()) {
        return Err(format!("`patrol` takes from 1 to {MAX_PATROL_POINTS} points, such as 10,-5"));
    }
    let point = |word: &&str| {
        let (x, y) = word.split_once(',').filter(|(_, y)| !y.is_empty()).ok_or_else(|| {
            format!("a point of a `patrol` is written like 10,-5, with no space, not {word:?}")
        })?;
        let [x, y] = [x, y].map(|text| number("patrol", text, -MAX_LENGTH..=MAX_LENGTH));
        Ok([x?, y?])
    };
    words.iter().map(point).collect()
}

fn number(word: &str, text: &str, range: RangeInclusive<f32>) -> Result<f32, String> {
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        format!("`{word}` takes a number from {} to {}, not {text:?}", range.start(), range.end())
    })
}
