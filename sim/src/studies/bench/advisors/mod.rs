//! What a game's own advisor costs: the server's CPU with and without workers, a module against
//! native code, and what heavy jobs do to the tick and to routes.

mod cost;
mod host;
mod interference;
mod route_clock;
mod volunteers;
mod workload;

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;

use self::cost::{AUDIT_RATE, Cost, Costs};
use self::host::{Host, Place, ROUND_TRIP, VOLUNTEERS};
use self::interference::{Load, NPCS, Neighbours, Service, WORKERS};
pub use self::volunteers::run_volunteers;
use self::workload::{Timing, Workload};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Scale, Study, Sweep, Trials};

pub(super) const STUDY: Study = Study {
    name: "advisors",
    title: "The cost of a game's own advisor, locally and on workers over real QUIC",
    measure,
};

const JOB: &str = "job (ms)";
const CPU: &str = "server CPU (ms/job)";
const USUAL_MILLIS: usize = 100;
const HEAVY_MILLIS: usize = 500;
const POISON: &str = "a trial that panics ends the run";

#[derive(Debug, Clone, Copy)]
struct Plan {
    /// The milliseconds of a job, and how many of them make a batch.
    batches: &'static [(usize, usize)],
    seeds: usize,
    /// For each seed and load.
    hunt_length: Duration,
}

const FULL: Plan = Plan {
    batches: &[(1, 1000), (10, 150), (USUAL_MILLIS, 40), (HEAVY_MILLIS, 5)],
    seeds: 5,
    hunt_length: Duration::from_secs(7),
};
const QUICK: Plan = Plan {
    batches: &[(1, 100), (USUAL_MILLIS, 10)],
    seeds: 1,
    hunt_length: Duration::from_secs(1),
};

fn measure(run: &Run) -> Result<Report> {
    let plan = run.pick(FULL, QUICK);
    // As `npcgrid-server` does. It is the faster way, and so the stronger baseline.
    npcgrid_sandbox::use_guard_pages();
    let workload = Workload::calibrate()?;
    let sizes = Vec::from_iter(plan.batches.iter().map(|batch| batch.0));
    let timings = run.sweep_on(1, sizes, 3 * plan.seeds, |&millis, seed| {
        workload.time(&workload.glimpses(millis, seed).next().expect("they are endless"))
    })?;

    let mut servers = [
        Host::start(Place::Local, 0)?,
        Host::start(Place::Grid, VOLUNTEERS)?,
        Host::start(Place::Refereed, VOLUNTEERS + 1)?,
    ];
    servers.iter().try_for_each(|(server, host)| host.await_workers(server))?;
    let costs = |&batch: &_| measure_costs(run, &workload, &mut servers, batch, plan.seeds);
    let costs = plan.batches.iter().map(costs).collect::<Result<Vec<_>>>()?;
    drop(servers);

    let neighbours = Mutex::new(Neighbours::start()?);
    let loads = vec![Load::Nowhere, Load::OtherGrid, Load::ThisGrid];
    let service = run.sweep_on(1, loads, plan.seeds, |&load, seed| {
        let glimpses = workload.glimpses(HEAVY_MILLIS, seed);
        neighbours.lock().expect(POISON).measure(load, glimpses, plan.hunt_length)
    })?;
    Ok(report(&timings, &costs, &service))
}

/// The same batches of one size of job, on each of the `servers`.
fn measure_costs(
    run: &Run,
    workload: &Workload,
    servers: &mut [(Server, Host); 3],
    (millis, jobs): (usize, usize),
    seeds: usize,
) -> Result<Sweep<usize, Costs>> {
    let servers = Mutex::new(servers);
    let batch = |jobs, seed| {
        let glimpses = Vec::from_iter(workload.glimpses(millis, seed).take(jobs));
        let mut servers = servers.lock().expect(POISON);
        let [local, grid, refereed] = servers
            .each_mut()
            .map(|(server, host)| Cost::of(server, host, glimpses.clone(), millis));
        Ok(Costs([local?, grid?, refereed?]))
    };
    // A grid learns how long to wait for an advisor from its last jobs.
    batch(2, 0)?;
    run.sweep_on(1, vec![millis], seeds, |_, seed| batch(jobs, seed))
}

fn report(
    timings: &Sweep<usize, Timing>,
    costs: &[Sweep<usize, Costs>],
    service: &Sweep<Load, Service>,
) -> Report {
    let costs = || costs.iter().flat_map(Sweep::iter);
    let cost_rows = costs()
        .flat_map(|(millis, trials)| Place::ALL.map(|place| cost_row(*millis, place, trials)));
    let timing_rows = timings.iter().map(|(millis, trials)| {
        Row::of(JOB, *millis)
            .and("native (ms)", trials.mean(|it| it.native))
            .and("module over native", over_native(trials, |it| it.guard_pages))
            .and("the same, in a library", over_native(trials, |it| it.checked))
            .and(
                "time over fuel",
                Estimate::ratio(
                    &trials.samples(|it| it.guard_pages),
                    &trials.samples(|it| it.fuel),
                ),
            )
    });
    let service_rows = service.iter().map(|(load, trials)| {
        Row::of("500 ms jobs", load.to_string())
            .and("median tick (µs)", trials.mean(|it| it.median_tick_micros))
            .and("mean route (ms)", trials.mean(|it| it.mean_route_millis))
            .and("p95 route (ms)", trials.mean(|it| it.p95_route_millis))
            .and("routes", trials.iter().map(|it| it.routes).sum::<usize>())
            .and("failed", trials.iter().map(|it| it.failed_routes).sum::<usize>())
    });
    let when_full = |baseline, of: fn(&Service) -> f64| {
        Estimate::ratio(&service.at(Load::ThisGrid).samples(of), &service.at(baseline).samples(of))
    };
    let (_, usual) = costs().find(|it| it.0 == USUAL_MILLIS).expect("every plan has them");
    let panel =
        Panel::new("The whole server", (JOB, Scale::Log), (CPU, Scale::Log)).series("place");
    Report::default()
        .table("Plain jobs, by CPU time", cost_rows, [panel])
        .table("A module against native code", timing_rows, [])
        .table("A hunt while heavy jobs run", service_rows, [])
        .note(format!(
            "A grid has {VOLUNTEERS} workers, over QUIC with a round trip of {ROUND_TRIP:?}. On the \
             plain grid, audits are charged at their rate of {AUDIT_RATE}, and \"as drawn\" has those \
             that chance picked. The hunt has {NPCS} NPCs and {WORKERS} workers. All workers share this machine, so \
             \"on another grid\" is the control for \"on this grid\"."
        ))
        .figure("cpu_saving_100ms", saving(usual, Place::Grid))
        .figure("cpu_saving_100ms_trusted", saving(usual, Place::Refereed))
        .figure("wasm_over_native", over_native(timings.at(USUAL_MILLIS), |it| it.guard_pages))
        .figure("wasm_over_native_in_library", over_native(timings.at(USUAL_MILLIS), |it| it.checked))
        .figure("tick_over_control", when_full(Load::OtherGrid, |it| it.median_tick_micros))
        .figure("tick_over_idle", when_full(Load::Nowhere, |it| it.median_tick_micros))
        .figure("route_latency_over_control", when_full(Load::OtherGrid, |it| it.mean_route_millis))
        .figure("route_latency_over_idle", when_full(Load::Nowhere, |it| it.mean_route_millis))
}

fn cost_row(millis: usize, place: Place, trials: &Trials<Costs>) -> Row {
    Row::of(JOB, millis)
        .and("place", place.to_string())
        .and(CPU, trials.mean(|it| it.cpu(place)))
        .and("saving", saving(trials, place))
        .and("as drawn (ms/job)", trials.mean(|it| it.at(place).as_drawn()))
        .and("jobs", trials.iter().map(|it| it.at(place).jobs).sum::<usize>())
        .and("audits", trials.iter().map(|it| it.at(place).audits).sum::<usize>())
        .and("replicas a job", trials.mean(|it| it.at(place).replicas_per_job))
        .and("jobs a second", trials.mean(|it| it.at(place).jobs_per_second))
}

fn saving(trials: &Trials<Costs>, place: Place) -> Estimate {
    Estimate::ratio(&trials.samples(|it| it.cpu(Place::Local)), &trials.samples(|it| it.cpu(place)))
}

fn over_native(trials: &Trials<Timing>, of: fn(&Timing) -> f64) -> Estimate {
    Estimate::ratio(&trials.samples(of), &trials.samples(|it| it.native))
}
