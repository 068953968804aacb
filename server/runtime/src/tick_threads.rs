//! The threads that help the game's own with the tick.

use std::thread::{self, JoinHandle};

use npcgrid_advisor::with_default_float_mode;
use npcgrid_engine::Executor;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The most threads that a tick is spread over.
pub(crate) const MAX_THREADS: usize = 64;

/// Dropping it joins them.
#[derive(Debug, Default)]
pub(crate) struct TickThreads {
    /// A pool of our own, since a game's may be busy, or in another floating-point mode.
    pool: Option<ThreadPool>,
    helpers: Vec<JoinHandle<()>>,
}

impl TickThreads {
    /// For so many `threads` with the game's. If the system refuses one, the tick runs on the game's
    /// alone, and gives the same orders.
    pub(crate) fn start(threads: usize) -> Self {
        let mut helpers = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(threads - 1).spawn_handler(|helper| {
            let builder = thread::Builder::new().name("npcgrid-tick".into());
            helpers.push(builder.spawn(|| with_default_float_mode(|| helper.run()))?);
            Ok(())
        });
        let warn = |error| tracing::warn!(%error, "the tick runs on one thread");
        let pool = (threads > 1).then(|| builder.build().map_err(warn).ok()).flatten();
        Self { pool, helpers }
    }
}

impl Executor for TickThreads {
    fn threads(&self) -> usize {
        1 + self.pool.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    fn run_on_all(&self, work: &(dyn Fn() + Sync)) {
        let Some(pool) = &self.pool else { return work() };
        pool.in_place_scope(|scope| {
            (1..self.threads()).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}

impl Drop for TickThreads {
    fn drop(&mut self) {
        self.pool = None;
        // A thread that panicked has said so itself.
        self.helpers.drain(..).for_each(|helper| _ = helper.join());
    }
}
