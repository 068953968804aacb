//! The tickets in memory, and the changes that lead to them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use npcgrid_protocol::url::Address;
use serde::{Deserialize, Serialize};

use super::hex;

/// A ticket's public name: the start of its digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Id(#[serde(with = "hex")] [u8; 8]);

impl Id {
    pub fn of(digest: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|index| digest[index]))
    }

    pub fn parse(text: &str) -> Option<Self> {
        hex::decode(text).map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

/// What is kept of a ticket. Nobody can join with it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record {
    #[serde(with = "hex")]
    pub digest: [u8; 32],
    pub name: String,
    pub trusted: bool,
    pub player: Option<u64>,
    /// Since the Unix epoch.
    pub expires_millis: Option<u64>,
    pub banned: bool,
}

impl Record {
    pub fn id(&self) -> Id {
        Id::of(&self.digest)
    }
}

/// One line of the journal. Ids that name no ticket are passed over, since it may have expired.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Ticket(Record),
    Revoke(Vec<Id>),
    Ban(Vec<Id>),
    Unban(Vec<Id>),
    /// What the server puts in its join URLs.
    Address(Address),
}

impl Change {
    /// How many things it mentions.
    pub fn weight(&self) -> usize {
        match self {
            Self::Ticket(_) | Self::Address(_) => 1,
            Self::Revoke(ids) | Self::Ban(ids) | Self::Unban(ids) => ids.len(),
        }
    }
}

/// Each change costs a few steps in a tree, however many tickets there are.
#[derive(Default)]
pub(super) struct Ledger {
    /// Each with its place in the order of minting.
    tickets: BTreeMap<Id, (u64, Record)>,
    by_name: BTreeSet<(String, Id)>,
    by_expiry: BTreeSet<(u64, Id)>,
    minted: u64,
    pub address: Option<Address>,
    /// The tickets that may have come, changed or gone since this was last emptied.
    pub touched: Vec<Id>,
}

impl Ledger {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Ticket(record) => self.insert(record),
            Change::Revoke(ids) => ids.into_iter().for_each(|id| self.remove(id)),
            Change::Ban(ids) => ids.into_iter().for_each(|id| self.set_banned(id, true)),
            Change::Unban(ids) => ids.into_iter().for_each(|id| self.set_banned(id, false)),
            Change::Address(address) => self.address = Some(address),
        }
    }

    /// Gives way to a ledger that was read afresh.
    pub fn replace(&mut self, mut fresh: Self) {
        fresh.touched.append(&mut self.touched);
        fresh.touched.extend(self.tickets.keys());
        *self = fresh;
    }

    pub fn expire(&mut self, now_millis: u64) {
        while let Some(&(at, id)) = self.by_expiry.first()
            && at <= now_millis
        {
            self.remove(id);
        }
    }

    pub fn len(&self) -> usize {
        self.tickets.len()
    }

    pub fn get(&self, id: Id) -> Option<&Record> {
        self.tickets.get(&id).map(|(_, record)| record)
    }

    pub fn named(&self, name: &str) -> Vec<Id> {
        let range = (name.to_owned(), Id([0; 8]))..=(name.to_owned(), Id([u8::MAX; 8]));
        self.by_name.range(range).map(|&(_, id)| id).collect()
    }

    /// Oldest first.
    pub fn records(&self) -> Vec<&Record> {
        let mut tickets: Vec<_> = self.tickets.values().collect();
        tickets.sort_unstable_by_key(|(place, _)| place);
        tickets.into_iter().map(|(_, record)| record).collect()
    }

    /// The fewest changes that lead to this ledger.
    pub fn summary(&self) -> impl Iterator<Item = Change> {
        let tickets = self.records().into_iter().cloned().map(Change::Ticket);
        self.address.clone().map(Change::Address).into_iter().chain(tickets)
    }

    fn insert(&mut self, record: Record) {
        let id = record.id();
        self.remove(id);
        self.by_name.insert((record.name.clone(), id));
        self.by_expiry.extend(record.expires_millis.map(|at| (at, id)));
        self.minted += 1;
        self.tickets.insert(id, (self.minted, record));
        self.touched.push(id);
    }

    fn remove(&mut self, id: Id) {
        let Some((_, record)) = self.tickets.remove(&id) else { return };
        if let Some(at) = record.expires_millis {
            self.by_expiry.remove(&(at, id));
        }
        self.by_name.remove(&(record.name, id));
        self.touched.push(id);
    }

    fn set_banned(&mut self, id: Id, banned: bool) {
        if let Some((_, record)) = self.tickets.get_mut(&id) {
            record.banned = banned;
            self.touched.push(id);
        }
    }
}
