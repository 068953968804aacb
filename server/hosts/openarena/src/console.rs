//! The `npcgrid` command on the server's console.

use std::error::Error;

use npcgrid::{Server, SourceCounts};

use crate::engine::Engine;
use crate::host::Host;

const USAGE: &str = "the commands are status, reload, invite NAME and revoke NAME";

/// Whether the command that the console is running is this module's.
pub fn is_addressed(engine: Engine) -> bool {
    engine.argument(0).eq_ignore_ascii_case("npcgrid")
}

pub fn obey(host: &mut Host) {
    let engine = host.engine;
    let [verb, name, extra] = [1, 2, 3].map(|index| engine.argument(index));
    let server = host.steering.as_mut().map(|(squad, _)| &mut squad.server);
    let server = server.ok_or("it is not running; mend the error above, then `npcgrid reload`");
    let reply = || -> Result<_, Box<dyn Error>> {
        Ok(match (verb.to_ascii_lowercase().as_str(), name.as_str(), extra.as_str()) {
            ("status", "", _) => Some(status(server?)),
            ("reload", "", _) => None,
            ("invite", name, "") if !name.is_empty() => {
                Some(vec![format!("npcgrid-worker {}", server?.invite(name)?)])
            }
            ("revoke", name, "") if !name.is_empty() => {
                Some(vec![format!("tickets revoked: {}", server?.revoke(name)?)])
            }
            _ => return Err(USAGE.into()),
        })
    };
    match reply() {
        Ok(Some(lines)) => lines.iter().for_each(|line| engine.say(line)),
        Ok(None) => host.configure(),
        Err(error) => engine.say(format_args!("error: {error}")),
    }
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
