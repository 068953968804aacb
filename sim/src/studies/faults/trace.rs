//! All that crosses the boundary of the production code in one run.

use std::fmt;
use std::hash::BuildHasher;
use std::time::Duration;

use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Failure, JobKind, Origin};
use rustc_hash::FxBuildHasher;

use super::Fault;
use crate::game::Terrain;
use crate::game::point::{Cell, Point};

/// The events of a run, each with the time on the grid's clock, which runs on while a game pauses.
pub type Trace = Vec<(Duration, Event)>;

/// Stands for the bytes of a piece of advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Digest(pub u64);

impl Digest {
    pub(super) fn of(advice: &[u8]) -> Self {
        Self(FxBuildHasher.hash_one(advice))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0 >> 40)
    }
}

/// One thing that happened. Tickets are numbered as the scenario lists them, and workers as they
/// join. `glimpsed` and `game_time` are game time.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "`Display` says what each means")]
pub enum Event {
    Injected {
        fault: Fault,
        worker: Option<usize>,
    },
    Healed,

    Joined {
        worker: usize,
        ticket: usize,
    },
    Left {
        worker: usize,
    },
    Dismissed {
        worker: usize,
        why: Dismissal,
    },
    Banned {
        ticket: usize,
    },
    Convicted {
        ticket: usize,
    },
    Pardoned {
        ticket: usize,
    },
    Withdrawn {
        ticket: usize,
    },
    Forgotten {
        ticket: usize,
    },

    Submitted {
        job: u64,
        kind: JobKind,
        players: Vec<u64>,
        truth: Option<Digest>,
    },
    Sent {
        job: u64,
        worker: usize,
        bytes: usize,
    },
    Cancelled {
        job: u64,
        worker: usize,
    },
    Replied {
        job: u64,
        worker: usize,
        advice: Option<Digest>,
    },
    Computing {
        job: u64,
        estimate: u32,
        work: u32,
    },
    Computed {
        job: u64,
    },
    Accepted {
        job: u64,
        advice: Digest,
        origin: Origin,
    },
    Failed {
        job: u64,
        failure: Failure,
    },
    Revoked {
        job: u64,
    },
    Holding {
        jobs: usize,
    },

    Edited {
        corner: Cell,
        size: [u8; 2],
        is_open: bool,
    },
    Spawned {
        npc: u64,
    },
    Visited {
        place: Option<(u16, Point)>,
    },
    Ticked {
        game_time: Duration,
        dt: Duration,
    },
    Ordered {
        npc: u64,
        from: Point,
        velocity: Point,
        glimpsed: Option<Duration>,
        route_end: Option<Point>,
    },

    Drained {
        jobs: usize,
        has_timer: bool,
    },
    Crashed {
        cause: String,
    },
}

/// Whether a job's id is that of an exam, which count down from the greatest.
pub(super) fn is_exam(job: u64) -> bool {
    job > u64::MAX / 2
}

/// The terrain after an [`Event::Edited`].
pub(super) fn edited(terrain: &Terrain, corner: Cell, size: [u8; 2], is_open: bool) -> Terrain {
    Terrain::from_fn(terrain.size().map(|side| side as u16), |cell| {
        let is_within = |axis: usize| (0..size[axis].into()).contains(&(cell[axis] - corner[axis]));
        if is_within(0) && is_within(1) { is_open } else { terrain.is_open(cell) }
    })
}

fn title(&job: &u64) -> String {
    if is_exam(job) { format!("exam {}", u64::MAX - job) } else { format!("job {job}") }
}

fn or_nothing(advice: &Option<Digest>) -> String {
    advice.map_or("nothing".to_owned(), |advice| advice.to_string())
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Injected { fault, worker: None } => write!(f, "fault: {fault}"),
            Self::Injected { fault, worker: Some(worker) } => {
                write!(f, "fault at worker {worker}: {fault}")
            }
            Self::Healed => write!(f, "the faults stop"),
            Self::Joined { worker, ticket } => {
                write!(f, "worker {worker} joins on ticket {ticket}")
            }
            Self::Left { worker } => write!(f, "worker {worker} leaves"),
            Self::Dismissed { worker, why } => write!(f, "worker {worker} is dismissed: {why}"),
            Self::Banned { ticket } => write!(f, "the operator has banned ticket {ticket}"),
            Self::Convicted { ticket } => write!(f, "the referee has banned ticket {ticket}"),
            Self::Pardoned { ticket } => write!(f, "the ban on ticket {ticket} is lifted"),
            Self::Withdrawn { ticket } => write!(f, "the operator has revoked ticket {ticket}"),
            Self::Forgotten { ticket } => write!(f, "ticket {ticket} is forgotten"),
            Self::Submitted { job, kind, players, truth, .. } => {
                let truth = or_nothing(truth);
                write!(f, "job {job} is submitted: {kind}, players {players:?}, truth {truth}")
            }
            Self::Sent { job, worker, bytes } => {
                write!(f, "{} is sent to worker {worker} in {bytes} bytes", title(job))
            }
            Self::Cancelled { job, worker } => {
                write!(f, "job {job} is cancelled at worker {worker}")
            }
            Self::Replied { job, worker, advice } => {
                write!(
                    f,
                    "{} is answered by worker {worker} with {}",
                    title(job),
                    or_nothing(advice)
                )
            }
            Self::Computing { job, estimate, work } => {
                write!(f, "job {job} is begun by the server: work {work}, estimated at {estimate}")
            }
            Self::Computed { job } => write!(f, "job {job} is finished by the server"),
            Self::Accepted { job, advice, origin } => {
                write!(f, "job {job} is accepted with {advice}, from {origin:?}")
            }
            Self::Failed { job, failure } => write!(f, "job {job} fails: {failure}"),
            Self::Revoked { job } => write!(f, "job {job} is revoked"),
            Self::Holding { jobs } => write!(f, "the grid holds {jobs} jobs"),
            Self::Edited { corner, size, is_open } => {
                let ground = if *is_open { "open" } else { "blocked" };
                write!(f, "{size:?} cells from {corner:?} become {ground}")
            }
            Self::Spawned { npc } => write!(f, "NPC {npc} is spawned"),
            Self::Visited { place: None } => write!(f, "the visiting player is gone"),
            Self::Visited { place: Some((layer, point)) } => {
                write!(f, "the visiting player is at {point:.1?} on layer {layer}")
            }
            Self::Ticked { game_time, dt } => write!(f, "tick at {game_time:?} for {dt:?}"),
            Self::Ordered { npc, from, velocity, glimpsed, route_end } => write!(
                f,
                "NPC {npc} at {from:.3?} is to move at {velocity:.3?}; \
                 advice glimpsed at {glimpsed:?}, route to {route_end:.1?}"
            ),
            Self::Drained { jobs, has_timer } => {
                write!(f, "the run ends with {jobs} jobs in the grid, timer set: {has_timer}")
            }
            Self::Crashed { cause } => write!(f, "the run crashes: {cause}"),
        }
    }
}
