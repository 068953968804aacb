//! The connected workers by identity and by site, for the limits on their number.

use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid_protocol::link::Hello;

use super::site::SiteCounts;
use super::{Limits, Site};
use crate::{TicketId, WorkerId};

/// A worker whose hello was accepted and whose ticket was found.
#[derive(Debug, Clone)]
pub struct Arrival {
    /// As the [`Greeter`](crate::Greeter) returned it.
    pub hello: Hello,
    /// Its own ticket, or the one that the guests of its site share.
    pub ticket: TicketId,
    /// Where it shook hands, which proves the address. A later one may be forged.
    pub site: Site,
    /// As measured by the handshake.
    pub round_trip: Duration,
}

impl Arrival {
    /// Whether it came without a ticket.
    pub fn is_guest(&self) -> bool {
        self.hello.ticket.is_none()
    }

    fn identity(&self) -> Identity {
        (self.ticket, self.hello.instance)
    }
}

/// What a worker keeps from one connection to the next.
type Identity = (TicketId, [u8; 8]);

#[derive(Debug, Default)]
pub(crate) struct Connections {
    pub limits: Limits,
    /// Each with whether it is a guest.
    by_worker: BTreeMap<WorkerId, (Identity, Site, bool)>,
    by_identity: BTreeMap<Identity, WorkerId>,
    holders: SiteCounts,
    guests: SiteCounts,
}

impl Connections {
    /// The connection that an arriving worker had before, if its end has not been noticed yet.
    pub fn earlier(&self, arrival: &Arrival) -> Option<WorkerId> {
        self.by_identity.get(&arrival.identity()).copied()
    }

    /// Whether one more of its sort may connect, in all and from its site.
    pub fn has_room_for(&self, arrival: &Arrival) -> bool {
        let (present, in_all, per_site) = if arrival.is_guest() {
            (&self.guests, self.limits.guests, self.limits.guests_per_site)
        } else {
            (&self.holders, self.limits.holders, self.limits.holders_per_site)
        };
        present.total() < in_all && present.at(arrival.site) < per_site
    }

    pub fn add(&mut self, worker: WorkerId, arrival: &Arrival) {
        self.by_worker.insert(worker, (arrival.identity(), arrival.site, arrival.is_guest()));
        self.by_identity.insert(arrival.identity(), worker);
        self.counts(arrival.is_guest()).add(arrival.site);
    }

    pub fn remove(&mut self, worker: WorkerId) {
        if let Some((identity, site, is_guest)) = self.by_worker.remove(&worker) {
            self.by_identity.remove(&identity);
            self.counts(is_guest).remove(site);
        }
    }

    fn counts(&mut self, of_guests: bool) -> &mut SiteCounts {
        if of_guests { &mut self.guests } else { &mut self.holders }
    }
}
