//! The grid's driver. It carries out what the grid asks, badly, and writes everything down.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Action, Computed, Dispatch, Greeter, Grid, Prices, TicketId, WorkerId};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Job, JobId, MAX_ADVICE_BYTES, Outcome};

use super::answers::{ECHO, EXAMS, advise};
use super::worker::{self, Connection};
use super::{Digest, Event, Fault, Scenario, Standing, Trace};
use crate::Random;
use crate::game::network::Applicant;

/// Longer than any budget of any scenario needs to pay off its debts.
const DRAIN_TIME: Duration = Duration::from_secs(3600);

/// A volunteer's machine, which outlasts its connections.
#[derive(Debug, Default)]
pub(super) struct Machine {
    pub ticket: usize,
    pub connection: Option<Connection>,
    pub away_until: Duration,
    pub cut_until: Duration,
    pub silent_until: Duration,
}

#[derive(Debug)]
pub(super) enum Message {
    ToWorker(WorkerId, worker::Event),
    Reply { machine: usize, worker: WorkerId, number: usize, id: JobId, advice: Option<Vec<u8>> },
    Computed(JobId, Option<Computed>),
}

#[derive(Debug)]
pub(super) struct Network<'a> {
    pub scenario: &'a Scenario,
    pub grid: Grid,
    pub now: Duration,
    pub tickets: Vec<TicketId>,
    pub banned: Vec<usize>,
    pub last_withdrawn: Option<usize>,
    pub forgotten: Vec<usize>,
    pub machines: Vec<Machine>,
    pub is_healed: bool,
    pub flood_jobs: u64,
    pub random: Random,
    pub workers_advisor: Advisor,
    greeter: Greeter,
    /// By time, and then in the order that they were posted in.
    messages: BTreeMap<(Duration, usize), Message>,
    posted: usize,
    joined: usize,
    servers_advisor: Advisor,
    advisor_free_at: Duration,
    outcomes: mpsc::Sender<Outcome>,
    players: mpsc::Sender<Arc<[u64]>>,
    trace: &'a mut Trace,
}

impl<'a> Network<'a> {
    pub fn new(
        scenario: &'a Scenario,
        outcomes: mpsc::Sender<Outcome>,
        players: mpsc::Sender<Arc<[u64]>>,
        trace: &'a mut Trace,
    ) -> Result<Self> {
        let mut random = scenario.random[0].clone();
        let free = Prices { replica_nanos: 0.0, byte_nanos: 0.0, ..Prices::default() };
        let prices = if scenario.ships_freely { free } else { Prices::default() };
        let mut grid = Grid::new(&scenario.setup()?.grid_settings()?, prices, random.seed());
        if scenario.has_exams {
            EXAMS.iter().for_each(|(job, advice)| grid.add_exam(job.clone(), advice.clone()));
        }
        let kinds = [Registry::built_in().kinds(), vec![ECHO]].concat();
        let (mut tickets, mut machines) = (Vec::new(), Vec::new());
        for (ticket, holder) in scenario.holders.iter().enumerate() {
            tickets.push(match holder.standing {
                Standing::Guest => grid.add_guest("guest"),
                standing => grid.add_ticket("invited", standing == Standing::Trusted),
            });
            grid.set_player(tickets[ticket], holder.player);
            machines.extend((0..holder.workers).map(|_| Machine { ticket, ..Machine::default() }));
        }
        Ok(Self {
            scenario,
            grid,
            now: Duration::ZERO,
            tickets,
            banned: Vec::new(),
            last_withdrawn: None,
            forgotten: Vec::new(),
            machines,
            is_healed: false,
            flood_jobs: 0,
            random,
            greeter: Greeter { kinds, admits_guests: true },
            messages: BTreeMap::new(),
            posted: 0,
            joined: 0,
            servers_advisor: Advisor::new(),
            workers_advisor: Advisor::new(),
            advisor_free_at: Duration::ZERO,
            outcomes,
            players,
            trace,
        })
    }

    pub fn record(&mut self, event: Event) {
        self.trace.push((self.now, event));
    }

    pub fn submit(&mut self, job: Arc<Job>) -> Result<()> {
        let truth = advise(&mut self.servers_advisor, &job, &job.glimpse, &job.blobs);
        let Job { id, kind, .. } = *job;
        let (players, truth) = (job.players.clone(), truth.map(|it| Digest::of(&it.advice)));
        self.record(Event::Submitted { job: id.0, kind, players, truth });
        self.grid.handle_job(self.now, job);
        self.obey()
    }

    /// Connects a machine's worker, if the grid will have it. That ends any connection that it has.
    pub fn join(&mut self, machine: usize) -> Result<()> {
        let (ticket, number) = (self.machines[machine].ticket, self.joined);
        let mut kinds = self.greeter.kinds.clone();
        let is_outdated = self.strikes(Fault::WrongVersion, None);
        kinds[0].version += u16::from(is_outdated);
        let applicant = Applicant {
            machine,
            ticket: self.tickets[ticket],
            is_guest: self.scenario.holders[ticket].standing == Standing::Guest,
            kinds: &kinds,
            round_trip: self.round_trip(machine),
        };
        let joined = applicant.join(self.now, &self.greeter, &mut self.grid);
        let is_told = matches!(joined, Err(Dismissal::WrongVersion));
        ensure!(is_told == is_outdated, "the greeter mistakes a worker's version");
        // The grid dismisses the earlier connection before it sends the exams.
        if !is_outdated && self.machines[machine].connection.is_some() {
            let action = self.grid.poll_action().context("a worker keeps its old connection")?;
            self.perform(action)?;
        }
        if let Ok((id, session)) = joined {
            self.joined += 1;
            self.machines[machine].connection = Some(Connection::new(id, number, session));
            self.record(Event::Joined { worker: number, ticket });
        }
        self.obey()
    }

    pub fn leave(&mut self, machine: usize) -> Result<()> {
        if let Some(connection) = self.machines[machine].connection.take() {
            self.record(Event::Left { worker: connection.number });
            self.grid.handle_leave(self.now, connection.id);
        }
        self.obey()
    }

    /// Lets everything happen that is due within `time`, each thing at its own moment.
    pub fn pass(&mut self, time: Duration) -> Result<()> {
        let end = self.now + time;
        loop {
            let timeout = self.grid.poll_timeout().filter(|&at| at <= end);
            let is_first = |at| timeout.map_or(at <= end, |timeout| at < timeout);
            if let Some(next) = self.messages.first_entry().filter(|it| is_first(it.key().0)) {
                let ((at, _), message) = next.remove_entry();
                self.now = at;
                self.deliver(message)?;
            } else if let Some(at) = timeout {
                self.now = self.now.max(at);
                self.grid.handle_timeout(self.now);
                let is_stuck = self.grid.poll_timeout().is_some_and(|at| at <= self.now);
                ensure!(!is_stuck, "the grid asks for the same timeout again");
            } else {
                self.now = end;
                return Ok(());
            }
            self.obey()?;
        }
    }

    /// Waits until the grid should have nothing left.
    pub fn drain(mut self) -> Result<()> {
        self.pass(DRAIN_TIME)?;
        let (jobs, has_timer) = (self.grid.open_jobs(), self.grid.poll_timeout().is_some());
        self.record(Event::Drained { jobs, has_timer });
        Ok(())
    }

    /// Takes all that the grid has to say after a call.
    pub fn obey(&mut self) -> Result<()> {
        while let Some(action) = self.grid.poll_action() {
            self.perform(action)?;
        }
        while let Some(outcome) = self.grid.poll_outcome() {
            self.record(match outcome {
                Outcome::Accepted { id, ref advice, origin } => {
                    Event::Accepted { job: id.0, advice: Digest::of(advice), origin }
                }
                Outcome::Failed { id, failure } => Event::Failed { job: id.0, failure },
                Outcome::Revoked { id } => Event::Revoked { job: id.0 },
            });
            self.outcomes.send(outcome)?;
        }
        self.grid.poll_players().map(|players| self.players.send(players)).transpose()?;
        for id in self.grid.take_convictions() {
            let ticket = self.tickets.iter().position(|&it| it == id).context("no such ticket")?;
            self.banned.push(ticket);
            self.record(Event::Convicted { ticket });
        }
        Ok(())
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Send(dispatch) => self.send(dispatch)?,
            Action::Cancel { worker, id } => {
                let worker = self.connection(worker)?.1.number;
                self.record(Event::Cancelled { job: id.0, worker });
            }
            Action::Compute(job) => self.compute(&job),
            Action::Upload(..) | Action::Run(_) | Action::Stop(_) => {
                bail!("a grid that was given no module runs one")
            }
            Action::Dismiss(worker, why) => {
                let (machine, &mut Connection { number, .. }) = self.connection(worker)?;
                self.machines[machine].connection = None;
                self.machines[machine].away_until = self.now + Duration::from_secs(1);
                self.record(Event::Dismissed { worker: number, why });
            }
        }
        Ok(())
    }

    /// A worker's machine and its connection.
    pub fn connection(&mut self, worker: WorkerId) -> Result<(usize, &mut Connection)> {
        let machines = self.machines.iter_mut().enumerate();
        let mut all =
            machines.filter_map(|(index, machine)| Some((index, machine.connection.as_mut()?)));
        all.find(|(_, it)| it.id == worker).context("the grid addresses a worker that has gone")
    }

    /// A cancellation never catches up with its job, so the grid gets replies that it gave up on.
    fn send(&mut self, dispatch: Dispatch) -> Result<()> {
        let (bytes, request) = (dispatch.bytes(), dispatch.request());
        let Dispatch { worker, job, is_exam, new_blobs, .. } = dispatch;
        let (machine, connection) = self.connection(worker)?;
        connection.exams.extend(is_exam.then_some(job.id));
        let number = connection.number;
        self.record(Event::Sent { job: job.id.0, worker: number, bytes });
        if !new_blobs.is_empty() {
            // Their stream loses none, and keeps their order. A job may overtake them.
            let at = self.now + self.one_way(machine);
            let last = &mut self.connection(worker)?.1.blobs_arrive_at;
            *last = at.max(*last);
            let at = *last;
            self.post(at, Message::ToWorker(worker, worker::Event::Blobs(new_blobs)));
        }
        if let Some(at) =
            self.carry(machine, self.now).filter(|&at| at >= self.machines[machine].silent_until)
        {
            self.post(at, Message::ToWorker(worker, worker::Event::Request(job, request)));
        }
        Ok(())
    }

    fn compute(&mut self, job: &Job) {
        let computed = advise(&mut self.servers_advisor, job, &job.glimpse, &job.blobs);
        let work = computed.as_ref().map_or(job.work, |it| it.work);
        self.record(Event::Computing { job: job.id.0, estimate: job.work, work });
        let mut start = self.advisor_free_at.max(self.now);
        if start == self.now && self.strikes(Fault::SlowAdvisor, None) {
            start += self.span(0.0..1.5).min(self.scenario.deadline);
        }
        self.advisor_free_at = start + Duration::from_nanos(work.into());
        self.post(self.advisor_free_at, Message::Computed(job.id, computed));
    }

    pub fn post(&mut self, at: Duration, message: Message) {
        self.posted += 1;
        self.messages.insert((at, self.posted), message);
    }

    fn deliver(&mut self, message: Message) -> Result<()> {
        match message {
            Message::ToWorker(worker, event) => self.handle_at_worker(worker, event)?,
            Message::Reply { machine, .. } if self.now < self.machines[machine].cut_until => {
                self.post(self.machines[machine].cut_until, message);
            }
            Message::Reply { worker, number, id, advice, .. } => {
                if let Ok((_, connection)) = self.connection(worker) {
                    connection.exams.retain(|&exam| exam != id);
                }
                let vote = advice.as_deref().filter(|it| it.len() <= MAX_ADVICE_BYTES);
                let vote = vote.map(Digest::of);
                self.record(Event::Replied { job: id.0, worker: number, advice: vote });
                self.grid.handle_reply(self.now, worker, id, advice);
            }
            Message::Computed(id, computed) => {
                self.record(Event::Computed { job: id.0 });
                self.grid.handle_computed(self.now, id, computed);
            }
        }
        Ok(())
    }
}
