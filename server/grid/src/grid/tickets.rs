//! Tickets coming and going.
//!
//! These calls are not told the time, so that any thread can make them. The jobs of workers that they
//! dismiss find others at the next [`Grid::handle_timeout`]. Each looks only at its own ticket's jobs
//! and votes.

use npcgrid_protocol::link::Dismissal;

use super::{Action, Grid, Reported};
use crate::TicketId;
use crate::ballot::Replica;
use crate::pool::Standing;

impl Grid {
    /// Makes a ticket for workers to join with.
    pub fn add_ticket(&mut self, name: &str, trusted: bool) -> TicketId {
        self.pool.add_ticket(name, if trusted { Standing::Trusted } else { Standing::Ordinary })
    }

    /// Makes a ticket for someone who came without one. It begins on [probation](crate::PROBATION).
    pub fn add_guest(&mut self, name: &str) -> TicketId {
        self.pool.add_ticket(name, Standing::Probation)
    }

    /// Says which player holds a new ticket, whose workers are then kept from jobs that show them
    /// or the ground near them.
    pub fn set_player(&mut self, ticket: TicketId, player: Option<u64>) {
        self.pool.set_player(ticket, player);
    }

    /// Lets nobody join with a ticket again, and tells its workers `why`. Its votes decide no more
    /// jobs. Until it is [removed](Self::remove_ticket) they can still convict it, and a ban still
    /// revokes its advice.
    pub fn end_ticket(&mut self, ticket: TicketId, why: Dismissal) {
        self.dismiss(ticket, why);
        self.revise_replicas(ticket, Replica::retire);
        self.pool.end_ticket(ticket);
    }

    /// Forgets a ticket, and tells its workers `why`. Since it can then no longer be banned, its
    /// votes are void and its advice is revoked.
    pub fn remove_ticket(&mut self, ticket: TicketId, why: Dismissal) {
        self.disown(ticket, why);
        self.pool.remove_ticket(ticket);
    }

    /// Bans a ticket, which voids its votes, revokes its advice and dismisses its workers; or lifts
    /// its ban.
    pub fn set_banned(&mut self, ticket: TicketId, banned: bool) {
        self.pool.set_banned(ticket, banned);
        if banned {
            self.disown(ticket, Dismissal::Banned);
        }
    }

    /// Whether [`take_convictions`](Self::take_convictions) has any.
    pub fn has_convictions(&self) -> bool {
        !self.convictions.is_empty()
    }

    /// The tickets that the referee has banned since the last call, for a driver that stores bans.
    pub fn take_convictions(&mut self) -> Vec<TicketId> {
        std::mem::take(&mut self.convictions)
    }

    /// How many workers each ticket has, if it has any.
    pub fn workers_by_ticket(&self) -> impl Iterator<Item = (TicketId, usize)> {
        self.pool.workers_by_ticket()
    }

    fn dismiss(&mut self, ticket: TicketId, why: Dismissal) {
        let workers = self.pool.evict(ticket);
        self.actions.extend(workers.into_iter().map(|worker| Action::Dismiss(worker, why)));
    }

    fn disown(&mut self, ticket: TicketId, why: Dismissal) {
        self.dismiss(ticket, why);
        self.revise_replicas(ticket, Replica::void);
        for id in self.vouchers.take(ticket) {
            self.jobs.entry(id).and_modify(|open| open.reported = Reported::NoAdvice);
            self.tell_revoked(id);
        }
    }
}
