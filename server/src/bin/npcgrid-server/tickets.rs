//! `npcgrid-server invite`, `tickets`, `revoke`, `ban` and `unban`.

use std::io::{self, BufWriter, Write, stdout};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use npcgrid::internal::check_terms;
use npcgrid::{DEFAULT_STATE_DIR, Invite, JoinUrl, StateDir, TicketStatus};
use npcgrid_protocol::url::{Address, UrlParts};
use serde_json::json;

use crate::api::stored_ticket;
use crate::flags::lifetime;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mints a ticket, and prints the secret URL with which workers join
    Invite(Terms),
    /// Lists the tickets
    Tickets(Listing),
    /// Ends tickets for good, and disconnects their workers
    Revoke(Choice),
    /// Bans tickets, and disconnects their workers
    Ban(Choice),
    /// Lifts the ban on tickets
    Unban(Choice),
}

#[derive(clap::Args)]
pub struct Terms {
    /// Who it is for
    name: String,
    /// Use its workers' advice without a second opinion
    #[arg(long)]
    trusted: bool,
    /// End it after this long [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = lifetime, allow_negative_numbers = true)]
    expires_in: Option<Duration>,
    /// The game's id for the player who will run the worker
    #[arg(long, value_name = "ID")]
    player: Option<u64>,
    /// The address to put in the URL [default: the last server's, or 127.0.0.1:4433]
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::parse_public)]
    address: Option<Address>,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
pub struct Listing {
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
pub struct Choice {
    /// A ticket's id or join URL, or a name for every ticket that has it
    which: String,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
struct Folder {
    /// The folder of the server's key, tickets and bans
    #[arg(long, value_name = "DIR", default_value = DEFAULT_STATE_DIR)]
    state_dir: PathBuf,
}

impl Folder {
    /// A misspelt path must not pass for a server with no tickets.
    fn open_existing(&self) -> Result<StateDir> {
        let path = &self.state_dir;
        let exists = path.try_exists().with_context(|| path.display().to_string())?;
        ensure!(exists, "there is no state folder at {}; name it with --state-dir", path.display());
        Ok(StateDir::open(path)?)
    }
}

pub fn run(command: &Command) -> Result<()> {
    let (done, count) = match command {
        Command::Invite(terms) => return invite(terms),
        Command::Tickets(listing) => return list(listing),
        Command::Revoke(it) => ("revoked", it.folder.open_existing()?.revoke(&it.which)?),
        Command::Ban(it) => ("banned", it.folder.open_existing()?.ban(&it.which)?),
        Command::Unban(it) => ("unbanned", it.folder.open_existing()?.unban(&it.which)?),
    };
    Ok(writeln!(stdout(), "{done} {count} ticket{}", if count == 1 { "" } else { "s" })?)
}

fn invite(terms: &Terms) -> Result<()> {
    let mut invite = Invite::new(&terms.name).trusted(terms.trusted);
    if let Some(lifetime) = terms.expires_in {
        invite = invite.expires_in(lifetime);
    }
    if let Some(player) = terms.player {
        invite = invite.player(player);
    }
    // Opening the folder creates it, which a refusal must not.
    check_terms(&invite)?;
    let state = StateDir::open(&terms.folder.state_dir)?;
    let mut url = state.invite(invite)?;
    if let Some(address) = &terms.address {
        url = JoinUrl::new(address.clone(), url.certificate(), url.ticket());
    }
    // Nobody could ever use a ticket whose URL was lost.
    let printed = writeln!(stdout(), "{url}").inspect_err(|_| drop(state.revoke(&url.ticket_id())));
    printed.context("cannot print the URL")
}

fn list(listing: &Listing) -> Result<()> {
    let tickets = listing.folder.open_existing()?.tickets()?;
    let mut output = BufWriter::new(stdout().lock());
    let write = if listing.json { write_json } else { write_table };
    match write(&mut output, &tickets).and_then(|()| output.flush()) {
        // As in `npcgrid-server tickets | head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn write_json(output: &mut dyn Write, tickets: &[TicketStatus]) -> io::Result<()> {
    writeln!(output, "{}", json!({ "tickets": Vec::from_iter(tickets.iter().map(stored_ticket)) }))
}

fn write_table(output: &mut dyn Write, tickets: &[TicketStatus]) -> io::Result<()> {
    let players = tickets.iter().filter_map(|ticket| ticket.player);
    let width = players.max().unwrap_or(0).to_string().len().max("PLAYER".len());
    let mut row = |[id, state, trusted, expires, player, name]: [&str; 6]| {
        writeln!(output, "{id:16}  {state:6}  {trusted:7}  {expires:11}  {player:width$}  {name}")
    };
    row(["ID", "STATE", "TRUSTED", "EXPIRES", "PLAYER", "NAME"])?;
    let now = SystemTime::now();
    tickets.iter().try_for_each(|ticket| {
        let left = ticket.expires.map(|time| time.duration_since(now).unwrap_or_default());
        row([
            &ticket.id,
            if ticket.banned { "banned" } else { "valid" },
            if ticket.trusted { "yes" } else { "no" },
            &left.map_or("never".into(), roughly_in),
            &ticket.player.map_or("-".into(), |id| id.to_string()),
            &ticket.name,
        ])
    })
}

/// In the largest unit of which there are at least two.
fn roughly_in(time: Duration) -> String {
    let (seconds, units) = (time.as_secs(), [(86_400, "d"), (3600, "h"), (60, "min")]);
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("in {} {unit}", (seconds + size / 2) / size)
}
