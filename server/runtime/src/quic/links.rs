//! The connections of the workers that the grid has let in.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Bound;
use std::sync::Arc;

use npcgrid_grid::{Dispatch, Greeter, Limits, Path, WorkerId};
use npcgrid_protocol::link::module::{RunReply, UploadReply};
use npcgrid_protocol::link::{BLOB_CACHE_COUNT, Dismissal, Welcome};
use npcgrid_protocol::{Blob, JobId};
use npcgrid_quic::{Silence, WORKER_WINDOW_BYTES, close, take_pings};
use quinn::{Connection, Endpoint};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::task::AbortHandle;

use super::greeting::Pending;
use super::{Listener, streams};

const MAX_QUEUED_EVENTS: usize = 4096;
/// How many links are measured in each round, however many there are.
const PATHS_PER_ROUND: usize = 128;
/// The most bytes that a guest may leave unacknowledged.
const GUEST_SEND_WINDOW_BYTES: u64 = 512 << 10;
/// The most characters of a peer's own words that are logged.
const MAX_REASON_CHARACTERS: usize = 200;

/// What the grid needs to hear from the network.
pub(crate) enum Event {
    /// Answer with [`Links::receive`].
    Arrived(Pending),
    Replied {
        worker: WorkerId,
        id: JobId,
        reply: Reply,
        /// Whether the worker ended the stream properly, with advice or without.
        is_whole: bool,
    },
    /// The reply to a step of an upload, which is empty if the stream broke.
    Uploaded(WorkerId, Vec<u8>),
    Left(WorkerId),
}

pub(crate) enum Reply {
    /// The advice, unless the job was declined.
    BuiltIn(Option<Vec<u8>>),
    /// As it came, for the grid to read.
    Module(Vec<u8>),
}

struct Link {
    name: Arc<str>,
    connection: Connection,
    blobs: Sender<Blob>,
    jobs: HashMap<JobId, AbortHandle>,
    /// The jobs sent, less the whole replies.
    unanswered: usize,
    silence: Silence,
}

impl Link {
    fn close_if_silent(&self) {
        if self.silence.is_too_long(&self.connection) {
            close(&self.connection, Dismissal::TooSlow, "nothing was acknowledged");
        }
    }

    fn path(&self) -> Path {
        let path = self.connection.stats().path;
        let bytes_per_second = (path.cwnd as f64 / path.rtt.as_secs_f64()) as u64;
        Path { bytes_per_second, round_trip: path.rtt }
    }
}

/// Carries out the grid's actions, and collects the events that follow.
pub(crate) struct Links {
    endpoint: Option<Endpoint>,
    welcome: Welcome,
    limits: Limits,
    links: BTreeMap<WorkerId, Link>,
    /// Where the next round of measuring begins.
    next_path: Bound<WorkerId>,
    event_sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Links {
    /// Serves `listener` on the current runtime. Without one there will never be an event.
    pub fn open(listener: Option<Listener>, greeter: Greeter, limits: Limits) -> io::Result<Self> {
        let (event_sender, events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let welcome = greeter.welcome();
        let endpoint =
            listener.map(|it| it.serve(greeter, limits, event_sender.clone())).transpose()?;
        let (links, next_path) = (BTreeMap::new(), Bound::Unbounded);
        Ok(Self { endpoint, welcome, limits, links, next_path, event_sender, events })
    }

    /// Waits for the next event. It is safe to cancel.
    pub async fn next_event(&mut self) -> Event {
        let event = self.events.recv().await.expect("this holds a sender");
        match &event {
            Event::Arrived(_) | Event::Uploaded(..) => {}
            Event::Replied { worker, id, is_whole, .. } => {
                if let Some(link) = self.links.get_mut(worker) {
                    link.jobs.remove(id);
                    link.unanswered -= usize::from(*is_whole);
                }
            }
            Event::Left(worker) => {
                if let Some(Link { name, connection, .. }) = self.links.remove(worker) {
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

    /// Lets a worker in, or turns it away, as the grid decided.
    pub fn receive(&mut self, pending: Pending, admission: Result<WorkerId, Dismissal>) {
        let Pending { arrival, name, connection } = pending;
        let worker = match admission {
            Ok(worker) => worker,
            Err(dismissal) => return close(&connection, dismissal, ""),
        };
        tracing::info!(?name, address = %connection.remote_address(), "a worker joined");
        connection.set_receive_window(WORKER_WINDOW_BYTES.into());
        if arrival.is_guest() {
            connection.set_send_window(GUEST_SEND_WINDOW_BYTES);
        }
        let (blobs, blob_receiver) = mpsc::channel(BLOB_CACHE_COUNT / 2);
        let (events, supplied) = (self.event_sender.clone(), connection.clone());
        let (welcome, patience) = (self.welcome.clone(), self.limits.blob_time);
        tokio::spawn(async move {
            tokio::select! {
                () = take_pings(&supplied) => {}
                _ = streams::supply(&supplied, &welcome, blob_receiver, patience) => {
                    close(&supplied, Dismissal::Malformed, "the worker stopped a stream");
                }
            }
            events.send(Event::Left(worker)).await
        });
        let (jobs, unanswered, silence) = Default::default();
        self.links.insert(worker, Link { name, connection, blobs, jobs, unanswered, silence });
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
        let (worker, id, request) = (dispatch.worker, dispatch.job.id, dispatch.request());
        let Some(link) = self.links.get_mut(&worker) else { return };
        if link.unanswered >= self.limits.unanswered_jobs {
            return close(&link.connection, Dismissal::TooSlow, "too many jobs had no reply");
        }
        link.close_if_silent();
        link.silence.note_sent(&link.connection);
        // Skipping a blob would give every later one the wrong number.
        if dispatch.new_blobs.into_iter().any(|blob| link.blobs.try_send(blob).is_err()) {
            return close(&link.connection, Dismissal::TooSlow, "too many blobs are waiting");
        }
        let (connection, events) = (link.connection.clone(), self.event_sender.clone());
        let run_limit = RunReply::max_bytes(dispatch.job.advice_limit());
        let is_for_module = dispatch.job.module.is_some();
        let task = tokio::spawn(async move {
            let (is_whole, reply) = if is_for_module {
                let reply = streams::ask_of_module(&connection, request, run_limit).await;
                (reply.is_some(), Reply::Module(reply.unwrap_or_default()))
            } else {
                let reply = streams::ask(&connection, request).await;
                (reply.is_some(), Reply::BuiltIn(reply.flatten()))
            };
            // A worker that has left has declined nothing, and failed no exam.
            if is_whole || connection.close_reason().is_none() {
                let _ = events.send(Event::Replied { worker, id, reply, is_whole }).await;
            }
        });
        link.jobs.insert(id, task.abort_handle());
        link.unanswered += 1;
    }

    /// Sends a step of an upload. An [`Event::Uploaded`] follows.
    pub fn upload(&self, worker: WorkerId, request: Vec<u8>) {
        let Some(link) = self.links.get(&worker) else { return };
        let (connection, events) = (link.connection.clone(), self.event_sender.clone());
        tokio::spawn(async move {
            let reply = streams::ask_of_module(&connection, request, UploadReply::MAX_BYTES).await;
            events.send(Event::Uploaded(worker, reply.unwrap_or_default())).await
        });
    }

    /// Resets the stream of a replica.
    pub fn cancel(&mut self, worker: WorkerId, id: JobId) {
        let Some(link) = self.links.get_mut(&worker) else { return };
        if let Some(task) = link.jobs.remove(&id) {
            task.abort();
            link.close_if_silent();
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
            close(&connection, dismissal, "");
        }
    }

    /// Tells every worker that the server is stopping.
    pub async fn close(self) {
        if let Some(endpoint) = &self.endpoint {
            npcgrid_quic::shut_down(endpoint).await;
        }
    }
}
