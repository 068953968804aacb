//! Why a recording has ended early, for whichever thread asks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::RecordingError;

/// Shared by a server, its `Watch` and its recorder. It outlasts the recording.
#[derive(Debug, Clone, Default)]
pub(crate) struct Fault(Arc<Mutex<Option<String>>>);

impl Fault {
    pub(crate) fn get(&self) -> Option<String> {
        self.cause().clone()
    }

    /// Logs `error`, and keeps it unless there was an earlier one.
    pub(super) fn report(&self, error: &RecordingError) {
        let cause = error.to_string();
        tracing::error!(?cause, "the recording has ended");
        self.cause().get_or_insert(cause);
    }

    pub(super) fn clear(&self) {
        *self.cause() = None;
    }

    fn cause(&self) -> MutexGuard<'_, Option<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
