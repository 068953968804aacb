//! What has become of the jobs of a game's own advisors.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::Outcome;
use npcgrid_protocol::module::{Module, ModuleId};

use crate::{AdvisorStatus, JobCounts, count_outcome};

/// How many of an advisor's latest jobs its latency is taken over.
const LATENCIES: usize = 256;

/// The totals of one advisor, over all its versions.
#[derive(Debug, Default)]
pub struct Tally {
    /// Its jobs that have not ended.
    pub open_jobs: usize,
    /// The server's seconds of CPU on it.
    pub cpu_spent: f64,
    /// The seconds that workers have spared the server, less what that cost it.
    pub cpu_saved: f64,
    pub(crate) jobs: JobCounts,
    latencies: VecDeque<Duration>,
}

impl Tally {
    /// One of its open jobs has ended, so long after it was submitted.
    pub fn end(&mut self, outcome: &Outcome, latency: Duration) {
        self.open_jobs -= 1;
        count_outcome(&mut self.jobs, outcome);
        if let Outcome::Accepted { .. } = outcome {
            self.latencies.truncate(LATENCIES - 1);
            self.latencies.push_front(latency);
        }
    }

    /// The server spent `seconds` only because a job went to workers.
    pub(crate) fn add_overhead(&mut self, seconds: f64) {
        self.cpu_spent += seconds;
        self.cpu_saved -= seconds;
    }
}

/// The game's advisors as they are now, and a [`Tally`] for each name that it has used.
#[derive(Debug, Default)]
pub struct Tallies {
    /// In the order of their names.
    pub modules: Vec<Arc<Module>>,
    by_name: BTreeMap<String, Tally>,
}

impl Tallies {
    /// That of the advisor that `module` is a version of.
    pub fn of(&mut self, module: &Module) -> &mut Tally {
        self.named(&module.manifest.name)
    }

    pub(crate) fn named(&mut self, name: &str) -> &mut Tally {
        self.by_name.entry(name.to_owned()).or_default()
    }

    /// A row for each advisor. `workers` says how many have a module.
    pub fn status(&self, workers: impl Fn(ModuleId) -> usize) -> Vec<AdvisorStatus> {
        let unused = Tally::default();
        let row = |module: &Arc<Module>| {
            let name = module.manifest.name.clone();
            let tally = self.by_name.get(&name).unwrap_or(&unused);
            let mut latencies = Vec::from(tally.latencies.clone());
            latencies.sort_unstable();
            let percentile = |percent| latencies.get(latencies.len() * percent / 100).copied();
            AdvisorStatus {
                name,
                version: module.id.0.to_string(),
                workers: workers(module.id),
                open_jobs: tally.open_jobs,
                jobs: tally.jobs,
                latency: percentile(50),
                latency_p95: percentile(95),
                cpu_spent: tally.cpu_spent,
                cpu_saved: tally.cpu_saved,
            }
        };
        self.modules.iter().map(row).collect()
    }
}
