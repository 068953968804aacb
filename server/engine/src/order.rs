//! What the engine tells a game.

use std::num::NonZeroU32;

use npcgrid_protocol::binding::Strategy;
use npcgrid_protocol::{Origin, reported};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::action::Action;
use crate::moves::{Move, Response};
use crate::point::{Point, Up};

reported! {
    /// What one NPC should do until the next tick.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Order with OrderFields {
        /// The game's id for the NPC.
        pub id: u64,
        /// World units a second, along the ground. Held for `dt`, it leads through no wall. Apply
        /// it in every state: an NPC that has arrived may still step aside.
        #[schemars(with = "Vec<f64>", length(min = 2, max = 3))]
        #[schemars(description = "World units a second, with as many numbers as the NPC's last \
            position. Held for `dt`, it leads through no wall and follows the floor. Apply it in \
            every state.")]
        pub velocity: [f64; 2],
        /// What it is doing.
        #[schemars(with = "String", extend("enum" = State::VARIANTS))]
        pub state: State,
        /// Where its advice came from.
        #[schemars(with = "String", extend("enum" = Source::VARIANTS))]
        pub source: Source,
        /// The entity that it is going for, if any. In a fight, the enemy to attack when in range.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub target: Option<u64>,
        /// The team that it fights in, if any.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub binding: Option<NonZeroU32>,
        /// How that team fights.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String", extend("enum" = Strategy::VARIANTS))]
        pub strategy: Option<Strategy>,
        /// The pack that it roams with, if any.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pack: Option<NonZeroU32>,
        /// Whether it leads that pack.
        #[serde(rename = "leader", skip_serializing_if = "std::ops::Not::not")]
        pub is_leader: bool,
        /// What its behaviour tree has it do, if its kind has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String", extend("enum" = Conduct::VARIANTS))]
        pub conduct: Option<Conduct>,
        /// What its kind's advisor asks the game to have it do now, such as to cast a spell. The
        /// numbers' meanings are up to the game. Each action is in the order of one tick only.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub action: Option<u32>,
        /// The link that it is at the start of, or on. The game is to take it across, at once or
        /// over many ticks. It stays in the order until the NPC is reported at the other end.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub link: Option<u64>,
        /// How much it knows of any enemy, if its kind has senses.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String", extend("enum" = Awareness::VARIANTS))]
        pub awareness: Option<Awareness>,
        /// The place that it is suspicious of, or where it last knew its enemy to be.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "Vec<f64>", length(min = 2, max = 3))]
        pub place: Option<Point>,
        /// The unit vector along which it looks, as seen from above, while it looks about, or has
        /// a field of view and something to watch. With none, it faces its way as it moves.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub facing: Option<[f32; 2]>,
        /// What its behaviour tree asks the game to perform. It stays in the order until the game
        /// ends it, or a branch of a higher priority takes over.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String")]
        pub performing: Option<Action>,
        /// How to meet its target's next move, if that is a player of whom any is expected.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String", extend("enum" = Response::VARIANTS))]
        pub response: Option<Response>,
        /// That move. An order by itself does not know its name, so serde leaves it out.
        #[serde(skip)]
        #[schemars(!skip, skip_serializing_if = "Option::is_none", with = "String")]
        #[schemars(description = "The name of that move.")]
        pub expects: Option<Move>,
        /// World units a second upwards. Held for `dt` with the velocity, it follows the floor.
        #[serde(skip)]
        pub vertical_speed: f64,
        /// The axis that is up, if the NPC was last reported with three numbers.
        #[serde(skip)]
        pub up: Option<Up>,
    }
}

/// The order of an NPC in no binding or pack.
#[inline]
pub fn lone_order(
    id: u64,
    velocity: [f64; 2],
    state: State,
    source: Source,
    target: Option<u64>,
) -> Order {
    let (binding, strategy, pack, is_leader, conduct, action) = Default::default();
    Order {
        id,
        velocity,
        state,
        source,
        target,
        binding,
        strategy,
        pack,
        is_leader,
        conduct,
        action,
        link: None,
        awareness: None,
        place: None,
        facing: None,
        performing: None,
        response: None,
        expects: None,
        vertical_speed: 0.0,
        up: None,
    }
}

impl Order {
    /// The velocity in the game's three axes, if the NPC was last reported with three numbers.
    #[inline]
    pub fn velocity_3d(&self) -> Option<[f64; 3]> {
        self.up.map(|up| up.join(self.velocity, self.vertical_speed))
    }

    #[inline]
    pub(crate) fn is_to_move(&self) -> bool {
        matches!(self.state, State::Moving | State::Returning)
    }
}

/// What an NPC is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// Nothing moves it.
    Idle,
    /// It is on its way, or trying to be.
    Moving,
    /// It is at its goal, or held back by the crowd that is.
    Arrived,
    /// There is no way to its goal. It sets off as soon as there is one.
    Unreachable,
    /// It has passed the end of its leash and is going home.
    Returning,
}

/// What a behaviour tree, its own or its pack's, has an NPC do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Conduct {
    /// It stays where it is.
    Resting,
    /// It roams.
    Wandering,
    /// It goes for an enemy.
    Seeking,
    /// It runs from one.
    Fleeing,
    /// It goes to look at something that it has noticed.
    Investigating,
    /// It keeps a distance from an enemy, approaches it or heads it off, and does not fight.
    Stalking,
    /// It walks its tree's patrol, or goes for the goal that the game gave its pack.
    Travelling,
    /// It waits for the game to end its action.
    Performing,
}

/// How much an NPC knows of any enemy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Awareness {
    /// Nothing.
    Unaware,
    /// It has heard, smelt or glimpsed something.
    Suspicious,
    /// It is sure of an enemy.
    Alert,
    /// It has lost one, and is looking for it.
    Searching,
}

/// Where the advice behind an order came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// Workers computed the newest advice in use.
    Worker,
    /// The server computed it, or the NPC needs none.
    Local,
    /// Advice that the NPC needs is missing or stale.
    Fallback,
}

impl Source {
    pub(crate) fn of(origin: Origin) -> Self {
        match origin {
            Origin::Worker => Self::Worker,
            Origin::Local => Self::Local,
        }
    }
}
