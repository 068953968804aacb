//! The tickets in memory, and the changes that lead to them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use npcgrid_protocol::url::Address;
use serde::{Deserialize, Serialize};

use super::{Site, hex};

/// Past this the oldest ban on guests is lifted, since strangers decide how many there are.
const MAX_GUEST_BANS: usize = 4096;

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

    /// All that is ever kept of the guests from one site.
    pub fn guest_ban(site: Site) -> Self {
        let (digest, name) = (site.digest(), site.guest_name());
        Self { digest, name, trusted: false, player: None, expires_millis: None, banned: true }
    }

    fn is_guest_ban(&self) -> bool {
        Site::of_guest(&self.name).is_some_and(|site| site.digest() == self.digest)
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
    /// By their places.
    guest_bans: BTreeMap<u64, Id>,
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

    /// How many of them were minted for someone.
    pub fn invitations(&self) -> usize {
        self.tickets.len() - self.guest_bans.len()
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
        self.guest_bans.extend(record.is_guest_ban().then_some((self.minted, id)));
        self.tickets.insert(id, (self.minted, record));
        self.touched.push(id);
        if self.guest_bans.len() > MAX_GUEST_BANS
            && let Some((_, oldest)) = self.guest_bans.pop_first()
        {
            self.remove(oldest);
        }
    }

    fn remove(&mut self, id: Id) {
        let Some((place, record)) = self.tickets.remove(&id) else { return };
        self.guest_bans.remove(&place);
        if let Some(at) = record.expires_millis {
            self.by_expiry.remove(&(at, id));
        }
        self.by_name.remove(&(record.name, id));
        self.touched.push(id);
    }

    fn set_banned(&mut self, id: Id, banned: bool) {
        let Some((_, record)) = self.tickets.get_mut(&id) else { return };
        if !banned && record.is_guest_ban() {
            return self.remove(id);
        }
        record.banned = banned;
        self.touched.push(id);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn the_oldest_ban_on_guests_gives_way_and_none_takes_a_tickets_room() {
        let ban = |number| Record::guest_ban(Site::of(Ipv4Addr::from_bits(number).into()));
        let namesake = Record { digest: [1; 32], ..ban(0) };
        let mut ledger = Ledger::default();
        ledger.apply(Change::Ticket(namesake.clone()));
        (0..4097).for_each(|number| ledger.apply(Change::Ticket(ban(number))));
        assert_eq!((ledger.len(), ledger.invitations()), (4097, 1));
        let kept = [namesake, ban(0), ban(1)].map(|record| ledger.get(record.id()).is_some());
        assert_eq!(kept, [true, false, true]);
    }
}
