//! What a batch of jobs costs the whole server.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid::{Changes, Server};

use super::host::{Host, JobCounter, Place};
use super::workload::{millis, timed};
use crate::game::TICK;

/// The default of `grid.audit_rate`.
pub(super) const AUDIT_RATE: f64 = 0.02;
/// So much work is kept under way. With more, workers that share cores would seem late, and the
/// grid would send their jobs to others.
const WINDOW_MILLIS: usize = 150;

/// CPU times are in milliseconds for each job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cost {
    /// The thread that runs modules: local jobs, or the audits that happened to be drawn.
    pub modules: f64,
    /// The ticks, the grid with QUIC, and all else.
    pub rest: f64,
    pub jobs: usize,
    pub audits: usize,
    pub replicas_per_job: f64,
    pub jobs_per_second: f64,
}

impl Cost {
    /// Has `server` answer `glimpses`, which take about `job_millis` each, ticking in real time.
    pub fn of(
        server: &mut Server,
        host: &Host,
        glimpses: Vec<Vec<u8>>,
        job_millis: usize,
    ) -> Result<Self> {
        let (jobs, window) = (glimpses.len(), WINDOW_MILLIS.div_ceil(job_millis));
        let (mut glimpses, mut counter) = (glimpses.into_iter(), JobCounter::default());
        let (before, [modules_before, rest_before]) = (server.status(), host.cpu()?);
        let (mut changes, mut tick_millis, started) = (Changes::new(), 0.0, Instant::now());
        while counter.answered < jobs {
            let due = Instant::now() + TICK;
            let (outcome, cpu) = timed(|| {
                changes.clear();
                counter.top_up(window, &mut glimpses).into_iter().for_each(|job| changes.job(job));
                server.tick(TICK.as_secs_f64(), &changes)?;
                counter.settle(server)
            });
            outcome?;
            tick_millis += cpu;
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        let seconds = started.elapsed().as_secs_f64();
        let ([modules, rest], after) = (cpu_after_audits(host)?, server.status());
        Ok(Self {
            modules: millis(modules - modules_before) / jobs as f64,
            rest: (millis(rest - rest_before) + tick_millis) / jobs as f64,
            jobs,
            audits: (after.audits - before.audits) as usize,
            replicas_per_job: (after.replicas_sent - before.replicas_sent) as f64 / jobs as f64,
            jobs_per_second: jobs as f64 / seconds,
        })
    }

    pub fn as_drawn(&self) -> f64 {
        self.modules + self.rest
    }
}

/// An audit follows its job's advice, so the last may still be running.
fn cpu_after_audits(host: &Host) -> Result<[Duration; 2]> {
    loop {
        let before = host.cpu()?;
        thread::sleep(TICK);
        let after = host.cpu()?;
        if after[0] == before[0] {
            return Ok(after);
        }
    }
}

/// The same jobs in each place.
#[derive(Debug)]
pub(super) struct Costs(pub [Cost; 3]);

impl Costs {
    pub fn at(&self, place: Place) -> Cost {
        self.0[place as usize]
    }

    /// The whole server's CPU for a job. Where the server referees, a batch draws too few audits to
    /// go by, so they are charged at their rate and at the cost of a local job.
    pub fn cpu(&self, place: Place) -> f64 {
        match place {
            Place::Grid => self.at(place).rest + AUDIT_RATE * self.at(Place::Local).modules,
            Place::Local | Place::Refereed => self.at(place).as_drawn(),
        }
    }
}
