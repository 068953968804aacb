//! What comes of the jobs that a game puts to its own advisors.

use super::Server;
use crate::Advice;

impl Server {
    /// The [jobs](crate::Changes::job) that ended on the last tick. Each is listed on one tick
    /// only, so read this after every tick.
    ///
    /// ```no_run
    /// use npcgrid::{Changes, PlainJob, Server, Settings};
    ///
    /// let mut server = Server::local(&Settings::load("npcgrid.toml")?)?;
    /// let mut changes = Changes::new();
    /// changes.job(PlainJob::new(5, "boss", b"the state of the fight"));
    /// server.tick(0.05, &changes)?;
    /// for advice in server.advice() {
    ///     match &advice.result {
    ///         Ok(bytes) => println!("job {} gave {bytes:?}", advice.id),
    ///         Err(failure) => println!("job {} failed: {failure}", advice.id),
    ///     }
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn advice(&self) -> &[Advice] {
        self.engine.advice()
    }

    /// The ids of the jobs whose advice the last tick revoked: workers gave it, and it has been
    /// found wrong or they have been banned.
    ///
    /// A job is listed at most once, within about twelve minutes of real time, and not after
    /// its id has been used again.
    pub fn revoked(&self) -> &[u64] {
        self.engine.revoked()
    }

    /// The names of the game's own advisors as they were declared, in alphabetical order.
    pub fn advisor_names(&self) -> impl Iterator<Item = &str> {
        self.engine.rulebook().advisors().iter().map(|module| &*module.manifest.name)
    }
}
