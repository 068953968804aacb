//! The connections of the workers that the grid has let in.

use std::collections::HashMap;
use std::io;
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

use super::listener::Arrival;
use super::{Listener, dismiss, streams};

const MAX_QUEUED_EVENTS: usize = 4096;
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
    },
    Left(WorkerId),
}

struct Link {
    name: Arc<str>,
    identity: (TicketId, [u8; 8]),
    connection: Connection,
    blobs: Sender<Blob>,
    jobs: HashMap<JobId, AbortHandle>,
}

/// Carries out the grid's actions, and collects the events that follow.
pub(crate) struct Links {
    endpoint: Option<Endpoint>,
    links: HashMap<WorkerId, Link>,
    event_sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Links {
    /// Serves `listener` on the current runtime. Without one there will never be an event.
    pub fn open(listener: Option<Listener>) -> io::Result<Self> {
        let (event_sender, events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let endpoint = listener.map(|listener| listener.serve(event_sender.clone())).transpose()?;
        Ok(Self { endpoint, links: HashMap::new(), event_sender, events })
    }

    /// Waits for the next event. It is safe to cancel.
    pub async fn next_event(&mut self) -> Event {
        let event = self.events.recv().await.expect("this holds a sender");
        match &event {
            Event::Arrived(_) => {}
            Event::Replied { worker, id, .. } => drop(self.take_job(*worker, *id)),
            Event::Left(worker) => {
                if let Some(Link { name, connection, .. }) = self.links.remove(worker) {
                    let reason = connection.close_reason().map(|reason| reason.to_string());
                    tracing::info!(?name, ?reason, "a worker left");
                }
            }
        }
        event
    }

    /// The connection that an arriving worker had before, if its end has not been noticed yet.
    pub fn earlier_connection_of(&self, arrival: &Arrival) -> Option<WorkerId> {
        let identity = (arrival.ticket, arrival.instance);
        self.links.iter().find(|(_, link)| link.identity == identity).map(|(&worker, _)| worker)
    }

    /// Lets a worker in, or turns it away, as the grid decided.
    pub fn receive(&mut self, arrival: Arrival, admission: Result<WorkerId, Dismissal>) {
        let Arrival { ticket, name, instance, connection, .. } = arrival;
        let worker = match admission {
            Ok(worker) => worker,
            Err(dismissal) => return dismiss(&connection, dismissal, ""),
        };
        tracing::info!(?name, address = %connection.remote_address(), "a worker joined");
        let (blobs, blob_receiver) = mpsc::channel(BLOB_CACHE_COUNT / 2);
        let (events, supplied) = (self.event_sender.clone(), connection.clone());
        tokio::spawn(async move {
            tokio::select! {
                _ = supplied.closed() => {}
                _ = streams::supply(&supplied, blob_receiver) => {
                    if supplied.close_reason().is_none() {
                        dismiss(&supplied, Dismissal::Malformed, "the worker stopped a stream");
                    }
                }
            }
            events.send(Event::Left(worker)).await
        });
        let (identity, jobs) = ((ticket, instance), HashMap::new());
        self.links.insert(worker, Link { name, identity, connection, blobs, jobs });
    }

    /// The link to each worker, as congestion control sees it at present.
    pub fn paths(&self) -> impl Iterator<Item = (WorkerId, Path)> {
        self.links.iter().map(|(&worker, link)| {
            let path = link.connection.stats().path;
            let bytes_per_second = (path.cwnd as f64 / path.rtt.as_secs_f64()) as u64;
            (worker, Path { bytes_per_second, round_trip: path.rtt })
        })
    }

    /// Sends a replica. An [`Event::Replied`] follows, unless it is cancelled or the worker leaves.
    pub fn send(&mut self, dispatch: Dispatch) {
        let Dispatch { worker, job, blob_numbers, new_blobs } = dispatch;
        let Some(link) = self.links.get_mut(&worker) else { return };
        // Skipping a blob would give every later one the wrong number.
        if new_blobs.into_iter().any(|blob| link.blobs.try_send(blob).is_err()) {
            return dismiss(&link.connection, Dismissal::TooSlow, "too many blobs are waiting");
        }
        let request = Request { kind: job.kind, blob_numbers, glimpse: Packed(&job.glimpse) };
        let (id, request) = (job.id, link::encoded(&request));
        let (connection, events) = (link.connection.clone(), self.event_sender.clone());
        let task = tokio::spawn(async move {
            let advice = streams::ask(&connection, request).await;
            events.send(Event::Replied { worker, id, advice }).await
        });
        link.jobs.insert(id, task.abort_handle());
    }

    /// Resets the stream of a replica.
    pub fn cancel(&mut self, worker: WorkerId, id: JobId) {
        if let Some(task) = self.take_job(worker, id) {
            task.abort();
        }
    }

    /// Closes the connection of a worker that the grid has forgotten.
    pub fn dismiss(&mut self, worker: WorkerId, dismissal: Dismissal) {
        if let Some(Link { name, connection, .. }) = self.links.remove(&worker) {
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

    fn take_job(&mut self, worker: WorkerId, id: JobId) -> Option<AbortHandle> {
        self.links.get_mut(&worker)?.jobs.remove(&id)
    }
}
