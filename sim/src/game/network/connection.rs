//! One virtual worker, from joining to leaving: its link, its session and its advisor.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_grid::{Dispatch, Path};
use npcgrid_protocol::link::Reply;
use npcgrid_protocol::module::{Manifest, Module, Program, Run, Trap};
use npcgrid_protocol::{Blob, JobId};
use npcgrid_worker_runtime::session::{Action, ModuleTask, Session, Signal, Task};

use super::link::Sender;
use super::{Conditions, Volunteer};
use crate::Random;

/// The answer to a job, which the first of its replicas to start computes for them all.
pub(super) type Answer = Arc<OnceLock<Run>>;

/// The streams of uploads are numbered from here, apart from any job's.
const FIRST_UPLOAD_STREAM: u64 = 1 << 62;

/// Runs a module's job to its end.
pub(super) fn run_module(program: &dyn Program, glimpse: &[u8]) -> Run {
    program.run(glimpse, Box::new(|| ControlFlow::Continue(())))
}

/// What happens on one connection. A job's id is also the number of its stream.
#[derive(Debug)]
pub(super) enum Event {
    BlobsArrive(Vec<Blob>),
    RequestArrives(JobId, Vec<u8>),
    WorkerFinishes(JobId, Answer),
    SessionTimeout,
    ReplyArrives(JobId, Option<Vec<u8>>),
    /// A module's job may have had all the time that it needs.
    RunMayEnd(JobId),
    RunReplyArrives(JobId, Vec<u8>),
    UploadArrives(u64, Vec<u8>),
    UploadReplyArrives(Vec<u8>),
}

/// A job that the server still waits for.
#[derive(Debug)]
struct Awaited {
    deadline_at: Duration,
    answer: Answer,
    is_for_module: bool,
}

/// A module's job that has started.
#[derive(Debug)]
struct Running {
    answer: Answer,
    /// The time that it still needed when it last began or paused.
    left: Duration,
    /// When it will end, unless it is paused.
    ends_at: Option<Duration>,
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
    awaited: BTreeMap<JobId, Awaited>,
    running: BTreeMap<JobId, Running>,
    uploads_sent: u64,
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
            running: BTreeMap::new(),
            uploads_sent: 0,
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
        let is_for_module = dispatch.job.module.is_some();
        self.awaited.insert(id, Awaited { deadline_at, answer, is_for_module });
        if !dispatch.new_blobs.is_empty() {
            let bytes = dispatch.bytes() - glimpse_bytes;
            let arrival = self.outward.send(&self.conditions, now..Duration::MAX, bytes);
            self.blobs_arrive_at = self.blobs_arrive_at.zip(arrival).map(|(a, b)| a.max(b));
            self.plan(self.blobs_arrive_at, Event::BlobsArrive(dispatch.new_blobs));
        }
        let arrival = self.outward.send(&self.conditions, now..deadline_at, glimpse_bytes);
        self.plan(arrival, Event::RequestArrives(id, request));
    }

    /// Sends a step of a module's upload.
    pub fn upload(&mut self, now: Duration, request: Vec<u8>) {
        self.uploads_sent += 1;
        let arrival = self.outward.send(&self.conditions, now..Duration::MAX, request.len());
        self.plan(arrival, Event::UploadArrives(FIRST_UPLOAD_STREAM + self.uploads_sent, request));
    }

    /// The server has a job's reply, or has cancelled it.
    pub fn end_job(&mut self, id: JobId) {
        self.awaited.remove(&id);
        self.session.handle_stream_end(id.0);
    }

    /// Tells the session of an event, and does what it asks. To spare the compiler, a module that
    /// arrives whole runs as its program among the server's `modules`.
    pub fn handle(&mut self, now: Duration, event: &Event, modules: &[Arc<Module>]) {
        match event {
            Event::BlobsArrive(blobs) => {
                blobs.iter().for_each(|blob| self.session.handle_blob(now, blob.clone()));
            }
            Event::RequestArrives(id, request) if self.awaited.contains_key(id) => {
                self.session.handle_request(now, id.0, request).expect("the grid wrote it");
            }
            Event::WorkerFinishes(id, answer) => {
                let advice = answer.get().and_then(|run| run.advice.as_deref().ok());
                self.session.handle_computed(id.0, advice);
            }
            Event::RunMayEnd(id) => {
                if self.running.get(id).is_some_and(|it| it.ends_at.is_some_and(|at| at <= now)) {
                    self.end_run(*id);
                }
            }
            Event::UploadArrives(stream, request) => {
                self.session.handle_request(now, *stream, request).expect("the grid wrote it");
            }
            Event::ReplyArrives(id, _) | Event::RunReplyArrives(id, _) => self.end_job(*id),
            Event::RequestArrives(..) | Event::SessionTimeout | Event::UploadReplyArrives(_) => {}
        }
        while let Some(action) = self.session.poll_action(now) {
            match action {
                Action::Compute(task) => self.compute(now, &task),
                Action::Run(task) => self.run(now, &task),
                Action::Signal(stream, signal) => self.signal(now, JobId(stream), signal),
                Action::Install(stream, download) => {
                    let program = |manifest: &Manifest, _: &Blob, _: &Blob| {
                        let module = modules.iter().find(|module| module.manifest == *manifest);
                        module.map(|it| (Arc::clone(&it.program), 0)).ok_or_else(String::new)
                    };
                    self.session.handle_installed(stream, download.install(program).ok());
                }
                Action::Reply(stream @ FIRST_UPLOAD_STREAM.., bytes) => {
                    self.session.handle_stream_end(stream);
                    let arrival =
                        self.homeward.send(&self.conditions, now..Duration::MAX, bytes.len());
                    self.plan(arrival, Event::UploadReplyArrives(bytes));
                }
                Action::Reply(stream, bytes) => self.reply(now, JobId(stream), bytes),
                Action::Leave | Action::GiveUp => unreachable!("it was welcomed, and has no caps"),
            }
        }
        let timeout_at = self.session.poll_timeout();
        if std::mem::replace(&mut self.timeout_at, timeout_at) != timeout_at {
            self.plan(timeout_at, Event::SessionTimeout);
        }
    }

    fn compute(&mut self, now: Duration, Task { stream, kind, glimpse, blobs }: &Task) {
        let answer = Arc::clone(&self.awaited[&JobId(*stream)].answer);
        let run = answer.get_or_init(|| {
            let mut advice = Vec::new();
            let work = self.advisor.advise(*kind, glimpse, blobs, &mut advice).ok();
            let advice = work.map(|_| advice).ok_or(Trap::Fault);
            Run { advice, work: work.unwrap_or(0).into(), detail: String::new() }
        });
        let end = now + Duration::from_nanos(run.work).mul_f64(self.slowness);
        self.plan(Some(end), Event::WorkerFinishes(JobId(*stream), answer));
    }

    fn run(&mut self, now: Duration, ModuleTask { stream, program, glimpse }: &ModuleTask) {
        let (id, answer) = (JobId(*stream), Arc::clone(&self.awaited[&JobId(*stream)].answer));
        let work = answer.get_or_init(|| run_module(&**program, glimpse)).work;
        let left = Duration::from_nanos(work).mul_f64(self.slowness);
        self.running.insert(id, Running { answer, left, ends_at: None });
        self.signal(now, id, Signal::Go);
    }

    fn signal(&mut self, now: Duration, id: JobId, signal: Signal) {
        let Some(Running { left, ends_at, .. }) = self.running.get_mut(&id) else { return };
        *left = ends_at.take().map_or(*left, |at| at.saturating_sub(now));
        match signal {
            Signal::Go => {
                let at = *ends_at.insert(now + *left);
                self.plan(Some(at), Event::RunMayEnd(id));
            }
            Signal::Pause => {}
            Signal::Stop => self.end_run(id),
        }
    }

    fn end_run(&mut self, id: JobId) {
        if let Some(run) = self.running.remove(&id).as_ref().and_then(|it| it.answer.get()) {
            self.session.handle_run(id.0, run);
        }
    }

    fn reply(&mut self, now: Duration, id: JobId, bytes: Vec<u8>) {
        let Some(&Awaited { deadline_at, is_for_module, .. }) = self.awaited.get(&id) else {
            return;
        };
        let (length, event) = if is_for_module {
            (bytes.len(), Event::RunReplyArrives(id, bytes))
        } else {
            let advice = Reply::decode(&bytes).expect("the session wrote it").advice();
            (advice.map_or(0, <[u8]>::len), Event::ReplyArrives(id, advice.map(<[u8]>::to_vec)))
        };
        let arrival = self.homeward.send(&self.conditions, now..deadline_at, length);
        self.plan(arrival, event);
    }

    /// What has no time never happens.
    fn plan(&mut self, at: Option<Duration>, event: Event) {
        self.planned.extend(at.map(|at| (at, event)));
    }
}
