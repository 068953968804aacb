//! Recognising the tickets that workers bring, without waiting for a disk on the network's thread.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use dashmap::DashMap;
use npcgrid_grid::TicketId;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::Ticket;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::listener::MAX_CONNECTIONS;

/// How long a worker waits for the state folder, before it is judged by what is known already.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(2);

/// The grid's id for a ticket, and the name on it.
type Holder = (TicketId, Arc<str>);

/// Asks whoever keeps the tickets to catch up now, and perhaps to say whether that worked.
pub(crate) type Knock = Option<oneshot::Sender<bool>>;

/// The tickets that admit a worker, by their digests.
#[derive(Clone)]
pub(crate) struct Door {
    holders: Arc<DashMap<[u8; 32], Holder>>,
    knocks: SyncSender<Knock>,
}

impl Door {
    pub fn new() -> (Self, Receiver<Knock>) {
        let (knocks, receiver) = sync_channel(MAX_CONNECTIONS);
        (Self { holders: Arc::default(), knocks }, receiver)
    }

    pub fn admit(&self, digest: [u8; 32], ticket: TicketId, name: &str) {
        self.holders.insert(digest, (ticket, name.into()));
    }

    pub fn forget(&self, digest: &[u8; 32]) {
        self.holders.remove(digest);
    }

    /// Wakes whoever keeps the tickets. If the queue is full, it is awake already.
    pub fn knock(&self) {
        let _ = self.knocks.try_send(None);
    }

    /// Whose `ticket` is. Another process may have minted or unbanned it a moment ago.
    pub(super) async fn recognise(&self, ticket: Ticket) -> Result<Holder, Dismissal> {
        let (reply, answer) = oneshot::channel();
        let _ = self.knocks.try_send(Some(reply));
        let is_current = timeout(CATCH_UP_TIMEOUT, answer).await == Ok(Ok(true));
        let holder = self.holders.get(&ticket.digest()).map(|entry| entry.clone());
        holder.ok_or(if is_current { Dismissal::UnknownTicket } else { Dismissal::Unchecked })
    }
}
