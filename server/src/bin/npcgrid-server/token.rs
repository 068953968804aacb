//! Finds the HTTP tokens. None is ever an argument, which every user of the machine could read.

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use encoding_rs::UTF_8;
use npcgrid::{Access, DEFAULT_STATE_DIR, Monitor, StateDir};
use npcgrid_runtime::http::{Tokens, check_token};

const VARIABLE: &str = "NPCGRID_TOKEN";
const READ_VARIABLE: &str = "NPCGRID_READ_TOKEN";
/// Well over the longest token, so that one which is cut off here is still refused.
const MAX_FILE_BYTES: u64 = 4096;

#[derive(clap::Args)]
#[group(id = "tokens")]
pub struct Arguments {
    /// A file that holds the HTTP token. Without it or NPCGRID_TOKEN, the token is kept in `token`
    /// in the state folder
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A file that holds the read-only token, for the dashboard and the metrics. Without it or
    /// NPCGRID_READ_TOKEN, that is kept in `read-token` in the state folder
    #[arg(long, value_name = "FILE")]
    read_token_file: Option<PathBuf>,
    /// Lets every user of this machine in, and anyone behind a proxy on it. For loopback only
    #[arg(long, conflicts_with_all = ["token_file", "read_token_file"])]
    no_token: bool,
    /// The folder that keeps the server's key, tokens, tickets and bans
    #[arg(long, value_name = "DIR", default_value = DEFAULT_STATE_DIR)]
    pub state_dir: PathBuf,
}

impl Arguments {
    /// The tokens for a port at `address`. Those that are not given come from the state folder.
    ///
    /// A program that has no `state` open for its workers makes none for the read-only token alone.
    pub fn find(&self, address: SocketAddr, state: Option<&StateDir>) -> anyhow::Result<Tokens> {
        let full = read(self.token_file.as_deref(), VARIABLE)?;
        let read_only = read(self.read_token_file.as_deref(), READ_VARIABLE)?;
        if self.no_token {
            let is_loopback = address.ip().to_canonical().is_loopback();
            ensure!(is_loopback, "--no-token is for loopback only, which {address} is not");
            let is_given = full.is_some() || read_only.is_some();
            ensure!(!is_given, "--no-token cannot be used with {VARIABLE} or {READ_VARIABLE} set");
            return Ok(Tokens::default());
        }
        let needs_folder = state.is_none() && full.is_none();
        let opened = needs_folder.then(|| StateDir::open(&self.state_dir)).transpose()?;
        let or_kept = |given: Option<String>, access, file: &str| {
            let (None, Some(state)) = (&given, state.or(opened.as_ref())) else { return Ok(given) };
            let token = state.token(access)?;
            check_token(&token).with_context(|| format!("the state folder's `{file}`"))?;
            tracing::info!(file = ?self.state_dir.join(file), "keeping an HTTP token");
            anyhow::Ok(Some(token))
        };
        let full = or_kept(full, Access::Full, "token")?;
        let read_only = or_kept(read_only, Access::ReadOnly, "read-token")?;
        ensure!(full != read_only, "the read-only token must differ from the full one");
        Ok(Tokens { full, read_only })
    }
}

/// Prints the dashboard's link for a person at a terminal, and tells whether there was one. It
/// holds the read-only token, so it goes to no file or pipe.
pub fn show_link(port: &Monitor) -> bool {
    let show = |to: &mut dyn Write| writeln!(to, "The dashboard is at {}", port.link()).is_ok();
    io::stderr().is_terminal() && show(&mut io::stderr())
        || io::stdout().is_terminal() && show(&mut io::stdout())
}

/// The token in `file`, or else in `variable`.
fn read(file: Option<&Path>, variable: &str) -> anyhow::Result<Option<String>> {
    let bytes = match (file, env::var_os(variable)) {
        (Some(path), _) => {
            let mut bytes = Vec::new();
            File::open(path)
                .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
                .with_context(|| format!("{}: cannot read the token", path.display()))?;
            bytes
        }
        (None, Some(value)) => value.into_encoded_bytes(),
        (None, None) => return Ok(None),
    };
    let token = UTF_8.decode(&bytes).0.trim().to_owned();
    let source = || file.map_or(variable.to_owned(), |path| path.display().to_string());
    check_token(&token).with_context(source)?;
    Ok(Some(token))
}
