//! The production grid alone, with a trivial job kind and many workers, some of whom cheat.

mod collusion;
mod wheel;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid_grid::{Action, Computed, Grid, Prices, TicketId, WorkerId};
use npcgrid_protocol::{Job, JobId, JobKind, Outcome};
use rustc_hash::FxHashMap;
use strum::Display;

pub use self::collusion::Cheat;
use self::collusion::Collusion;
use self::wheel::Wheel;
use crate::Random;
use crate::game::network::{Conditions, RoundTrips};

const WORKERS: usize = 200;
/// The clock's step, and the time between jobs.
const STEP: Duration = Duration::from_millis(1);
const KIND: JobKind = JobKind { id: u16::MAX, version: 1 };
const JOB_WORK: u32 = 1_000_000;
const GLIMPSE_BYTES: usize = 1000;
/// Jobs are reused after so many, by when the grid has let go of nearly all. More would not stay
/// in the processor's cache.
const JOBS_KEPT: usize = 512;

/// How the server guards against cheaters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Defence {
    /// The first of two replies is believed.
    #[strum(to_string = "first reply")]
    FirstReply,
    /// The most votes of so many decide, with no referee.
    #[strum(to_string = "plurality of {0}")]
    Plurality(u8),
    /// The default settings, with a ticket for each worker.
    Default,
    /// The same, on links that lose 2% of their packets.
    #[strum(to_string = "default, 2% loss")]
    Lossy,
    /// The same, but cheaters come as guests, and as new guests the moment that they are banned.
    #[strum(to_string = "open joining")]
    OpenJoining,
}

impl Defence {
    fn settings(self) -> String {
        const PLAIN: &str = "placement = 'grid'\nreferee_budget = 0";
        match self {
            Self::FirstReply => format!("{PLAIN}\nvote = 'first'"),
            Self::Plurality(replicas) => format!("{PLAIN}\nreplicas = {replicas}"),
            Self::Default | Self::Lossy => String::new(),
            Self::OpenJoining => "open_joining = true".into(),
        }
    }

    /// Whether the server checks any job itself.
    pub fn has_referee(self) -> bool {
        !matches!(self, Self::FirstReply | Self::Plurality(_))
    }
}

/// One defence against one way of cheating, at 1,000 jobs a second for 200 workers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CheatTrial {
    /// What the server does.
    pub defence: Defence,
    /// What the cheaters do.
    pub cheat: Cheat,
    /// The share of the workers who cheat.
    pub share: f64,
}

/// What came of a [`CheatTrial`]. Wrong advice counts even if it was revoked later.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CheatStats {
    /// The workers who cheat.
    pub cheaters: u64,
    /// The jobs submitted.
    pub jobs: u64,
    /// Those that ended without advice.
    pub failed: u64,
    /// The advice accepted in the first half of the run, and in the second.
    pub accepted: [u64; 2],
    /// How much of that was wrong.
    pub wrong: [u64; 2],
    /// The replicas sent.
    pub replicas: u64,
    /// The referee's time.
    pub refereeing: Duration,
    /// Convictions of honest workers.
    pub honest_banned: u64,
    /// Convictions of cheaters.
    pub cheaters_banned: u64,
}

#[derive(Debug)]
struct Participant {
    is_cheater: bool,
    link: Conditions,
    /// How long it takes over a job. Ten jobs a second make no queue.
    computing: Duration,
    joined_at: Duration,
}

#[derive(Debug, Clone, Copy)]
enum Arrival {
    Reply { worker: WorkerId, participant: usize, id: JobId },
    Computed(JobId),
}

#[derive(Debug)]
struct Trial {
    defence: Defence,
    grid: Grid,
    now: Duration,
    participants: Vec<Participant>,
    workers: FxHashMap<WorkerId, usize>,
    tickets: FxHashMap<TicketId, usize>,
    collusion: Collusion,
    arrivals: Wheel<Arrival>,
    advisor_free_at: Duration,
    half_time: Duration,
    stats: CheatStats,
    random: Random,
}

/// The trivial advisor.
fn truth(id: JobId) -> [u8; 8] {
    id.0.to_le_bytes()
}

impl CheatTrial {
    /// Plays it for so long. Without `round_trips` each is 20 ms and an exponential 80 ms more.
    pub fn run(
        self,
        length: Duration,
        round_trips: Option<&RoundTrips>,
        seed: u64,
    ) -> Result<CheatStats> {
        let Self { defence, cheat, share } = self;
        let (settings, mut random) = (toml::from_str(&defence.settings())?, Random::new(seed));
        let cheaters = (share * WORKERS as f64).round() as usize;
        let participant = |index| {
            let round_trip = match round_trips {
                Some(measured) => measured.draw(&mut random),
                None => Duration::from_secs_f64(0.02 + random.exponential(0.08)),
            };
            let loss = if defence == Defence::Lossy { 0.02 } else { 0.0 };
            Participant {
                is_cheater: index < cheaters,
                link: Conditions { round_trip, jitter: round_trip / 5, loss, ..Default::default() },
                computing: Duration::from_nanos(JOB_WORK.into()).mul_f64(random.between(1.0..4.0)),
                joined_at: Duration::ZERO,
            }
        };
        let mut trial = Trial {
            defence,
            participants: (0..WORKERS).map(participant).collect(),
            grid: Grid::new(&settings, Prices::default(), random.seed()),
            now: Duration::ZERO,
            workers: FxHashMap::default(),
            tickets: FxHashMap::default(),
            collusion: Collusion::new(cheat, defence.has_referee()),
            arrivals: Wheel::default(),
            advisor_free_at: Duration::ZERO,
            half_time: length / 2,
            stats: CheatStats { cheaters: cheaters as u64, ..CheatStats::default() },
            random,
        };
        (0..WORKERS).try_for_each(|participant| trial.join(participant))?;
        trial.play(length, settings.deadline())
    }
}

impl Trial {
    fn play(mut self, length: Duration, deadline: Duration) -> Result<CheatStats> {
        let glimpse = vec![0; GLIMPSE_BYTES];
        let model = Job {
            kind: KIND,
            glimpse,
            deadline,
            work: JOB_WORK,
            droppable: true,
            ..Job::default()
        };
        let mut jobs = Vec::from_iter(std::iter::repeat_n(model, JOBS_KEPT).map(Arc::new));
        let mut due = Vec::new();
        while self.now < length + deadline {
            self.now += STEP;
            self.arrivals.turn(&mut due);
            due.drain(..).for_each(|arrival| self.deliver(arrival));
            if self.now <= length {
                self.stats.jobs += 1;
                let (id, job) = (JobId(self.stats.jobs), self.stats.jobs as usize % JOBS_KEPT);
                Arc::make_mut(&mut jobs[job]).id = id;
                self.collusion.forget(id);
                self.grid.handle_job(self.now, Arc::clone(&jobs[job]));
            }
            self.grid.handle_timeout(self.now);
            self.obey();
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
            _ => self.grid.add_ticket("invited", false),
        };
        participant.joined_at = self.now;
        self.tickets.insert(ticket, index);
        self.workers
            .insert(self.grid.handle_join(ticket, &[KIND], participant.link.round_trip)?, index);
        Ok(())
    }

    fn deliver(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Reply { worker, participant, id } => {
                let Participant { is_cheater, joined_at, .. } = self.participants[participant];
                let lie =
                    is_cheater.then(|| self.collusion.lie(id, participant, self.now - joined_at));
                let mut advice = truth(id);
                advice[0] ^= lie.flatten().unwrap_or(0);
                self.grid.handle_reply(self.now, worker, id, Some(advice.to_vec()));
            }
            Arrival::Computed(id) => {
                let computed = Computed { advice: truth(id).to_vec(), work: JOB_WORK };
                self.grid.handle_computed(self.now, id, Some(computed));
            }
        }
    }

    fn obey(&mut self) {
        while let Some(action) = self.grid.poll_action() {
            match action {
                Action::Send(dispatch) => {
                    let (worker, id) = (dispatch.worker, dispatch.job.id);
                    let participant = self.workers[&worker];
                    let Participant { is_cheater, ref link, computing, .. } =
                        self.participants[participant];
                    self.collusion.note_replica(id, is_cheater);
                    // A glimpse and its advice are one packet each.
                    if let Some(there) = link.delivery(Duration::ZERO, &mut self.random)
                        && let Some(back) = link.delivery(there + computing, &mut self.random)
                    {
                        self.arrivals.plan(back, Arrival::Reply { worker, participant, id });
                    }
                }
                Action::Compute(job) => {
                    let work = Duration::from_nanos(job.work.into());
                    self.advisor_free_at = self.advisor_free_at.max(self.now) + work;
                    self.arrivals.plan(self.advisor_free_at - self.now, Arrival::Computed(job.id));
                }
                Action::Dismiss(worker, _) => _ = self.workers.remove(&worker),
                Action::Cancel { .. } | Action::Upload(..) | Action::Run(_) | Action::Stop(_) => {}
            }
        }
    }

    fn count(&mut self) -> Result<()> {
        while let Some(outcome) = self.grid.poll_outcome() {
            match outcome {
                Outcome::Accepted { id, advice, .. } => {
                    let half = usize::from(self.now > self.half_time);
                    self.stats.accepted[half] += 1;
                    self.stats.wrong[half] += u64::from(advice != truth(id));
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
