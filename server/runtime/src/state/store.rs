//! What can be done to tickets. Each change is stored first and made second.

use std::collections::BTreeSet;
use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use npcgrid_grid::Site;
use npcgrid_protocol::url::{Address, JoinUrl, Ticket, UrlParts};

use super::folder::{Folder, Lock};
use super::identity::Identity;
use super::journal::Journal;
use super::record::{Id, Record};
use super::table::{Change, Entry, TicketTable};
use super::{Invite, StateError, TicketError, TicketPage, TicketQuery, TicketStatus};

/// The most valid tickets.
const MAX_TICKETS: usize = 65_536;

/// What an operator can do to a ticket.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Sanction {
    Revoke,
    Ban,
    Unban,
}

/// One process's copy of the tickets. By default they are kept nowhere else.
#[derive(Default)]
pub(crate) struct Store {
    table: TicketTable,
    journal: Option<Journal>,
}

impl Store {
    pub(super) fn open(folder: &Folder, identity: &Identity) -> Result<Self, StateError> {
        let (journal, table) = Journal::preview(folder, identity.certificate_hash());
        let mut store = Self { table, journal: Some(journal) };
        store.catch_up().map(|()| store)
    }

    /// Takes in what other processes have changed. Tickets expire even if that fails.
    pub fn catch_up(&mut self) -> Result<(), StateError> {
        let read = self.journal.as_mut().map(|journal| journal.catch_up(&mut self.table));
        self.table.expire(now_millis());
        read.unwrap_or(Ok(()))
    }

    pub fn invite(&mut self, invite: Invite) -> Result<Ticket, TicketError> {
        let _lock = self.begin()?;
        let ticket = self.unused_ticket()?;
        let record = invite.into_record(ticket, now_millis())?;
        if let Some(player) = record.player
            && let Some(ban) = self.table.bans_of(player).next()
        {
            return Err(TicketError::Banned { player, ticket: ban.to_string() });
        }
        if self.table.invitations() >= MAX_TICKETS {
            return Err(TicketError::TooMany(MAX_TICKETS));
        }
        self.commit(Change::Ticket(record))?;
        Ok(ticket)
    }

    /// Acts on the ticket with an id or a join URL, or else on all with a name, and counts them.
    ///
    /// A guest's name can be banned although no ticket has it yet.
    pub fn impose(&mut self, sanction: Sanction, which: &str) -> Result<usize, TicketError> {
        let _lock = self.begin()?;
        let mut ids = self.find(which);
        ids.retain(|&id| self.get(id).is_some_and(|entry| self.is_open_to(sanction, entry)));
        let count = ids.len().max(1);
        self.commit(match (sanction, Site::of_guest(which)) {
            (Sanction::Ban, Some(site)) if ids.is_empty() => {
                Change::Ticket(Record::guest_ban(site))
            }
            _ if ids.is_empty() => return Err(TicketError::not_found(which)),
            (Sanction::Revoke, _) => Change::Revoked { ids, millis: now_millis() },
            (Sanction::Ban, _) => Change::Ban(ids),
            (Sanction::Unban, _) => Change::Unban(self.with_their_players_bans(ids)),
        })?;
        Ok(count)
    }

    /// Stores the referee's bans.
    pub fn convict(&mut self, ids: Vec<Id>) -> Result<(), StateError> {
        let _lock = self.begin()?;
        self.commit(Change::Ban(ids))
    }

    /// Stores the referee's ban on the guests from `site`.
    pub fn ban_guests(&mut self, site: Site) -> Result<(), StateError> {
        let _lock = self.begin()?;
        if self.get(Id::of(&site.digest())).is_some() {
            return Ok(());
        }
        self.commit(Change::Ticket(Record { convicted_guest: true, ..Record::guest_ban(site) }))
    }

    /// Leaves word of where the server is, for those who mint tickets beside it.
    pub fn set_address(&mut self, address: &Address) -> Result<(), StateError> {
        let _lock = self.begin()?;
        self.commit(Change::Address(address.clone()))
    }

    pub fn address(&self) -> Option<&Address> {
        self.table.address.as_ref()
    }

    pub fn get(&self, id: Id) -> Option<&Entry> {
        self.table.get(id)
    }

    /// Whether a ticket is under a ban: its own, or one on another ticket of its player.
    pub fn is_banned(&self, record: &Record) -> bool {
        self.table.is_banned(record)
    }

    /// Has [`take_touched`](Self::take_touched) give every ticket of the player who holds `id`.
    pub fn touch_player_of(&mut self, id: Id) {
        if let Some(player) = self.get(id).and_then(|entry| entry.record.player) {
            self.table.touch_player(player);
        }
    }

    /// Oldest first.
    pub fn tickets(&self) -> Vec<TicketStatus> {
        let entries = self.table.listed(None, None);
        entries.map(|entry| TicketStatus::of(entry, &self.table)).collect()
    }

    pub fn find_tickets(&self, query: &TicketQuery) -> Result<TicketPage, TicketError> {
        query.run(&self.table)
    }

    /// The tickets that may have come, changed or gone since the last call, new ones in order.
    pub fn take_touched(&mut self) -> Vec<Id> {
        std::mem::take(&mut self.table.touched)
    }

    /// Until the lock is dropped, the table is current and nobody else can change it.
    fn begin(&mut self) -> Result<Option<Lock>, StateError> {
        let lock = self.journal.as_mut().map(|journal| journal.begin(&mut self.table));
        self.table.expire(now_millis());
        lock.transpose()
    }

    fn commit(&mut self, change: Change) -> Result<(), StateError> {
        if let Some(journal) = &mut self.journal {
            journal.append(&self.table, &change)?;
        }
        self.table.apply(change);
        Ok(())
    }

    fn unused_ticket(&self) -> Result<Ticket, StateError> {
        loop {
            let mut secret = [0; 16];
            getrandom::fill(&mut secret)
                .map_err(|error| StateError::System(io::Error::other(error.to_string())))?;
            let ticket = Ticket::new(secret);
            if self.get(Id::of(&ticket.digest())).is_none() {
                return Ok(ticket);
            }
        }
    }

    fn find(&self, which: &str) -> Vec<Id> {
        let in_url = || Some(Id::of(&which.parse::<JoinUrl>().ok()?.ticket()?.digest()));
        let of_guest = || Some(Id::of(&Site::of_guest(which)?.digest()));
        let id = Id::parse(which).or_else(in_url).or_else(of_guest);
        let id = id.filter(|&id| self.get(id).is_some());
        id.map_or_else(|| self.table.named(which), |id| vec![id])
    }

    /// An ended ticket can still be banned, and can name its player for an unban.
    fn is_open_to(&self, sanction: Sanction, entry: &Entry) -> bool {
        match sanction {
            Sanction::Revoke => entry.is_listed(),
            Sanction::Ban => true,
            Sanction::Unban => entry.is_listed() || self.is_banned(&entry.record),
        }
    }

    /// A ban on any ticket of a player covers them all, so lifting it means lifting them all.
    fn with_their_players_bans(&self, ids: Vec<Id>) -> Vec<Id> {
        let players = BTreeSet::from_iter(ids.iter().filter_map(|&id| self.get(id)?.record.player));
        let bans = players.into_iter().flat_map(|player| self.table.bans_of(player));
        BTreeSet::from_iter(bans.chain(ids)).into_iter().collect()
    }
}

/// The wall clock, since an expiry must mean the same to every process and after a restart.
fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}
