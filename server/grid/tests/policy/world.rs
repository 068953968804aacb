//! A driver in virtual time, which checks the grid's side of the contract as it goes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_grid::{
    ADVICE_LIFETIME, Action, Computed, Grid, Prices, TicketId, WorkerId, WorkerState,
};
use npcgrid_protocol::link::encoded;
use npcgrid_protocol::link::module::{ModuleRequest, RunReply, UploadReply};
use npcgrid_protocol::module::{Run, Trap};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Failure, Job, JobId, JobKind, Origin, Outcome};

pub const ON_GRID: &str = "placement = 'grid'";
pub const KIND: JobKind = JobKind { id: 99, version: 1 };

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The trivial advisor.
pub fn truth(id: JobId) -> Vec<u8> {
    id.0.to_le_bytes().to_vec()
}

/// The right advice for the first job, after `wait_millis`.
pub fn accepted(wait_millis: u64, origin: Origin) -> (Duration, Outcome) {
    (millis(wait_millis), Outcome::Accepted { id: JobId(1), advice: truth(JobId(1)), origin })
}

/// The failure of the first job, after `wait_millis`.
pub fn failed(wait_millis: u64, failure: Failure) -> (Duration, Outcome) {
    (millis(wait_millis), Outcome::Failed { id: JobId(1), failure })
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Conduct {
    Honest,
    /// Liars with the same number tell the same lies.
    Lying(u8),
    Declining,
    Silent,
    /// It says that every module traps.
    Trapping,
}

pub struct Volunteer {
    pub ticket: TicketId,
    pub conduct: Conduct,
    pub round_trip: Duration,
    pub jobs_received: usize,
    pub is_dismissed: bool,
    /// The bytes of each job that it has neither answered nor been told to drop.
    pub held: BTreeMap<JobId, usize>,
    /// The pieces of modules that it has been sent, end to end.
    pub pieces: Vec<u8>,
    /// How many times longer than it reports a module's job takes it.
    pub slowness: u32,
    /// It runs one module's job at a time.
    busy_until: Duration,
}

enum Event {
    Reply(WorkerId, JobId, Option<Vec<u8>>),
    Computed(JobId, u32),
    Uploaded(WorkerId, UploadReply),
    RunReply(WorkerId, JobId, Vec<u8>),
    Ran(JobId, Run),
}

pub struct World {
    pub grid: Grid,
    pub now: Duration,
    pub volunteers: BTreeMap<WorkerId, Volunteer>,
    pub outcomes: Vec<(Duration, Outcome)>,
    /// How many times its estimate a job really takes.
    pub work_factor: u32,
    /// How long a module's job takes anywhere.
    pub module_work: Duration,
    /// The server's runs of modules that were told to stop.
    pub stopped: BTreeSet<JobId>,
    module_thread_free_at: Duration,
    events: BTreeMap<(Duration, u64), Event>,
    event_count: u64,
    asked: BTreeSet<(JobId, TicketId)>,
    deadline: Duration,
    last_id: u64,
}

impl World {
    pub fn new(settings: &str) -> Self {
        Self::seeded(settings, 1)
    }

    pub fn seeded(settings: &str, seed: u64) -> Self {
        // Audits come at random, so they are on only where a test asks for them.
        let audits = if settings.contains("audit_rate") { "" } else { "audit_rate = 0" };
        let settings = toml::from_str(&format!("{settings}\n{audits}")).unwrap();
        Self {
            grid: Grid::new(&settings, Prices::default(), seed),
            now: Duration::ZERO,
            volunteers: BTreeMap::new(),
            outcomes: Vec::new(),
            work_factor: 1,
            module_work: millis(100),
            stopped: BTreeSet::new(),
            module_thread_free_at: Duration::ZERO,
            events: BTreeMap::new(),
            event_count: 0,
            asked: BTreeSet::new(),
            deadline: settings.deadline(),
            last_id: 0,
        }
    }

    /// Adds a worker with an untrusted ticket of its own.
    pub fn hire(&mut self, name: &str, conduct: Conduct, round_trip_millis: u64) -> WorkerId {
        let ticket = self.grid.add_ticket(name, false);
        self.join(ticket, conduct, round_trip_millis)
    }

    pub fn join(&mut self, ticket: TicketId, conduct: Conduct, round_trip_millis: u64) -> WorkerId {
        let round_trip = millis(round_trip_millis);
        let worker = self.grid.handle_join(ticket, &[KIND, JobKind::MODULE], round_trip).unwrap();
        self.play(worker, ticket, conduct, round_trip);
        worker
    }

    /// Answers for a worker that the grid has let in.
    pub fn play(
        &mut self,
        worker: WorkerId,
        ticket: TicketId,
        conduct: Conduct,
        round_trip: Duration,
    ) {
        let (jobs_received, is_dismissed, held, pieces, busy_until) = Default::default();
        let volunteer = Volunteer {
            ticket,
            conduct,
            round_trip,
            jobs_received,
            is_dismissed,
            held,
            pieces,
            slowness: 1,
            busy_until,
        };
        self.volunteers.insert(worker, volunteer);
    }

    pub fn leave(&mut self, worker: WorkerId) {
        self.volunteers.remove(&worker);
        self.grid.handle_leave(self.now, worker);
        self.drain();
    }

    pub fn volunteer(&mut self, worker: WorkerId) -> &mut Volunteer {
        self.volunteers.get_mut(&worker).unwrap()
    }

    pub fn states(&self) -> Vec<WorkerState> {
        self.grid.status().workers.iter().map(|worker| worker.state).collect()
    }

    /// Submits a job of a millisecond, which is worth shipping, after `adjust` has changed it.
    pub fn submit(&mut self, adjust: impl FnOnce(&mut Job)) -> JobId {
        self.last_id += 1;
        let (id, deadline, glimpse) = (JobId(self.last_id), self.deadline, vec![0; 100]);
        let mut job = Job { id, kind: KIND, glimpse, deadline, work: 1_000_000, ..Job::default() };
        adjust(&mut job);
        self.grid.handle_job(self.now, Arc::new(job));
        self.drain();
        id
    }

    /// Submits `count` jobs, one every 10 ms.
    pub fn stream(&mut self, count: usize, adjust: impl Fn(&mut Job)) {
        for _ in 0..count {
            self.submit(&adjust);
            self.pass(millis(10));
        }
    }

    /// Submits one job and returns all its outcomes, each with the time that it took.
    pub fn ask(&mut self) -> Vec<(Duration, Outcome)> {
        let (start, known) = (self.now, self.outcomes.len());
        self.submit(|_| {});
        self.settle();
        self.outcomes.drain(known..).map(|(at, outcome)| (at - start, outcome)).collect()
    }

    /// Waits until the grid should have nothing left to do but to withdraw old advice, and checks
    /// that it has not.
    pub fn settle(&mut self) {
        self.pass(100 * self.deadline);
        assert_eq!(self.grid.open_jobs(), 0);
        assert!(self.grid.poll_timeout().is_none_or(|at| at >= ADVICE_LIFETIME * 3 / 4));
    }

    /// The jobs whose advice has been revoked, each as often as it was.
    pub fn revoked(&self) -> Vec<JobId> {
        let id = |(_, outcome): &(_, Outcome)| match *outcome {
            Outcome::Revoked { id } => Some(id),
            _ => None,
        };
        self.outcomes.iter().filter_map(id).collect()
    }

    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        loop {
            let event_at = self.events.first_key_value().map(|(&(at, _), _)| at);
            let next = [event_at, self.grid.poll_timeout()].into_iter().flatten().min();
            let Some(at) = next.filter(|&at| at <= end) else { break };
            self.now = self.now.max(at);
            match (event_at == next).then(|| self.events.pop_first().unwrap().1) {
                // Even after a cancellation or a ban, as when the two cross on the way.
                Some(Event::Reply(worker, id, advice)) => {
                    self.volunteers.get_mut(&worker).map(|volunteer| volunteer.held.remove(&id));
                    self.grid.handle_reply(self.now, worker, id, advice);
                }
                Some(Event::Computed(id, work)) => {
                    let computed = Computed { advice: truth(id), work };
                    self.grid.handle_computed(self.now, id, Some(computed));
                }
                Some(Event::Uploaded(worker, reply)) => {
                    self.grid.handle_upload_reply(self.now, worker, &encoded(&reply));
                }
                Some(Event::RunReply(worker, id, reply)) => {
                    self.volunteers.get_mut(&worker).map(|volunteer| volunteer.held.remove(&id));
                    self.grid.handle_run_reply(self.now, worker, id, &reply);
                }
                Some(Event::Ran(id, mut run)) => {
                    if self.stopped.contains(&id) {
                        run.advice = Err(Trap::Stopped);
                    }
                    let cpu = Duration::from_nanos(run.work);
                    self.grid.handle_run(self.now, id, run, cpu);
                }
                None => self.grid.handle_timeout(self.now),
            }
            self.drain();
        }
        self.now = end;
    }

    pub fn drain(&mut self) {
        while let Some(action) = self.grid.poll_action() {
            match action {
                Action::Send(dispatch) => {
                    self.deliver(dispatch.worker, &dispatch.job, dispatch.bytes());
                }
                Action::Upload(worker, request) => self.upload(worker, &request),
                Action::Run(job) => {
                    let (advice, work) = (Ok(truth(job.id)), self.module_work.as_nanos() as u64);
                    self.module_thread_free_at =
                        self.module_thread_free_at.max(self.now) + self.module_work;
                    let run = Run { advice, work, detail: String::new() };
                    self.schedule(self.module_thread_free_at - self.now, Event::Ran(job.id, run));
                }
                Action::Stop(id) => _ = self.stopped.insert(id),
                Action::Cancel { worker, id } => {
                    assert!(self.volunteer(worker).held.remove(&id).is_some());
                }
                Action::Compute(job) => {
                    let work = job.work * self.work_factor;
                    self.schedule(Duration::from_nanos(work.into()), Event::Computed(job.id, work));
                }
                Action::Dismiss(worker, _) => self.volunteer(worker).is_dismissed = true,
            }
        }
        while let Some(outcome) = self.grid.poll_outcome() {
            self.outcomes.push((self.now, outcome));
        }
    }

    /// A worker that declines wants every module again and again.
    fn upload(&mut self, worker: WorkerId, request: &[u8]) {
        let volunteer = self.volunteer(worker);
        let reply = match ModuleRequest::decode(request).unwrap() {
            ModuleRequest::Offer(it) => {
                UploadReply::Wants { start: 0, end: it.code.bytes + it.data.bytes }
            }
            ModuleRequest::Piece { bytes, .. } => {
                volunteer.pieces.extend(&*bytes);
                UploadReply::Stored
            }
            _ if volunteer.conduct == Conduct::Declining => UploadReply::Stored,
            _ => UploadReply::Ready { threads: 1 },
        };
        let round_trip = volunteer.round_trip;
        self.schedule(round_trip, Event::Uploaded(worker, reply));
    }

    fn deliver(&mut self, worker: WorkerId, job: &Job, bytes: usize) {
        let (volunteer, id) = (self.volunteers.get_mut(&worker).unwrap(), job.id);
        assert!(!volunteer.is_dismissed, "a banned worker got a job");
        assert!(self.asked.insert((id, volunteer.ticket)), "one ticket got a job twice");
        volunteer.jobs_received += 1;
        volunteer.held.insert(id, bytes);
        let advice = match volunteer.conduct {
            Conduct::Honest => Some(truth(id)),
            Conduct::Lying(lie) => Some(vec![lie]),
            Conduct::Declining | Conduct::Trapping => None,
            Conduct::Silent => return,
        };
        let round_trip = volunteer.round_trip;
        if job.module.is_none() {
            return self.schedule(round_trip, Event::Reply(worker, id, advice));
        }
        let work = self.module_work.as_nanos() as u64;
        let reply = encoded(&match &advice {
            Some(advice) => RunReply::Advice { advice: Packed(advice), work },
            None if volunteer.conduct == Conduct::Trapping => RunReply::Trapped(Trap::Fault),
            None => RunReply::Busy,
        });
        let start = volunteer.busy_until.max(self.now + round_trip / 2);
        volunteer.busy_until = start + volunteer.slowness * self.module_work;
        let delay = volunteer.busy_until + round_trip / 2 - self.now;
        self.schedule(delay, Event::RunReply(worker, id, reply));
    }

    fn schedule(&mut self, delay: Duration, event: Event) {
        self.event_count += 1;
        self.events.insert((self.now + delay, self.event_count), event);
    }
}
