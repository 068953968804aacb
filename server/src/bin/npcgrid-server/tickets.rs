//! `npcgrid-server invite`, `tickets`, `revoke`, `ban` and `unban`.

use std::io::{self, BufWriter, Write, stderr, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use npcgrid::{DEFAULT_STATE_DIR, Invite, JoinUrl, StateDir, StateError, TicketPage};
use npcgrid_protocol::url::{Address, UrlParts};
use npcgrid_runtime::tools::check_terms;
use serde_json::json;

use crate::api::{StoredTicket, ticket_query};
use crate::flags::lifetime;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mints a ticket, and prints the secret URL with which workers join
    Invite(InviteArguments),
    /// Lists the valid tickets and all bans
    Tickets(ListArguments),
    /// Ends tickets for good, and disconnects their workers. A ban on them stays
    Revoke(Selection),
    /// Bans tickets and their players, and disconnects their workers
    Ban(Selection),
    /// Lifts the ban on tickets and their players
    Unban(Selection),
}

#[derive(clap::Args)]
pub struct InviteArguments {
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
pub struct ListArguments {
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    /// Only the tickets of this player
    #[arg(long, value_name = "ID")]
    player: Option<u64>,
    /// Only the tickets minted after the one with this id
    #[arg(long, value_name = "ID")]
    after: Option<String>,
    /// At most so many
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Args)]
pub struct Selection {
    /// A ticket's id, or a name for every ticket that has it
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
    fn open_existing(&self) -> Result<StateDir> {
        match StateDir::open_existing(&self.state_dir) {
            Err(error @ StateError::Missing(_)) => bail!("{error}; name it with --state-dir"),
            opened => Ok(opened?),
        }
    }

    fn open_or_make(&self) -> Result<StateDir> {
        match StateDir::open_existing(&self.state_dir) {
            Err(error @ StateError::Missing(_)) => {
                writeln!(
                    stderr(),
                    "note: {error}, so one is being made, with a new key. This URL will work only \
                     with a server that runs on it; to use another, name it with --state-dir"
                )?;
                Ok(StateDir::open(&self.state_dir)?)
            }
            opened => Ok(opened?),
        }
    }
}

pub fn run(command: &Command) -> Result<()> {
    let (done, count) = match command {
        Command::Invite(arguments) => return invite(arguments),
        Command::Tickets(arguments) => return list(arguments),
        Command::Revoke(it) => ("revoked", it.folder.open_existing()?.revoke(&it.which)?),
        Command::Ban(it) => ("banned", it.folder.open_existing()?.ban(&it.which)?),
        Command::Unban(it) => ("unbanned", it.folder.open_existing()?.unban(&it.which)?),
    };
    Ok(writeln!(stdout(), "{done} {count} ticket{}", if count == 1 { "" } else { "s" })?)
}

fn invite(arguments: &InviteArguments) -> Result<()> {
    let mut invite = Invite::new(&arguments.name).trusted(arguments.trusted);
    if let Some(lifetime) = arguments.expires_in {
        invite = invite.expires_in(lifetime);
    }
    if let Some(player) = arguments.player {
        invite = invite.player(player);
    }
    // Opening the folder creates it, which a refusal must not.
    check_terms(&invite)?;
    let state = arguments.folder.open_or_make()?;
    let mut url = state.invite(invite)?;
    if let Some(address) = &arguments.address {
        url = JoinUrl::new(address.clone(), url.certificate(), url.ticket());
    }
    // Nobody could ever use a ticket whose URL was lost.
    let printed = writeln!(stdout(), "{url}").inspect_err(|_| drop(state.revoke(&url.ticket_id())));
    printed.context("cannot print the URL")
}

fn list(arguments: &ListArguments) -> Result<()> {
    let query = ticket_query(arguments.player, arguments.after.clone(), arguments.limit);
    let page = arguments.folder.open_existing()?.find_tickets(&query)?;
    let mut output = BufWriter::new(stdout().lock());
    let write = if arguments.json { write_json } else { write_table };
    match write(&mut output, &page).and_then(|()| output.flush()) {
        // As in `npcgrid-server tickets | head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// It is all ASCII, so that no name can send escape sequences to a terminal.
fn write_json(output: &mut dyn Write, page: &TicketPage) -> io::Result<()> {
    let tickets = Vec::from_iter(page.tickets.iter().map(StoredTicket::from));
    for unit in json!({"tickets": tickets, "next": page.next}).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => output.write_all(&[byte])?,
            _ => write!(output, "\\u{unit:04x}")?,
        }
    }
    writeln!(output)
}

fn write_table(output: &mut dyn Write, TicketPage { tickets, .. }: &TicketPage) -> io::Result<()> {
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
            &if ticket.ended { "ended".into() } else { left.map_or("never".into(), roughly_in) },
            &ticket.player.map_or("-".into(), |id| id.to_string()),
            &printable(&ticket.name),
        ])
    })
}

/// With escapes for control and direction characters, and other invisible ones.
fn printable(name: &str) -> String {
    name.escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
}

/// In the largest unit of which there are at least two.
fn roughly_in(time: Duration) -> String {
    let (seconds, units) = (time.as_secs(), [(86_400, "d"), (3600, "h"), (60, "min")]);
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("in {} {unit}", (seconds + size / 2) / size)
}
