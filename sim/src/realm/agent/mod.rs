//! Players and monsters. An agent holds all its own state, so that it can move between machines.

mod item;
mod memory;
mod mood;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

pub use self::item::{Bag, Item, ItemKind, Pocket};
pub use self::memory::{Memory, Room};
pub use self::mood::{Felt, Mood, Setback};
use super::land::{Direction, Route};
use super::reason::{Action, Reasoner};
use crate::game::point::Cell;
use crate::game::{Fighter, Weapon};
use crate::random::SlimRandom;

/// The strength that everyone starts with. Damage is in proportion to strength.
pub const USUAL_STRENGTH: u8 = 20;
const STRENGTHS: [u8; 2] = [10, 30];
/// The most that a contented player pauses, as a share of its seconds.
const MAX_DAWDLING: f64 = 0.15;
/// How long after a blow its victim counts as under attack.
const ALARM_SECONDS: u32 = 4;

/// What a player plays for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
#[serde(rename_all = "lowercase")]
pub enum PlayerType {
    /// Gathers items and fights monsters, to grow stronger.
    Achiever,
    /// Talks, most of all to players of renown.
    Socializer,
    /// Fights other players.
    Killer,
    /// Seeks out rooms that it has not seen.
    Explorer,
}

impl PlayerType {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Achiever, Self::Socializer, Self::Killer, Self::Explorer];
}

/// Whether an agent is on the map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Here,
    LoggedOff {
        until: u32,
    },
    Dead {
        until: u32,
    },
    /// It has passed a gate, and is not yet in the next subworld.
    Between,
}

/// A blow that an agent has been dealt, whether it hit or not.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct LastAttack {
    pub attacker: u32,
    /// Where the attacker was among its subworld's agents.
    pub slot: u32,
    pub second: u32,
}

/// Where a player is walking to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination {
    pub cell: Cell,
    /// The room that it hopes to explore, if that is why.
    pub room: Option<Room>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agent {
    /// From 1 up: the players, and then the monsters.
    pub id: u32,
    /// A monster has none.
    pub player_type: Option<PlayerType>,
    /// The type that it plays as now and then.
    pub sideline: PlayerType,
    /// The type that it is playing as.
    pub leaning: PlayerType,
    pub reasoner: Reasoner,
    /// What it last set out to do.
    pub action: Action,
    pub random: SlimRandom,
    pub presence: Presence,
    pub cell: Cell,
    pub heading: Direction,
    /// The second of its last step.
    pub moved_at: u32,
    pub destination: Option<Destination>,
    pub route: Route,
    pub fighter: Fighter,
    pub strength: u8,
    /// Its kills, which are its standing with others.
    pub renown: u16,
    pub last_attack: Option<LastAttack>,
    pub bag: Bag,
    pub memory: Memory,
    pub mood: Mood,
    /// The share of seconds in which it pauses although it is not bored.
    pub dawdling: f32,
}

impl Agent {
    /// An agent that comes into play as soon as there is room.
    pub fn new(
        id: u32,
        player_type: Option<PlayerType>,
        reasoner: Reasoner,
        mut random: SlimRandom,
    ) -> Self {
        let leaning = player_type.unwrap_or(PlayerType::Killer);
        Self {
            id,
            player_type,
            sideline: PlayerType::ALL[(leaning as usize + 1 + random.below(3)) % 4],
            leaning,
            reasoner,
            action: Action::Idle,
            presence: match player_type {
                Some(_) => Presence::LoggedOff { until: 0 },
                None => Presence::Dead { until: 0 },
            },
            cell: [0, 0],
            heading: Direction::new(random.below(8)),
            moved_at: 0,
            destination: None,
            route: Route::default(),
            fighter: Fighter::new(0),
            strength: USUAL_STRENGTH,
            renown: 0,
            last_attack: None,
            bag: Bag::default(),
            memory: Memory::default(),
            mood: Mood::new(&mut random),
            dawdling: random.between(0.0..MAX_DAWDLING) as f32,
            random,
        }
    }

    pub fn is_player(&self) -> bool {
        self.player_type.is_some()
    }

    /// The last field of its lines in the log.
    pub fn label(&self) -> &'static str {
        const MARKOV: [&str; 4] =
            ["MarkovAchiever", "MarkovSocializer", "MarkovKiller", "MarkovExplorer"];
        const PLAN: [&str; 4] = ["PlanAchiever", "PlanSocializer", "PlanKiller", "PlanExplorer"];
        match (self.player_type, self.reasoner) {
            (None, _) => "Monster",
            (Some(_), Reasoner::Greedy) => "GreedyKiller",
            (Some(player_type), Reasoner::Markov) => MARKOV[player_type as usize],
            (Some(player_type), Reasoner::Plan(_)) => PLAN[player_type as usize],
        }
    }

    /// The last blow, if it is still under attack at `second`.
    pub fn alarm(&self, second: u32) -> Option<LastAttack> {
        self.last_attack.filter(|last_attack| second - last_attack.second <= ALARM_SECONDS)
    }

    /// The damage of a hit with `weapon`, on average.
    pub fn might(&self, weapon: Weapon) -> f64 {
        f64::from(weapon.damage) * f64::from(self.strength) / f64::from(USUAL_STRENGTH)
    }

    /// Gains or loses strength, and returns by how much.
    pub fn train(&mut self, change: i8) -> i32 {
        let before = self.strength;
        self.strength = before.saturating_add_signed(change).clamp(STRENGTHS[0], STRENGTHS[1]);
        i32::from(self.strength) - i32::from(before)
    }

    /// Something has gone well that players of the type `fans` play for. Others care less.
    pub fn enjoy(&mut self, fans: PlayerType, seconds: f32) {
        self.mood.enjoy(if self.player_type == Some(fans) { seconds } else { seconds / 4.0 });
    }
}
