//! How fast the realm runs, how that holds up to a million agents, and what it depends on.

use std::time::Instant;

use anyhow::Result;
use cpu_time::{ProcessTime, ThreadTime};

use crate::realm::{Config, Peers, Shard};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, Trials, cores};

/// `bench realm`.
pub const STUDY: Study = Study {
    name: "realm",
    title: "CPU and memory per agent of the realm, with greedy monsters",
    measure,
};

/// A subworld of 4 x 4 rooms holds about so many agents, whatever the size of the realm.
const AGENTS_PER_SUBWORLD: f64 = 500.0;
/// The middle of the sweep, from which one factor is varied at a time.
const USUAL: Load = Load {
    players: 8000,
    monsters: 2000,
    across: 5,
    vision: 8,
    reasoner: "markov",
    threads: 1,
    seconds: 60,
};

#[derive(Debug, Clone, Copy, PartialEq)]
struct Load {
    players: u32,
    monsters: u32,
    across: u32,
    vision: u32,
    reasoner: &'static str,
    threads: usize,
    seconds: u32,
}

#[derive(Debug)]
struct Cost {
    /// Simulated seconds in a second of CPU, the creation of the realm included.
    realtime_factor: f64,
    /// CPU for one agent and one simulated second, without the creation.
    nanos: f64,
    /// The same by the clock.
    wall_nanos: f64,
    /// The heap at its peak, on the first thread.
    bytes_per_agent: f64,
    log_bytes_per_agent_second: f64,
}

impl Load {
    /// So many players and a quarter as many monsters, in a world that grows with them.
    fn of(players: u32, reasoner: &'static str, seconds: u32) -> Self {
        let across = (f64::from(players + players / 4) / AGENTS_PER_SUBWORLD).sqrt().round() as u32;
        Self { players, monsters: players / 4, across, reasoner, seconds, ..USUAL }
    }

    fn config(self) -> Result<Config> {
        let Self { players, monsters, across, vision, reasoner, seconds, .. } = self;
        let shares =
            ["greedy", "markov", "plan"].map(|it| format!("{it} = {}", u8::from(it == reasoner)));
        Config::parse(&format!(
            "version = 1
            seconds = {seconds}
            world = {{ across = {across}, rooms = 4, vision = {vision} }}
            players.count = {players}
            monsters.count = {monsters}
            reasoners = {{ {} }}
            log.formats = 'jsonl'",
            shares.join(", ")
        ))
    }

    fn trial(self, seed: u64) -> Result<Cost> {
        let (config, mut peers) = (self.config()?.with_seed(seed), Peers::alone());
        let started = ThreadTime::now();
        let mut play = || {
            let mut shard = Shard::new(&config, &mut peers, self.threads, None)?;
            let (cpu, clock) = (ProcessTime::now(), Instant::now());
            while shard.second() < self.seconds {
                shard.play(false)?;
            }
            anyhow::Ok(([cpu.elapsed(), clock.elapsed()], shard.finish()?))
        };
        let mut played = None;
        let heap = allocation_counter::measure(|| played = Some(play()));
        let (times, census) = played.expect("it was measured")?;

        let (agents, seconds) = (f64::from(config.agents()), f64::from(self.seconds));
        let [nanos, wall_nanos] = times.map(|time| time.as_nanos() as f64 / agents / seconds);
        Ok(Cost {
            realtime_factor: seconds / started.elapsed().as_secs_f64(),
            nanos,
            wall_nanos,
            bytes_per_agent: heap.bytes_max as f64 / agents,
            log_bytes_per_agent_second: census.bytes as f64 / agents / seconds,
        })
    }
}

fn measure(run: &Run) -> Result<Report> {
    let ((long, short), seeds) = run.pick(((300, 20), 3), ((5, 2), 1));
    let loads @ [markov, planners, small, million] = [
        Load::of(160_000, "markov", long),
        Load::of(50_000, "plan", long),
        Load::of(80_000, "markov", short),
        Load::of(800_000, "markov", short),
    ];
    let sizes = run.sweep(loads.into(), seeds, |load, seed| load.trial(seed))?;
    let rows = sizes.iter().map(|(load, trials)| {
        Row::of("reasoner", load.reasoner)
            .and("players", load.players as usize)
            .and("monsters", load.monsters as usize)
            .and("simulated (s)", load.seconds as usize)
            .and("over real time", trials.mean(|it| it.realtime_factor))
            .and("CPU (ns/agent/s)", trials.mean(|it| it.nanos))
            .and("heap (bytes/agent)", trials.mean(|it| it.bytes_per_agent))
            .and("log (bytes/agent/s)", trials.mean(|it| it.log_bytes_per_agent_second))
    });
    let nanos = |trials: &Trials<Cost>| trials.samples(|it| it.nanos);
    let report = Report::default()
        .table("On one core", rows, [])
        .note("Every log line is formatted as JSON, and then dropped, so that no disk is measured.")
        .figure("realtime_factor", sizes.at(markov).mean(|it| it.realtime_factor))
        .figure("planner_realtime_factor", sizes.at(planners).mean(|it| it.realtime_factor))
        .figure(
            "growth_to_million",
            Estimate::ratio(&nanos(sizes.at(million)), &nanos(sizes.at(small))),
        )
        .figure("bytes_per_agent", sizes.at(million).mean(|it| it.bytes_per_agent));
    add_factors(report, run, seeds)
}

/// The paper's six factors of scale.
fn add_factors(report: Report, run: &Run, seeds: usize) -> Result<Report> {
    let usual = Load { seconds: run.pick(USUAL.seconds, 5), ..USUAL };
    let mut points = Vec::new();
    let mut add = |factor: &'static str, level: &dyn ToString, load| {
        points.push((factor, level.to_string(), load));
    };
    [2000, 8000, 32_000]
        .iter()
        .for_each(|&players| add("players", &players, Load { players, ..usual }));
    [0, 2000, 8000]
        .iter()
        .for_each(|&monsters| add("monsters", &monsters, Load { monsters, ..usual }));
    [1, 2, 4].iter().for_each(|&threads| add("threads", &threads, Load { threads, ..usual }));
    [4, 8, 16, 31].iter().for_each(|&vision| add("vision", &vision, Load { vision, ..usual }));
    [3, 5, 10]
        .iter()
        .for_each(|&across| add("subworlds", &(across * across), Load { across, ..usual }));
    ["greedy", "markov", "plan"]
        .iter()
        .for_each(|&reasoner| add("reasoner", &reasoner, Load { reasoner, ..usual }));

    let sweep = run.sweep(points, seeds, |(.., load), seed| load.trial(seed))?;
    let rows = sweep.iter().map(|((factor, level, _), trials)| {
        Row::of("factor", *factor)
            .and("level", level.as_str())
            .and("CPU (ns/agent/s)", trials.mean(|it| it.nanos))
            .and("clock (ns/agent/s)", trials.mean(|it| it.wall_nanos))
    });
    let panels = [
        ("players", "Players, in the same world"),
        ("monsters", "Monsters"),
        ("threads", &format!("Threads, on {} cores", cores())),
        ("vision", "The radius of vision"),
        ("subworlds", "Subworlds, for the same agents"),
        ("reasoner", "The reasoner"),
    ]
    .map(|(factor, title)| {
        let y = if factor == "threads" { "clock (ns/agent/s)" } else { "CPU (ns/agent/s)" };
        Panel::by_category(title, "level", y).only("factor", factor)
    });
    let title =
        "One factor at a time, from 8,000 Markov players and 2,000 monsters in 25 subworlds";
    Ok(report.table(title, rows, panels))
}
