//! The `npcgrid` command on the server's console.

use std::error::Error;

use npcgrid::{Invite, Server, SourceCounts, TicketError};

use crate::client::{self, PlayerError};
use crate::engine::Engine;
use crate::host::Host;
use crate::invitation;
use crate::options::Advisers;

const USAGE: &str =
    "the commands are status, reload, invite NAME [PLAYER], revoke NAME, ban NAME and unban NAME";

type Reply = Result<Vec<String>, Box<dyn Error>>;

/// Whether the command that the console is running is this module's.
pub fn is_addressed(engine: Engine) -> bool {
    engine.argument(0).eq_ignore_ascii_case("npcgrid")
}

pub fn obey(host: &mut Host) {
    let engine = host.engine;
    let words = [1, 2, 3, 4].map(|index| engine.argument(index));
    let verb = words[0].to_ascii_lowercase();
    let arguments = Vec::from_iter(words[1..].iter().map(String::as_str));
    let count = arguments.iter().rposition(|word| !word.is_empty()).map_or(0, |last| last + 1);
    if verb == "reload" && count == 0 {
        return host.configure();
    }
    match answer(host, &verb, &arguments[..count]) {
        Ok(lines) => lines.iter().for_each(|line| engine.say(line)),
        Err(error) => engine.say(format_args!("error: {error}")),
    }
}

fn answer(host: &mut Host, verb: &str, arguments: &[&str]) -> Reply {
    let steering = host.steering.as_mut();
    let (squad, advisers) =
        steering.ok_or("it is not running; mend the error above, then `npcgrid reload`")?;
    let server = &mut squad.server;
    Ok(match (verb, arguments) {
        ("status", []) => status(server),
        ("invite", &[name]) => invite(host.engine, server, advisers, name, None)?,
        ("invite", &[name, who]) => invite(host.engine, server, advisers, name, Some(who))?,
        ("revoke", [name]) => vec![format!("tickets revoked: {}", server.revoke(name)?)],
        ("ban", [name]) => vec![format!("tickets banned: {}", server.ban(name)?)],
        ("unban", [name]) => vec![format!("tickets unbanned: {}", server.unban(name)?)],
        _ => return Err(USAGE.into()),
    })
}

fn invite(
    engine: Engine,
    server: &mut Server,
    advisers: &Advisers,
    name: &str,
    who: Option<&str>,
) -> Reply {
    let Advisers::Workers { state, .. } = advisers else {
        return Err(TicketError::NotListening.into());
    };
    let clients = client::connected(engine);
    let player = match who {
        Some(who) => Some(client::find_player(&clients, who)?),
        None => match client::find_named(&clients, name) {
            Err(PlayerError::Unknown(_)) => None,
            found => Some(found?),
        },
    };
    let terms = player.into_iter().fold(Invite::new(name), Invite::player);
    let file = invitation::mint(server, state, terms)?;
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
