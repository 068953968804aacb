//! The tickets in memory, and the changes that lead to them.
//!
//! A ticket is **valid** until it is revoked or expires, and has then **ended**. An ended ticket is
//! remembered for a while, so that it can still be banned. A banned one is never forgotten.

use std::collections::{BTreeMap, BTreeSet};

use npcgrid_protocol::url::Address;
use serde::{Deserialize, Serialize};

use super::record::{Id, Record};

/// How long an ended ticket is remembered: a day, which is longer than any advice is used for.
const RETENTION_MILLIS: u64 = 86_400_000;
/// Past this the ticket that ended first is forgotten early. The grid then withdraws its advice.
const MAX_ENDED: usize = 65_536;
/// Past this the referee's oldest ban on guests is lifted, since strangers decide how many there are.
const MAX_CONVICTED_GUESTS: usize = 4096;

/// One line of the journal. Ids that name no ticket are passed over, since it may be forgotten.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Ticket(Record),
    /// A revocation in format 1, which did not say when.
    Revoke(Vec<Id>),
    Revoked {
        ids: Vec<Id>,
        millis: u64,
    },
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
            Self::Revoke(ids) | Self::Revoked { ids, .. } | Self::Ban(ids) | Self::Unban(ids) => {
                ids.len()
            }
        }
    }
}

/// A ticket, and where it stands.
pub(crate) struct Entry {
    pub record: Record,
    /// Its place in the order of minting.
    place: u64,
    /// It stays so if the clock is put back.
    has_expired: bool,
}

impl Entry {
    fn ended_millis(&self) -> Option<u64> {
        self.record.revoked_millis.or(self.record.expires_millis.filter(|_| self.has_expired))
    }

    pub fn has_ended(&self) -> bool {
        self.ended_millis().is_some()
    }

    /// Whether it is valid, or bears a ban.
    pub fn is_listed(&self) -> bool {
        !self.has_ended() || self.record.banned
    }
}

/// Each change costs a few steps in a tree, however many tickets there are.
#[derive(Default)]
pub(super) struct TicketTable {
    entries: BTreeMap<Id, Entry>,
    index: Index,
    minted: u64,
    pub address: Option<Address>,
    /// The tickets that may have come, changed or gone since this was last emptied.
    pub touched: Vec<Id>,
}

/// The ways to find entries, each a set of keys with the id last.
#[derive(Default)]
struct Index {
    by_name: BTreeSet<(String, Id)>,
    by_player: BTreeSet<((u64, u64), Id)>,
    bans_by_player: BTreeSet<(u64, Id)>,
    /// By their places, as the next two are.
    listed: BTreeSet<(u64, Id)>,
    invitations: BTreeSet<(u64, Id)>,
    convicted_guests: BTreeSet<(u64, Id)>,
    /// Valid tickets, by when they expire.
    expiring: BTreeSet<(u64, Id)>,
    /// Ended tickets with no ban, by when they ended.
    ended: BTreeSet<(u64, Id)>,
}

impl Index {
    /// Puts an entry under all its keys, or takes it out from under them.
    fn set(&mut self, entry: &Entry, is_present: bool) {
        fn set<K: Ord>(set: &mut BTreeSet<(K, Id)>, key: Option<K>, id: Id, is_present: bool) {
            match key {
                Some(key) if is_present => set.insert((key, id)),
                Some(key) => set.remove(&(key, id)),
                None => false,
            };
        }
        let (record, place, id) = (&entry.record, entry.place, entry.record.id());
        let is_valid = !entry.has_ended();
        set(&mut self.by_name, Some(record.name.clone()), id, is_present);
        set(&mut self.by_player, record.player.map(|player| (player, place)), id, is_present);
        for (keys, key) in [
            (&mut self.bans_by_player, record.player.filter(|_| record.banned)),
            (&mut self.listed, entry.is_listed().then_some(place)),
            (&mut self.invitations, (is_valid && !record.is_guest_ban()).then_some(place)),
            (&mut self.convicted_guests, record.convicted_guest.then_some(place)),
            (&mut self.expiring, record.expires_millis.filter(|_| is_valid)),
            (&mut self.ended, entry.ended_millis().filter(|_| !record.banned)),
        ] {
            set(keys, key, id, is_present);
        }
    }
}

/// The ids whose keys are from `first` to `last`, in that order.
fn between<K: Ord>(keys: &BTreeSet<(K, Id)>, first: K, last: K) -> impl Iterator<Item = Id> {
    keys.range((first, Id::MIN)..=(last, Id::MAX)).map(|&(_, id)| id)
}

impl TicketTable {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Ticket(record) => self.insert(record),
            Change::Revoke(ids) => self.apply(Change::Revoked { ids, millis: 0 }),
            Change::Revoked { ids, millis } => ids.into_iter().for_each(|id| {
                self.update(id, |entry| _ = entry.record.revoked_millis.get_or_insert(millis));
            }),
            Change::Ban(ids) => ids.into_iter().for_each(|id| self.set_banned(id, true)),
            Change::Unban(ids) => ids.into_iter().for_each(|id| self.set_banned(id, false)),
            Change::Address(address) => self.address = Some(address),
        }
    }

    /// Gives way to a table that was read afresh.
    pub fn replace(&mut self, mut fresh: Self) {
        fresh.touched.append(&mut self.touched);
        fresh.touched.extend(self.entries.keys());
        *self = fresh;
    }

    /// Ends the tickets whose time has come, and forgets those that ended long ago.
    pub fn expire(&mut self, now_millis: u64) {
        while let Some(&(at, id)) = self.index.expiring.first()
            && at <= now_millis
        {
            self.update(id, |entry| entry.has_expired = true);
        }
        while let Some(&(at, id)) = self.index.ended.first()
            && (now_millis.saturating_sub(at) >= RETENTION_MILLIS
                || self.index.ended.len() > MAX_ENDED)
        {
            self.remove(id);
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// How many valid tickets were minted for someone.
    pub fn invitations(&self) -> usize {
        self.index.invitations.len()
    }

    pub fn get(&self, id: Id) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub fn named(&self, name: &str) -> Vec<Id> {
        between(&self.index.by_name, name.to_owned(), name.to_owned()).collect()
    }

    /// The tickets of `player` that bear a ban.
    pub fn bans_of(&self, player: u64) -> impl Iterator<Item = Id> {
        between(&self.index.bans_by_player, player, player)
    }

    /// Whether a ticket is under a ban: its own, or one on another ticket of its player.
    pub fn is_banned(&self, record: &Record) -> bool {
        record.banned || record.player.is_some_and(|player| self.bans_of(player).next().is_some())
    }

    /// The listed tickets that are newer than `after`, of one player or of all. Oldest first.
    pub fn listed(
        &self,
        player: Option<u64>,
        after: Option<&Entry>,
    ) -> Box<dyn Iterator<Item = &Entry> + '_> {
        let first = after.map_or(0, |entry| entry.place + 1);
        let entry = |id| &self.entries[&id];
        match player {
            Some(player) => {
                let ids = between(&self.index.by_player, (player, first), (player, u64::MAX));
                Box::new(ids.map(entry).filter(|entry| entry.is_listed()))
            }
            None => Box::new(between(&self.index.listed, first, u64::MAX).map(entry)),
        }
    }

    pub fn touch_player(&mut self, player: u64) {
        self.touched.extend(between(&self.index.by_player, (player, 0), (player, u64::MAX)));
    }

    /// The fewest changes that lead to this table.
    pub fn summary(&self) -> impl Iterator<Item = Change> {
        let mut entries = Vec::from_iter(self.entries.values());
        entries.sort_unstable_by_key(|entry| entry.place);
        let tickets = entries.into_iter().map(|entry| Change::Ticket(entry.record.clone()));
        self.address.clone().map(Change::Address).into_iter().chain(tickets)
    }

    fn insert(&mut self, record: Record) {
        let id = record.id();
        self.remove(id);
        self.minted += 1;
        let entry = Entry { record, place: self.minted, has_expired: false };
        self.index.set(&entry, true);
        self.entries.insert(id, entry);
        self.touched.push(id);
        if self.index.convicted_guests.len() > MAX_CONVICTED_GUESTS
            && let Some(&(_, oldest)) = self.index.convicted_guests.first()
        {
            self.remove(oldest);
        }
    }

    fn remove(&mut self, id: Id) {
        let Some(entry) = self.entries.remove(&id) else { return };
        self.index.set(&entry, false);
        self.touched.push(id);
    }

    fn update(&mut self, id: Id, change: impl FnOnce(&mut Entry)) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        self.index.set(entry, false);
        change(entry);
        self.index.set(entry, true);
        self.touched.push(id);
    }

    fn set_banned(&mut self, id: Id, banned: bool) {
        let Some(Entry { record, .. }) = self.entries.get(&id) else { return };
        if !banned && record.is_guest_ban() {
            return self.remove(id);
        }
        let player = record.player;
        let is_player_banned = |table: &Self| player.and_then(|it| table.bans_of(it).next());
        let was_player_banned = is_player_banned(self).is_some();
        self.update(id, |Entry { record, .. }| {
            (record.banned, record.convicted_guest) = (banned, false);
        });
        if let Some(player) = player
            && is_player_banned(self).is_some() != was_player_banned
        {
            self.touch_player(player);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;
    use npcgrid_grid::Site;

    fn guest_ban(number: u32) -> Record {
        Record::guest_ban(Site::of(Ipv4Addr::from_bits(number).into()))
    }

    fn ticket(number: u32) -> Record {
        Record { name: "alice".into(), banned: false, ..guest_ban(number) }
    }

    #[test]
    fn only_the_referees_bans_on_guests_give_way_and_none_takes_a_tickets_room() {
        let conviction = |number| Record { convicted_guest: true, ..guest_ban(number) };
        let namesake = Record { digest: [1; 32], ..guest_ban(0) };
        let mut table = TicketTable::default();
        for record in [namesake.clone(), guest_ban(9000), conviction(9001)] {
            table.apply(Change::Ticket(record));
        }
        table.apply(Change::Ban(vec![guest_ban(9001).id()]));
        (0..4097).for_each(|number| table.apply(Change::Ticket(conviction(number))));
        assert_eq!((table.len(), table.invitations()), (4099, 1));
        let records = [namesake, guest_ban(9000), guest_ban(9001), guest_ban(0), guest_ban(1)];
        let kept = records.map(|record| table.get(record.id()).is_some());
        assert_eq!(kept, [true, true, true, false, true]);
    }

    #[test]
    fn an_ended_ticket_is_remembered_for_a_day_and_a_banned_one_until_it_is_unbanned() {
        let expiring = |number| Record { expires_millis: Some(1000), ..ticket(number) };
        let records = [ticket(0), expiring(1), ticket(2), expiring(3)];
        let ids = records.each_ref().map(Record::id);
        let mut table = TicketTable::default();
        records.into_iter().for_each(|record| table.apply(Change::Ticket(record)));
        table.apply(Change::Revoked { ids: vec![ids[0], ids[2]], millis: 1000 });
        table.apply(Change::Ban(ids[2..].to_vec()));
        let mut kept_at = |millis, change: Option<Change>| {
            change.into_iter().for_each(|change| table.apply(change));
            table.expire(millis);
            ids.map(|id| table.get(id).is_some())
        };
        assert_eq!(kept_at(999 + RETENTION_MILLIS, None), [true; 4]);
        assert_eq!(kept_at(1000 + RETENTION_MILLIS, None), [false, false, true, true]);
        let unban = Change::Unban(vec![ids[2]]);
        assert_eq!(kept_at(u64::MAX, Some(unban)), [false, false, false, true]);
    }

    #[test]
    fn past_the_limit_the_ticket_that_ended_first_is_forgotten() {
        let mut table = TicketTable::default();
        for number in 0..=MAX_ENDED as u32 {
            let revoked_millis = Some(number.into());
            table.apply(Change::Ticket(Record { revoked_millis, ..ticket(number) }));
        }
        table.expire(100_000);
        assert_eq!([0, 1].map(|number| table.get(ticket(number).id()).is_some()), [false, true]);
    }
}
