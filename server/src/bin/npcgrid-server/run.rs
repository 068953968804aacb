//! `npcgrid-server run`.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf, is_separator};
use std::time::Duration;

use anyhow::Context;
use npcgrid::{DEFAULT_LISTEN_ADDRESS, Level, LevelFile, Server, Settings, StateDir};
use npcgrid_runtime::http;
use npcgrid_runtime::observe::watch;

use crate::flags::seconds;
use crate::game::{Game, Handle};
use crate::signals::{Signal, Signals};
use crate::{api, logging, token};

#[derive(clap::Args)]
pub struct Arguments {
    /// The settings file, which SIGHUP reloads
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The level of layer 0: .map, .tmx, .obj, .gltf or .glb. Without one the world is open and unbounded
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The UDP address at which workers join
    #[arg(long, value_name = "ADDR", default_value_t = DEFAULT_LISTEN_ADDRESS)]
    listen: SocketAddr,
    /// The TCP address of the API, the dashboard and the metrics
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    http: SocketAddr,
    #[command(flatten)]
    tokens: token::Arguments,
    /// Computes advice within the tick, with no workers, so that equal input gives equal output
    #[arg(long)]
    lockstep: bool,
    /// In lockstep, the game time until advice takes effect [default: 0]
    #[arg(long, value_name = "SECONDS", requires = "lockstep")]
    #[arg(value_parser = seconds, allow_negative_numbers = true)]
    advice_delay: Option<Duration>,
    /// Records the game to a new file, which gets a number if the name is taken. A folder gets one
    /// that is named by the time
    #[arg(long, value_name = "PATH")]
    record: Option<PathBuf>,
    #[command(flatten)]
    logging: logging::Arguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    logging::start(&arguments.logging);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(serve(arguments))
}

async fn serve(arguments: &Arguments) -> anyhow::Result<()> {
    let signals = Signals::catch().context("cannot catch signals")?;
    let settings = arguments.config.as_ref().map_or(Settings::from_toml(""), Settings::load)?;
    let level = arguments.map.as_ref().map(|path| load_level(path, &settings)).transpose()?;
    let state = (!arguments.lockstep).then(|| StateDir::open(&arguments.tokens.state_dir));
    let state = state.transpose()?;
    let tokens = arguments.tokens.find(arguments.http, state.as_ref())?;
    let mut server = match &state {
        Some(state) => Server::listen_with(&settings, arguments.listen, state)?,
        None => Server::lockstep(&settings, arguments.advice_delay.unwrap_or_default()),
    };

    // The port opens before the recording, so that a failed start leaves no file. Requests for the
    // game wait until it has its map.
    let (handle, calls) = Handle::new(server.ticket_handle(), arguments.config.clone());
    let routes = api::routes(watch(&mut server), handle.clone());
    let port = http::serve(routes, arguments.http, tokens)?;
    if let Some(path) = &arguments.record {
        server.record(recording_file(path)?)?;
        tracing::info!(file = server.recording_path().map(tracing::field::debug), "recording");
    }
    // The server has its own copy, and this one would keep its first modules for ever.
    drop(settings);
    if let Some(level) = level {
        server.set_level(0, &level)?;
    }
    tracing::info!(address = %port.address(), "serving HTTP");
    token::show_link(&port);
    if arguments.config.is_none() {
        tracing::warn!("there is no --config, so there are no kinds to spawn");
    }

    let game = Game::new(server, handle.metrics.clone())?;
    let mut game = tokio::task::spawn_blocking(|| game.run(calls));
    let ended = tokio::select! {
        ended = &mut game => ended,
        () = handle_signals(signals, handle) => {
            tracing::info!("stopping");
            // The port's routes hold the last handles, and the game ends with those.
            drop(port);
            game.await
        }
    };
    Ok(ended.context("the game's thread failed")??)
}

fn load_level(path: &Path, settings: &Settings) -> anyhow::Result<Level> {
    let file = LevelFile::load(path, settings)?;
    file.warnings().iter().for_each(|warning| tracing::warn!(file = ?path, "{warning}"));
    Ok(file.bake()?)
}

/// Returns when the operator asks for a stop.
async fn handle_signals(mut signals: Signals, game: Handle) {
    while signals.next().await == Signal::Reload {
        // It logs its own outcome.
        _ = game.reload().await;
    }
}

fn recording_file(path: &Path) -> anyhow::Result<PathBuf> {
    if !path.is_dir() && !path.to_string_lossy().ends_with(is_separator) {
        return Ok(path.to_owned());
    }
    fs::create_dir_all(path).with_context(|| path.display().to_string())?;
    // Windows allows no colon in a name.
    Ok(path.join(logging::timestamp().replace(':', "") + ".npcrec"))
}
