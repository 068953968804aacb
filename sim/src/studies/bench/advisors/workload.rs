//! The boss's tree search, sized to take a given time, as a module and as native code.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use npcgrid_boss::{MODULE, advise, sample};
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Manifest, Program};
use npcgrid_sandbox::{Bounds, compile_with};

use crate::Random;

/// Enough for the longest job on a fast machine.
pub(super) const FUEL_SECONDS: u32 = 5;
const CALIBRATION_ROLLOUTS: u32 = 1000;
const CALIBRATION_SEED: u64 = 0;

/// The CPU time of one job, in milliseconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Timing {
    pub native: f64,
    /// As the worker's and the server's programs run it.
    pub guard_pages: f64,
    /// As the libraries do.
    pub checked: f64,
    /// What its fuel says.
    pub fuel: f64,
}

#[derive(Debug)]
pub(super) struct Workload {
    guard_pages: Arc<dyn Program>,
    checked: Arc<dyn Program>,
    rollout_millis: f64,
}

impl Workload {
    /// Compiles the module, and times it on this machine.
    pub fn calibrate() -> Result<Self> {
        let (code, data) = (Blob::new(MODULE), Blob::new(&[]));
        let limits = Limits { work: u64::from(FUEL_SECONDS) * 1_000_000_000, ..Limits::default() };
        let manifest = Manifest::new("boss", &code, &data, limits);
        let compile = |bounds| compile_with(bounds, &manifest, &code, &data);
        let (guard_pages, checked) = (compile(Bounds::GuardPages)?, compile(Bounds::Checked)?);
        let mut workload = Self { guard_pages, checked, rollout_millis: 0.0 };
        let timing = workload.time(&sample::glimpse(CALIBRATION_ROLLOUTS, CALIBRATION_SEED))?;
        workload.rollout_millis = timing.guard_pages / f64::from(CALIBRATION_ROLLOUTS);
        Ok(workload)
    }

    /// Endless different glimpses, each of which takes the module about so long.
    pub fn glimpses(&self, millis: usize, seed: u64) -> impl Iterator<Item = Vec<u8>> + use<> {
        let rollouts = (millis as f64 / self.rollout_millis).ceil() as u32;
        let mut random = Random::new(seed);
        std::iter::repeat_with(move || sample::glimpse(rollouts, random.seed()))
    }

    /// Computes one job in each way. A module's time includes making and dropping its instance.
    pub fn time(&self, glimpse: &[u8]) -> Result<Timing> {
        let (advice, native) = timed(|| npcgrid_guest::run(advise, glimpse, &[]));
        let [(first, guard_pages), (second, checked)] = [&self.guard_pages, &self.checked]
            .map(|it| timed(|| it.run(glimpse, Box::new(|| ControlFlow::Continue(())))));
        ensure!(first.advice.is_ok(), "the module failed: {}", first.detail);
        ensure!(
            first == second && first.advice == Ok(advice),
            "the module's advice is not that of its source"
        );
        Ok(Timing { native, guard_pages, checked, fuel: millis(Duration::from_nanos(first.work)) })
    }
}

pub(super) fn millis(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

/// With its CPU time in milliseconds.
pub(super) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = ThreadTime::now();
    (work(), millis(started.elapsed()))
}
