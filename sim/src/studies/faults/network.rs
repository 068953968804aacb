//! The grid's driver. It carries out what the grid asks, badly, and writes everything down.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Action, Computed, Dispatch, Grid, Prices, TicketId, WorkerId};
use npcgrid_protocol::link::BlobCache;
use npcgrid_protocol::{Job, JobId, MAX_ADVICE_BYTES, Outcome};

use super::answers::{ECHO, EXAMS, advise};
use super::trace::is_exam;
use super::{Digest, Event, Fault, Scenario, Standing, Trace};
use crate::Random;

/// Longer than any budget of any scenario needs to pay off its debts.
const DRAIN_TIME: Duration = Duration::from_secs(3600);

/// A volunteer's machine, which outlasts its connections.
#[derive(Debug, Default)]
pub(super) struct Seat {
    pub ticket: usize,
    pub connection: Option<Connection>,
    pub away_until: Duration,
    pub cut_until: Duration,
    pub silent_until: Duration,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub id: WorkerId,
    pub number: usize,
    /// The exams whose answers have yet to reach the server.
    pub exams: Vec<JobId>,
    blobs: BlobCache,
}

#[derive(Debug)]
enum Message {
    Reply { seat: usize, worker: WorkerId, number: usize, id: JobId, advice: Option<Vec<u8>> },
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
    pub seats: Vec<Seat>,
    pub is_healed: bool,
    pub flood_jobs: u64,
    pub random: Random,
    /// By time, and then in the order that they were posted in.
    messages: BTreeMap<(Duration, usize), Message>,
    posted: usize,
    joined: usize,
    servers_advisor: Advisor,
    workers_advisor: Advisor,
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
        EXAMS.iter().for_each(|(job, advice)| grid.add_exam(job.clone(), advice.clone()));
        let (mut tickets, mut seats) = (Vec::new(), Vec::new());
        for (ticket, holder) in scenario.holders.iter().enumerate() {
            tickets.push(match holder.standing {
                Standing::Guest => grid.add_guest("guest"),
                standing => grid.add_ticket("invited", standing == Standing::Trusted),
            });
            grid.set_player(tickets[ticket], holder.player);
            seats.extend((0..holder.workers).map(|_| Seat { ticket, ..Seat::default() }));
        }
        Ok(Self {
            scenario,
            grid,
            now: Duration::ZERO,
            tickets,
            banned: Vec::new(),
            last_withdrawn: None,
            forgotten: Vec::new(),
            seats,
            is_healed: false,
            flood_jobs: 0,
            random,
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
        let truth = advise(&mut self.servers_advisor, &job, &job.blobs);
        let Job { id, kind, .. } = *job;
        let (players, truth) = (job.players.clone(), truth.map(|it| Digest::of(&it.advice)));
        self.record(Event::Submitted { job: id.0, kind, players, truth });
        self.grid.handle_job(self.now, job);
        self.obey()
    }

    /// Connects a seat's worker, if the grid will have it.
    pub fn join(&mut self, seat: usize) -> Result<()> {
        let (ticket, number) = (self.seats[seat].ticket, self.joined);
        let kinds = [Registry::built_in().kinds(), vec![ECHO]].concat();
        let round_trip = self.round_trip(seat);
        let Ok(id) = self.grid.handle_join(self.tickets[ticket], &kinds, round_trip) else {
            return Ok(());
        };
        self.joined += 1;
        let (exams, blobs) = Default::default();
        self.seats[seat].connection = Some(Connection { id, number, exams, blobs });
        self.record(Event::Joined { worker: number, ticket });
        if self.scenario.has_exams {
            self.grid.examine(self.now, id);
        }
        self.obey()
    }

    pub fn leave(&mut self, seat: usize) -> Result<()> {
        if let Some(connection) = self.seats[seat].connection.take() {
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
                self.deliver(message);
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
            match action {
                Action::Send(dispatch) => self.send(dispatch)?,
                Action::Cancel { worker, id } => {
                    let worker = self.connection(worker)?.1.number;
                    self.record(Event::Cancelled { job: id.0, worker });
                }
                Action::Compute(job) => self.compute(&job),
                Action::Dismiss(worker, why) => {
                    let (seat, &mut Connection { number, .. }) = self.connection(worker)?;
                    self.seats[seat].connection = None;
                    self.seats[seat].away_until = self.now + Duration::from_secs(1);
                    self.record(Event::Dismissed { worker: number, why });
                }
            }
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

    fn connection(&mut self, worker: WorkerId) -> Result<(usize, &mut Connection)> {
        let seats = self.seats.iter_mut().enumerate();
        let mut all = seats.filter_map(|(index, seat)| Some((index, seat.connection.as_mut()?)));
        all.find(|(_, it)| it.id == worker).context("the grid addresses a worker that has gone")
    }

    /// A cancellation never catches up with its job, so the grid gets replies that it gave up on.
    fn send(&mut self, dispatch: Dispatch) -> Result<()> {
        let (bytes, Dispatch { worker, job, blob_numbers, new_blobs }) =
            (dispatch.bytes(), dispatch);
        let (seat, connection) = self.connection(worker)?;
        new_blobs.into_iter().for_each(|blob| connection.blobs.push(blob));
        connection.exams.extend(is_exam(job.id.0).then_some(job.id));
        let (number, id) = (connection.number, job.id);
        let blobs = connection.blobs.get(&blob_numbers).context("a job lists an unsent blob")?;
        self.record(Event::Sent { job: id.0, worker: number, bytes });

        let Some(arrival) = self.carry(seat, self.now) else { return Ok(()) };
        if arrival < self.seats[seat].silent_until {
            return Ok(());
        }
        let truth = advise(&mut self.workers_advisor, &job, &blobs).map(|it| it.advice);
        for _ in 0..1 + usize::from(self.strikes(Fault::Duplicate, Some(seat))) {
            // A liar's two copies may differ.
            let advice = truth.clone().and_then(|truth| self.answer(seat, &job, truth));
            if let Some(at) = self.carry(seat, arrival) {
                self.post(at, Message::Reply { seat, worker, number, id, advice });
            }
        }
        Ok(())
    }

    fn compute(&mut self, job: &Job) {
        let computed = advise(&mut self.servers_advisor, job, &job.blobs);
        let work = computed.as_ref().map_or(job.work, |it| it.work);
        self.record(Event::Computing { job: job.id.0, estimate: job.work, work });
        let mut start = self.advisor_free_at.max(self.now);
        if start == self.now && self.strikes(Fault::SlowAdvisor, None) {
            start += self.span(0.0..1.5).min(self.scenario.deadline);
        }
        self.advisor_free_at = start + Duration::from_nanos(work.into());
        self.post(self.advisor_free_at, Message::Computed(job.id, computed));
    }

    fn post(&mut self, at: Duration, message: Message) {
        self.posted += 1;
        self.messages.insert((at, self.posted), message);
    }

    fn deliver(&mut self, message: Message) {
        match message {
            Message::Reply { seat, .. } if self.now < self.seats[seat].cut_until => {
                self.post(self.seats[seat].cut_until, message);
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
    }
}
