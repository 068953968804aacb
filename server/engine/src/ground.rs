//! What a cell is made of, and what that means to one body.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// The most grounds, the three built-in ones included. A door counts as two: shut and open.
pub const MAX_GROUNDS: usize = u64::BITS as usize;

/// What one cell of terrain is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ground {
    /// NPCs walk and see across it.
    Open,
    /// A wall.
    Blocked,
    /// Not loaded by the game. NPCs treat it as a wall.
    Unknown,
    /// One of `[grounds]` in the settings, which give it by name.
    Named(NamedGround),
}

/// One of `[grounds]` in the settings. It is good for any server with the same grounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NamedGround(u8);

/// Those that every game has, by their numbers.
pub const BUILT_IN_GROUNDS: [Ground; 3] = [Ground::Open, Ground::Blocked, Ground::Unknown];

/// A ground's place in the list of all grounds, which is under [`MAX_GROUNDS`].
#[inline]
pub const fn number_of(ground: Ground) -> u8 {
    match ground {
        Ground::Open => 0,
        Ground::Blocked => 1,
        Ground::Unknown => 2,
        Ground::Named(NamedGround(number)) => number,
    }
}

/// The reverse of [`number_of`]. Only the low six bits count.
#[inline]
pub fn ground_numbered(number: u8) -> Ground {
    let number = number % MAX_GROUNDS as u8;
    let built_in = BUILT_IN_GROUNDS.get(usize::from(number)).copied();
    built_in.unwrap_or(Ground::Named(NamedGround(number)))
}

/// Some grounds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct GroundSet(u64);

impl GroundSet {
    /// No ground.
    pub const NONE: Self = Self(0);
    /// Every ground but the built-in ones.
    pub const NAMED: Self = Self(u64::MAX << BUILT_IN_GROUNDS.len());

    /// One ground.
    #[inline]
    pub const fn of(ground: Ground) -> Self {
        Self(1 << number_of(ground))
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether `ground` is among them.
    #[inline]
    pub fn contains(self, ground: Ground) -> bool {
        !(self & Self::of(ground)).is_empty()
    }

    /// Those that are not among `others`.
    #[inline]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Each, by rising number.
    pub fn iter(self) -> impl Iterator<Item = Ground> {
        let rests = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rests.take_while(|&bits| bits != 0).map(|bits| ground_numbered(bits.trailing_zeros() as u8))
    }
}

impl BitOr for GroundSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for GroundSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for GroundSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Ground> for GroundSet {
    fn from_iter<I: IntoIterator<Item = Ground>>(grounds: I) -> Self {
        grounds.into_iter().map(Self::of).fold(Self::NONE, Self::bitor)
    }
}

/// The metres that a metre of each ground counts as, for one kind.
#[derive(Debug, Clone, PartialEq)]
pub struct Costs {
    by_number: [f32; MAX_GROUNDS],
    uneven: GroundSet,
}

impl Costs {
    /// A metre is a metre on every ground.
    pub const EVEN: Self = Self { by_number: [1.0; MAX_GROUNDS], uneven: GroundSet::NONE };

    pub(crate) fn set(&mut self, ground: Ground, cost: f32) {
        self.by_number[usize::from(number_of(ground))] = cost;
        self.uneven = GroundSet::NAMED.iter().filter(|&ground| self.of(ground) != 1.0).collect();
    }

    /// The cost of one ground.
    #[inline]
    pub fn of(&self, ground: Ground) -> f32 {
        self.by_number[usize::from(number_of(ground))]
    }

    /// The grounds whose cost is not 1.
    #[inline]
    pub fn uneven(&self) -> GroundSet {
        self.uneven
    }
}

/// The grounds as they are to one entity, given its kind and its tags.
#[derive(Debug, Clone, Copy)]
pub struct Filter<'a> {
    /// The named grounds that are walls to it.
    pub closed: GroundSet,
    /// What the others cost it.
    pub costs: &'a Costs,
}

impl Filter<'_> {
    /// Every named ground is as good as open ground.
    pub const NONE: Self = Self { closed: GroundSet::NONE, costs: &Costs::EVEN };
}
