//! A driver for the grid in virtual time, whose workers know every answer.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid_grid::{Action, Computed, Dispatch, Grid, GridSettings, Prices, TicketId, WorkerId};
use npcgrid_protocol::link::encoded;
use npcgrid_protocol::link::module::RunReply;
use npcgrid_protocol::module::{Module, Run};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Job, JobId, JobKind, Outcome};
use rustc_hash::FxHashMap;

use super::collusion::Collusion;
use super::wheel::Wheel;
use super::{CheatStats, CheatTrial, Defence, Load, stand_in};
use crate::Random;
use crate::game::network::{Conditions, RoundTrips};

const WORKERS: usize = 200;
/// The clock's step, and the time between light jobs.
const STEP: Duration = Duration::from_millis(1);
const LIGHT_KIND: JobKind = JobKind { id: u16::MAX, version: 1 };
const LIGHT_WORK: u32 = 1_000_000;
/// A trusted worker is as fast as the server, and in the same building.
const TRUSTED_ROUND_TRIP: Duration = Duration::from_millis(2);
/// Jobs are reused after so many, by when the grid has let go of nearly all. More would not stay
/// in the processor's cache.
const JOBS_KEPT: usize = 512;

#[derive(Debug)]
struct Participant {
    is_cheater: bool,
    link: Conditions,
    /// How long it takes over a job.
    computing: Duration,
    /// It runs heavy jobs one at a time. Ten light jobs a second make no queue.
    free_at: Duration,
    joined_at: Duration,
}

#[derive(Debug)]
enum Arrival {
    Reply { worker: WorkerId, participant: usize, id: JobId },
    Uploaded(WorkerId, Box<[u8]>),
    Computed(JobId),
}

#[derive(Debug)]
struct Trial {
    defence: Defence,
    /// That of heavy jobs.
    module: Option<Arc<Module>>,
    grid: Grid,
    now: Duration,
    participants: Vec<Participant>,
    workers: FxHashMap<WorkerId, usize>,
    tickets: FxHashMap<TicketId, usize>,
    collusion: Collusion,
    arrivals: Wheel<Arrival>,
    advisor_free_at: Duration,
    half_time: Duration,
    /// By the job's id, which counts from 1.
    is_accepted: Vec<bool>,
    stats: CheatStats,
    random: Random,
}

impl CheatTrial {
    /// Plays it for so long. Without `round_trips` each is 20 ms and an exponential 80 ms more.
    pub fn run(
        self,
        length: Duration,
        round_trips: Option<&RoundTrips>,
        seed: u64,
    ) -> Result<CheatStats> {
        let Self { defence, cheat, share, load } = self;
        let settings: GridSettings = toml::from_str(&defence.settings())?;
        let mut random = Random::new(seed);
        let cheaters = (share * WORKERS as f64).round() as usize;
        let (work, interval) = match load {
            Load::Light => (Duration::from_nanos(LIGHT_WORK.into()), STEP),
            Load::Heavy { interval } => (stand_in::WORK, interval),
        };
        let participant = |index| {
            let round_trip = match round_trips {
                Some(measured) => measured.draw(&mut random),
                None => Duration::from_secs_f64(0.02 + random.exponential(0.08)),
            };
            let loss = if defence == Defence::Lossy { 0.02 } else { 0.0 };
            Participant {
                is_cheater: index < cheaters,
                link: Conditions { round_trip, jitter: round_trip / 5, loss, ..Default::default() },
                computing: work.mul_f64(random.between(1.0..4.0)),
                free_at: Duration::ZERO,
                joined_at: Duration::ZERO,
            }
        };
        let mut participants = Vec::from_iter((0..WORKERS).map(participant));
        participants.extend((defence == Defence::TrustedReferee).then(|| Participant {
            is_cheater: false,
            link: Conditions::with_round_trip(TRUSTED_ROUND_TRIP),
            computing: work,
            free_at: Duration::ZERO,
            joined_at: Duration::ZERO,
        }));
        let mut trial = Trial {
            defence,
            participants,
            grid: Grid::new(&settings, Prices::default(), random.seed()),
            module: (load != Load::Light).then(|| stand_in::module(settings.deadline())),
            now: Duration::ZERO,
            workers: FxHashMap::default(),
            tickets: FxHashMap::default(),
            collusion: Collusion::new(cheat, defence.has_referee()),
            arrivals: Wheel::default(),
            advisor_free_at: Duration::ZERO,
            half_time: length / 2,
            is_accepted: vec![false],
            stats: CheatStats { cheaters: cheaters as u64, ..CheatStats::default() },
            random,
        };
        trial.grid.set_modules(trial.module.as_slice());
        (0..trial.participants.len()).try_for_each(|participant| trial.join(participant))?;
        trial.play(length, interval, settings.deadline())
    }
}

impl Trial {
    fn play(
        mut self,
        length: Duration,
        interval: Duration,
        deadline: Duration,
    ) -> Result<CheatStats> {
        let job = Job { glimpse: vec![0; stand_in::GLIMPSE_BYTES], deadline, ..Job::default() };
        let model = match self.module.clone() {
            None => Job { kind: LIGHT_KIND, work: LIGHT_WORK, droppable: true, ..job },
            module => Job { kind: JobKind::MODULE, module, ..job },
        };
        let mut jobs = Vec::from_iter(std::iter::repeat_n(model, JOBS_KEPT).map(Arc::new));
        let (mut due, mut next_job_at) = (Vec::new(), interval);
        while self.now < length + deadline {
            self.now += STEP;
            self.arrivals.turn(&mut due);
            due.drain(..).for_each(|arrival| self.deliver(arrival));
            if (next_job_at..=length).contains(&self.now) {
                next_job_at += interval;
                self.stats.jobs += 1;
                let (id, slot) = (JobId(self.stats.jobs), self.stats.jobs as usize % JOBS_KEPT);
                let job = Arc::make_mut(&mut jobs[slot]);
                job.id = id;
                if job.module.is_some() {
                    job.glimpse.copy_from_slice(&stand_in::glimpse(id));
                }
                self.is_accepted.push(false);
                self.collusion.forget(id);
                self.grid.handle_job(self.now, Arc::clone(&jobs[slot]));
            }
            self.grid.handle_timeout(self.now);
            self.obey()?;
            self.count()?;
        }
        let status = self.grid.status();
        let refereeing = Duration::from_nanos(status.referee_work);
        Ok(CheatStats { replicas: status.replicas_sent, refereeing, ..self.stats })
    }

    fn join(&mut self, index: usize) -> Result<()> {
        let participant = &mut self.participants[index];
        let ticket = match self.defence {
            Defence::OpenJoining if participant.is_cheater => self.grid.add_guest("guest"),
            _ => self.grid.add_ticket("invited", index >= WORKERS),
        };
        participant.joined_at = self.now;
        self.tickets.insert(ticket, index);
        let kinds = [if self.module.is_some() { JobKind::MODULE } else { LIGHT_KIND }];
        let worker = self.grid.handle_join(ticket, &kinds, participant.link.round_trip)?;
        self.workers.insert(worker, index);
        Ok(())
    }

    /// The right advice for a job.
    fn truth(&self, id: JobId) -> Vec<u8> {
        let Some(module) = &self.module else { return id.0.to_le_bytes().to_vec() };
        let run =
            module.program.run(&stand_in::glimpse(id), Box::new(|| ControlFlow::Continue(())));
        run.advice.unwrap_or_default()
    }

    fn deliver(&mut self, arrival: Arrival) {
        let work = stand_in::WORK.as_nanos() as u64;
        match arrival {
            Arrival::Reply { worker, participant, id } => {
                let Participant { is_cheater, joined_at, .. } = self.participants[participant];
                let lie =
                    is_cheater.then(|| self.collusion.lie(id, participant, self.now - joined_at));
                let mut advice = self.truth(id);
                advice[0] ^= lie.flatten().unwrap_or(0);
                self.stats.audited +=
                    u64::from(participant >= WORKERS && self.is_accepted[id.0 as usize]);
                if self.module.is_some() {
                    let reply = encoded(&RunReply::Advice { advice: Packed(&advice), work });
                    self.grid.handle_run_reply(self.now, worker, id, &reply);
                } else {
                    self.grid.handle_reply(self.now, worker, id, Some(advice));
                }
            }
            Arrival::Uploaded(worker, reply) => {
                self.grid.handle_upload_reply(self.now, worker, &reply);
            }
            Arrival::Computed(id) => {
                let advice = self.truth(id);
                self.stats.audited += u64::from(self.is_accepted[id.0 as usize]);
                if self.module.is_some() {
                    let run = Run { advice: Ok(advice), work, detail: String::new() };
                    self.grid.handle_run(self.now, id, run, stand_in::WORK);
                } else {
                    let computed = Computed { advice, work: LIGHT_WORK };
                    self.grid.handle_computed(self.now, id, Some(computed));
                }
            }
        }
    }

    fn obey(&mut self) -> Result<()> {
        while let Some(action) = self.grid.poll_action() {
            match action {
                Action::Send(dispatch) => self.send(&dispatch),
                Action::Upload(worker, request) => {
                    let reply = stand_in::upload_reply(&request)?.into();
                    let round_trip = self.participants[self.workers[&worker]].link.round_trip;
                    self.arrivals.plan(round_trip, Arrival::Uploaded(worker, reply));
                }
                Action::Compute(job) => self.compute(job.id, Duration::from_nanos(job.work.into())),
                Action::Run(job) => self.compute(job.id, stand_in::WORK),
                Action::Dismiss(worker, _) => _ = self.workers.remove(&worker),
                Action::Cancel { .. } | Action::Stop(_) => {}
            }
        }
        Ok(())
    }

    fn send(&mut self, dispatch: &Dispatch) {
        let (worker, id) = (dispatch.worker, dispatch.job.id);
        let participant = self.workers[&worker];
        let Participant { is_cheater, link, computing, free_at, .. } =
            &mut self.participants[participant];
        self.collusion.note_replica(id, *is_cheater);
        // A glimpse and its advice are one packet each.
        let Some(there) = link.delivery(Duration::ZERO, &mut self.random) else { return };
        let done = there.max(free_at.saturating_sub(self.now)) + *computing;
        if self.module.is_some() {
            *free_at = self.now + done;
        }
        if let Some(back) = link.delivery(done, &mut self.random) {
            self.arrivals.plan(back, Arrival::Reply { worker, participant, id });
        }
    }

    fn compute(&mut self, id: JobId, work: Duration) {
        self.advisor_free_at = self.advisor_free_at.max(self.now) + work;
        self.arrivals.plan(self.advisor_free_at - self.now, Arrival::Computed(id));
    }

    fn count(&mut self) -> Result<()> {
        while let Some(outcome) = self.grid.poll_outcome() {
            match outcome {
                Outcome::Accepted { id, advice, .. } => {
                    let half = usize::from(self.now > self.half_time);
                    self.stats.accepted[half] += 1;
                    self.stats.wrong[half] += u64::from(advice != self.truth(id));
                    self.is_accepted[id.0 as usize] = true;
                }
                Outcome::Failed { .. } => self.stats.failed += 1,
                Outcome::Revoked { .. } => {}
            }
        }
        for ticket in self.grid.take_convictions() {
            let participant = self.tickets[&ticket];
            let is_cheater = self.participants[participant].is_cheater;
            self.stats.cheaters_banned += u64::from(is_cheater);
            self.stats.honest_banned += u64::from(!is_cheater);
            if is_cheater && self.defence == Defence::OpenJoining {
                self.join(participant)?;
            }
        }
        Ok(())
    }
}
