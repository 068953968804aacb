//! Keeps the stored tickets, the grid and the door in step. The grid's thread never waits for it.

use std::collections::HashMap;
use std::fmt;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use npcgrid_grid::TicketId;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::{Address, CertificateHash, JoinUrl, UrlParts};

use super::guests::Guests;
use super::{Bell, SharedGrid, rounds};
use crate::quic::{Door, Knock, Limits};
use crate::state::{Id, Record, Sanction, Site, Store, now_millis};
use crate::{Invite, StateError, TicketError, TicketStatus};

/// The tickets of a server that listens.
pub struct Keeper {
    address: Address,
    certificate: CertificateHash,
    grid: SharedGrid,
    bell: Arc<Bell>,
    door: Door,
    /// Taken before the grid's lock, never after it.
    books: Mutex<Books>,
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
    expires_millis: Option<u64>,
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
        store.set_address(&address)?;
        let (told, ids, convicted, convicted_guests) = Default::default();
        let guests = Guests::new(limits.remembered_sites);
        let books = Mutex::new(Books { store, told, ids, guests, convicted, convicted_guests });
        let keeper = Self { address, certificate, grid, bell, door, books };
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

    pub(crate) fn tickets(&self) -> Vec<TicketStatus> {
        // If this fails, what is known is still what is in force, and the thread logs the cause.
        let _ = self.catch_up();
        let books = self.books();
        let workers: HashMap<_, _> = self.grid.lock().workers_by_ticket().collect();
        let status = |record: &Record| {
            let (id, mut status) = (record.id(), TicketStatus::of(record));
            let count = books.told.get(&id).and_then(|told| workers.get(&told.ticket));
            status.workers = count.copied().unwrap_or(0);
            status.banned |= books.convicted.contains(&id);
            status
        };
        books.store.records().into_iter().map(status).collect()
    }

    /// Catches up at intervals and at each knock, until the driver is dropped.
    pub(super) fn run(&self, knocks: &Receiver<Knock>) {
        rounds::run(knocks, &self.bell.is_stopping, |sites| {
            self.catch_up()?;
            let Books { told, guests, .. } = &mut *self.books();
            // One that is in the store is banned.
            let sites = sites.iter().filter(|site| !told.contains_key(&Id::of(&site.digest())));
            sites.for_each(|&site| guests.receive(site, &self.grid, &self.door));
            Ok(())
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

    fn catch_up(&self) -> Result<(), StateError> {
        self.change(Store::catch_up)
    }

    /// The referee's bans go first, so that an unban cannot overtake the ban that it is meant for.
    fn change<T, E: From<StateError>>(
        &self,
        act: impl FnOnce(&mut Store) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut books = self.books();
        self.store_convictions(&mut books)?;
        let result = act(&mut books.store);
        self.spread(&mut books);
        result
    }

    fn store_convictions(&self, books: &mut Books) -> Result<(), StateError> {
        let tickets = self.grid.lock().take_convictions();
        books.convicted.extend(tickets.iter().filter_map(|ticket| books.ids.get(ticket)));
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
        let Books { store, told, ids, guests, .. } = books;
        let touched = store.take_touched();
        for &id in &touched {
            if let Some(record) = store.get(id) {
                let told = told.entry(id).or_insert_with(|| self.introduce(record, guests));
                ids.insert(told.ticket, id);
                // Only a difference counts: the grid may hold a ban that has yet to be stored.
                if std::mem::replace(&mut told.banned, record.banned) != record.banned {
                    self.grid.lock().set_banned(told.ticket, record.banned);
                }
            } else if let Some(Told { ticket, digest, expires_millis, .. }) = told.remove(&id) {
                let has_expired = expires_millis.is_some_and(|at| at <= now_millis());
                let why = if has_expired { Dismissal::Expired } else { Dismissal::Revoked };
                ids.remove(&ticket);
                self.door.forget(&digest);
                self.grid.lock().remove_ticket(ticket, why);
            }
        }
        if !touched.is_empty() {
            self.bell.ring.notify_one();
        }
    }

    fn introduce(&self, record: &Record, guests: &mut Guests) -> Told {
        let &Record { digest, ref name, trusted, expires_millis, banned, .. } = record;
        let mut grid = self.grid.lock();
        let ticket = guests.hand_over(&digest).unwrap_or_else(|| grid.add_ticket(name, trusted));
        grid.set_player(ticket, record.player);
        grid.set_banned(ticket, banned);
        self.door.admit(digest, ticket, name);
        Told { ticket, digest, expires_millis, banned }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Keeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keeper").field("address", &self.address).finish_non_exhaustive()
    }
}
