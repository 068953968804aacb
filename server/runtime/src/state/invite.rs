//! A ticket as a game asks for it.

use std::time::Duration;

use npcgrid_protocol::url::Ticket;

use super::error::MAX_NAME_CHARACTERS;
use super::{Record, TicketError};

const MAX_LIFETIME: Duration = Duration::from_secs(36_525 * 86_400);

/// The terms of a new ticket. A name alone gives one that is untrusted and never expires.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    name: String,
    trusted: bool,
    lifetime: Option<Duration>,
    player: Option<u64>,
}

impl Invite {
    /// For a `name` of 1 to 64 characters. Several tickets may share one.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), trusted: false, lifetime: None, player: None }
    }

    /// A trusted worker's advice is used without a second opinion.
    #[must_use]
    pub fn trusted(self, trusted: bool) -> Self {
        Self { trusted, ..self }
    }

    /// The ticket ends this long after it is minted, by the wall clock. At most 100 years.
    #[must_use]
    pub fn expires_in(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// The game's id for the player whose machine will run the worker.
    ///
    /// The worker gets no job that shows that player, and a ban on the ticket covers them.
    #[must_use]
    pub fn player(self, id: u64) -> Self {
        Self { player: Some(id), ..self }
    }

    /// What is kept of `ticket`, if the terms are in range.
    pub(super) fn into_record(
        self,
        ticket: Ticket,
        now_millis: u64,
    ) -> Result<Record, TicketError> {
        check_terms(&self)?;
        let Self { name, trusted, lifetime, player } = self;
        let expires_millis = lifetime.map(|lifetime| now_millis + lifetime.as_millis() as u64);
        Ok(Record {
            digest: ticket.digest(),
            name,
            trusted,
            player,
            expires_millis,
            ..Record::default()
        })
    }
}

/// Whether a ticket could be minted on these terms.
pub fn check_terms(Invite { name, lifetime, .. }: &Invite) -> Result<(), TicketError> {
    let is_too_long = name.chars().nth(MAX_NAME_CHARACTERS).is_some();
    if name.is_empty() || is_too_long || name.contains(char::is_control) {
        return Err(TicketError::Name);
    }
    if lifetime.is_some_and(|lifetime| lifetime.is_zero() || lifetime > MAX_LIFETIME) {
        return Err(TicketError::Expiry);
    }
    Ok(())
}

impl From<&str> for Invite {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<String> for Invite {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}
