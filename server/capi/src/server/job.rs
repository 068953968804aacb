//! What a game gives its own advisors.

use std::ffi::c_char;

use npcgrid::PlainJob;

use crate::error::Result;
use crate::memory::{list, text};

/// The game's own bytes for an entity, which a kind's advisor reads. They hold until the next.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Attachment {
    /// The entity.
    pub id: u64,
    /// The bytes.
    pub bytes: *const u8,
    /// At most 65,536.
    pub length: usize,
}

/// A question for one of the game's own advisors. It ends once, in the advice of some tick.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs, reason = "a count goes with the list above it")]
pub struct Job {
    /// The game's own id for it, which no job that is under way may have.
    pub id: u64,
    /// The advisor's name in the settings.
    pub advisor: *const c_char,
    /// At most the advisor's `max_glimpse` bytes.
    pub glimpse: *const u8,
    pub glimpse_length: usize,
    /// Players whose own workers must not get it.
    pub keep_from: *const u64,
    pub keep_from_count: usize,
    /// An older job, which fails as replaced unless it has its advice by then.
    pub replaces: u64,
    /// Unless it is zero, `replaces` counts.
    pub has_replaces: u64,
}

impl Job {
    pub(crate) unsafe fn read(&self) -> Result<PlainJob> {
        // SAFETY: the contract covers all that the struct points to.
        let (advisor, glimpse, players) = unsafe {
            (
                text("advisor", self.advisor)?,
                list("glimpse", self.glimpse, self.glimpse_length)?,
                list("keep_from", self.keep_from, self.keep_from_count)?,
            )
        };
        let job = PlainJob::new(self.id, advisor, glimpse).keep_from(players.iter().copied());
        Ok(if self.has_replaces == 0 { job } else { job.replaces(self.replaces) })
    }
}
