//! What thousands of QUIC connections cost a server in memory and CPU, and whether its tick notices.

mod servers;

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use npcgrid_grid::prices_of;

use self::servers::{FEW, MEAN_STAY, Servers, Side, Window};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study};

pub(super) const STUDY: Study = Study {
    name: "workers",
    title: "Memory and CPU of a server whose workers come and go, over real QUIC on loopback",
    measure,
};

const TIME: &str = "time (s)";

#[derive(Debug, Clone, Copy)]
struct Plan {
    workers: usize,
    windows: usize,
    window_seconds: u64,
    /// Before the crowd comes, and again with the games paused at the end.
    quiet_seconds: u64,
}

const FULL: Plan = Plan { workers: 10_000, windows: 8, window_seconds: 30, quiet_seconds: 20 };
const QUICK: Plan = Plan { workers: 200, windows: 4, window_seconds: 2, quiet_seconds: 3 };

fn measure(run: &Run) -> Result<Report> {
    let Plan { workers, windows, window_seconds, quiet_seconds } = run.pick(FULL, QUICK);
    let [window, quiet] = [window_seconds, quiet_seconds].map(Duration::from_secs);
    let mut servers = Servers::new(workers)?;
    let base_kib = servers.play(quiet)?.resident_kib;
    servers.fill()?;
    let servers = Mutex::new(servers);
    let servers = || servers.lock().expect("a window that panics ends the run");
    let ends = (1..=windows).map(|number| number * window_seconds as usize).collect();
    let sweep = run.sweep_on(1, ends, 1, |_, _| servers().play(window))?;
    let [few_idle, crowd_idle] = servers().idle_loads(quiet)?;

    let windows = || sweep.iter().flat_map(|(end, trial)| trial.iter().map(move |it| (*end, it)));
    let samples = |of: &dyn Fn(&Window) -> f64| Vec::from_iter(windows().map(|(_, it)| of(it)));
    let mean = |of: &dyn Fn(&Window) -> f64| Estimate::of(&samples(of));
    let ratio = |of: fn(&Side) -> f64| {
        Estimate::ratio(&samples(&|it| of(&it.crowd)), &samples(&|it| of(&it.few)))
    };
    let kib_per_worker = |it: &Window| (it.resident_kib - base_kib) / (workers - FEW) as f64;
    let replica_micros = |side: &Side, idle_load: f64, seconds: f64| {
        1e6 * (side.network_cpu_seconds - idle_load * seconds) / replicas(side)
    };
    let few_micros = |it: &Window| replica_micros(&it.few, few_idle, it.seconds);
    let crowd_micros = |it: &Window| replica_micros(&it.crowd, crowd_idle, it.seconds);

    let names = [FEW, workers].map(|count| count.to_string());
    let ticks = windows().flat_map(|(end, window)| {
        names.iter().zip([&window.few, &window.crowd]).map(move |(name, side)| {
            Row::of(TIME, end)
                .and("workers", name.as_str())
                .and("median tick (µs)", Estimate::from(side.median_tick_micros))
                .and("p99 tick (µs)", Estimate::from(side.p99_tick_micros))
                .and("advised by workers (share)", Estimate::from(side.worker_share))
        })
    });
    let costs = windows().map(|(end, it)| {
        Row::of(TIME, end)
            .and("connected", it.crowd.after.workers.len())
            .and("memory (KiB/worker)", Estimate::from(kib_per_worker(it)))
            .and(
                "network thread (cores)",
                Estimate::from(it.crowd.network_cpu_seconds / it.seconds),
            )
            .and("replicas (per s)", Estimate::from(replicas(&it.crowd) / it.seconds))
            .and("replica (bytes)", Estimate::from(replica_bytes(&it.crowd)))
    });
    let prices = windows().flat_map(|(end, it)| {
        let by = [
            ("measured, three", few_micros(it)),
            ("fitted, three", fitted_micros(&it.few)),
            ("measured, crowd", crowd_micros(it)),
            ("fitted, crowd", fitted_micros(&it.crowd)),
        ];
        by.map(|(source, micros)| {
            Row::of(TIME, end).and("price", source).and("replica (µs)", Estimate::from(micros))
        })
    });
    let panel = |title, y| Panel::new(title, (TIME, Scale::Linear), (y, Scale::Linear));
    let tick_panels =
        [("The median tick", "median tick (µs)"), ("The worst ticks", "p99 tick (µs)")]
            .map(|(title, y)| panel(title, y).series("workers"));

    let memory = samples(&kib_per_worker);
    let (halfway, last) = (memory[memory.len() / 2 - 1], memory[memory.len() - 1]);
    Ok(Report::default()
        .table("The crowded server", costs, [panel("Memory", "memory (KiB/worker)")])
        .table("CPU for one replica", prices, [panel("Shipping", "replica (µs)").series("price")])
        .table("The tick, by CPU time", ticks, tick_panels)
        .note(format!(
            "This is one run: each point is a window of {window_seconds} s, and intervals are over \
             windows. A worker stays for {} s on average.",
            MEAN_STAY.as_secs()
        ))
        .figure("workers", mean(&|it| it.crowd.after.workers.len() as f64))
        .figure("kib_per_worker", memory.iter().copied().fold(f64::MIN, f64::max))
        .figure("memory_last_over_halfway", last / halfway)
        .figure("p99_tick_over_three", ratio(|side| side.p99_tick_micros))
        .figure("median_tick_over_three", ratio(|side| side.median_tick_micros))
        .figure("worker_share", mean(&|it| it.crowd.worker_share))
        .figure("idle_micros_per_worker_second", 1e6 * crowd_idle / workers as f64)
        .figure("replica_micros", mean(&crowd_micros))
        .figure("fitted_replica_micros", mean(&|it| fitted_micros(&it.crowd)))
        .figure("replica_micros_with_three", mean(&few_micros))
        .figure("fitted_replica_micros_with_three", mean(&|it| fitted_micros(&it.few))))
}

fn replicas(side: &Side) -> f64 {
    (side.after.replicas_sent - side.before.replicas_sent) as f64
}

fn replica_bytes(side: &Side) -> f64 {
    (side.after.bytes_sent - side.before.bytes_sent) as f64 / replicas(side)
}

/// What the server itself takes a replica of the usual size to cost.
fn fitted_micros(side: &Side) -> f64 {
    let prices = prices_of(&side.after);
    (prices.replica_nanos + prices.byte_nanos * replica_bytes(side)) / 1e3
}
