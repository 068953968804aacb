//! Recognising tickets and guests, without waiting for a disk on the network's thread.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use dashmap::DashMap;
use npcgrid_grid::TicketId;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::Ticket;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::state::Site;

/// How long a worker waits for the state folder, before it is judged by what is known already.
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_QUEUED_KNOCKS: usize = 4096;

/// The grid's id for a ticket, and the name on it. Each of its workers holds on to the name.
type Holder = (TicketId, Arc<str>);

/// Asks whoever keeps the tickets to catch up.
#[derive(Default)]
pub(crate) struct Knock {
    /// A site that needs a guest's ticket, if it has none yet.
    pub guest: Option<Site>,
    /// Dropped unused if catching up fails.
    pub done: Option<oneshot::Sender<()>>,
}

/// The tickets that admit a worker, by their digests.
#[derive(Clone)]
pub(crate) struct Door {
    holders: Arc<DashMap<[u8; 32], Holder>>,
    knocks: SyncSender<Knock>,
    is_open: bool,
}

impl Door {
    /// One that `is_open` admits guests.
    pub fn new(is_open: bool) -> (Self, Receiver<Knock>) {
        let (knocks, receiver) = sync_channel(MAX_QUEUED_KNOCKS);
        (Self { holders: Arc::default(), knocks, is_open }, receiver)
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn admit(&self, digest: [u8; 32], ticket: TicketId, name: &str) {
        self.holders.insert(digest, (ticket, name.into()));
    }

    pub fn forget(&self, digest: &[u8; 32]) {
        self.holders.remove(digest);
    }

    /// Forgets a ticket unless a worker has joined with it or is about to, and says whether it did.
    pub fn forget_if_unused(&self, digest: &[u8; 32]) -> bool {
        self.holders.remove_if(digest, |_, (_, name)| Arc::strong_count(name) == 1).is_some()
    }

    /// Wakes whoever keeps the tickets. If the queue is full, it is awake already.
    pub fn knock(&self) {
        let _ = self.knocks.try_send(Knock::default());
    }

    /// Whose `ticket` is.
    pub(super) async fn recognise(&self, ticket: Ticket) -> Result<Holder, Dismissal> {
        self.look_up(ticket.digest(), None).await?.ok_or(Dismissal::UnknownTicket)
    }

    /// The ticket that all guests from `site` share.
    pub(super) async fn recognise_guest(&self, site: Site) -> Result<Holder, Dismissal> {
        if !self.is_open {
            return Err(Dismissal::NeedsTicket);
        }
        self.look_up(site.digest(), Some(site)).await?.ok_or(Dismissal::Full)
    }

    /// It asks first, since another process may have minted or unbanned the ticket a moment ago.
    async fn look_up(
        &self,
        digest: [u8; 32],
        guest: Option<Site>,
    ) -> Result<Option<Holder>, Dismissal> {
        let (done, answer) = oneshot::channel();
        let _ = self.knocks.try_send(Knock { guest, done: Some(done) });
        let is_current = timeout(CATCH_UP_TIMEOUT, answer).await == Ok(Ok(()));
        let holder = self.holders.get(&digest).map(|entry| entry.clone());
        if holder.is_some() || is_current { Ok(holder) } else { Err(Dismissal::Unchecked) }
    }
}
