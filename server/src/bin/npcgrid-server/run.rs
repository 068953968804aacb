//! `npcgrid-server run`.

use std::net::SocketAddr;
use std::path::PathBuf;

use npcgrid::{Server, Settings};

use crate::logging;

#[derive(clap::Args)]
pub struct Arguments {
    /// The settings file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The UDP address at which workers join
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,
    /// The TCP address of the API, the dashboard and the metrics
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    http: SocketAddr,
    #[command(flatten)]
    logging: logging::Arguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    logging::start(&arguments.logging);
    let settings = arguments.config.as_ref().map_or(Settings::from_toml(""), Settings::load)?;
    let mut server = Server::listen(&settings, arguments.listen)?;
    let monitor = server.monitor(arguments.http, None)?;
    tracing::info!(address = %monitor.address(), "serving HTTP");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(tokio::signal::ctrl_c())?)
}
