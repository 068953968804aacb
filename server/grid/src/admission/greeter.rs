//! What a hello must say, whoever's ticket it has.

use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::{Dismissal, Hello, Welcome};

/// Checks hellos, and has the welcome that answers them.
#[derive(Debug, Clone)]
pub struct Greeter {
    /// The server's job kinds.
    pub kinds: Vec<JobKind>,
    /// Whether workers may join without a ticket.
    pub admits_guests: bool,
}

impl Greeter {
    /// Returns the hello with only the kinds that both sides have, or why the worker must go.
    ///
    /// A worker may lack a kind. One that has another version of a kind is of another release.
    pub fn handle_hello(&self, mut hello: Hello) -> Result<Hello, Dismissal> {
        hello.kinds.retain(|kind| self.kinds.iter().any(|own| own.id == kind.id));
        if hello.kinds.is_empty() || hello.kinds.iter().any(|kind| !self.kinds.contains(kind)) {
            return Err(Dismissal::WrongVersion);
        }
        if hello.ticket.is_none() && !self.admits_guests {
            return Err(Dismissal::NeedsTicket);
        }
        Ok(hello)
    }

    /// What a worker is sent once it has been let in.
    pub fn welcome(&self) -> Welcome {
        Welcome { kinds: self.kinds.clone() }
    }
}
