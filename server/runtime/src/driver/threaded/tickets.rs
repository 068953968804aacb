//! Keeps the stored tickets, the grid and the index in step. The grid's thread never waits for it.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use npcgrid_grid::{Site, TicketId};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::{Address, CertificateHash, JoinUrl, UrlParts};

use super::guests::Guests;
use super::{SharedGrid, Wakeup, store_thread};
use crate::quic::{Refresh, TicketIndex};
use crate::state::{Entry, Id, Record, Sanction, Store};
use crate::{Invite, StateError, TicketError, TicketPage, TicketQuery, TicketStatus};

/// The tickets of a server that listens. Its clones share them.
#[derive(Clone)]
pub struct SharedTickets {
    address: Address,
    certificate: CertificateHash,
    admits_guests: bool,
    grid: SharedGrid,
    wakeup: Arc<Wakeup>,
    index: TicketIndex,
    /// Taken before the grid's lock, never after it, and held while the disk is waited for.
    inner: Arc<Mutex<Inner>>,
    /// Why the folder does not work. It has a lock of its own, since a status must not wait.
    fault: Arc<Mutex<Option<String>>>,
}

struct Inner {
    store: Store,
    /// Each ticket as it last was in the grid and the index.
    synced: HashMap<Id, Synced>,
    ids: HashMap<TicketId, Id>,
    guests: Guests,
    /// Banned by the referee, and not yet stored.
    convicted: Vec<Id>,
    convicted_guests: Vec<Site>,
}

struct Synced {
    ticket: TicketId,
    digest: [u8; 32],
    has_ended: bool,
    banned: bool,
}

impl SharedTickets {
    /// Tells the grid and the index of every ticket in `store`. Without `guests`, none may join.
    pub(super) fn new(
        mut store: Store,
        address: Address,
        certificate: CertificateHash,
        guests: Option<Guests>,
        grid: SharedGrid,
        wakeup: Arc<Wakeup>,
        index: TicketIndex,
    ) -> Result<Self, StateError> {
        if store.address() != Some(&address) {
            store.set_address(&address)?;
        }
        let (synced, ids, convicted, convicted_guests, fault) = Default::default();
        let (admits_guests, guests) = (guests.is_some(), guests.unwrap_or_default());
        let inner = Mutex::new(Inner { store, synced, ids, guests, convicted, convicted_guests });
        let tickets = Self {
            address,
            certificate,
            admits_guests,
            grid,
            wakeup,
            index,
            inner: inner.into(),
            fault,
        };
        tickets.sync(&mut tickets.inner());
        Ok(tickets)
    }

    /// Mints a ticket, and returns the URL that a worker joins with.
    pub fn invite(&self, invite: Invite) -> Result<JoinUrl, TicketError> {
        let ticket = self.change(|store| store.invite(invite))?;
        Ok(JoinUrl::new(self.address.clone(), self.certificate, ticket))
    }

    /// The URL with which anyone may join, if anyone may.
    pub fn public_url(&self) -> Option<JoinUrl> {
        self.admits_guests.then(|| JoinUrl::new(self.address.clone(), self.certificate, None))
    }

    pub(crate) fn impose(&self, sanction: Sanction, which: &str) -> Result<usize, TicketError> {
        self.change(|store| store.impose(sanction, which))
    }

    /// The tickets in force, even if the folder cannot be read.
    pub(crate) fn tickets(&self) -> Vec<TicketStatus> {
        let mut inner = self.inner();
        // Its own thread reports the fault.
        _ = self.catch_up(&mut inner);
        let mut tickets = inner.store.tickets();
        self.annotate(&inner, &mut tickets);
        tickets
    }

    /// An error if the folder cannot be read, since another process may have minted more.
    pub(crate) fn find_tickets(&self, query: &TicketQuery) -> Result<TicketPage, TicketError> {
        let mut inner = self.inner();
        self.catch_up(&mut inner)?;
        let mut page = inner.store.find_tickets(query)?;
        self.annotate(&inner, &mut page.tickets);
        Ok(page)
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.wakeup.is_stopping.load(Ordering::Acquire)
    }

    /// Why the state folder cannot be read or written, if that is so.
    pub(super) fn fault(&self) -> Option<String> {
        lock(&self.fault).clone()
    }

    /// Catches up at intervals and at each request, until the driver is dropped.
    pub(super) fn run(&self, requests: &Receiver<Refresh>) {
        store_thread::run(requests, &self.wakeup.is_stopping, |sites| {
            let inner = &mut *self.inner();
            let read = self.catch_up(inner);
            if read.is_ok() {
                let Inner { synced, guests, .. } = inner;
                // One that is in the store is banned.
                let sites = sites.iter().filter(|it| !synced.contains_key(&Id::of(&it.digest())));
                sites.for_each(|&site| guests.receive(site, &self.grid, &self.index));
            }
            let result = read.and(self.write_what_is_due(inner));
            self.set_fault(result.as_ref().err());
            result
        });
    }

    /// Ends [`run`](Self::run) early, once the driver is stopping.
    pub(super) fn wake(&self) {
        self.index.request_refresh();
    }

    /// Stores the bans of the grid's last moments.
    pub(super) fn finish(&self) {
        if let Err(error) = self.store_convictions(&mut self.inner()) {
            tracing::error!("a ban could not be stored, and ends with this server: {error}");
        }
    }

    fn catch_up(&self, inner: &mut Inner) -> Result<(), StateError> {
        let read = inner.store.catch_up();
        self.sync(inner);
        read
    }

    /// Stores the referee's bans. After a fault, only a write can tell that the folder works again.
    fn write_what_is_due(&self, inner: &mut Inner) -> Result<(), StateError> {
        self.store_convictions(inner)?;
        if self.fault().is_some() { inner.store.set_address(&self.address) } else { Ok(()) }
    }

    /// The referee's bans go first, so that an unban cannot overtake the ban that it is meant for.
    fn change<T>(
        &self,
        act: impl FnOnce(&mut Store) -> Result<T, TicketError>,
    ) -> Result<T, TicketError> {
        let mut inner = self.inner();
        let stored = self.store_convictions(&mut inner).map_err(TicketError::State);
        let result = stored.and_then(|()| act(&mut inner.store));
        self.sync(&mut inner);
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
    fn annotate(&self, inner: &Inner, tickets: &mut [TicketStatus]) {
        let workers: HashMap<_, _> = self.grid.lock().workers_by_ticket().collect();
        for status in tickets {
            let Some(id) = Id::parse(&status.id) else { continue };
            let Some(synced) = inner.synced.get(&id) else { continue };
            status.workers = workers.get(&synced.ticket).copied().unwrap_or(0);
            status.banned |= synced.banned || inner.convicted.contains(&id);
        }
    }

    fn store_convictions(&self, inner: &mut Inner) -> Result<(), StateError> {
        let tickets = self.grid.lock().take_convictions();
        for &id in tickets.iter().filter_map(|ticket| inner.ids.get(ticket)) {
            inner.convicted.push(id);
            inner.store.touch_player_of(id);
        }
        inner.convicted_guests.extend(tickets.iter().filter_map(|&it| inner.guests.site_of(it)));
        while let Some(&site) = inner.convicted_guests.last() {
            let stored = inner.store.ban_guests(site);
            self.sync(inner);
            stored?;
            inner.convicted_guests.pop();
            tracing::warn!(name = ?site.guest_name(), "the referee banned a guest for wrong advice");
        }
        if inner.convicted.is_empty() {
            return Ok(());
        }
        let stored = inner.store.convict(inner.convicted.clone());
        self.sync(inner);
        stored?;
        for id in inner.convicted.drain(..) {
            tracing::warn!(ticket = %id, "the referee banned a ticket for wrong advice");
        }
        Ok(())
    }

    /// Passes on what has changed in the store.
    fn sync(&self, inner: &mut Inner) {
        let Inner { store, synced, ids, guests, convicted, .. } = inner;
        let touched = store.take_touched();
        for &id in &touched {
            match store.get(id) {
                // One that had ended before this server knew of it has given no advice.
                Some(entry) if entry.is_listed() || synced.contains_key(&id) => {
                    let record = &entry.record;
                    let synced = synced.entry(id).or_insert_with(|| self.add(record, guests));
                    ids.insert(synced.ticket, id);
                    let covers = |id: &Id| {
                        store.get(*id).is_some_and(|it| it.record.player == record.player)
                    };
                    let is_player_convicted =
                        record.player.is_some() && convicted.iter().any(covers);
                    self.sync_ticket(synced, entry, store.is_banned(record) || is_player_convicted);
                }
                _ => {
                    let Some(Synced { ticket, digest, .. }) = synced.remove(&id) else { continue };
                    ids.remove(&ticket);
                    self.index.forget(&digest);
                    self.grid.lock().remove_ticket(ticket, Dismissal::Revoked);
                }
            }
        }
        if !touched.is_empty() {
            self.wakeup.notify.notify_one();
        }
    }

    fn add(&self, record: &Record, guests: &mut Guests) -> Synced {
        let &Record { digest, ref name, trusted, player, .. } = record;
        let mut grid = self.grid.lock();
        let ticket = guests.hand_over(&digest).unwrap_or_else(|| grid.add_ticket(name, trusted));
        grid.set_player(ticket, player);
        Synced { ticket, digest, has_ended: false, banned: false }
    }

    fn sync_ticket(&self, synced: &mut Synced, entry: &Entry, banned: bool) {
        // Only a difference counts: the grid may hold a ban that has yet to be stored.
        if mem::replace(&mut synced.banned, banned) != banned {
            self.grid.lock().set_banned(synced.ticket, banned);
        }
        if entry.has_ended() && !mem::replace(&mut synced.has_ended, true) {
            let is_revoked = entry.record.revoked_millis.is_some();
            let why = if is_revoked { Dismissal::Revoked } else { Dismissal::Expired };
            self.grid.lock().end_ticket(synced.ticket, why);
        }
        if entry.is_listed() {
            self.index.insert(synced.digest, synced.ticket, &entry.record.name);
        } else {
            self.index.forget(&synced.digest);
        }
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        lock(&self.inner)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for SharedTickets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedTickets").field("address", &self.address).finish_non_exhaustive()
    }
}
