//! Minting tickets, and recognising them when workers bring them back.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use dashmap::DashMap;
use npcgrid_grid::TicketId;
use npcgrid_protocol::url::{CertificateHash, JoinUrl, Ticket};

use crate::NetworkError;

const MAX_TICKETS: usize = 65_536;
const MAX_NAME_CHARACTERS: usize = 64;

/// The grid's id for a ticket, and the name on it.
type Holder = (TicketId, Arc<str>);

/// The tickets of one server, shared by the game's thread and the network's. It keeps only their
/// digests.
#[derive(Debug, Clone)]
pub(crate) struct Invitations {
    address: SocketAddr,
    certificate: CertificateHash,
    tickets: Arc<DashMap<[u8; 32], Holder>>,
}

impl Invitations {
    /// Invitations to a server that is bound to `address`.
    pub fn new(mut address: SocketAddr, certificate: CertificateHash) -> Self {
        // Nobody can connect to "every address", and only the operator knows the public one.
        if address.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            address.set_ip(if address.is_ipv4() { v4 } else { v6 });
        }
        Self { address, certificate, tickets: Arc::default() }
    }

    /// Makes a ticket. `register` adds it to the grid, once nothing else can fail.
    pub fn mint(
        &self,
        name: &str,
        register: impl FnOnce() -> TicketId,
    ) -> Result<JoinUrl, NetworkError> {
        let is_too_long = name.chars().nth(MAX_NAME_CHARACTERS).is_some();
        if name.is_empty() || is_too_long || name.contains(char::is_control) {
            return Err(NetworkError::Name);
        }
        if self.tickets.len() >= MAX_TICKETS {
            return Err(NetworkError::TooManyTickets(MAX_TICKETS));
        }
        let ticket = Ticket::new(super::random()?);
        self.tickets.insert(ticket.digest(), (register(), name.into()));
        Ok(JoinUrl::new(self.address, self.certificate, ticket))
    }

    /// Whose `ticket` is, if it was minted here.
    pub fn recognise(&self, ticket: Ticket) -> Option<Holder> {
        self.tickets.get(&ticket.digest()).map(|entry| entry.clone())
    }
}
