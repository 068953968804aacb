//! Runs one recorded job again, and says what came of it.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use npcgrid::Failure;
use npcgrid_protocol::module::{Program, Run, STACK_BYTES};
use npcgrid_protocol::{Origin, Requester};
use npcgrid_runtime::tools::load_module;

use super::recorded::Recorded;

const BYTES_PER_ROW: usize = 16;
const MAX_ROWS: usize = 32;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Runs it on this build of the module, with the recorded data and limits
    #[arg(long, value_name = "FILE", requires = "one")]
    module: Option<PathBuf>,
    /// Writes its glimpse to this file
    #[arg(long, value_name = "FILE", requires = "one")]
    save_glimpse: Option<PathBuf>,
    /// Writes the advice that it gives now to this file
    #[arg(long, value_name = "FILE", requires = "one")]
    save_advice: Option<PathBuf>,
}

pub fn run(recorded: &Recorded, arguments: &Arguments) -> Result<()> {
    let Recorded { job, module, .. } = recorded;
    let limits = module.manifest.limits;
    let (program, build) = match &arguments.module {
        Some(path) => (load_module(path, &module.data, limits)?.1, path.display().to_string()),
        None => (module.program.clone(), format!("the recorded one, version {}", module.id.0)),
    };
    arguments.save_glimpse.iter().try_for_each(|path| save(path, &job.glimpse))?;
    let run = run_on_own_stack(&*program, &job.glimpse)?;
    if let (Some(path), Ok(advice)) = (&arguments.save_advice, &run.advice) {
        save(path, advice)?;
    }

    let out = &mut io::stdout().lock();
    writeln!(out, "Job:      {}", title(recorded))?;
    writeln!(out, "Module:   {build}")?;
    writeln!(out, "Glimpse:  {} bytes", job.glimpse.len())?;
    let [burnt, allowed] = [run.work, limits.work].map(|work| work as f64 / 1e9);
    writeln!(out, "Fuel:     {burnt:.6} s of {allowed} s")?;
    write_result(out, &run)?;
    let (is_same, verdict) = compare(recorded, &run);
    writeln!(out, "Recorded: {verdict}")?;
    if !recorded.is_exact {
        eprintln!("This build steers in another way, so the glimpse may not be the recorded one.");
    }
    let must_match = recorded.is_exact && arguments.module.is_none();
    ensure!(
        is_same != Some(false) || !must_match,
        "the job did not end as it did in the recording"
    );
    Ok(())
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).with_context(|| path.display().to_string())
}

fn run_on_own_stack(program: &dyn Program, glimpse: &[u8]) -> Result<Run> {
    thread::scope(|scope| {
        let run = || program.run(glimpse, Box::new(|| ControlFlow::Continue(())));
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run)?;
        thread.join().map_err(|_| anyhow!("the sandbox panicked"))
    })
}

fn title(Recorded { job, module, tick, time, .. }: &Recorded) -> String {
    let (number, name, time) = (job.id.0, &module.manifest.name, time.as_secs_f64());
    let whose = match job.requester {
        Requester::Game(id) => format!(" with id {id}"),
        Requester::Npc(id) => format!(" for NPC {id}"),
        Requester::Engine => String::new(),
    };
    format!("number {number}{whose}, of the advisor {name:?}, on tick {tick} at {time} s")
}

fn write_result(out: &mut impl Write, run: &Run) -> io::Result<()> {
    let advice = match &run.advice {
        Ok(advice) => advice,
        // The sandbox has escaped whatever the module chose of the detail.
        Err(trap) => {
            return writeln!(
                out,
                "Failure:  {}: {}",
                <&str>::from(Failure::from(*trap)),
                run.detail
            );
        }
    };
    writeln!(out, "Advice:   {} bytes", advice.len())?;
    for row in advice.chunks(BYTES_PER_ROW).take(MAX_ROWS) {
        let digits = String::from_iter(row.iter().map(|byte| format!("{byte:02x} ")));
        let shown = |&byte| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '.' };
        let (text, width) = (String::from_iter(row.iter().map(shown)), 3 * BYTES_PER_ROW);
        writeln!(out, "          {digits:width$} {text}")?;
    }
    if advice.len() > BYTES_PER_ROW * MAX_ROWS {
        writeln!(out, "          ... `--save-advice FILE` writes all of it")?;
    }
    Ok(())
}

/// Whether `run` ended as the recorded job did, unless its module had no say in that, and in words.
fn compare(recorded: &Recorded, run: &Run) -> (Option<bool>, String) {
    use Failure::{BadAdvice, OutOfFuel, OutOfMemory, Trapped};
    let (is_same, end) = match &recorded.end {
        Some(Ok((advice, origin))) => {
            let source = if *origin == Origin::Worker { "workers" } else { "the server" };
            let end = format!("{} bytes of advice from {source}", advice.len());
            (Some(run.advice.as_ref() == Ok(advice)), end)
        }
        Some(Err(failure)) => {
            let is_own = matches!(failure, Trapped | OutOfFuel | OutOfMemory | BadAdvice);
            let now = run.advice.as_ref().err().map(|&trap| Failure::from(trap));
            (is_own.then_some(now == Some(*failure)), <&str>::from(failure).to_owned())
        }
        None => (None, "no end".to_owned()),
    };
    let verdict = match is_same {
        Some(true) => "which this run matches",
        Some(false) => "from which this run DIFFERS",
        None => "so there is nothing to compare",
    };
    (is_same, format!("{end}, {verdict}"))
}
