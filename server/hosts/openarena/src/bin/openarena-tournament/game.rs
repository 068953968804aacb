//! One match, in a server of its own with no network.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use npcgrid_openarena::module_name;
use serde::Serialize;

use crate::arguments::Mode;
use crate::installation::Installation;
use crate::plan::{Plan, Point};

const BOTS: usize = 6;
/// A server that prints nothing for this long has hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const ENGINE_VARIABLES: [(&str, &str); 13] = [
    ("com_basegame", "baseoa"),
    // No socket is opened, and no master server is told.
    ("dedicated", "1"),
    ("net_enabled", "0"),
    ("net_ip", "127.0.0.1"),
    ("sv_master1", "\"\""),
    ("sv_master2", "\"\""),
    ("sv_master3", "\"\""),
    ("sv_master4", "\"\""),
    ("sv_master5", "\"\""),
    ("sv_pure", "0"),
    ("vm_game", "0"),
    // Frames of the usual 50 ms, as fast as they can be computed.
    ("timedemo", "1"),
    ("fixedtime", "50"),
];

#[derive(Debug)]
pub struct Game<'a> {
    pub point: &'a Point,
    pub seed: i32,
    pub minutes: u32,
    pub settings: String,
}

/// One bot's mean on each side, by the game's own count. In a control, "steered" is only a name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Outcome {
    pub steered_score: f64,
    pub stock_score: f64,
    pub steered_deaths: f64,
    pub stock_deaths: f64,
}

impl<'a> Game<'a> {
    /// The plan's matches, point by point.
    pub fn all(plan: &'a Plan) -> impl Iterator<Item = Self> {
        plan.points.iter().flat_map(|point| {
            let (settings, minutes) = (plan.settings_for(point.mode), plan.minutes);
            plan.seeds.clone().map(move |seed| Self {
                point,
                seed,
                minutes,
                settings: settings.clone(),
            })
        })
    }

    pub fn play(&self, installation: &Installation) -> Result<Outcome> {
        let play = || {
            let home = tempfile::tempdir().context("cannot make a temporary folder")?;
            self.set_up(home.path(), installation).context("cannot set up the server's home")?;
            judge(&run(home.path(), installation)?, self.seed)
        };
        play().with_context(|| format!("{}, seed {}", self.point, self.seed))
    }

    fn set_up(&self, home: &Path, installation: &Installation) -> Result<()> {
        let base = home.join("baseoa");
        fs::create_dir_all(base.join("maps"))?;
        fs::copy(&installation.module, base.join(module_name()))?;
        for file in installation.flat_map.iter().flatten() {
            fs::copy(file, base.join("maps").join(file.file_name().unwrap_or_default()))?;
        }
        fs::write(base.join("npcgrid.toml"), &self.settings)?;
        Ok(fs::write(base.join("match.cfg"), self.script())?)
    }

    fn script(&self) -> String {
        let Self { point: Point { map, mode, round_trip }, seed, minutes, .. } = self;
        let steered = (0..BOTS).filter(|&slot| *mode != Mode::Control && is_steered(slot, *seed));
        let steered = Vec::from_iter(steered.map(|slot| format!("bot{slot}"))).join(",");
        let bots =
            String::from_iter((0..BOTS).map(|it| format!("addbot Sarge 3 free 0 bot{it}\n")));
        let delay = round_trip.unwrap_or(0.0);
        // A stock bot stands still to chat, which a steered one would not.
        format!(
            "set timelimit {minutes}\nset fraglimit 0\nset bot_nochat 1\nset g_log \"\"\n\
             set npcgrid_settings npcgrid.toml\nset npcgrid_lockstep {delay}\n\
             set npcgrid_seed {seed}\nset npcgrid_bots \"{steered}\"\n\
             map {map}\n{bots}set nextmap quit\n"
        )
    }
}

/// The sides take turns in the slots, and swap them from each seed to the next.
fn is_steered(slot: usize, seed: i32) -> bool {
    (slot + seed as usize).is_multiple_of(2)
}

/// A server, which does not outlive this.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs the server until it quits, and returns the lines of its console.
fn run(
    home: &Path,
    Installation { engine, game, fast_clock, .. }: &Installation,
) -> Result<Vec<String>> {
    let mut command = Command::new(engine);
    command.args(["+set", "fs_basepath"]).arg(game).args(["+set", "fs_homepath"]).arg(home);
    command.args(ENGINE_VARIABLES.iter().flat_map(|&(name, value)| ["+set", name, value]));
    command.args(["+exec", "match.cfg"]);
    if let Some(library) = fast_clock {
        command.env("LD_PRELOAD", library).env("FAKETIME", "+0 x1000");
    }
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut server = Running(child.with_context(|| format!("cannot run {}", engine.display()))?);
    let console = BufReader::new(server.0.stderr.take().context("the server has no console")?);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        console.split(b'\n').map_while(Result::ok).try_for_each(|it| sender.send(it))
    });

    let mut lines = Vec::new();
    loop {
        let line = match receiver.recv_timeout(LONGEST_SILENCE) {
            Ok(line) => String::from_utf8_lossy(&line).trim().to_owned(),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => bail!("the server hung after {:?}", lines.last()),
        };
        // After these the server would idle, or play a match that means nothing.
        let failures = ["npcgrid: error", "Can't find map", "ERROR:", "Fatal:"];
        ensure!(!failures.iter().any(|it| line.contains(it)), "the server says: {line}");
        lines.push(line);
    }
    let (status, last) = (server.0.wait()?, lines.last().map_or("", String::as_str));
    ensure!(status.success(), "the server ended with {status}, after {last:?}");
    Ok(lines)
}

/// Reads the kills and the final scores from the game's log.
fn judge(console: &[String], seed: i32) -> Result<Outcome> {
    ensure!(console.iter().any(|it| it == "npcgrid: ready"), "the server did not load the module");
    let (mut scores, mut deaths) = ([None; BOTS], [0.0; BOTS]);
    let slot = |word: &str| word.parse().ok().filter(|&slot: &usize| slot < BOTS);
    for line in console {
        match Vec::from_iter(line.split_whitespace())[..] {
            ["Kill:", _, victim, ..] => slot(victim).into_iter().for_each(|it| deaths[it] += 1.0),
            ["score:", score, "ping:", _, "client:", client, ..] => {
                slot(client).into_iter().for_each(|it| scores[it] = score.parse::<f64>().ok());
            }
            _ => {}
        }
    }
    let scores = Vec::from_iter(scores.into_iter().flatten());
    ensure!(scores.len() == BOTS, "the game gave scores for {} of {BOTS} bots", scores.len());
    let mean = |values: &[f64], side: bool| {
        let slots = (0..BOTS).filter(|&slot| is_steered(slot, seed) == side);
        slots.map(|slot| values[slot]).sum::<f64>() / (BOTS / 2) as f64
    };
    Ok(Outcome {
        steered_score: mean(&scores, true),
        stock_score: mean(&scores, false),
        steered_deaths: mean(&deaths, true),
        stock_deaths: mean(&deaths, false),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn console(scores: &[i32]) -> Vec<String> {
        let kill = "Kill: 1022 4 22: <world> killed bot4 by MOD_LAVA";
        let scores = scores.iter().enumerate().rev();
        let scores =
            scores.map(|(it, score)| format!("score: {score}  ping: 0  client: {it} bot{it}"));
        ["npcgrid: ready", kill, kill, kill].map(String::from).into_iter().chain(scores).collect()
    }

    #[test]
    fn the_slots_that_are_steered_are_those_that_are_scored_as_steered_and_they_swap() {
        let point = Point { map: "flat".into(), mode: Mode::NearFar, round_trip: Some(1.0) };
        let script =
            |seed| Game { point: &point, seed, minutes: 1, settings: String::new() }.script();
        let outcome = |seed| judge(&console(&[10, 1, 20, -3, 30, 8]), seed).unwrap();
        assert!(script(2).contains("npcgrid_bots \"bot0,bot2,bot4\""));
        let (steered_score, stock_score, steered_deaths, stock_deaths) = (20.0, 2.0, 1.0, 0.0);
        assert_eq!(
            outcome(2),
            Outcome { steered_score, stock_score, steered_deaths, stock_deaths }
        );
        assert!(script(3).contains("npcgrid_bots \"bot1,bot3,bot5\""));
        assert_eq!((outcome(3).steered_score, outcome(3).stock_deaths), (2.0, 1.0));
    }

    #[test]
    fn a_match_without_the_module_or_without_all_its_bots_does_not_count() {
        let error = |console: &[String]| judge(console, 1).unwrap_err().to_string();
        assert_eq!(error(&console(&[1; 6])[1..]), "the server did not load the module");
        assert_eq!(error(&console(&[1; 5])), "the game gave scores for 5 of 6 bots");
    }
}
