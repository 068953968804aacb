//! What can happen in a realm, and what the log tells of it.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::game::point::Cell;

/// The paper's five classes of line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE", const_into_str)]
pub enum Class {
    /// What the reasoners choose.
    Debug,
    /// Moves, blows, talk and items.
    Game,
    /// Agents that come, go, cross a border or are killed.
    Event,
    /// What holds an agent up.
    Warning,
    /// What ends a run.
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, IntoStaticStr, EnumString)]
#[strum(serialize_all = "lowercase", const_into_str, ascii_case_insensitive)]
pub enum Event {
    Walk,
    Bump,
    Attack,
    Chat,
    Take,
    Drop,
    Eat,
    Drink,
    Unlock,
    Rattle,
    Issue,
    Appear,
    Vanish,
    Logon,
    Logoff,
    Spawn,
    Kill,
    LeaveWorld,
    EnterWorld,
    Stop,
    Decide,
    Limbo,
    NoRoute,
    Abort,
}

/// A field of an [`Entry`] that only some events have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every line of JSON has it. Six fields give it only where an agent comes into a subworld.
    Subworld,
    Other,
    Item,
    Name,
    Amount,
}

impl Event {
    pub fn class(self) -> Class {
        use Event::*;
        match self {
            Decide => Class::Debug,
            Walk | Bump | Attack | Chat | Take | Drop | Eat | Drink | Unlock | Rattle | Issue
            | Appear | Vanish => Class::Game,
            Logon | Logoff | Spawn | Kill | LeaveWorld | EnterWorld | Stop => Class::Event,
            Limbo | NoRoute => Class::Warning,
            Abort => Class::Error,
        }
    }

    /// In the order in which they follow the event's name in six fields.
    pub fn details(self) -> &'static [Detail] {
        use Detail::*;
        use Event::*;
        match self {
            Walk | Bump | Rattle | Logoff | Stop | NoRoute => &[],
            Attack => &[Other, Name, Amount],
            Kill => &[Other, Name],
            Chat => &[Other],
            Take | Drop | Unlock | Issue | Appear | Vanish => &[Item, Name],
            Eat | Drink => &[Item, Name, Amount],
            Logon | Spawn => &[Subworld],
            EnterWorld => &[Name, Subworld],
            LeaveWorld | Decide | Limbo | Abort => &[Name],
        }
    }
}

/// One line of a log, but for the agent's type: nothing that reads entries can learn that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    pub second: u32,
    pub subworld: u32,
    /// Zero is the subworld itself.
    pub agent: u32,
    pub event: Event,
    pub from: Cell,
    pub to: Cell,
    /// The agent that it was done to.
    pub other: u32,
    pub item: u32,
    /// Of an item, a weapon, a side, an action or a cause. It needs no escaping in either format.
    pub name: &'a str,
    /// The health taken by a blow, or the health or strength given by an item.
    pub amount: i32,
}

impl Entry<'_> {
    /// An entry with no agent, time, place or details yet.
    pub fn of(event: Event) -> Self {
        let (from, to) = ([0, 0], [0, 0]);
        Self {
            second: 0,
            subworld: 0,
            agent: 0,
            event,
            from,
            to,
            other: 0,
            item: 0,
            name: "",
            amount: 0,
        }
    }
}
