//! The events of a recording, as postcard stores them.
//!
//! These types are the stored format, and stand apart from the library's own for that reason. A
//! variant may be added at the end of an enum, so these types read every earlier format too. A
//! release that adds any raises [`VERSION`], so that earlier ones do not take its files for damaged.

#[cfg(test)]
mod tests;

use std::num::NonZeroU32;

use npcgrid_engine::{Change, OrderFields, lone_order};
use npcgrid_protocol::{BlobHash, Failure, JobId, Origin, Outcome};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::terrain::{Cells, NamedCells, StoredLink, StoredPoint};
use super::tile::StoredTile;
use crate::{Move, Order, Prediction, Up};

pub(crate) const VERSION: u32 = 2;

/// One frame is one or more of these.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Event<'a> {
    /// The first, but for the files that it needs. Changes name kinds and tags by their places in these lists.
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
        ground: u8,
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
    Change(#[serde(borrow)] Change<'a>),
    Accepted {
        job: u64,
        by_worker: bool,
        advice: &'a [u8],
    },
    /// Counts as late.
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
    Group(StoredGroup),
    ImportHabits {
        id: u64,
        habits: &'a [u8],
    },
    /// Follows a tick's orders.
    Prediction(StoredPrediction),
    /// A module or its data, in a frame of its own. Each is stored once.
    Blob(&'a [u8]),
    /// The blobs that the next settings name, by their paths in the text, in a frame of its own.
    Files(Vec<(&'a str, BlobHash)>),
    /// The number by which outcomes name the game's job `id`. Another build may give it another.
    Posted {
        job: u64,
        id: u64,
    },
    FailedBecause {
        job: u64,
        failure: u8,
    },
    /// Follows the order of an NPC that has one.
    Action(u32),
    /// A part of the next `Level`, by its column and row of tiles.
    Tile {
        at: [i32; 2],
        tile: StoredTile,
    },
    /// Gives a number to the level of the tiles since the last one. Each is stored once.
    Level {
        number: u64,
        fill: u8,
        is_baked: bool,
    },
    /// No later event names this level.
    DropLevel {
        number: u64,
    },
    SetLevel {
        layer: u16,
        number: u64,
    },
    /// Tiles that have been baked since the last tick.
    PasteLevel {
        layer: u16,
        number: u64,
    },
    EditNamed {
        layer: u16,
        origin: [i32; 2],
        patch: NamedCells,
    },
    CopyLayer {
        from: u16,
        to: u16,
    },
    RemoveLayer {
        layer: u16,
    },
    Paint {
        layer: u16,
        corners: [StoredPoint; 2],
        ground: u8,
    },
    Door {
        layer: u16,
        point: StoredPoint,
        is_open: bool,
    },
    SetLink {
        id: u64,
        link: StoredLink,
    },
    SwitchLink {
        id: u64,
        is_on: bool,
    },
    RemoveLink {
        id: u64,
    },
    /// Follows the order of an NPC that is to take this link.
    TakeLink(u64),
    /// Follows the order of an NPC that has a height.
    Rise {
        speed: f64,
        up: Up,
    },
    /// Follows the order of an NPC that has senses.
    Aware {
        awareness: u8,
        place: Option<StoredPoint>,
        facing: Option<[f32; 2]>,
    },
    /// Follows the order of an NPC that is performing this action.
    Performing(&'a str),
    ImportSharedHabits(&'a [u8]),
    /// Follows the order of an NPC that expects a move of its target.
    Expects {
        next: u8,
        response: u8,
    },
}

impl<'a> Event<'a> {
    pub(crate) fn of_outcome(outcome: &'a Outcome) -> Self {
        match *outcome {
            Outcome::Accepted { id, ref advice, origin } => {
                Self::Accepted { job: id.0, by_worker: origin == Origin::Worker, advice }
            }
            Outcome::Failed { id, failure } => {
                Self::FailedBecause { job: id.0, failure: failure as u8 }
            }
            Outcome::Revoked { id } => Self::Revoked { job: id.0 },
        }
    }

    /// Gives `add` the events that store `order`.
    #[inline]
    pub(crate) fn of_order(order: Order, mut add: impl FnMut(&Event)) {
        let OrderFields {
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
            link,
            awareness,
            place,
            facing,
            performing,
            response,
            expects,
            vertical_speed,
            up,
        } = OrderFields::of(order);
        let (state, source) = (state as u8, source as u8);
        add(&Self::Order(StoredOrder { id, velocity, state, source, target }));
        let (strategy, conduct) = (strategy.map(|it| it as u8), conduct.map(|it| it as u8));
        let group = StoredGroup { binding, strategy, pack, is_leader, conduct };
        if group != StoredGroup::default() {
            add(&Self::Group(group));
        }
        if let Some(action) = action {
            add(&Self::Action(action));
        }
        if let Some(link) = link {
            add(&Self::TakeLink(link));
        }
        if let Some(up) = up {
            add(&Self::Rise { speed: vertical_speed, up });
        }
        if let Some(awareness) = awareness {
            add(&Self::Aware { awareness: awareness as u8, place: place.map(Into::into), facing });
        }
        if let Some(action) = &performing {
            add(&Event::Performing(action.as_str()));
        }
        if let Some((next, response)) = expects.zip(response) {
            add(&Self::Expects { next: next.index(), response: response as u8 });
        }
    }

    pub(crate) fn to_outcome(&self) -> Option<Outcome> {
        Some(match *self {
            Self::Accepted { job, by_worker, advice } => {
                let origin = if by_worker { Origin::Worker } else { Origin::Local };
                Outcome::Accepted { id: JobId(job), advice: advice.to_vec(), origin }
            }
            Self::Failed { job } => Outcome::Failed { id: JobId(job), failure: Failure::Late },
            Self::FailedBecause { job, failure } => {
                Outcome::Failed { id: JobId(job), failure: variant(failure)? }
            }
            Self::Revoked { job } => Outcome::Revoked { id: JobId(job) },
            _ => return None,
        })
    }
}

/// The value of one of the library's enums, which is stored as the place of its variant.
pub(crate) fn variant<T: VariantArray + Copy>(place: u8) -> Option<T> {
    T::VARIANTS.get(usize::from(place)).copied()
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredOrder {
    id: u64,
    velocity: [f64; 2],
    state: u8,
    source: u8,
    target: Option<u64>,
}

impl StoredOrder {
    pub(crate) fn order(self) -> Option<Order> {
        let Self { id, velocity, state, source, target } = self;
        Some(lone_order(id, velocity, variant(state)?, variant(source)?, target))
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
pub(crate) struct StoredGroup {
    binding: Option<NonZeroU32>,
    strategy: Option<u8>,
    pack: Option<NonZeroU32>,
    is_leader: bool,
    conduct: Option<u8>,
}

impl StoredGroup {
    pub(crate) fn add_to(self, order: &mut Order) -> Option<()> {
        let Self { binding, strategy, pack, is_leader, conduct } = self;
        (order.binding, order.pack, order.is_leader) = (binding, pack, is_leader);
        if let Some(place) = strategy {
            order.strategy = Some(variant(place)?);
        }
        if let Some(place) = conduct {
            order.conduct = Some(variant(place)?);
        }
        Some(())
    }
}
