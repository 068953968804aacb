//! How a pass is spread over threads, which the engine itself has none of.
//!
//! A pass is cut into pieces in a way that does not depend on the number of threads. No piece reads
//! what another writes, so the result does not either.

use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};

/// Lends the engine threads.
pub trait Executor: Debug + Send + Sync {
    /// How many it has, with the caller's.
    fn threads(&self) -> usize;

    /// Runs `work` on each of them at once, and returns when all have finished.
    fn run_on_all(&self, work: &(dyn Fn() + Sync));
}

/// The caller's alone.
#[derive(Debug)]
pub(crate) struct Serial;

impl Executor for Serial {
    fn threads(&self) -> usize {
        1
    }

    fn run_on_all(&self, work: &(dyn Fn() + Sync)) {
        work();
    }
}

impl dyn Executor + '_ {
    /// Does `work` on every piece, in no order.
    pub(crate) fn for_each<T>(
        &self,
        pieces: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        if pieces.len() < 2 || self.threads() < 2 {
            return pieces.for_each(work);
        }
        let pieces = Mutex::new(pieces);
        let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.run_on_all(&|| std::iter::from_fn(next).for_each(&work));
    }
}
