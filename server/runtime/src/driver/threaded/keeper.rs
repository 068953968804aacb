//! Keeps the stored tickets, the grid and the door in step. The grid's thread never waits for it.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use npcgrid_grid::TicketId;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::{Address, CertificateHash, JoinUrl, UrlParts};

use super::guests::Guests;
use super::{Bell, SharedGrid, rounds};
use crate::quic::{Door, Knock, Limits};
use crate::state::{Entry, Id, Record, Sanction, Site, Store};
use crate::{Invite, StateError, TicketError, TicketPage, TicketQuery, TicketStatus};

/// The tickets of a server that listens. Its clones share them.
#[derive(Clone)]
pub struct Keeper {
    address: Address,
    certificate: CertificateHash,
    grid: SharedGrid,
    bell: Arc<Bell>,
    door: Door,
    /// Taken before the grid's lock, never after it, and held while the disk is waited for.
    books: Arc<Mutex<Books>>,
    /// Why the folder does not work. It has a lock of its own, since a status must not wait.
    fault: Arc<Mutex<Option<String>>>,
}

struct Books {
    store: Store,
    /// Each ticket as the grid and the door were last told of it.
    told: HashMap<Id, Told>,
    ids: HashMap<TicketId, Id>,
    guests: Guests,
    /// Banned by the referee, and not yet stored.
    convicted: Vec<Id>,
    convicted_guests: Vec<Site>,
}

struct Told {
    ticket: TicketId,
    digest: [u8; 32],
    has_ended: bool,
    banned: bool,
}

impl Keeper {
    /// Tells the grid and the door of every ticket in `store`.
    pub(super) fn new(
        mut store: Store,
        address: Address,
        certificate: CertificateHash,
        limits: Limits,
        grid: SharedGrid,
        bell: Arc<Bell>,
        door: Door,
    ) -> Result<Self, StateError> {
        if store.address() != Some(&address) {
            store.set_address(&address)?;
        }
        let (told, ids, convicted, convicted_guests, fault) = Default::default();
        let guests = Guests::new(limits.remembered_sites);
        let books = Mutex::new(Books { store, told, ids, guests, convicted, convicted_guests });
        let keeper = Self { address, certificate, grid, bell, door, books: books.into(), fault };
        keeper.spread(&mut keeper.books());
        Ok(keeper)
    }

    /// Mints a ticket, and returns the URL that a worker joins with.
    pub fn invite(&self, invite: Invite) -> Result<JoinUrl, TicketError> {
        let ticket = self.change(|store| store.invite(invite))?;
        Ok(JoinUrl::new(self.address.clone(), self.certificate, ticket))
    }

    /// The URL with which anyone may join, if anyone may.
    pub fn public_url(&self) -> Option<JoinUrl> {
        self.door.is_open().then(|| JoinUrl::new(self.address.clone(), self.certificate, None))
    }

    pub(crate) fn impose(&self, sanction: Sanction, which: &str) -> Result<usize, TicketError> {
        self.change(|store| store.impose(sanction, which))
    }

    /// The tickets in force, even if the folder cannot be read.
    pub(crate) fn tickets(&self) -> Vec<TicketStatus> {
        let mut books = self.books();
        // Its own thread reports the fault.
        _ = self.catch_up(&mut books);
        let mut tickets = books.store.tickets();
        self.annotate(&books, &mut tickets);
        tickets
    }

    /// An error if the folder cannot be read, since another process may have minted more.
    pub(crate) fn find_tickets(&self, query: &TicketQuery) -> Result<TicketPage, TicketError> {
        let mut books = self.books();
        self.catch_up(&mut books)?;
        let mut page = books.store.find_tickets(query)?;
        self.annotate(&books, &mut page.tickets);
        Ok(page)
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.bell.is_stopping.load(Ordering::Acquire)
    }

    /// Why the state folder cannot be read or written, if that is so.
    pub(super) fn fault(&self) -> Option<String> {
        lock(&self.fault).clone()
    }

    /// Catches up at intervals and at each knock, until the driver is dropped.
    pub(super) fn run(&self, knocks: &Receiver<Knock>) {
        rounds::run(knocks, &self.bell.is_stopping, |sites| {
            let books = &mut *self.books();
            let read = self.catch_up(books);
            if read.is_ok() {
                let Books { told, guests, .. } = books;
                // One that is in the store is banned.
                let sites = sites.iter().filter(|it| !told.contains_key(&Id::of(&it.digest())));
                sites.for_each(|&site| guests.receive(site, &self.grid, &self.door));
            }
            let result = read.and(self.write_what_is_due(books));
            self.set_fault(result.as_ref().err());
            result
        });
    }

    /// Ends [`run`](Self::run) early, once the bell says to stop.
    pub(super) fn wake(&self) {
        self.door.knock();
    }

    /// Stores the bans of the grid's last moments.
    pub(super) fn finish(&self) {
        if let Err(error) = self.store_convictions(&mut self.books()) {
            tracing::error!("a ban could not be stored, and ends with this server: {error}");
        }
    }

    fn catch_up(&self, books: &mut Books) -> Result<(), StateError> {
        let read = books.store.catch_up();
        self.spread(books);
        read
    }

    /// Stores the referee's bans. After a fault, only a write can tell that the folder works again.
    fn write_what_is_due(&self, books: &mut Books) -> Result<(), StateError> {
        self.store_convictions(books)?;
        if self.fault().is_some() { books.store.set_address(&self.address) } else { Ok(()) }
    }

    /// The referee's bans go first, so that an unban cannot overtake the ban that it is meant for.
    fn change<T>(
        &self,
        act: impl FnOnce(&mut Store) -> Result<T, TicketError>,
    ) -> Result<T, TicketError> {
        let mut books = self.books();
        let stored = self.store_convictions(&mut books).map_err(TicketError::State);
        let result = stored.and_then(|()| act(&mut books.store));
        self.spread(&mut books);
        if let Err(TicketError::State(error)) = &result {
            self.set_fault(Some(error));
        }
        result
    }

    fn set_fault(&self, error: Option<&StateError>) {
        let fault = error.map(StateError::to_string);
        let earlier = mem::replace(&mut *lock(&self.fault), fault.clone());
        match fault {
            _ if fault == earlier => {}
            Some(error) => tracing::error!("carrying on with the tickets in memory: {error}"),
            None => tracing::info!("the state folder works again"),
        }
    }

    /// Adds what only a running server knows.
    fn annotate(&self, books: &Books, tickets: &mut [TicketStatus]) {
        let workers: HashMap<_, _> = self.grid.lock().workers_by_ticket().collect();
        for status in tickets {
            let Some(id) = Id::parse(&status.id) else { continue };
            let Some(told) = books.told.get(&id) else { continue };
            status.workers = workers.get(&told.ticket).copied().unwrap_or(0);
            status.banned |= told.banned || books.convicted.contains(&id);
        }
    }

    fn store_convictions(&self, books: &mut Books) -> Result<(), StateError> {
        let tickets = self.grid.lock().take_convictions();
        for &id in tickets.iter().filter_map(|ticket| books.ids.get(ticket)) {
            books.convicted.push(id);
            books.store.touch_player_of(id);
        }
        books.convicted_guests.extend(tickets.iter().filter_map(|&it| books.guests.site_of(it)));
        while let Some(&site) = books.convicted_guests.last() {
            let stored = books.store.ban_guests(site);
            self.spread(books);
            stored?;
            books.convicted_guests.pop();
            tracing::warn!(name = ?site.guest_name(), "the referee banned a guest for wrong advice");
        }
        if books.convicted.is_empty() {
            return Ok(());
        }
        let stored = books.store.convict(books.convicted.clone());
        self.spread(books);
        stored?;
        for id in books.convicted.drain(..) {
            tracing::warn!(ticket = %id, "the referee banned a ticket for wrong advice");
        }
        Ok(())
    }

    /// Passes on what has changed in the store.
    fn spread(&self, books: &mut Books) {
        let Books { store, told, ids, guests, convicted, .. } = books;
        let touched = store.take_touched();
        for &id in &touched {
            match store.get(id) {
                // One that had ended before this server knew of it has given no advice.
                Some(entry) if entry.is_listed() || told.contains_key(&id) => {
                    let record = &entry.record;
                    let told = told.entry(id).or_insert_with(|| self.introduce(record, guests));
                    ids.insert(told.ticket, id);
                    let covers = |id: &Id| {
                        store.get(*id).is_some_and(|it| it.record.player == record.player)
                    };
                    let is_player_convicted =
                        record.player.is_some() && convicted.iter().any(covers);
                    self.tell(told, entry, store.is_banned(record) || is_player_convicted);
                }
                _ => {
                    let Some(Told { ticket, digest, .. }) = told.remove(&id) else { continue };
                    ids.remove(&ticket);
                    self.door.forget(&digest);
                    self.grid.lock().remove_ticket(ticket, Dismissal::Revoked);
                }
            }
        }
        if !touched.is_empty() {
            self.bell.ring.notify_one();
        }
    }

    fn introduce(&self, record: &Record, guests: &mut Guests) -> Told {
        let &Record { digest, ref name, trusted, player, .. } = record;
        let mut grid = self.grid.lock();
        let ticket = guests.hand_over(&digest).unwrap_or_else(|| grid.add_ticket(name, trusted));
        grid.set_player(ticket, player);
        Told { ticket, digest, has_ended: false, banned: false }
    }

    fn tell(&self, told: &mut Told, entry: &Entry, banned: bool) {
        // Only a difference counts: the grid may hold a ban that has yet to be stored.
        if mem::replace(&mut told.banned, banned) != banned {
            self.grid.lock().set_banned(told.ticket, banned);
        }
        if entry.has_ended() && !mem::replace(&mut told.has_ended, true) {
            let is_revoked = entry.record.revoked_millis.is_some();
            let why = if is_revoked { Dismissal::Revoked } else { Dismissal::Expired };
            self.grid.lock().end_ticket(told.ticket, why);
        }
        if entry.is_listed() {
            self.door.admit(told.digest, told.ticket, &entry.record.name);
        } else {
            self.door.forget(&told.digest);
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.books)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Keeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keeper").field("address", &self.address).finish_non_exhaustive()
    }
}
