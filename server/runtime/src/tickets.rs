//! Who may work for a server.

use std::net::SocketAddr;

use npcgrid_advisor::Registry;

use crate::driver::{SharedTickets, Threaded};
use crate::server::{Server, with_driver};
use crate::state::Sanction;
use crate::{
    Invite, JoinUrl, NetworkError, Settings, StateDir, TicketError, TicketPage, TicketQuery,
    TicketStatus,
};

impl Server {
    /// As [`listen`](Self::listen), with the key, tickets and bans of a state folder, so that join
    /// URLs outlast a restart. Only one server at a time can run on a folder.
    ///
    /// Calls about tickets then wait for the disk, so a live game makes them from another thread,
    /// on a [`ticket_handle`](Self::ticket_handle).
    pub fn listen_with(
        settings: &Settings,
        address: SocketAddr,
        state: &StateDir,
    ) -> Result<Self, NetworkError> {
        let driver = Threaded::listen_with(&settings.grid, Registry::built_in(), address, state)?;
        Ok(with_driver(settings, Box::new(driver)))
    }

    /// A way to this server's tickets from any thread, which never holds up a tick.
    ///
    /// ```
    /// use npcgrid::{Invite, Server, Settings};
    ///
    /// let server = Server::listen(&Settings::from_toml("")?, "127.0.0.1:0".parse()?)?;
    /// let tickets = server.ticket_handle();
    /// let login = std::thread::spawn(move || tickets.invite(Invite::new("alice").player(7)));
    /// let url = login.join().unwrap()?;
    /// assert_eq!(server.tickets()[0].id, url.ticket_id());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ticket_handle(&self) -> TicketHandle {
        TicketHandle(self.driver.tickets().cloned())
    }

    /// Mints a ticket for a name or an [`Invite`], and returns the URL with which workers join.
    ///
    /// The URL is a secret, and cannot be had again: the server keeps only the ticket's digest.
    /// A player who is banned is refused.
    pub fn invite(&mut self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError> {
        self.ticket_handle().invite(invite)
    }

    /// The URL with which anyone may join as a guest, if the settings have `open_joining`.
    ///
    /// It holds no ticket and is no secret. All guests from one address share one vote and one ban.
    pub fn public_url(&self) -> Option<JoinUrl> {
        self.ticket_handle().public_url()
    }

    /// The valid tickets and all bans, oldest first.
    pub fn tickets(&self) -> Vec<TicketStatus> {
        self.ticket_handle().tickets()
    }

    /// Ends tickets for good, disconnects their workers, and returns how many tickets that was.
    ///
    /// `which` is one ticket's id or join URL, or else a name, for every ticket that has it. It is
    /// an error if there is none. A ban on them stays.
    pub fn revoke(&mut self, which: &str) -> Result<usize, TicketError> {
        self.ticket_handle().revoke(which)
    }

    /// Bans tickets and their players until an [`unban`](Self::unban), and voids their advice.
    ///
    /// They are named as for [`revoke`](Self::revoke), and may have ended within the last day.
    ///
    /// A name such as `guest 192.0.2.7` bans the guests from that address.
    pub fn ban(&mut self, which: &str) -> Result<usize, TicketError> {
        self.ticket_handle().ban(which)
    }

    /// Lifts any ban, the referee's too, from tickets that are named as for
    /// [`revoke`](Self::revoke) and from their players, and returns how many were named.
    pub fn unban(&mut self, which: &str) -> Result<usize, TicketError> {
        self.ticket_handle().unban(which)
    }
}

/// A server's tickets, from [`Server::ticket_handle`]. A change is in force when its call returns.
///
/// If the server has no port, or has been dropped, it has no tickets.
#[derive(Debug, Clone)]
pub struct TicketHandle(Option<SharedTickets>);

impl TicketHandle {
    /// As [`Server::invite`].
    pub fn invite(&self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError> {
        self.shared()?.invite(invite.into())
    }

    /// As [`Server::public_url`].
    pub fn public_url(&self) -> Option<JoinUrl> {
        self.shared().ok()?.public_url()
    }

    /// As [`Server::tickets`].
    pub fn tickets(&self) -> Vec<TicketStatus> {
        self.shared().map_or(Vec::new(), SharedTickets::tickets)
    }

    /// One player's tickets, or a page of them all. It fails if the state folder cannot be read.
    pub fn find_tickets(&self, query: &TicketQuery) -> Result<TicketPage, TicketError> {
        self.shared().map_or(Ok(TicketPage::default()), |tickets| tickets.find_tickets(query))
    }

    /// As [`Server::revoke`].
    pub fn revoke(&self, which: &str) -> Result<usize, TicketError> {
        self.shared()?.impose(Sanction::Revoke, which)
    }

    /// As [`Server::ban`].
    pub fn ban(&self, which: &str) -> Result<usize, TicketError> {
        self.shared()?.impose(Sanction::Ban, which)
    }

    /// As [`Server::unban`].
    pub fn unban(&self, which: &str) -> Result<usize, TicketError> {
        self.shared()?.impose(Sanction::Unban, which)
    }

    fn shared(&self) -> Result<&SharedTickets, TicketError> {
        self.0.as_ref().filter(|tickets| !tickets.has_stopped()).ok_or(TicketError::NotListening)
    }
}
