//! The `npcgrid-sim` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use npcgrid_sim::game::demo::Demo;
use npcgrid_sim::game::lag::Lag;
use npcgrid_sim::realm;
use npcgrid_sim::studies::mine::Mine;
use npcgrid_sim::studies::runner::{DATA_VARIABLE, Options, Study, cores};
use npcgrid_sim::studies::sweep::Plan;
use npcgrid_sim::studies::{bench, experiment, faults};

/// A small game that drives npcgrid: a demo, experiments, sweeps, benchmarks and a laggy relay.
#[derive(Debug, Parser)]
#[command(version)]
enum Command {
    /// Watch NPCs hunt, fight, roam or plan, advised by workers over QUIC on loopback
    Demo(Demo),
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
    Lag(Lag),
    /// The workers' side of `bench workers` and `bench offload`, which start it
    #[command(hide = true)]
    Fleet,
    /// The workers' side of `bench advisors`, which starts it
    #[command(hide = true)]
    Volunteers,
}

const DEFAULT_SEED: u64 = 1;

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

docs/reference/sweep-files.md lists every key, and sim/sweeps/ has more examples."#;

impl StudyArguments {
    fn run(self, sort: &str, studies: &[Study], seed: u64, threads: usize) -> Result<()> {
        let mut screen = io::stdout();
        let Some(name) = self.name else {
            let width = studies.iter().map(|study| study.name.len()).max().unwrap_or(0);
            for Study { name, title, .. } in studies {
                writeln!(screen, "{name:width$}  {title}")?;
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

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Demo(demo) => demo.run(),
        Command::Experiment { study, seed } => {
            let mut all = [experiment::ALL, &[realm::studies::EXPERIMENT]].concat();
            all.sort_by_key(|study| study.name);
            study.run("experiment", &all, seed, cores())
        }
        Command::Sweep(sweep) => sweep.run(),
        Command::Bench(study) => {
            let all = [bench::ALL, &[realm::studies::BENCHMARK]].concat();
            study.run("benchmark", &all, DEFAULT_SEED, 1)
        }
        Command::Faults { seed, orders } => faults::replay(seed, orders, &mut io::stdout()),
        Command::Realm(command) => command.run(),
        Command::Mine(mine) => mine.run(),
        Command::Lag(lag) => lag.run(),
        Command::Fleet => bench::run_fleet(),
        Command::Volunteers => bench::run_volunteers(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A reader that has seen enough, such as `head`, is no failure.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
