//! The driver of each worker's session. Faults strike its advisor, and liars change its replies.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use npcgrid_grid::WorkerId;
use npcgrid_protocol::link::Reply;
use npcgrid_protocol::{Blob, Job, JobId};
use npcgrid_worker::State;
use npcgrid_worker_runtime::session::{Action, Session, Task};

use super::Fault;
use super::answers::advise;
use super::network::{Message, Network};

/// What happens at a worker. A job's id is also the number of its stream.
#[derive(Debug)]
pub(super) enum Event {
    Blobs(Vec<Blob>),
    Request(Arc<Job>, Vec<u8>),
    Computed(JobId, Option<Vec<u8>>),
    /// Its volunteer asks it to finish its jobs and leave.
    Finish,
    Timeout,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub id: WorkerId,
    pub number: usize,
    /// The exams whose answers have yet to reach the server.
    pub exams: Vec<JobId>,
    pub blobs_arrive_at: Duration,
    session: Session,
    timeout_at: Option<Duration>,
    held_up_until: Duration,
    /// Those that the session has yet to answer.
    jobs: BTreeMap<JobId, Arc<Job>>,
}

impl Connection {
    pub fn new(id: WorkerId, number: usize, session: Session) -> Self {
        let (exams, blobs_arrive_at, timeout_at, held_up_until, jobs) = Default::default();
        Self { id, number, exams, blobs_arrive_at, session, timeout_at, held_up_until, jobs }
    }

    /// Whether it has passed its exams, and is neither leaving nor held up.
    pub fn is_working(&self, now: Duration) -> bool {
        self.exams.is_empty() && self.session.state() == State::Joined && now >= self.held_up_until
    }
}

impl Network<'_> {
    /// Tells a worker's session of an event, if it is still connected, and does what it asks.
    pub fn handle_at_worker(&mut self, worker: WorkerId, event: Event) -> Result<()> {
        let now = self.now;
        let Ok((machine, Connection { session, jobs, .. })) = self.connection(worker) else {
            return Ok(());
        };
        match event {
            Event::Blobs(blobs) => blobs.into_iter().for_each(|it| session.handle_blob(now, it)),
            Event::Request(job, request) => {
                session.handle_request(now, job.id.0, &request)?;
                jobs.insert(job.id, job);
            }
            Event::Computed(id, advice) => session.handle_computed(id.0, advice.as_deref()),
            Event::Finish => session.set_leaving(now, true),
            Event::Timeout => {}
        }
        while let Some(action) = self.connection(worker)?.1.session.poll_action(now) {
            match action {
                Action::Compute(task) => self.compute_at_worker(worker, &task)?,
                Action::Reply(stream, bytes) => self.reply(worker, JobId(stream), &bytes)?,
                Action::Leave => return self.leave(machine),
                Action::Run(_) | Action::Signal(..) | Action::Install(..) => {
                    bail!("a worker that was sent no module runs one")
                }
                Action::GiveUp => bail!("a worker that was welcomed gives up"),
            }
        }
        let Connection { session, timeout_at, .. } = self.connection(worker)?.1;
        let next = session.poll_timeout();
        if let Some(at) = next.filter(|_| mem::replace(timeout_at, next) != next) {
            ensure!(at > now, "a session asks for the same timeout again");
            self.post(at, Message::ToWorker(worker, Event::Timeout));
        }
        Ok(())
    }

    fn compute_at_worker(&mut self, worker: WorkerId, task: &Task) -> Result<()> {
        let (machine, connection) = self.connection(worker)?;
        let job = connection.jobs.get(&JobId(task.stream)).context("a worker makes up a job")?;
        let job = Arc::clone(job);
        let computed = advise(&mut self.workers_advisor, &job, &task.glimpse, &task.blobs);
        let computed = computed.filter(|_| !self.strikes(Fault::Decline, Some(machine)));
        let mut end =
            self.now + Duration::from_nanos(computed.as_ref().map_or(0, |it| it.work.into()));
        if self.strikes(Fault::SlowWorker, Some(machine)) {
            end += self.span(0.0..1.5);
            self.connection(worker)?.1.held_up_until = end;
        }
        let event = Event::Computed(job.id, computed.map(|it| it.advice));
        self.post(end, Message::ToWorker(worker, event));
        Ok(())
    }

    fn reply(&mut self, worker: WorkerId, id: JobId, bytes: &[u8]) -> Result<()> {
        let (machine, connection) = self.connection(worker)?;
        let job = connection.jobs.remove(&id).context("a worker answers a job twice")?;
        connection.session.handle_stream_end(id.0);
        let (number, reply) = (connection.number, Reply::decode(bytes)?);
        ensure!(reply != Reply::Miss, "a job lists a blob that its worker has dropped");
        for _ in 0..1 + usize::from(self.strikes(Fault::Duplicate, Some(machine))) {
            // A liar's two copies may differ.
            let advice = reply.advice().map(|truth| self.answer(machine, &job, truth.to_vec()));
            if let Some(at) = self.carry(machine, self.now) {
                self.post(at, Message::Reply { machine, worker, number, id, advice });
            }
        }
        Ok(())
    }
}
