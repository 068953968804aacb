//! The `npcgrid` command on the server's console.

use std::path::Path;

use npcgrid::{Invite, Server, SourceCounts, TicketError, TicketHandle};

use crate::background::{Reply, lines_of};
use crate::client::{self, PlayerError};
use crate::engine::Engine;
use crate::host::Host;
use crate::invitation;
use crate::options::Driver;

const USAGE: &str =
    "the commands are status, reload, invite NAME [PLAYER], revoke NAME, ban NAME and unban NAME";

/// `rcon` shows only what a command prints at once.
const STARTED: &str = "started; the reply follows on the console, and in `npcgrid status`";

/// Whether the command that the console is running is this module's.
pub fn is_addressed(engine: Engine) -> bool {
    engine.argument(0).eq_ignore_ascii_case("npcgrid")
}

pub fn execute(host: &mut Host) {
    let engine = host.engine;
    let words = [1, 2, 3, 4].map(|index| engine.argument(index));
    let verb = words[0].to_ascii_lowercase();
    let arguments = Vec::from_iter(words[1..].iter().map(String::as_str));
    let count = arguments.iter().rposition(|word| !word.is_empty()).map_or(0, |last| last + 1);
    if verb == "reload" && count == 0 {
        return host.configure();
    }
    let reply = answer(host, &verb, &arguments[..count]);
    lines_of(reply).iter().for_each(|line| engine.say(line));
}

fn answer(host: &mut Host, verb: &str, arguments: &[&str]) -> Reply {
    let steering = host.steering.as_ref();
    let (bots, driver) =
        steering.ok_or("it is not running; mend the error above, then `npcgrid reload`")?;
    let tickets = bots.server.ticket_handle();
    match (verb, arguments) {
        ("status", []) => {
            let mut lines = status(&bots.server);
            let waiting = host.background.waiting();
            lines.extend((waiting > 0).then(|| format!("ticket commands under way: {waiting}")));
            lines.extend(host.last_reply.iter().map(|line| format!("last reply: {line}")));
            return Ok(lines);
        }
        ("invite", &[name] | &[name, _]) => {
            let Driver::Listen { state, .. } = driver else {
                return Err(TicketError::NotListening.into());
            };
            // The engine answers on this thread alone, and the player may be gone by a later frame.
            let player = player_for(host.engine, name, arguments.get(1).copied())?;
            let (state, name) = (state.clone(), name.to_owned());
            host.background.start(move || invite(&tickets, &state, &name, player))?;
        }
        (_, &[name]) => {
            let (change, done): (fn(&TicketHandle, &str) -> _, _) = match verb {
                "revoke" => (TicketHandle::revoke, "revoked"),
                "ban" => (TicketHandle::ban, "banned"),
                "unban" => (TicketHandle::unban, "unbanned"),
                _ => return Err(USAGE.into()),
            };
            let name = name.to_owned();
            let job = move || Ok(vec![format!("tickets {done}: {}", change(&tickets, &name)?)]);
            host.background.start(job)?;
        }
        _ => return Err(USAGE.into()),
    }
    Ok(vec![STARTED.into()])
}

/// The player whom `who` stands for, or else any who has the ticket's `name`.
fn player_for(engine: Engine, name: &str, who: Option<&str>) -> Result<Option<u64>, PlayerError> {
    let clients = client::connected(engine);
    match who {
        Some(who) => client::find_player(&clients, who).map(Some),
        None => match client::find_named(&clients, name) {
            Err(PlayerError::Unknown(_)) => Ok(None),
            found => found.map(Some),
        },
    }
}

fn invite(tickets: &TicketHandle, state: &Path, name: &str, player: Option<u64>) -> Reply {
    let terms = player.into_iter().fold(Invite::new(name), Invite::player);
    let file = invitation::mint(tickets, state, terms)?;
    Ok(vec![
        player.map_or_else(
            || "the ticket names no player; for one who plays here, use invite NAME PLAYER".into(),
            |id| format!("the ticket names the player {id}"),
        ),
        format!("its secret URL is in {}", file.display()),
        "hand that file over in private, for npcgrid-worker --url-file FILE".into(),
    ])
}

fn status(server: &Server) -> Vec<String> {
    let (activity, status) = (server.activity(), server.status());
    let SourceCounts { worker, local, fallback, .. } = activity.steered;
    let mut lines = vec![
        format!("bots steered now: {}", activity.npcs),
        format!("orders so far: {worker} worker, {local} local, {fallback} fallback"),
    ];
    lines.extend(status.workers.iter().map(|it| format!("worker {}: {}", it.name, it.state)));
    lines.extend(status.hindrance.map(|hindrance| format!("not offloading: {hindrance}")));
    lines
}
