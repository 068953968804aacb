//! The receiving end of a channel, which several threads take turns at.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct JobQueue<T>(Mutex<Receiver<T>>);

impl<T> JobQueue<T> {
    pub fn new(receiver: Receiver<T>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(receiver)))
    }

    /// Waits for the next, unless the sender has gone.
    pub fn next(&self) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).recv().ok()
    }

    /// The next, if there is one and no other thread is waiting for it.
    pub fn try_next(&self) -> Option<T> {
        self.0.try_lock().ok()?.try_recv().ok()
    }
}
