//! The tickets that stand for workers who came without one. Only a ban on one is ever stored.

use std::collections::{HashMap, VecDeque};

use npcgrid_grid::{Site, TicketId};
use npcgrid_protocol::link::Dismissal;

use super::SharedGrid;
use crate::quic::TicketIndex;
use crate::state::Id;

/// The sites that have had guests lately, and are not banned.
#[derive(Default)]
pub(super) struct Guests {
    limit: usize,
    tickets: HashMap<Id, TicketId>,
    sites: HashMap<TicketId, Site>,
    /// Their digests, in the order in which they may be forgotten.
    queue: VecDeque<[u8; 32]>,
}

impl Guests {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn site_of(&self, ticket: TicketId) -> Option<Site> {
        self.sites.get(&ticket).copied()
    }

    /// Tells the grid and the index of a ticket for `site`, unless it has one or there is no room.
    pub fn receive(&mut self, site: Site, grid: &SharedGrid, index: &TicketIndex) {
        let digest = site.digest();
        if self.tickets.contains_key(&Id::of(&digest))
            || (self.queue.len() >= self.limit && !self.forget_one(grid, index))
        {
            return;
        }
        let name = site.guest_name();
        let ticket = grid.lock().add_guest(&name);
        index.insert(digest, ticket, &name);
        self.tickets.insert(Id::of(&digest), ticket);
        self.sites.insert(ticket, site);
        self.queue.push_back(digest);
    }

    /// Gives up the ticket of a site whose ban has been stored.
    pub fn hand_over(&mut self, digest: &[u8; 32]) -> Option<TicketId> {
        let ticket = self.take(digest)?;
        self.queue.retain(|other| other != digest);
        Some(ticket)
    }

    /// Forgets the oldest site that has no worker. Those that have one go to the back.
    fn forget_one(&mut self, grid: &SharedGrid, index: &TicketIndex) -> bool {
        let Some(place) = self.queue.iter().position(|digest| index.forget_if_unused(digest))
        else {
            return false;
        };
        self.queue.rotate_left(place);
        if let Some(ticket) = self.queue.pop_front().and_then(|digest| self.take(&digest)) {
            grid.lock().remove_ticket(ticket, Dismissal::Full);
        }
        true
    }

    fn take(&mut self, digest: &[u8; 32]) -> Option<TicketId> {
        let ticket = self.tickets.remove(&Id::of(digest))?;
        self.sites.remove(&ticket);
        Some(ticket)
    }
}
