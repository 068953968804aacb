//! The production grid and the real advisor, joined by links that run in game time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::Status;
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Action, Computed, Dispatch, Grid, GridSettings, Prices, TicketId, WorkerId};
use npcgrid_protocol::{Job, JobId, Outcome};
use npcgrid_runtime::drivers::{Driver, compute};

use super::connection::Connection;
use super::{Churn, Volunteer};
use crate::Random;

const MAX_SLOWNESS: f64 = 1e6;
/// Shorter visits would have the network do little but churn.
const LEAST_STAY: Duration = Duration::from_millis(10);
/// How often the grid hears what each link can carry, as it does from the QUIC driver.
const PATH_INTERVAL: Duration = Duration::from_millis(200);

/// A [`Driver`] that simulates its workers and their links. One seed gives one run, at any speed.
///
/// It only carries out what the grid asks, as the QUIC driver does. A unit of work takes a
/// nanosecond of game time, and only the congestion window limits a link's bandwidth.
#[derive(Debug)]
pub struct VirtualNetwork {
    grid: Grid,
    now: Duration,
    /// By time, and then in the order that they were planned in.
    events: BTreeMap<(Duration, u64), Event>,
    events_planned: u64,
    seats: Vec<Seat>,
    connections: BTreeMap<WorkerId, Connection>,
    paths_due_at: Duration,
    /// The replicas of a job are sent one after another, and share one computation.
    last_answer: Option<(JobId, Option<Computed>)>,
    local_advisor: Advisor,
    local_busy_until: Duration,
}

#[derive(Debug)]
struct Seat {
    volunteer: Volunteer,
    disconnections: Vec<Range<Duration>>,
    ticket: TicketId,
    worker: Option<WorkerId>,
    is_churned_out: bool,
    random: Random,
}

#[derive(Debug)]
enum Event {
    /// A seat's worker may be due to join or to leave.
    Review(usize),
    /// A seat's worker leaves or returns at random.
    Churn(usize),
    JobArrives(WorkerId, JobId),
    WorkerFinishes(WorkerId, JobId),
    ReplyArrives(WorkerId, JobId),
    ServerFinishes(JobId, Option<Computed>),
}

impl VirtualNetwork {
    /// A grid that `volunteers` have joined, under the names `worker-1`, `worker-2` and so on.
    pub fn new(
        settings: &GridSettings,
        volunteers: impl IntoIterator<Item = Volunteer>,
        mut random: Random,
    ) -> Result<Self> {
        let mut network = Self {
            grid: Grid::new(settings, Prices::default(), random.seed()),
            now: Duration::ZERO,
            events: BTreeMap::new(),
            events_planned: 0,
            seats: Vec::new(),
            connections: BTreeMap::new(),
            paths_due_at: Duration::ZERO,
            last_answer: None,
            local_advisor: Advisor::new(),
            local_busy_until: Duration::ZERO,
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
        let seat = self.seats.len();
        let disconnections = volunteer.disconnections(&mut random);
        for at in disconnections.iter().flat_map(|span| [span.start, span.end]) {
            self.plan(at, Event::Review(seat));
        }
        let ticket = self.grid.add_ticket(&format!("worker-{}", seat + 1), trusted);
        self.grid.set_player(ticket, volunteer.player);
        self.seats.push(Seat {
            volunteer,
            disconnections,
            ticket,
            worker: None,
            is_churned_out: false,
            random,
        });
        self.review(seat);
        self.plan_churn(seat);
        Ok(())
    }

    fn plan(&mut self, at: Duration, event: Event) {
        self.events_planned += 1;
        self.events.insert((at, self.events_planned), event);
    }

    fn plan_churn(&mut self, index: usize) {
        let seat = &mut self.seats[index];
        let Churn::Random { stay, away } = seat.volunteer.churn else { return };
        let mean = if seat.is_churned_out { away } else { stay };
        if let Ok(wait) = Duration::try_from_secs_f64(seat.random.exponential(mean.as_secs_f64())) {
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
            Action::Send(dispatch) => self.send(&dispatch),
            Action::Cancel { worker, id } => {
                self.connections.get_mut(&worker).and_then(|connection| connection.close(id));
            }
            Action::Compute(job) => {
                let computed = compute(&mut self.local_advisor, &job);
                let work = Duration::from_nanos(computed.as_ref().map_or(0, |it| it.work.into()));
                self.local_busy_until = self.local_busy_until.max(self.now) + work;
                self.plan(self.local_busy_until, Event::ServerFinishes(job.id, computed));
            }
            Action::Dismiss(worker, _) => self.disconnect(worker),
        }
    }

    fn send(&mut self, dispatch: &Dispatch) {
        let (worker, id) = (dispatch.worker, dispatch.job.id);
        let Some(connection) = self.connections.get_mut(&worker) else { return };
        self.last_answer.take_if(|(known, _)| *known != id);
        let (_, answer) = self
            .last_answer
            .get_or_insert_with(|| (id, compute(&mut connection.advisor, &dispatch.job)));
        let answer =
            answer.as_ref().map(|it| Computed { advice: it.advice.clone(), work: it.work });
        if let Some(at) = connection.send(self.now, dispatch, answer) {
            self.plan(at, Event::JobArrives(worker, id));
        }
    }

    fn handle(&mut self, event: Event) {
        let now = self.now;
        match event {
            Event::Review(seat) => self.review(seat),
            Event::Churn(seat) => {
                self.seats[seat].is_churned_out ^= true;
                self.review(seat);
                self.plan_churn(seat);
            }
            Event::JobArrives(worker, id) => {
                let Some(connection) = self.connections.get_mut(&worker) else { return };
                let silences = &self.seats[connection.seat].volunteer.silences;
                if !silences.iter().any(|silence| silence.contains(&now)) {
                    connection.enqueue(id);
                    self.keep_busy(worker);
                }
            }
            Event::WorkerFinishes(worker, id) => {
                let Some(connection) = self.connections.get_mut(&worker) else { return };
                if let Some(at) = connection.finish(now, id) {
                    self.plan(at, Event::ReplyArrives(worker, id));
                }
                self.keep_busy(worker);
            }
            Event::ReplyArrives(worker, id) => {
                let Some(connection) = self.connections.get_mut(&worker) else { return };
                self.grid.handle_reply(now, worker, id, connection.close(id));
                let seat = connection.seat;
                if self.seats[seat].volunteer.churn == Churn::AfterEachJob && connection.is_idle() {
                    self.disconnect(worker);
                    self.review(seat);
                }
            }
            Event::ServerFinishes(id, computed) => self.grid.handle_computed(now, id, computed),
        }
    }

    fn keep_busy(&mut self, worker: WorkerId) {
        let connection = self.connections.get_mut(&worker);
        if let Some((at, id)) = connection.and_then(|connection| connection.start(self.now)) {
            self.plan(at, Event::WorkerFinishes(worker, id));
        }
    }

    /// Has a seat's worker join or leave, if it is not where it should be.
    fn review(&mut self, index: usize) {
        let seat = &mut self.seats[index];
        let is_away =
            seat.is_churned_out || seat.disconnections.iter().any(|span| span.contains(&self.now));
        match seat.worker {
            Some(worker) if is_away => self.disconnect(worker),
            None if !is_away => {
                let connection = Connection::new(index, &seat.volunteer, &mut seat.random);
                let joined = self.grid.handle_join(
                    seat.ticket,
                    &Registry::built_in().kinds(),
                    connection.path().round_trip,
                );
                seat.worker = joined.ok();
                self.connections.extend(seat.worker.map(|worker| (worker, connection)));
            }
            _ => {}
        }
    }

    fn disconnect(&mut self, worker: WorkerId) {
        if let Some(connection) = self.connections.remove(&worker) {
            self.seats[connection.seat].worker = None;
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
