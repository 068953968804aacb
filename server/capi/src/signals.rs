//! Keeps the signals that a failed write raises from the host, without touching its handlers.
//!
//! Linux sends SIGPIPE and SIGXFSZ to the thread that wrote. So each call blocks them on its own
//! thread, and discards what it raised. A thread that a call starts inherits the block, for life.

use std::{mem, ptr};

use libc::{SIG_BLOCK, SIG_SETMASK, SIGPIPE, SIGXFSZ, c_int, sigset_t, timespec};

const SIGNALS: [c_int; 2] = [SIGPIPE, SIGXFSZ];

/// The signals are blocked on this thread until it is dropped.
pub(crate) struct Blocked {
    mask_before: sigset_t,
    /// The signals that were not pending already, and so are not the host's.
    ours: sigset_t,
}

impl Blocked {
    pub(crate) fn new() -> Self {
        let (mut mask_before, mut pending) = (set_of([]), set_of([]));
        // SAFETY: each pointer is to an initialised set that outlives the call.
        unsafe {
            libc::pthread_sigmask(SIG_BLOCK, &set_of(SIGNALS), &mut mask_before);
            // Only a signal that the host blocks can have been left pending.
            if SIGNALS.iter().any(|&signal| libc::sigismember(&mask_before, signal) == 1) {
                libc::sigpending(&mut pending);
            }
            let ours = SIGNALS.into_iter().filter(|&it| libc::sigismember(&pending, it) == 0);
            Self { mask_before, ours: set_of(ours) }
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: zeros are a time span, the sets are initialised, and the nulls are allowed.
        unsafe {
            let no_wait: timespec = mem::zeroed();
            while libc::sigtimedwait(&self.ours, ptr::null_mut(), &no_wait) > 0 {}
            libc::pthread_sigmask(SIG_SETMASK, &self.mask_before, ptr::null_mut());
        }
    }
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: a set is plain numbers, and is emptied before it is used.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
