//! What can be done to tickets. Each change is stored first and made second.

use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

use npcgrid_protocol::url::{Address, JoinUrl, Ticket, UrlParts};

use super::folder::{Folder, Lock};
use super::journal::Journal;
use super::ledger::{Change, Id, Ledger, Record};
use super::ticket::MAX_NAME_CHARACTERS;
use super::{Invite, Site, StateError, TicketError};

const MAX_TICKETS: usize = 65_536;
/// More hexadecimal digits than an id has may be part of a ticket.
const MAX_QUOTED_DIGITS: usize = 16;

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
    ledger: Ledger,
    journal: Option<Journal>,
}

impl Store {
    pub(super) fn open(folder: &Folder) -> Result<Self, StateError> {
        let (journal, ledger) = Journal::preview(folder);
        let mut store = Self { ledger, journal: Some(journal) };
        store.catch_up().map(|()| store)
    }

    /// Takes in what other processes have changed. Tickets expire even if that fails.
    pub fn catch_up(&mut self) -> Result<(), StateError> {
        self.begin().map(drop)
    }

    pub fn invite(&mut self, invite: Invite) -> Result<Ticket, TicketError> {
        let _lock = self.begin()?;
        let ticket = self.unused_ticket()?;
        let record = invite.into_record(ticket, now_millis())?;
        if self.ledger.invitations() >= MAX_TICKETS {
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
        let ids = match (self.find(which), sanction, Site::of_guest(which)) {
            (Err(_), Sanction::Ban, Some(site)) => {
                self.commit(Change::Ticket(Record::guest_ban(site)))?;
                return Ok(1);
            }
            (found, ..) => found?,
        };
        let count = ids.len();
        self.commit(match sanction {
            Sanction::Revoke => Change::Revoke(ids),
            Sanction::Ban => Change::Ban(ids),
            Sanction::Unban => Change::Unban(ids),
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
        self.commit(Change::Ticket(Record::guest_ban(site)))
    }

    /// Leaves word of where the server is, for those who mint tickets beside it.
    pub fn set_address(&mut self, address: &Address) -> Result<(), StateError> {
        let _lock = self.begin()?;
        if self.address() == Some(address) {
            return Ok(());
        }
        self.commit(Change::Address(address.clone()))
    }

    pub fn address(&self) -> Option<&Address> {
        self.ledger.address.as_ref()
    }

    pub fn get(&self, id: Id) -> Option<&Record> {
        self.ledger.get(id)
    }

    /// Oldest first.
    pub fn records(&self) -> Vec<&Record> {
        self.ledger.records()
    }

    /// The tickets that may have come, changed or gone since the last call, new ones in order.
    pub fn take_touched(&mut self) -> Vec<Id> {
        std::mem::take(&mut self.ledger.touched)
    }

    /// Until the lock is dropped, the ledger is current and nobody else can change it.
    fn begin(&mut self) -> Result<Option<Lock>, StateError> {
        let lock = self.journal.as_mut().map(|journal| journal.begin(&mut self.ledger));
        self.ledger.expire(now_millis());
        lock.transpose()
    }

    fn commit(&mut self, change: Change) -> Result<(), StateError> {
        if let Some(journal) = &mut self.journal {
            journal.append(&self.ledger, &change)?;
        }
        self.ledger.apply(change);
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

    fn find(&self, which: &str) -> Result<Vec<Id>, TicketError> {
        let in_url = || Some(Id::of(&which.parse::<JoinUrl>().ok()?.ticket()?.digest()));
        let of_guest = || Some(Id::of(&Site::of_guest(which)?.digest()));
        let id = Id::parse(which).or_else(in_url).or_else(of_guest);
        let id = id.filter(|&id| self.get(id).is_some());
        let ids = id.map_or_else(|| self.ledger.named(which), |id| vec![id]);
        if !ids.is_empty() {
            return Ok(ids);
        }
        let mut runs = which.split(|character: char| !character.is_ascii_hexdigit());
        let is_safe = which.chars().nth(MAX_NAME_CHARACTERS).is_none()
            && runs.all(|digits| digits.len() <= MAX_QUOTED_DIGITS);
        Err(TicketError::NotFound(is_safe.then(|| which.to_owned())))
    }
}

/// The wall clock, since an expiry must mean the same to every process and after a restart.
pub(crate) fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}
