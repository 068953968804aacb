//! One virtual worker, from joining to leaving: its link, its session and its advisor.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_grid::{Computed, Dispatch, Path};
use npcgrid_protocol::link::Reply;
use npcgrid_protocol::{Blob, JobId};
use npcgrid_worker_runtime::session::{Action, Session, Task};

use super::link::Sender;
use super::{Conditions, Volunteer};
use crate::Random;

/// The answer to a job, which the first of its replicas to start computes for them all.
pub(super) type Answer = Arc<OnceLock<Option<Computed>>>;

/// What happens on one connection. A job's id is also the number of its stream.
#[derive(Debug)]
pub(super) enum Event {
    BlobsArrive(Vec<Blob>),
    RequestArrives(JobId, Vec<u8>),
    WorkerFinishes(JobId, Answer),
    SessionTimeout,
    ReplyArrives(JobId, Option<Vec<u8>>),
}

#[derive(Debug)]
pub(super) struct Connection {
    /// An index into the network's machines.
    pub machine: usize,
    /// What it has caused and when, for the network to schedule.
    pub planned: Vec<(Duration, Event)>,
    session: Session,
    timeout_at: Option<Duration>,
    advisor: Advisor,
    conditions: Conditions,
    slowness: f64,
    outward: Sender,
    homeward: Sender,
    /// Blobs share one stream, so none overtakes another, and none arrives after one that is lost.
    blobs_arrive_at: Option<Duration>,
    /// The jobs that the server still waits for, each with its deadline.
    awaited: BTreeMap<JobId, (Duration, Answer)>,
}

impl Connection {
    pub fn new(
        machine: usize,
        session: Session,
        advisor: Advisor,
        volunteer: &Volunteer,
        conditions: Conditions,
        random: &mut Random,
    ) -> Self {
        Self {
            machine,
            planned: Vec::new(),
            session,
            timeout_at: None,
            advisor,
            conditions,
            slowness: volunteer.slowness,
            outward: Sender::new(random.fork()),
            homeward: Sender::new(random.fork()),
            blobs_arrive_at: Some(Duration::ZERO),
            awaited: BTreeMap::new(),
        }
    }

    /// What QUIC would have measured of the link.
    pub fn path(&self) -> Path {
        let round_trip = self.conditions.round_trip;
        let bytes_per_second = (self.outward.window.bytes() / round_trip.as_secs_f64()) as u64;
        Path { bytes_per_second, round_trip }
    }

    /// Whether the server waits for nothing from it.
    pub fn is_idle(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Sends a job, after the blobs that the worker lacks.
    pub fn send(&mut self, now: Duration, dispatch: Dispatch, answer: Answer) {
        let (id, request) = (dispatch.job.id, dispatch.request());
        let (deadline_at, glimpse_bytes) =
            (now + dispatch.job.deadline, dispatch.job.glimpse.len());
        self.awaited.insert(id, (deadline_at, answer));
        if !dispatch.new_blobs.is_empty() {
            let bytes = dispatch.bytes() - glimpse_bytes;
            let arrival = self.outward.send(&self.conditions, now..Duration::MAX, bytes);
            self.blobs_arrive_at = self.blobs_arrive_at.zip(arrival).map(|(a, b)| a.max(b));
            self.plan(self.blobs_arrive_at, Event::BlobsArrive(dispatch.new_blobs));
        }
        let arrival = self.outward.send(&self.conditions, now..deadline_at, glimpse_bytes);
        self.plan(arrival, Event::RequestArrives(id, request));
    }

    /// The server has a job's reply, or has cancelled it.
    pub fn end_job(&mut self, id: JobId) {
        self.awaited.remove(&id);
        self.session.handle_stream_end(id.0);
    }

    /// Tells the session of an event, and does what it asks.
    pub fn handle(&mut self, now: Duration, event: &Event) {
        match event {
            Event::BlobsArrive(blobs) => {
                blobs.iter().for_each(|blob| self.session.handle_blob(now, blob.clone()));
            }
            Event::RequestArrives(id, request) if self.awaited.contains_key(id) => {
                self.session.handle_request(now, id.0, request).expect("the grid wrote it");
            }
            Event::WorkerFinishes(id, answer) => {
                let computed = answer.get().and_then(Option::as_ref);
                self.session.handle_computed(id.0, computed.map(|it| &it.advice[..]));
            }
            Event::ReplyArrives(id, _) => self.end_job(*id),
            Event::RequestArrives(..) | Event::SessionTimeout => {}
        }
        while let Some(action) = self.session.poll_action(now) {
            match action {
                Action::Compute(task) => self.compute(now, &task),
                Action::Reply(stream, bytes) => self.reply(now, JobId(stream), &bytes),
                Action::Leave | Action::GiveUp => unreachable!("it was welcomed, and has no caps"),
            }
        }
        let timeout_at = self.session.poll_timeout();
        if std::mem::replace(&mut self.timeout_at, timeout_at) != timeout_at {
            self.plan(timeout_at, Event::SessionTimeout);
        }
    }

    fn compute(&mut self, now: Duration, Task { stream, kind, glimpse, blobs }: &Task) {
        let answer = Arc::clone(&self.awaited[&JobId(*stream)].1);
        let computed = answer.get_or_init(|| {
            let mut advice = Vec::new();
            let work = self.advisor.advise(*kind, glimpse, blobs, &mut advice).ok()?;
            Some(Computed { advice, work })
        });
        let work = Duration::from_nanos(computed.as_ref().map_or(0, |it| it.work.into()));
        let end = now + work.mul_f64(self.slowness);
        self.plan(Some(end), Event::WorkerFinishes(JobId(*stream), answer));
    }

    fn reply(&mut self, now: Duration, id: JobId, bytes: &[u8]) {
        let advice = Reply::decode(bytes).expect("the session wrote it").advice();
        let life = now..self.awaited[&id].0;
        let arrival = self.homeward.send(&self.conditions, life, advice.map_or(0, <[u8]>::len));
        self.plan(arrival, Event::ReplyArrives(id, advice.map(<[u8]>::to_vec)));
    }

    /// What has no time never happens.
    fn plan(&mut self, at: Option<Duration>, event: Event) {
        self.planned.extend(at.map(|at| (at, event)));
    }
}
