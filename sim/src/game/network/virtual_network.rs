//! The production grid, worker session and advisor, joined by links that run in game time.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::Status;
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{
    Action, Computed, Dispatch, Greeter, Grid, GridSettings, Prices, TicketId, WorkerId,
};
use npcgrid_protocol::module::{Module, Run};
use npcgrid_protocol::{Job, JobId, JobKind, Outcome};
use npcgrid_runtime::drivers::{Driver, compute};

use super::connection::Event::{ReplyArrives, RunReplyArrives, UploadReplyArrives};
use super::connection::{self, Answer, Connection, run_module};
use super::{Applicant, Churn, Volunteer};
use crate::Random;

const MAX_SLOWNESS: f64 = 1e6;
/// Shorter visits would have the network do little but churn.
const LEAST_STAY: Duration = Duration::from_millis(10);
/// How often the grid hears what each link can carry, as it does from the QUIC driver.
const PATH_INTERVAL: Duration = Duration::from_millis(200);

/// A [`Driver`] that simulates its workers and their links. One seed gives one run, at any speed.
///
/// It only carries out what the grid and the workers' sessions ask, as the QUIC drivers do.
/// It sets no exams. A unit of work takes a
/// nanosecond of game time, and only the congestion window limits a link's bandwidth.
#[derive(Debug)]
pub struct VirtualNetwork {
    grid: Grid,
    greeter: Greeter,
    advisors: Registry,
    now: Duration,
    /// By time, and then in the order that they were planned in.
    events: BTreeMap<(Duration, u64), Event>,
    events_planned: u64,
    machines: Vec<Machine>,
    connections: BTreeMap<WorkerId, Connection>,
    paths_due_at: Duration,
    /// The replicas of a job are sent one after another, and share one computation.
    last_answer: Option<(JobId, Answer)>,
    local_advisor: Advisor,
    local_busy_until: Duration,
    modules: Vec<Arc<Module>>,
    /// The server runs modules on a thread of their own, and each to its end.
    modules_busy_until: Duration,
}

#[derive(Debug)]
struct Machine {
    volunteer: Volunteer,
    disconnections: Vec<Range<Duration>>,
    ticket: TicketId,
    worker: Option<WorkerId>,
    is_churned_out: bool,
    random: Random,
}

#[derive(Debug)]
enum Event {
    /// A machine's worker may be due to join or to leave.
    Review(usize),
    /// A machine's worker leaves or returns at random.
    Churn(usize),
    Connection(WorkerId, connection::Event),
    ServerFinishes(JobId, Option<Computed>),
    ServerHasRun(JobId, Run),
}

impl VirtualNetwork {
    /// A grid that `volunteers` have joined, under the names `worker-1`, `worker-2` and so on.
    pub fn new(
        settings: &GridSettings,
        volunteers: impl IntoIterator<Item = Volunteer>,
        mut random: Random,
    ) -> Result<Self> {
        let advisors = Registry::built_in();
        let kinds = [advisors.kinds(), vec![JobKind::MODULE]].concat();
        let mut network = Self {
            grid: Grid::new(settings, Prices::default(), random.seed()),
            greeter: Greeter { kinds, admits_guests: false },
            now: Duration::ZERO,
            events: BTreeMap::new(),
            events_planned: 0,
            machines: Vec::new(),
            connections: BTreeMap::new(),
            paths_due_at: Duration::ZERO,
            last_answer: None,
            local_advisor: advisors.advisor(),
            advisors,
            local_busy_until: Duration::ZERO,
            modules: Vec::new(),
            modules_busy_until: Duration::ZERO,
        };
        for volunteer in volunteers {
            network.invite(volunteer, random.fork())?;
        }
        Ok(network)
    }

    fn invite(&mut self, volunteer: Volunteer, mut random: Random) -> Result<()> {
        let Volunteer { slowness, churn, trusted, .. } = volunteer;
        volunteer.conditions.check()?;
        ensure!(
            (0.0..=MAX_SLOWNESS).contains(&slowness),
            "the slowness {slowness} is not from 0 to {MAX_SLOWNESS}"
        );
        ensure!(
            !matches!(churn, Churn::Random { stay, .. } if stay < LEAST_STAY),
            "a worker's mean stay is under {LEAST_STAY:?}"
        );
        let machine = self.machines.len();
        let disconnections = volunteer.disconnections(&mut random);
        for at in disconnections.iter().flat_map(|span| [span.start, span.end]) {
            self.plan(at, Event::Review(machine));
        }
        let ticket = self.grid.add_ticket(&format!("worker-{}", machine + 1), trusted);
        self.grid.set_player(ticket, volunteer.player);
        self.machines.push(Machine {
            volunteer,
            disconnections,
            ticket,
            worker: None,
            is_churned_out: false,
            random,
        });
        self.review(machine);
        self.plan_churn(machine);
        Ok(())
    }

    fn plan(&mut self, at: Duration, event: Event) {
        self.events_planned += 1;
        self.events.insert((at, self.events_planned), event);
    }

    fn plan_churn(&mut self, index: usize) {
        let machine = &mut self.machines[index];
        let Churn::Random { stay, away } = machine.volunteer.churn else { return };
        let mean = if machine.is_churned_out { away } else { stay };
        if let Ok(wait) =
            Duration::try_from_secs_f64(machine.random.exponential(mean.as_secs_f64()))
        {
            self.plan(self.now.saturating_add(wait), Event::Churn(index));
        }
    }

    /// Lets everything happen that is due by `until`, each thing at its own time.
    fn advance(&mut self, until: Duration) {
        loop {
            while let Some(action) = self.grid.poll_action() {
                self.perform(action);
            }
            let timeout = self.grid.poll_timeout().filter(|&at| at <= until);
            let event = self.events.first_entry();
            if let Some(event) = event.filter(|event| event.key().0 <= timeout.unwrap_or(until)) {
                let ((at, _), event) = event.remove_entry();
                self.now = self.now.max(at);
                self.handle(event);
            } else if let Some(at) = timeout {
                self.now = self.now.max(at);
                self.grid.handle_timeout(self.now);
            } else {
                self.now = self.now.max(until);
                return;
            }
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Send(dispatch) => self.send(dispatch),
            Action::Cancel { worker, id } => {
                if let Some(connection) = self.connections.get_mut(&worker) {
                    connection.end_job(id);
                    connection.handle(self.now, &connection::Event::SessionTimeout, &self.modules);
                    self.plan_for(worker);
                }
            }
            Action::Upload(worker, request) => {
                self.connections.entry(worker).and_modify(|it| it.upload(self.now, request));
                self.plan_for(worker);
            }
            Action::Run(job) => {
                let Some(module) = &job.module else { return };
                let run = run_module(&*module.program, &job.glimpse);
                let start = self.modules_busy_until.max(self.now);
                self.modules_busy_until = start + Duration::from_nanos(run.work);
                self.plan(self.modules_busy_until, Event::ServerHasRun(job.id, run));
            }
            Action::Stop(_) => {}
            Action::Compute(job) => {
                let computed = compute(&mut self.local_advisor, &job);
                let work = Duration::from_nanos(computed.as_ref().map_or(0, |it| it.work.into()));
                self.local_busy_until = self.local_busy_until.max(self.now) + work;
                self.plan(self.local_busy_until, Event::ServerFinishes(job.id, computed));
            }
            Action::Dismiss(worker, _) => self.disconnect(worker),
        }
    }

    fn send(&mut self, dispatch: Dispatch) {
        let (worker, id) = (dispatch.worker, dispatch.job.id);
        let Some(connection) = self.connections.get_mut(&worker) else { return };
        self.last_answer.take_if(|(known, _)| *known != id);
        let (_, answer) = self.last_answer.get_or_insert_with(|| (id, Answer::default()));
        connection.send(self.now, dispatch, answer.clone());
        self.plan_for(worker);
    }

    fn plan_for(&mut self, worker: WorkerId) {
        let planned = self.connections.get_mut(&worker).map(|it| mem::take(&mut it.planned));
        for (at, event) in planned.unwrap_or_default() {
            self.plan(at, Event::Connection(worker, event));
        }
    }

    fn handle(&mut self, event: Event) {
        let now = self.now;
        match event {
            Event::Review(machine) => self.review(machine),
            Event::Churn(machine) => {
                self.machines[machine].is_churned_out ^= true;
                self.review(machine);
                self.plan_churn(machine);
            }
            Event::Connection(worker, event) => self.handle_on(worker, event),
            Event::ServerFinishes(id, computed) => self.grid.handle_computed(now, id, computed),
            Event::ServerHasRun(id, run) => {
                let cpu = Duration::from_nanos(run.work);
                self.grid.handle_run(now, id, run, cpu);
            }
        }
    }

    fn handle_on(&mut self, worker: WorkerId, event: connection::Event) {
        let Some(connection) = self.connections.get_mut(&worker) else { return };
        let (now, machine) = (self.now, connection.machine);
        let Volunteer { silences, churn, .. } = &self.machines[machine].volunteer;
        let is_request = matches!(event, connection::Event::RequestArrives(..));
        if is_request && silences.iter().any(|silence| silence.contains(&now)) {
            return;
        }
        connection.handle(now, &event, &self.modules);
        let is_reply = matches!(event, ReplyArrives(..) | RunReplyArrives(..));
        match event {
            ReplyArrives(id, advice) => self.grid.handle_reply(now, worker, id, advice),
            RunReplyArrives(id, reply) => self.grid.handle_run_reply(now, worker, id, &reply),
            UploadReplyArrives(reply) => self.grid.handle_upload_reply(now, worker, &reply),
            _ => {}
        }
        if is_reply && *churn == Churn::AfterEachJob && connection.is_idle() {
            self.disconnect(worker);
            self.review(machine);
        }
        self.plan_for(worker);
    }

    /// Has a machine's worker join or leave, if it is not where it should be.
    fn review(&mut self, index: usize) {
        let machine = &mut self.machines[index];
        let is_away = machine.is_churned_out
            || machine.disconnections.iter().any(|span| span.contains(&self.now));
        match machine.worker {
            Some(worker) if is_away => self.disconnect(worker),
            None if !is_away => {
                let conditions = machine.volunteer.conditions.drawn(&mut machine.random);
                let applicant = Applicant {
                    machine: index,
                    ticket: machine.ticket,
                    is_guest: false,
                    kinds: &self.greeter.kinds,
                    round_trip: conditions.round_trip,
                };
                let joined = applicant.join(self.now, &self.greeter, &mut self.grid);
                let Ok((worker, session)) = joined else { return };
                let (advisor, Machine { volunteer, random, .. }) =
                    (self.advisors.advisor(), &mut *machine);
                let connection =
                    Connection::new(index, session, advisor, volunteer, conditions, random);
                self.connections.insert(worker, connection);
                machine.worker = Some(worker);
            }
            _ => {}
        }
    }

    fn disconnect(&mut self, worker: WorkerId) {
        if let Some(connection) = self.connections.remove(&worker) {
            self.machines[connection.machine].worker = None;
            self.grid.handle_leave(self.now, worker);
        }
    }
}

impl Driver for VirtualNetwork {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        self.advance(now);
        if self.now >= self.paths_due_at {
            self.paths_due_at = self.now + PATH_INTERVAL;
            for (&worker, connection) in &self.connections {
                self.grid.handle_path(self.now, worker, connection.path());
            }
        }
        self.grid.handle_job(self.now, job);
    }

    fn set_modules(&mut self, modules: &[Arc<Module>]) {
        self.modules = modules.to_vec();
        self.grid.set_modules(modules);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        self.advance(now);
        self.grid.poll_outcome()
    }

    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.grid.poll_players()
    }

    fn status(&self) -> Status {
        self.grid.status()
    }
}
