//! The connections of the workers that the grid has let in.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_grid::{Dispatch, Path, TicketId, WorkerId};
use npcgrid_protocol::link::{self, BLOB_CACHE_COUNT, Dismissal, Request};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Blob, JobId};
use quinn::{Connection, Endpoint, VarInt};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::greeting::Arrival;
use super::headcount::Headcount;
use super::{Limits, Listener, dismiss, streams};
use crate::state::Site;

const MAX_QUEUED_EVENTS: usize = 4096;
/// How many links are measured in each round, however many there are.
const PATHS_PER_ROUND: usize = 128;
/// The most bytes that a guest may leave unacknowledged.
const GUEST_SEND_WINDOW_BYTES: u64 = 512 << 10;
/// The most characters of a peer's own words that are logged.
const MAX_REASON_CHARACTERS: usize = 200;
/// How long a stopping server waits for its goodbyes to leave.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(100);

/// What the grid needs to hear from the network.
pub(crate) enum Event {
    /// Answer with [`Links::receive`].
    Arrived(Arrival),
    Replied {
        worker: WorkerId,
        id: JobId,
        advice: Option<Vec<u8>>,
        /// Whether the worker ended the stream properly, with advice or without.
        is_whole: bool,
    },
    Left(WorkerId),
}

/// What a worker keeps from one connection to the next.
type Identity = (TicketId, [u8; 8]);

struct Link {
    name: Arc<str>,
    identity: Identity,
    site: Site,
    is_guest: bool,
    connection: Connection,
    blobs: Sender<Blob>,
    jobs: HashMap<JobId, AbortHandle>,
    /// The jobs sent, less the whole replies.
    unanswered: usize,
}

impl Link {
    fn path(&self) -> Path {
        let path = self.connection.stats().path;
        let bytes_per_second = (path.cwnd as f64 / path.rtt.as_secs_f64()) as u64;
        Path { bytes_per_second, round_trip: path.rtt }
    }
}

/// Carries out the grid's actions, and collects the events that follow.
pub(crate) struct Links {
    endpoint: Option<Endpoint>,
    limits: Limits,
    links: BTreeMap<WorkerId, Link>,
    by_identity: HashMap<Identity, WorkerId>,
    holders: Headcount,
    guests: Headcount,
    /// Where the next round of measuring begins.
    next_path: Bound<WorkerId>,
    event_sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Links {
    /// Serves `listener` on the current runtime. Without one there will never be an event.
    pub fn open(listener: Option<Listener>, limits: Limits) -> io::Result<Self> {
        let (event_sender, events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let endpoint = listener.map(|it| it.serve(limits, event_sender.clone())).transpose()?;
        let (links, by_identity, holders, guests) = Default::default();
        let next_path = Bound::Unbounded;
        Ok(Self {
            endpoint,
            limits,
            links,
            by_identity,
            holders,
            guests,
            next_path,
            event_sender,
            events,
        })
    }

    /// Waits for the next event. It is safe to cancel.
    pub async fn next_event(&mut self) -> Event {
        let event = self.events.recv().await.expect("this holds a sender");
        match &event {
            Event::Arrived(_) => {}
            Event::Replied { worker, id, is_whole, .. } => {
                if let Some(link) = self.links.get_mut(worker) {
                    link.jobs.remove(id);
                    link.unanswered -= usize::from(*is_whole);
                }
            }
            Event::Left(worker) => {
                if let Some(Link { name, connection, .. }) = self.remove(*worker) {
                    let reason = connection.close_reason().map(|reason| reason.to_string());
                    let reason = reason.unwrap_or_default();
                    let reason: String = reason.chars().take(MAX_REASON_CHARACTERS).collect();
                    // `Debug` quotes the peer's words, and escapes what a terminal would obey.
                    tracing::info!(?name, ?reason, "a worker left");
                }
            }
        }
        event
    }

    /// The connection that an arriving worker had before, if its end has not been noticed yet.
    pub fn earlier_connection_of(&self, arrival: &Arrival) -> Option<WorkerId> {
        self.by_identity.get(&(arrival.ticket, arrival.instance)).copied()
    }

    /// Whether one more of its sort may connect, in all and from its site.
    pub fn has_room_for(&self, arrival: &Arrival) -> bool {
        let (present, in_all, per_site) = if arrival.is_guest {
            (&self.guests, self.limits.guests, self.limits.guests_per_site)
        } else {
            (&self.holders, self.limits.holders, self.limits.holders_per_site)
        };
        present.total() < in_all && present.at(arrival.site) < per_site
    }

    /// Lets a worker in, or turns it away, as the grid decided.
    pub fn receive(&mut self, arrival: Arrival, admission: Result<WorkerId, Dismissal>) {
        let Arrival { ticket, name, instance, site, is_guest, connection, .. } = arrival;
        let worker = match admission {
            Ok(worker) => worker,
            Err(dismissal) => return dismiss(&connection, dismissal, ""),
        };
        tracing::info!(?name, address = %connection.remote_address(), "a worker joined");
        if is_guest {
            connection.set_send_window(GUEST_SEND_WINDOW_BYTES);
        }
        let (blobs, blob_receiver) = mpsc::channel(BLOB_CACHE_COUNT / 2);
        let (events, supplied) = (self.event_sender.clone(), connection.clone());
        let patience = self.limits.blob_time;
        tokio::spawn(async move {
            tokio::select! {
                _ = supplied.closed() => {}
                _ = streams::supply(&supplied, blob_receiver, patience) => {
                    dismiss(&supplied, Dismissal::Malformed, "the worker stopped a stream");
                }
            }
            events.send(Event::Left(worker)).await
        });
        let (identity, jobs) = ((ticket, instance), HashMap::new());
        let link = Link { name, identity, site, is_guest, connection, blobs, jobs, unanswered: 0 };
        self.links.insert(worker, link);
        self.by_identity.insert(identity, worker);
        self.headcount(is_guest).add(site);
    }

    /// How many handshakes it has begun so far, whatever came of them.
    pub fn handshakes(&self) -> u64 {
        self.endpoint.as_ref().map_or(0, |endpoint| endpoint.stats().accepted_handshakes)
    }

    /// The link to a worker, as congestion control sees it at present.
    pub fn path(&self, worker: WorkerId) -> Option<Path> {
        self.links.get(&worker).map(Link::path)
    }

    /// The same for the next few workers in turn.
    pub fn some_paths(&mut self) -> impl Iterator<Item = (WorkerId, Path)> {
        let turn = self.links.range((self.next_path, Bound::Unbounded));
        let next = turn.clone().nth(PATHS_PER_ROUND);
        self.next_path = next.map_or(Bound::Unbounded, |(&worker, _)| Bound::Included(worker));
        turn.take(PATHS_PER_ROUND).map(|(&worker, link)| (worker, link.path()))
    }

    /// Sends a replica. An [`Event::Replied`] follows, unless it is cancelled or the worker leaves.
    pub fn send(&mut self, dispatch: Dispatch) {
        let Dispatch { worker, job, blob_numbers, new_blobs } = dispatch;
        let Some(link) = self.links.get_mut(&worker) else { return };
        if link.unanswered >= self.limits.unanswered_jobs {
            return dismiss(&link.connection, Dismissal::TooSlow, "too many jobs had no reply");
        }
        // Skipping a blob would give every later one the wrong number.
        if new_blobs.into_iter().any(|blob| link.blobs.try_send(blob).is_err()) {
            return dismiss(&link.connection, Dismissal::TooSlow, "too many blobs are waiting");
        }
        let request = Request { kind: job.kind, blob_numbers, glimpse: Packed(&job.glimpse) };
        let (id, request) = (job.id, link::encoded(&request));
        let (connection, events) = (link.connection.clone(), self.event_sender.clone());
        let task = tokio::spawn(async move {
            let reply = streams::ask(&connection, request).await;
            let (is_whole, advice) = (reply.is_some(), reply.flatten());
            // A worker that has left has declined nothing, and failed no exam.
            if is_whole || connection.close_reason().is_none() {
                let _ = events.send(Event::Replied { worker, id, advice, is_whole }).await;
            }
        });
        link.jobs.insert(id, task.abort_handle());
        link.unanswered += 1;
    }

    /// Resets the stream of a replica.
    pub fn cancel(&mut self, worker: WorkerId, id: JobId) {
        if let Some(task) = self.links.get_mut(&worker).and_then(|link| link.jobs.remove(&id)) {
            task.abort();
        }
    }

    /// Closes the connection of a worker that the grid has forgotten.
    pub fn dismiss(&mut self, worker: WorkerId, dismissal: Dismissal) {
        if let Some(Link { name, connection, .. }) = self.remove(worker) {
            if matches!(dismissal, Dismissal::Revoked | Dismissal::Expired) {
                tracing::info!(?name, "dismissed a worker: {dismissal}");
            } else {
                tracing::warn!(?name, "dismissed a worker: {dismissal}");
            }
            dismiss(&connection, dismissal, "");
        }
    }

    /// Tells every worker that the server is stopping.
    pub async fn close(self) {
        if let Some(endpoint) = &self.endpoint {
            endpoint.close(VarInt::from_u32(Dismissal::Stopping as u32), &[]);
            // A worker that misses this finds out from the silence.
            let _ = timeout(GOODBYE_TIMEOUT, endpoint.wait_idle()).await;
        }
    }

    fn remove(&mut self, worker: WorkerId) -> Option<Link> {
        let link = self.links.remove(&worker)?;
        self.by_identity.remove(&link.identity);
        self.headcount(link.is_guest).remove(link.site);
        Some(link)
    }

    fn headcount(&mut self, of_guests: bool) -> &mut Headcount {
        if of_guests { &mut self.guests } else { &mut self.holders }
    }
}
