//! What the boss can do.

use serde::{Deserialize, Serialize};

use super::Ticks;

/// One of the boss's abilities. Each is marked on the ground before it lands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ability {
    /// A quick, weak blow.
    Swipe,
    /// A slow, heavy blow all round.
    Slam,
    /// A run that stuns those in the way.
    Charge,
    /// Drags those on a line towards the boss.
    Hook,
    /// Throws those in a cone back, and stuns any who hit a wall.
    Gust,
    /// Slows those in a circle, and keeps them from dashing.
    Frost,
    /// Sets a circle alight for some seconds.
    Fire,
    /// The heaviest blow, and the slowest. The boss goes on fighting while it falls.
    Meteor,
}

/// The numbers of an [`Ability`]. Lengths are in metres.
#[derive(Debug)]
pub struct Stats {
    /// The ground that it covers.
    pub shape: Shape,
    /// How far away its target may be.
    pub range: f32,
    /// How long the boss stands still to use it.
    pub wind_up: Ticks,
    /// How long after the start of the wind-up it lands.
    pub fuse: Ticks,
    /// How long until it can be used again.
    pub cooldown: Ticks,
    /// Hit points, or for a fire hit points a second.
    pub damage: f32,
    /// What else it does.
    pub effect: Effect,
}

/// The ground that an ability covers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// A circle of this radius round the boss.
    Around(f32),
    /// A circle of this radius, placed by an [`Aim`].
    Spot(f32),
    /// All that is this close to a line from the boss.
    Line(f32),
    /// A wedge from the boss, about 106° wide.
    Cone,
}

/// What an ability does beside its damage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    /// Nothing.
    None,
    /// The boss moves to the end of its line.
    Rush,
    /// Heroes move towards the boss, by up to so many metres.
    Pull(f32),
    /// Heroes move away from it.
    Push(f32),
    /// Heroes are slow for so long.
    Slow(Ticks),
    /// It stays on the ground for so long.
    Burn(Ticks),
}

impl Ability {
    /// How many there are.
    pub const COUNT: usize = 8;

    /// Its numbers.
    pub fn stats(self) -> &'static Stats {
        use {Effect::*, Shape::*};
        #[rustfmt::skip]
        static TABLE: [Stats; Ability::COUNT] = [
            Stats { shape: Cone,        range: 3.5,  wind_up: 8,  fuse: 8,  cooldown: 20, damage: 8.0,  effect: None },
            Stats { shape: Around(4.5), range: 4.5,  wind_up: 24, fuse: 24, cooldown: 60, damage: 50.0, effect: None },
            Stats { shape: Line(1.5),   range: 9.5,  wind_up: 16, fuse: 16, cooldown: 70, damage: 20.0, effect: Rush },
            Stats { shape: Line(1.5),   range: 14.0, wind_up: 8,  fuse: 8,  cooldown: 70, damage: 0.0,  effect: Pull(8.0) },
            Stats { shape: Cone,        range: 9.0,  wind_up: 8,  fuse: 8,  cooldown: 60, damage: 0.0,  effect: Push(6.0) },
            Stats { shape: Spot(3.0),   range: 14.0, wind_up: 8,  fuse: 12, cooldown: 80, damage: 0.0,  effect: Slow(50) },
            Stats { shape: Spot(3.0),   range: 14.0, wind_up: 8,  fuse: 20, cooldown: 90, damage: 25.0, effect: Burn(100) },
            Stats { shape: Spot(3.5),   range: 16.0, wind_up: 8,  fuse: 48, cooldown: 60, damage: 70.0, effect: None },
        ];
        &TABLE[self as usize]
    }
}

/// Where a [spot](Shape::Spot) goes. It is placed by where the target stands when the move begins,
/// so a move that was planned a second ago still makes sense.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aim {
    /// On the target.
    At,
    /// At the boss's feet, on the target's side.
    Short,
    /// Behind the target.
    Long,
}

/// What the boss does to its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// It walks after the target for a moment.
    Chase,
    /// It uses an ability.
    Use(Ability, Aim),
}

impl Action {
    /// Every action, by its number.
    pub const ALL: [Self; 13] = [
        Self::Chase,
        Self::Use(Ability::Swipe, Aim::At),
        Self::Use(Ability::Slam, Aim::At),
        Self::Use(Ability::Charge, Aim::At),
        Self::Use(Ability::Hook, Aim::At),
        Self::Use(Ability::Gust, Aim::At),
        Self::Use(Ability::Frost, Aim::At),
        Self::Use(Ability::Fire, Aim::At),
        Self::Use(Ability::Fire, Aim::Short),
        Self::Use(Ability::Fire, Aim::Long),
        Self::Use(Ability::Meteor, Aim::At),
        Self::Use(Ability::Meteor, Aim::Short),
        Self::Use(Ability::Meteor, Aim::Long),
    ];

    /// What stands for it in an order.
    pub fn number(self) -> u32 {
        Self::ALL.iter().take_while(|&&action| action != self).count() as u32
    }

    /// The action in an order. Advice is untrusted, so there may be none.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).copied()
    }
}

/// An action and its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    /// What the boss does.
    pub action: Action,
    /// The hero's seat in the party.
    pub target: usize,
}
