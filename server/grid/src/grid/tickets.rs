//! Tickets coming and going.
//!
//! These calls are not told the time, so that any thread can make them. The jobs of workers that they
//! dismiss find others at the next [`Grid::handle_timeout`].

use npcgrid_protocol::Outcome;
use npcgrid_protocol::link::Dismissal;

use super::{Action, Grid, Told};
use crate::TicketId;
use crate::roster::Standing;

impl Grid {
    /// Makes a ticket for workers to join with.
    pub fn add_ticket(&mut self, name: &str, trusted: bool) -> TicketId {
        self.roster.add_ticket(name, if trusted { Standing::Trusted } else { Standing::Ordinary })
    }

    /// Makes a ticket for someone who came without one. It begins on [probation](crate::PROBATION).
    pub fn add_guest(&mut self, name: &str) -> TicketId {
        self.roster.add_ticket(name, Standing::Probation)
    }

    /// Says which player holds a new ticket, whose workers are then kept from jobs that show them.
    pub fn set_player(&mut self, ticket: TicketId, player: Option<u64>) {
        self.roster.set_player(ticket, player);
    }

    /// Lets nobody join with a ticket again, voids its votes in undecided jobs, and tells its
    /// workers `why`. Until it is [removed](Self::remove_ticket) it can still be banned.
    pub fn end_ticket(&mut self, ticket: TicketId, why: Dismissal) {
        self.evict(ticket, why);
        self.roster.end_ticket(ticket);
    }

    /// Forgets a ticket, voids its votes, and tells its workers `why`.
    pub fn remove_ticket(&mut self, ticket: TicketId, why: Dismissal) {
        self.evict(ticket, why);
        self.roster.remove_ticket(ticket);
    }

    /// Bans a ticket, which voids its votes, revokes its advice and dismisses its workers; or lifts
    /// its ban.
    pub fn set_banned(&mut self, ticket: TicketId, banned: bool) {
        self.roster.set_banned(ticket, banned);
        if banned {
            self.evict(ticket, Dismissal::Banned);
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
        self.roster.workers_by_ticket()
    }

    fn evict(&mut self, ticket: TicketId, why: Dismissal) {
        // A ticket that was never used has no votes to search every job for.
        let Some(workers) = self.roster.evict(ticket) else { return };
        self.actions.extend(workers.into_iter().map(|worker| Action::Dismiss(worker, why)));
        self.strike_out(|replica| replica.ticket == ticket);
        if why == Dismissal::Banned {
            for id in self.vouchers.take(ticket) {
                self.jobs.entry(id).and_modify(|open| open.told = Told::NoAdvice);
                self.tell(Outcome::Revoked { id });
            }
        }
    }
}
