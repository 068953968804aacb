//! How a simulated worker gets in: by the server's own admission, and into the worker's own session.

use std::net::Ipv4Addr;
use std::time::Duration;

use npcgrid_grid::{Arrival, Greeter, Grid, Site, TicketId, WorkerId};
use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::{self, Dismissal, Hello};
use npcgrid_protocol::url::Ticket;
use npcgrid_worker_runtime::module_cache::ModuleCache;
use npcgrid_worker_runtime::session::{Holdings, Session};

/// A worker as it asks to join.
#[derive(Debug)]
pub(crate) struct Applicant<'a> {
    /// Which machine it runs on. That gives it its address and its identity.
    pub machine: usize,
    pub ticket: TicketId,
    pub is_guest: bool,
    pub kinds: &'a [JobKind],
    pub round_trip: Duration,
}

impl Applicant<'_> {
    /// Exchanges the hello and the welcome in no time. The worker has one advisor, and no caps.
    pub fn join(
        self,
        now: Duration,
        greeter: &Greeter,
        grid: &mut Grid,
    ) -> Result<(WorkerId, Session), Dismissal> {
        let Self { machine, ticket, is_guest, kinds, round_trip } = self;
        let hello = greeter.handle_hello(Hello {
            // No secret is needed, since the ticket is known already.
            ticket: (!is_guest).then_some(Ticket::new([0; 16])),
            instance: (machine as u64).to_le_bytes(),
            kinds: kinds.to_vec(),
        })?;
        let site = Site::of(Ipv4Addr::from_bits(machine as u32).into());
        let worker = grid.handle_arrival(now, &Arrival { hello, ticket, site, round_trip })?;
        let holdings = Holdings { modules: ModuleCache::new(u64::MAX), ..Holdings::default() };
        let mut session = Session::new(now, kinds, 1, holdings);
        let welcome = link::encoded(&greeter.welcome());
        session.handle_welcome(&welcome).expect("the greeter wrote it");
        Ok((worker, session))
    }
}
