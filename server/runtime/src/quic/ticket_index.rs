//! Recognising tickets and guests, without waiting for a disk on the network's thread.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use dashmap::DashMap;
use npcgrid_grid::{Site, TicketId};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::Ticket;
use tokio::sync::oneshot;
use tokio::time::timeout;

/// How long a worker waits for the state folder, before it is judged by what is known already.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_QUEUED_REQUESTS: usize = 4096;

/// The grid's id for a ticket, and the name on it. Each of its workers holds on to the name.
type Holder = (TicketId, Arc<str>);

/// Asks the store thread to read the state folder.
#[derive(Default)]
pub(crate) struct Refresh {
    /// A site that needs a guest's ticket, if it has none yet.
    pub guest: Option<Site>,
    /// Dropped unused if catching up fails.
    pub done: Option<oneshot::Sender<()>>,
}

/// The tickets that admit a worker, by their digests.
#[derive(Clone)]
pub(crate) struct TicketIndex {
    holders: Arc<DashMap<[u8; 32], Holder>>,
    requests: SyncSender<Refresh>,
}

impl TicketIndex {
    pub fn new() -> (Self, Receiver<Refresh>) {
        let (requests, receiver) = sync_channel(MAX_QUEUED_REQUESTS);
        (Self { holders: Arc::default(), requests }, receiver)
    }

    pub fn insert(&self, digest: [u8; 32], ticket: TicketId, name: &str) {
        self.holders.insert(digest, (ticket, name.into()));
    }

    pub fn forget(&self, digest: &[u8; 32]) {
        self.holders.remove(digest);
    }

    /// Forgets a ticket unless a worker has joined with it or is about to, and says whether it did.
    pub fn forget_if_unused(&self, digest: &[u8; 32]) -> bool {
        self.holders.remove_if(digest, |_, (_, name)| Arc::strong_count(name) == 1).is_some()
    }

    /// Wakes the store thread. If the queue is full, it is awake already.
    pub fn request_refresh(&self) {
        let _ = self.requests.try_send(Refresh::default());
    }

    /// Whose `ticket` it is. With none, it is the one that all guests from `site` share.
    pub(super) async fn find(
        &self,
        ticket: Option<Ticket>,
        site: Site,
    ) -> Result<Holder, Dismissal> {
        match ticket {
            Some(ticket) => {
                self.look_up(ticket.digest(), None).await?.ok_or(Dismissal::UnknownTicket)
            }
            None => self.look_up(site.digest(), Some(site)).await?.ok_or(Dismissal::Full),
        }
    }

    /// It asks first, since another process may have minted or unbanned the ticket a moment ago.
    async fn look_up(
        &self,
        digest: [u8; 32],
        guest: Option<Site>,
    ) -> Result<Option<Holder>, Dismissal> {
        let (done, answer) = oneshot::channel();
        let _ = self.requests.try_send(Refresh { guest, done: Some(done) });
        let is_current = timeout(CATCH_UP_TIMEOUT, answer).await == Ok(Ok(()));
        let holder = self.holders.get(&digest).map(|entry| entry.clone());
        if holder.is_some() || is_current { Ok(holder) } else { Err(Dismissal::Unchecked) }
    }
}
