//! The `npcgrid-sim` command.

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser, value_parser};
use npcgrid_sim::demo::{Demo, MAX_WORKERS, Scenario};
use npcgrid_sim::lag::Lag;
use npcgrid_sim::mine::Mine;
use npcgrid_sim::network::{Conditions, MAX_DELAY, Outages, RoundTrips};
use npcgrid_sim::runner::{DATA_VARIABLE, Options, Study, cores};
use npcgrid_sim::sweep::Plan;
use npcgrid_sim::{bench, experiment, faults, realm};

/// A small game that drives npcgrid: a demo, experiments, sweeps, benchmarks and a laggy relay.
#[derive(Debug, Parser)]
#[command(version)]
enum Command {
    /// Watch NPCs hunt, fight or roam, advised by workers over QUIC on loopback
    Demo(DemoArguments),
    /// Measure behaviour in game time, on all cores; with no name, list the experiments
    Experiment {
        #[command(flatten)]
        study: StudyArguments,
        /// What the trials' seeds are drawn from
        #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
        seed: u64,
    },
    /// Run an experiment of your own, described in a TOML file
    Sweep(SweepArguments),
    /// Measure cost, one trial at a time; with no name, list the benchmarks
    Bench(StudyArguments),
    #[command(flatten)]
    Realm(realm::Command),
    /// Print the frequent patterns of a file of sequences
    Mine(Mine),
    /// Play one seed of the fault simulator, and print all that happens
    Faults {
        /// The seed, as a failure names it
        #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
        seed: u64,
        /// Print every NPC's order on every tick too
        #[arg(long)]
        orders: bool,
    },
    /// Relay UDP with delay, jitter, loss and outages, until interrupted
    Lag(LagArguments),
    /// The workers' side of `bench workers` and `bench offload`, which start it
    #[command(hide = true)]
    Throng,
}

const DEFAULT_SEED: u64 = 1;

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
struct DemoArguments {
    /// The game to play
    #[arg(long, value_name = "NAME", default_value = "hunt")]
    scenario: Scenario,
    /// A Moving AI map [default: generated]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// How many NPCs there are
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=100_000))]
    npcs: u32,
    /// How many workers join; with 0 the NPCs run on the fallback
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(..=MAX_WORKERS as i64))]
    workers: u16,
    /// The round trip between the server and each worker
    #[arg(long, value_name = "SECONDS", default_value = "0.1", value_parser = delay)]
    latency: Duration,
    /// How long the game lasts
    #[arg(long, value_name = "N", default_value = "30", value_parser = run_time)]
    seconds: Duration,
    /// The loopback address of the dashboard [default: 127.0.0.1:8081, or else a free port]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Leave the workers connected throughout, and end with one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Args)]
struct StudyArguments {
    /// Which one to run
    name: Option<String>,
    /// Finish in seconds, with fewer and shorter trials
    #[arg(long)]
    quick: bool,
    /// The folder for NAME.json, NAME.svg and NAME.csv
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
}

#[derive(Debug, Args)]
#[command(after_help = SWEEP_EXAMPLE)]
struct SweepArguments {
    /// The sweep file
    file: PathBuf,
    /// Try the file out, with at most 3 seeds and shorter trials
    #[arg(long)]
    quick: bool,
    /// What the trials' seeds are drawn from
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// The folder for the JSON, CSV and SVG files, which are named after the sweep file
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
}

const SWEEP_EXAMPLE: &str = r#"A whole sweep file, in which each list is varied:

  version = 1
  scenario = "hunt"    # or "fidelity", "crowd", "arena", "battle"

  [network]
  round_trip = [0, 0.5, 1, 2]
  loss = [0, 0.05]

docs/sweeps.md lists every key, and sim/sweeps/ has more examples."#;

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
struct LagArguments {
    /// Where clients send, as HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: SocketAddr,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address)]
    to: SocketAddr,
    /// The round trip to add
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = delay)]
    latency: Duration,
    /// How far the round trip strays, either way
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = delay)]
    jitter: Duration,
    /// The share of datagrams lost each way, from 0 to 1
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0)]
    loss: f64,
    /// In place of --latency: a file of round trips in seconds, from which each client draws one
    #[arg(long, value_name = "FILE", conflicts_with = "latency")]
    round_trips: Option<PathBuf>,
    /// Lose everything for this long
    #[arg(long, value_name = "SECONDS", value_parser = moment)]
    outage: Option<Duration>,
    /// When the outage begins, counted from the relay's start
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = moment, requires = "outage")]
    outage_at: Duration,
    /// Begin another outage this often [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = run_time, requires = "outage")]
    outage_every: Option<Duration>,
}

fn seconds(text: &str, least: Duration, most: Duration) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| (least..=most).contains(seconds)).ok_or_else(|| {
        format!("expected seconds from {} to {}", least.as_secs_f64(), most.as_secs_f64())
    })
}

fn delay(text: &str) -> Result<Duration, String> {
    seconds(text, Duration::ZERO, MAX_DELAY)
}

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

fn moment(text: &str) -> Result<Duration, String> {
    seconds(text, Duration::ZERO, WEEK)
}

fn run_time(text: &str) -> Result<Duration, String> {
    seconds(text, npcgrid_sim::game::TICK, WEEK)
}

/// A name with both kinds of address gives its IPv4 one, where servers listen by default.
fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().map_err(|error| format!("expected HOST:PORT: {error}"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".to_owned())
}

impl StudyArguments {
    fn run(self, sort: &str, studies: &[Study], seed: u64, threads: usize) -> Result<()> {
        let mut screen = io::stdout();
        let Some(name) = self.name else {
            for Study { name, title, .. } in studies {
                writeln!(screen, "{name:12}{title}")?;
            }
            return Ok(());
        };
        let study = studies.iter().find(|study| study.name == name).with_context(|| {
            let names: Vec<_> = studies.iter().map(|study| study.name).collect();
            format!("there is no {sort} called {name:?}; the names are: {}", names.join(", "))
        })?;
        let data = std::env::var_os(DATA_VARIABLE).filter(|folder| !folder.is_empty());
        let (quick, out, data) = (self.quick, self.out, data.map(PathBuf::from));
        study.run(&Options { quick, seed, threads, data, out }, &mut screen)
    }
}

impl SweepArguments {
    fn run(self) -> Result<()> {
        let Self { file, quick, seed, out } = self;
        let options = Options { quick, seed, threads: cores(), data: None, out };
        Plan::load(&file)?.run(&options, &mut io::stdout())
    }
}

impl LagArguments {
    fn run(self) -> Result<()> {
        let Self { listen, to, latency: round_trip, jitter, loss, .. } = self;
        let round_trips = self.round_trips.map(|path| RoundTrips::load(&path).map(Arc::new));
        let round_trips = round_trips.transpose()?;
        let conditions = Conditions { round_trip, round_trips, jitter, loss, outages: Vec::new() };
        let length = self.outage.unwrap_or_default();
        let outages = Outages { length, first_at: self.outage_at, every: self.outage_every };
        Lag { listen, to, conditions, outages }.run(&mut io::stdout())
    }
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Demo(DemoArguments {
            scenario,
            map,
            npcs,
            workers,
            latency,
            seconds,
            http,
            json,
        }) => {
            let (npcs, workers) = (npcs as usize, workers.into());
            Demo { scenario, map, npcs, workers, round_trip: latency, length: seconds, http, json }
                .run()
        }
        Command::Experiment { study, seed } => {
            study.run("experiment", experiment::ALL, seed, cores())
        }
        Command::Sweep(sweep) => sweep.run(),
        Command::Bench(study) => study.run("benchmark", bench::ALL, DEFAULT_SEED, 1),
        Command::Faults { seed, orders } => faults::replay(seed, orders, &mut io::stdout()),
        Command::Realm(command) => command.run(),
        Command::Mine(mine) => mine.run(),
        Command::Lag(lag) => lag.run(),
        Command::Throng => bench::throng(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A reader that has seen enough, such as `head`, is no failure.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
