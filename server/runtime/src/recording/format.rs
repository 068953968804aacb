//! The events of a recording, as postcard stores them.
//!
//! These types are the stored format, and stand apart from the library's own for that reason. A
//! variant may be added at the end of an enum. Any other change needs a new [`VERSION`].

#[cfg(test)]
mod promised;

use std::num::NonZeroU32;

use npcgrid_engine::terrain::{map_of_words, words_of};
use npcgrid_engine::{Change, lone_order};
use npcgrid_protocol::binding::STRATEGIES;
use npcgrid_protocol::{Failure, JobId, Origin, Outcome};
use serde::{Deserialize, Serialize};

use crate::{Conduct, Ground, Map, MapError, Move, Order, Prediction, Source, State};

pub(crate) const VERSION: u32 = 1;

/// One frame is one or more of these.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Event<'a> {
    /// The first of all. Changes name kinds and tags by their places in these lists.
    Start {
        build: &'a str,
        settings: &'a str,
        kinds: Vec<&'a str>,
        tags: Vec<&'a str>,
    },
    Reload {
        settings: &'a str,
    },
    SetMap {
        layer: u16,
        map: Cells,
    },
    Fill {
        layer: u16,
        ground: Cell,
    },
    Edit {
        layer: u16,
        origin: [i32; 2],
        patch: Cells,
    },
    /// A tick's frame has its changes, then this, then its outcomes and then its orders.
    Tick {
        dt: f64,
    },
    Change(Change),
    Accepted {
        job: u64,
        by_worker: bool,
        advice: &'a [u8],
    },
    Failed {
        job: u64,
    },
    Revoked {
        job: u64,
    },
    Order(StoredOrder),
    /// May follow `Start` in its frame: how long a job was waited for, whatever the settings say.
    LeastDeadline {
        nanos: u64,
    },
    /// Follows the order of an NPC that has any of it.
    Company(Company),
    ImportHabits {
        id: u64,
        habits: &'a [u8],
    },
    /// Follows a tick's orders.
    Prediction(StoredPrediction),
}

impl<'a> Event<'a> {
    pub(crate) fn of_outcome(outcome: &'a Outcome) -> Self {
        match *outcome {
            Outcome::Accepted { id, ref advice, origin } => {
                Self::Accepted { job: id.0, by_worker: origin == Origin::Worker, advice }
            }
            Outcome::Failed { id, .. } => Self::Failed { job: id.0 },
            Outcome::Revoked { id } => Self::Revoked { job: id.0 },
        }
    }

    /// The engine treats all failures alike, so their causes are not kept.
    pub(crate) fn to_outcome(&self) -> Option<Outcome> {
        Some(match *self {
            Self::Accepted { job, by_worker, advice } => {
                let origin = if by_worker { Origin::Worker } else { Origin::Local };
                Outcome::Accepted { id: JobId(job), advice: advice.to_vec(), origin }
            }
            Self::Failed { job } => Outcome::Failed { id: JobId(job), failure: Failure::Late },
            Self::Revoked { job } => Outcome::Revoked { id: JobId(job) },
            _ => return None,
        })
    }
}

const GROUNDS: [Ground; 3] = [Ground::Open, Ground::Blocked, Ground::Unknown];
const STATES: [State; 5] =
    [State::Idle, State::Moving, State::Arrived, State::Unreachable, State::Returning];
const SOURCES: [Source; 3] = [Source::Worker, Source::Local, Source::Fallback];
const CONDUCTS: [Conduct; 4] =
    [Conduct::Resting, Conduct::Wandering, Conduct::Seeking, Conduct::Fleeing];

fn number_of<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().position(|known| *known == value).expect("every value has a number") as u8
}

/// A place in [`GROUNDS`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell(u8);

impl Cell {
    pub(crate) fn new(ground: Ground) -> Self {
        Self(number_of(&GROUNDS, ground))
    }

    pub(crate) fn ground(self) -> Option<Ground> {
        GROUNDS.get(usize::from(self.0)).copied()
    }
}

/// A map, as its two planes of bits: for each 64 cells of each row, the solid and the unknown.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Cells {
    width: u32,
    height: u32,
    words: Vec<[u64; 2]>,
}

impl Cells {
    pub(crate) fn new(map: &Map) -> Self {
        Self { width: map.width(), height: map.height(), words: words_of(map).to_vec() }
    }

    pub(crate) fn into_map(self) -> Result<Map, MapError> {
        map_of_words(self.width, self.height, self.words)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredOrder {
    id: u64,
    velocity: [f64; 2],
    /// Places in [`STATES`] and [`SOURCES`].
    state: u8,
    source: u8,
    target: Option<u64>,
}

impl StoredOrder {
    #[inline]
    pub(crate) fn new(&Order { id, velocity, state, source, target, .. }: &Order) -> Self {
        let (state, source) = (number_of(&STATES, state), number_of(&SOURCES, source));
        Self { id, velocity, state, source, target }
    }

    pub(crate) fn order(&self) -> Option<Order> {
        let (state, source) =
            (STATES.get(self.state as usize)?, SOURCES.get(self.source as usize)?);
        Some(lone_order(self.id, self.velocity, *state, *source, self.target))
    }
}

/// The response follows from the chance and the settings.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredPrediction {
    pub(crate) id: u64,
    next: Option<u8>,
    chance: f64,
}

impl StoredPrediction {
    pub(crate) fn new(&Prediction { id, next, chance, .. }: &Prediction) -> Self {
        Self { id, next: next.map(Move::index), chance }
    }
}

/// The part of an order that is about bindings and packs.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Company {
    binding: Option<NonZeroU32>,
    /// A place in [`STRATEGIES`].
    strategy: Option<u8>,
    pack: Option<NonZeroU32>,
    is_leader: bool,
    /// A place in [`CONDUCTS`].
    conduct: Option<u8>,
}

impl Company {
    #[inline]
    pub(crate) fn of(
        &Order { binding, strategy, pack, is_leader, conduct, .. }: &Order,
    ) -> Option<Self> {
        let strategy = strategy.map(|strategy| number_of(&STRATEGIES, strategy));
        let conduct = conduct.map(|conduct| number_of(&CONDUCTS, conduct));
        Some(Self { binding, strategy, pack, is_leader, conduct })
            .filter(|it| *it != Self::default())
    }

    pub(crate) fn add_to(self, order: &mut Order) -> Option<()> {
        (order.binding, order.pack, order.is_leader) = (self.binding, self.pack, self.is_leader);
        if let Some(number) = self.strategy {
            order.strategy = Some(*STRATEGIES.get(usize::from(number))?);
        }
        if let Some(number) = self.conduct {
            order.conduct = Some(*CONDUCTS.get(usize::from(number))?);
        }
        Some(())
    }
}
