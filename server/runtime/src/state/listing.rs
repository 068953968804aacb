//! Tickets as an operator sees them, a page at a time.

use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::TicketError;
use super::record::Id;
use super::table::{Entry, TicketTable};

/// Which tickets to list. The default is all of them.
///
/// ```
/// use npcgrid::{Invite, StateDir, TicketQuery};
/// # let folder = tempfile::tempdir()?;
///
/// let state = StateDir::open(&folder)?;
/// state.invite(Invite::new("alice").player(7))?;
/// state.invite(Invite::new("bob").player(8))?;
/// let page = state.find_tickets(&TicketQuery::default().player(8))?;
/// assert_eq!(page.tickets[0].name, "bob");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TicketQuery {
    player: Option<u64>,
    after: Option<String>,
    limit: Option<NonZeroUsize>,
}

impl TicketQuery {
    /// Only the tickets of this player.
    #[must_use]
    pub fn player(self, id: u64) -> Self {
        Self { player: Some(id), ..self }
    }

    /// Only those minted after the ticket with this id, such as a page's
    /// [`next`](TicketPage::next). That ticket may have ended since.
    #[must_use]
    pub fn after(self, id: impl Into<String>) -> Self {
        Self { after: Some(id.into()), ..self }
    }

    /// At most so many.
    #[must_use]
    pub fn limit(self, tickets: NonZeroUsize) -> Self {
        Self { limit: Some(tickets), ..self }
    }

    pub(super) fn run(&self, table: &TicketTable) -> Result<TicketPage, TicketError> {
        let find = |id: &str| {
            Id::parse(id).and_then(|id| table.get(id)).ok_or_else(|| TicketError::not_found(id))
        };
        let mut entries = table.listed(self.player, self.after.as_deref().map(find).transpose()?);
        let limit = self.limit.map_or(usize::MAX, NonZeroUsize::get);
        let page = entries.by_ref().take(limit).map(|entry| TicketStatus::of(entry, table));
        let tickets = Vec::from_iter(page);
        let next = entries.next().and(tickets.last()).map(|last| last.id.clone());
        Ok(TicketPage { tickets, next })
    }
}

/// The answer to a [`TicketQuery`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TicketPage {
    /// Oldest first.
    pub tickets: Vec<TicketStatus>,
    /// If there are more, what to give [`TicketQuery::after`] for them.
    pub next: Option<String>,
}

/// A ticket that is valid, or bears a ban. Nothing here is secret.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TicketStatus {
    /// 16 hexadecimal digits, as [`JoinUrl::ticket_id`](crate::JoinUrl::ticket_id) gives them.
    pub id: String,
    /// The name that it was minted for.
    pub name: String,
    /// Whether its workers' advice needs no second opinion.
    pub trusted: bool,
    /// The game's id for its player.
    pub player: Option<u64>,
    /// When it ends.
    pub expires: Option<SystemTime>,
    /// Whether the referee or the operator has banned it, or another ticket of its player.
    pub banned: bool,
    /// Whether it was revoked or has expired, and is listed only for its ban.
    pub ended: bool,
    /// How many workers are connected with it. Always 0 from a [`StateDir`](super::StateDir).
    pub workers: usize,
}

impl TicketStatus {
    pub(super) fn of(entry: &Entry, table: &TicketTable) -> Self {
        let time = |millis| UNIX_EPOCH.checked_add(Duration::from_millis(millis));
        let record = &entry.record;
        Self {
            id: record.id().to_string(),
            name: record.name.clone(),
            trusted: record.trusted,
            player: record.player,
            expires: record.expires_millis.and_then(time),
            banned: table.is_banned(record),
            ended: entry.has_ended(),
            workers: 0,
        }
    }
}
