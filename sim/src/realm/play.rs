//! The `realm` command: a run from its file to its summary.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use indicatif::{HumanBytes, HumanCount};

use super::census::Steering;
use super::config::write_defaults;
use super::log::{Folder, MAX_SECONDS, set_aside};
use super::peers::Lost;
use super::watch::Watch;
use super::{Census, Config, Peers, Shard, Signals};
use crate::studies::runner::{Progress, cores};

/// All runs share it unless they name another, so none may delete what it finds there.
const USUAL_FOLDER: &str = "results/logs";

/// The arguments of `realm`.
#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Play {
    /// A realm file [default: the built-in one, which --init writes out]
    file: Option<PathBuf>,
    /// Only write the built-in realm file, matrices and plans to this folder, to be edited
    #[arg(long, value_name = "DIR", exclusive = true)]
    init: Option<PathBuf>,
    /// The folder for the logs. An earlier run's are replaced, or in the default folder moved to earlier/
    #[arg(long, value_name = "DIR", default_value = USUAL_FOLDER)]
    out: PathBuf,
    /// In place of the file's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// In place of the file's simulated seconds
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SECONDS)))]
    seconds: Option<u32>,
    /// How many threads play subworlds [default: one for each core, or under mpirun 1 for each rank]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show this subworld, counted from 0, in the dashboard
    #[arg(long, value_name = "SUBWORLD")]
    watch: Option<u32>,
    /// The loopback address of the dashboard [default: 127.0.0.1:8082, or else a free port]
    #[arg(long, value_name = "ADDR", requires = "watch")]
    http: Option<SocketAddr>,
    /// The most simulated seconds in a real one, while a subworld is watched
    #[arg(long, value_name = "N", default_value_t = 5, requires = "watch", value_parser = value_parser!(u32).range(1..))]
    speed: u32,
    /// Under mpirun: how long a rank may keep the others waiting before it counts as lost
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    patience: u32,
}

impl Play {
    pub(super) fn run(self) -> Result<()> {
        if let Some(folder) = &self.init {
            let file = write_defaults(folder)?;
            let (folder, file) = (folder.display(), file.display());
            return Ok(writeln!(
                io::stdout(),
                "Wrote {folder}. Edit it, and run: npcgrid-sim realm {file}"
            )?);
        }
        let signals = Signals::catch()?;
        let mut peers = Peers::find(Duration::from_secs(self.patience.into()), &signals)?;
        match self.play(&mut peers, &signals) {
            // All ranks fail alike, and the first tells why. A lost rank may be the first.
            Err(error) if peers.rank() > 0 && !error.is::<Lost>() => Ok(()),
            outcome => outcome,
        }
    }

    fn play(&self, peers: &mut Peers, signals: &Signals) -> Result<()> {
        let config = peers.agree(self.config())?;
        let runs = peers.broadcast(Ok(config.header().run))?;
        ensure!(
            runs.iter().all(|run| *run == runs[0]),
            "the ranks have different realm files or flags"
        );
        let is_shared = self.out == Path::new(USUAL_FOLDER);
        let earlier =
            peers.agree(if is_shared { set_aside(&self.out, &runs[0]) } else { Ok(None) })?;
        let folder = peers.agree(Folder::prepare(&self.out))?;

        let (is_first, ranks, started) = (peers.rank() == 0, peers.count(), Instant::now());
        let threads = self.threads.map_or(if ranks == 1 { cores() } else { 1 }, usize::from);
        // Nobody reading is no reason to stop a run, or to leave the other ranks waiting.
        let say = |text: String| _ = is_first.then(|| writeln!(io::stdout(), "{text}"));
        say(introduction(&config, ranks, threads));
        if let Some(earlier) = earlier {
            say(format!("  Earlier   The last run's logs are now in {}", earlier.display()));
        }
        let mut shard = Shard::new(&config, peers, threads, Some(folder))?;
        let watch =
            self.watch.map(|subworld| Watch::start(&mut shard, subworld, self.http, self.speed));
        let mut watch = shard.peers().agree(watch.transpose())?;

        let progress = is_first
            .then(|| Progress::new("realm", config.seconds() as usize, "simulated seconds"));
        let mut is_stopping = false;
        while shard.second() < config.seconds() && !is_stopping {
            if let Some(watch) = &mut watch {
                watch.wait(&mut shard)?;
            }
            is_stopping = shard.play(signals.ask_to_stop())?;
            progress.iter().for_each(Progress::advance);
        }
        drop(progress);
        let seconds = shard.second();
        say(self.summary(&shard.finish()?, seconds, started.elapsed()));
        ensure!(
            seconds == config.seconds(),
            "interrupted after {seconds} of {} s; the logs are whole",
            config.seconds()
        );
        Ok(())
    }

    fn config(&self) -> Result<Config> {
        let config = Config::load(self.file.as_deref(), self.seed, self.seconds)?;
        let last = config.subworlds() - 1;
        ensure!(
            self.watch.is_none_or(|it| it <= last),
            "--watch takes a subworld from 0 to {last}"
        );
        if let Some(address) = self.http {
            ensure!(address.ip().is_loopback(), "--http {address} is not a loopback address");
        }
        Ok(config)
    }

    fn summary(&self, census: &Census, seconds: u32, took: Duration) -> String {
        let [agents, items, kills, crossings, entries] = [
            census.agents.count,
            census.items.count,
            census.kills,
            census.crossings,
            census.entries,
        ]
        .map(HumanCount);
        let (took, bytes, out) = (took.as_secs_f64(), HumanBytes(census.bytes), self.out.display());
        let advice = steering(census.steering);
        format!(
            "\nPlayed {seconds} s in {took:.1} s, {:.1} times as fast as real time.\n  \
             Game      {kills} kills, and {crossings} crossings between subworlds\n{advice}  \
             Census    All {agents} agents and {items} items are there, each once.\n  \
             Logs      {entries} entries, {bytes}, in {out}\n\n\
             Next: npcgrid-sim analyze {out}    types, moods and weapon balance\n      \
             npcgrid-sim merge {out}      one log, in order of time",
            f64::from(seconds) / took,
        )
    }
}

/// A line of the summary, if npcgrid has steered any monster.
fn steering(Steering { all, advised, on_fallback, in_packs, in_bindings }: Steering) -> String {
    if all == 0 {
        return String::new();
    }
    let [advised, on_fallback, in_packs, in_bindings] =
        [advised, on_fallback, in_packs, in_bindings].map(|it| 100.0 * it as f64 / all as f64);
    format!(
        "  Monsters  Of their time: advised by workers {advised:.0}%, on the fallback \
         {on_fallback:.0}%, in packs {in_packs:.0}%, in bindings {in_bindings:.0}%\n"
    )
}

fn introduction(config: &Config, ranks: usize, threads: usize) -> String {
    let Config { across, seconds, seed, .. } = config;
    let [players, monsters] = [config.players, config.monsters].map(|it| HumanCount(it.into()));
    let driver = if config.server_config.is_some() { "steered by npcgrid" } else { "greedy" };
    format!(
        "npcgrid realm: {seconds} simulated seconds, seed {seed}\n  \
         World     {across} x {across} subworlds. Ranks: {ranks}, threads on each: {threads}.\n  \
         Agents    {players} players, and {monsters} monsters that are {driver}"
    )
}
