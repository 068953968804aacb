//! `npcgrid-server replay`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use npcgrid::{Difference, Monitor, Replay, ReplayedTick};
use npcgrid_runtime::http;
use npcgrid_runtime::observe::{refresh_watch, server_of, watch};
use serde_json::{Value, json};

use crate::api::{NamedPrediction, order_json};
use crate::flags::seconds;
use crate::game::REFRESH_PERIOD;
use crate::token;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A file that `run --record` or `Server::record` made
    file: PathBuf,
    /// Prints this NPC's order and the reasons for it, as a line of JSON for each tick
    #[arg(long, value_name = "ID")]
    npc: Option<u64>,
    /// Prints each new prediction for this player, as a line of JSON
    #[arg(long, value_name = "ID", conflicts_with = "npc")]
    player: Option<u64>,
    /// The game time from which ticks are shown
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    from: Duration,
    /// The game time at which to stop [default: the end]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    to: Option<Duration>,
    /// Plays in real time on a dashboard at this TCP address, and holds the last tick until stopped
    #[arg(long, value_name = "ADDR")]
    http: Option<SocketAddr>,
    /// How many times faster than real time the dashboard plays, from 0.01 to 100
    #[arg(long, value_name = "N", requires = "http", value_parser = speed, default_value = "1")]
    speed: f64,
    #[command(flatten)]
    tokens: token::Arguments,
}

/// What has been played so far.
#[derive(Default)]
struct Totals {
    ticks: u64,
    game_time: Duration,
    differing_ticks: u64,
    first_difference: Option<String>,
    lines_shown: u64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.to.is_none_or(|to| to >= arguments.from), "--to is earlier than --from");
    let mut replay = Replay::open(&arguments.file)?;
    let monitor = arguments.http.map(|address| serve(&mut replay, address, &arguments.tokens));
    let monitor = monitor.transpose()?;
    let result = match play(&mut replay, arguments) {
        // A reader that has seen enough, such as `head`, is no failure.
        Err(error) if is_broken_pipe(&error) => return Ok(()),
        totals => totals?.report(&replay, arguments),
    };
    if monitor.is_none() {
        return result;
    }
    if let Err(error) = result {
        eprintln!("{error}");
    }
    eprintln!("Holding the last tick. Ctrl-C stops.");
    loop {
        wait(&mut replay, Instant::now() + REFRESH_PERIOD);
    }
}

fn serve(replay: &mut Replay, address: SocketAddr, tokens: &token::Arguments) -> Result<Monitor> {
    let routes = http::routes(watch(server_of(replay)));
    let monitor = http::serve(routes, address, tokens.find(address, None)?)?;
    if !token::show_link(&monitor) {
        eprintln!("The dashboard is at http://{}/", monitor.address());
    }
    Ok(monitor)
}

fn play(replay: &mut Replay, arguments: &Arguments) -> Result<Totals> {
    let (mut totals, mut shown_since) = (Totals::default(), None);
    while arguments.to.is_none_or(|to| totals.game_time <= to)
        && let Some(tick) = replay.next_tick()?
    {
        totals.count(&tick, server_of(replay).move_names());
        if tick.time < arguments.from {
            continue;
        }
        let line = arguments.npc.and_then(|id| order_line(replay, &tick, id, &totals));
        if let Some(line) = line.or_else(|| prediction_line(replay, &tick, arguments.player?)) {
            writeln!(io::stdout(), "{line}")?;
            totals.lines_shown += 1;
        }
        if arguments.http.is_some() {
            let began = *shown_since.get_or_insert_with(Instant::now);
            wait(replay, began + (totals.game_time - arguments.from).div_f64(arguments.speed));
        }
    }
    Ok(totals)
}

fn wait(replay: &mut Replay, until: Instant) {
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        thread::sleep(left.min(REFRESH_PERIOD));
        refresh_watch(server_of(replay));
    }
}

fn order_line(replay: &mut Replay, tick: &ReplayedTick, id: u64, totals: &Totals) -> Option<Value> {
    let order = tick.orders.iter().find(|order| order.id == id)?;
    let mut line = json!({
        "tick": tick.number,
        "time": tick.time.as_secs_f64(),
        "order": order_json(order, server_of(replay).move_names()),
    });
    // Recorded advice is matched to jobs by number. After the first difference it may reach the
    // wrong jobs, and an inspection would mislead.
    if totals.first_difference.is_none() {
        line.as_object_mut()?.append(json!(replay.inspect(id)?).as_object_mut()?);
    }
    if let Some(difference) = tick.differences.iter().find(|difference| difference.id == id) {
        let moves = server_of(replay).move_names();
        line["recorded"] = json!(difference.recorded.map(|it| order_json(&it, moves)));
    }
    Some(line)
}

fn prediction_line(replay: &mut Replay, tick: &ReplayedTick, id: u64) -> Option<Value> {
    let prediction = tick.predictions.iter().find(|prediction| prediction.id == id)?;
    let prediction = NamedPrediction::new(prediction, server_of(replay));
    Some(json!({"tick": tick.number, "time": tick.time.as_secs_f64(), "prediction": prediction}))
}

impl Totals {
    fn count(&mut self, tick: &ReplayedTick, moves: &[String]) {
        self.ticks += 1;
        self.game_time = tick.time + Duration::from_secs_f64(tick.dt.abs());
        let (number, time) = (tick.number, tick.time.as_secs_f64());
        if let Some(&Difference { id, recorded, replayed, .. }) = tick.differences.first() {
            self.differing_ticks += 1;
            self.first_difference.get_or_insert_with(|| {
                let [recorded, replayed] = [recorded, replayed].map(|order| json!(order.map(|it| order_json(&it, moves))));
                format!("tick {number} at {time} s, where NPC {id} was told {recorded} and is now told {replayed}")
            });
        } else if let Some(id) = tick.differing_predictions.first() {
            self.differing_ticks += 1;
            self.first_difference.get_or_insert_with(|| {
                format!("tick {number} at {time} s, where player {id} has another prediction")
            });
        }
    }

    /// Standard output is kept for the lines of JSON.
    fn report(self, replay: &Replay, arguments: &Arguments) -> Result<()> {
        let (ticks, seconds) = (self.ticks, self.game_time.as_secs_f64());
        let author = replay.recorded_by();
        let ending = if replay.is_cut_short() { " The file is cut short there." } else { "" };
        eprintln!(
            "Played {ticks} ticks and {seconds} s, recorded by npcgrid {}.{ending}",
            author.escape_debug()
        );
        let differences = (self.first_difference)
            .map(|first| format!("{} ticks differ, first at {first}", self.differing_ticks));
        match differences {
            None => eprintln!("Every order is the recorded one."),
            Some(differences) if author == RELEASE => bail!(differences),
            Some(differences) => eprintln!(
                "{differences}.\nThat is no fault of the file: this is npcgrid {RELEASE}, and only \
                 the release that made a recording steers exactly as it did."
            ),
        }
        match (self.lines_shown, arguments.npc, arguments.player) {
            (0, Some(id), _) => bail!("no NPC had the id {id} in that time"),
            (0, _, Some(id)) => bail!("player {id} had no new prediction in that time"),
            _ => Ok(()),
        }
    }
}

pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}

fn speed(text: &str) -> Result<f64, &'static str> {
    let speed = text.parse().ok().filter(|speed| (0.01..=100.0).contains(speed));
    speed.ok_or("it must be a number from 0.01 to 100")
}
