//! What a scene's jobs are: how many of each kind, how large, and how well the engine foresees it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use npcgrid_protocol::JobKind;

use super::comparison::Length;
use super::scene::Scene;
use crate::game::Terrain;
use crate::studies::bench::deferred::DeferredDriver;

pub(super) const KINDS: [(JobKind, &str); 4] = [
    (JobKind::FIELD, "field"),
    (JobKind::ROUTE, "route"),
    (JobKind::ITINERARY, "itinerary"),
    (JobKind::BINDING, "binding"),
];

/// Sums over the jobs of one kind.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub jobs: f64,
    pub glimpse_bytes: f64,
    pub cpu_micros: f64,
    /// In units of work: as the engine expected, and as the advisor counted.
    pub estimated: f64,
    pub counted: f64,
}

/// Plays the scene in game time, and computes each job on its own between the ticks.
pub(super) fn take(
    scene: Scene,
    map: Option<&Terrain>,
    length: Length,
    seed: u64,
) -> Result<BTreeMap<JobKind, Sums>> {
    let (server, deferred) = DeferredDriver::server(&scene.setup()?.settings()?);
    let (mut play, mut job_stats) = (scene.start(server, map, seed)?, BTreeMap::<_, Sums>::new());
    let [start, end] = [length.warm_up, length.warm_up + length.measured]
        .map(|seconds| Duration::from_secs(seconds.into()));
    while play.game().now() < end {
        play.step()?;
        if play.game().now() <= start {
            deferred.compute();
            continue;
        }
        deferred.compute_each(|job, computed, cpu| {
            let sums = job_stats.entry(job.kind).or_default();
            sums.jobs += 1.0;
            sums.glimpse_bytes += job.glimpse.len() as f64;
            sums.cpu_micros += 1e6 * cpu.as_secs_f64();
            sums.estimated += f64::from(job.work);
            sums.counted += f64::from(computed.work);
        });
    }
    Ok(job_stats)
}

#[cfg(test)]
mod tests {
    use super::super::scene::Workload;
    use super::*;

    #[test]
    fn the_engine_foresees_the_work_of_binding_jobs_within_a_factor_of_two() -> Result<()> {
        for rollouts in [1, 16] {
            let scene = Scene { workload: Workload::Battle { rollouts }, npcs: 500 };
            let sums =
                take(scene, None, Length { warm_up: 0, measured: 16 }, 7)?[&JobKind::BINDING];
            let factor = sums.estimated / sums.counted;
            assert!((0.5..2.0).contains(&factor), "{factor} with {rollouts} rollouts");
        }
        Ok(())
    }
}
