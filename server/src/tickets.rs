//! Who may work for a server.

use std::net::SocketAddr;

use crate::driver::{Keeper, Threaded};
use crate::server::{Server, with_driver};
use crate::state::Sanction;
use crate::{Invite, JoinUrl, NetworkError, Settings, StateDir, TicketError, TicketStatus};

impl Server {
    /// As [`listen`](Self::listen), with the key, tickets and bans of a state folder, so that join
    /// URLs outlast a restart. Only one server at a time can run on a folder.
    ///
    /// Calls that change tickets then wait for the disk. A game whose tick cannot spare that makes
    /// them on `state`, from another thread.
    pub fn listen_with(
        settings: &Settings,
        address: SocketAddr,
        state: &StateDir,
    ) -> Result<Self, NetworkError> {
        Ok(with_driver(settings, Box::new(Threaded::listen_with(&settings.grid, address, state)?)))
    }

    /// Mints a ticket for a name or an [`Invite`], and returns the URL with which workers join.
    ///
    /// The URL is a secret, and cannot be had again: the server keeps only the ticket's digest.
    pub fn invite(&mut self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError> {
        self.keeper()?.invite(invite.into())
    }

    /// The URL with which anyone may join as a guest, if the settings have `open_joining`.
    ///
    /// It holds no ticket and is no secret. All guests from one address share one vote and one ban.
    pub fn public_url(&self) -> Option<JoinUrl> {
        self.driver.keeper()?.public_url()
    }

    /// The tickets that have neither expired nor been revoked, and the bans on guests, oldest first.
    pub fn tickets(&self) -> Vec<TicketStatus> {
        self.driver.keeper().map_or_else(Vec::new, Keeper::tickets)
    }

    /// Ends tickets for good, disconnects their workers, and returns how many tickets that was.
    ///
    /// `which` is one ticket's id or join URL, or else a name, for every ticket that has it. It is
    /// an error if there is none.
    pub fn revoke(&mut self, which: &str) -> Result<usize, TicketError> {
        self.keeper()?.impose(Sanction::Revoke, which)
    }

    /// As [`revoke`](Self::revoke), but the tickets stay listed and the ban can be lifted.
    ///
    /// A name such as `guest 192.0.2.7` bans the guests from that address.
    pub fn ban(&mut self, which: &str) -> Result<usize, TicketError> {
        self.keeper()?.impose(Sanction::Ban, which)
    }

    /// Lifts any ban, the referee's too, from tickets that are named as for
    /// [`revoke`](Self::revoke), and returns how many were named.
    pub fn unban(&mut self, which: &str) -> Result<usize, TicketError> {
        self.keeper()?.impose(Sanction::Unban, which)
    }

    fn keeper(&self) -> Result<&Keeper, TicketError> {
        self.driver.keeper().ok_or(TicketError::NotListening)
    }
}
