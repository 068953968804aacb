//! The signals that would otherwise end a run in the middle of a line.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Whether the process has been asked to stop.
#[derive(Debug, Clone, Default)]
pub(super) struct Signals(Arc<AtomicBool>);

impl Signals {
    /// From now on Ctrl-C only asks, unless it comes a second time.
    pub fn catch() -> Result<Self> {
        let signals = Self::default();
        flag::register_conditional_default(SIGINT, Arc::clone(&signals.0))?;
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, Arc::clone(&signals.0))?;
        }
        Ok(signals)
    }

    pub fn ask_to_stop(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Has a write past the limit on a file's size fail, as one to a full disk does, and not kill.
pub(super) fn survive_size_limit() -> Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}
