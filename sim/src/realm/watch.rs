//! One subworld in the dashboard, at a pace that the eye can follow.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use npcgrid::{Monitor, Server};
use npcgrid_runtime::observe::refresh_watch;

use super::Shard;
use crate::game::network::serve_at;

/// One above the demo's.
const USUAL_PORT: u16 = 8082;
/// How often a page is answered between the realm's seconds.
const ATTENTION: Duration = Duration::from_millis(40);

#[derive(Debug)]
pub(super) struct Watch {
    subworld: u32,
    /// On the rank that plays the subworld.
    monitor: Option<Monitor>,
    /// The real time that a second takes.
    pace: Duration,
    due: Instant,
}

impl Watch {
    pub fn start(
        shard: &mut Shard,
        subworld: u32,
        address: Option<SocketAddr>,
        speed: u32,
    ) -> Result<Self> {
        let serve =
            |server: &mut Server| serve_at(address, USUAL_PORT, |at| server.monitor(at, None));
        let monitor = shard.server(subworld)?.map(serve).transpose()?;
        if let Some(address) = monitor.as_ref().map(Monitor::address) {
            _ = writeln!(
                io::stdout(),
                "  Watch     http://{address}/ shows subworld {subworld}, at {speed} times real time."
            );
        }
        Ok(Self { subworld, monitor, pace: Duration::from_secs(1) / speed, due: Instant::now() })
    }

    /// Waits until the next second is due.
    pub fn wait(&mut self, shard: &mut Shard) -> Result<()> {
        while let Some(left) = self.due.checked_duration_since(Instant::now()) {
            thread::sleep(left.min(ATTENTION));
            if self.monitor.is_some()
                && let Some(server) = shard.server(self.subworld)?
            {
                refresh_watch(server);
            }
        }
        self.due = Instant::now() + self.pace;
        Ok(())
    }
}
