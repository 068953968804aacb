//! A compiled module, and how its running jobs are interrupted.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use npcgrid_float::with_default_float_mode;
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Program, Run, Supervisor, Trap};
use wasmtime::Module;

use crate::job;

pub struct Compiled {
    module: Module,
    data: Blob,
    limits: Limits,
    interrupts: Arc<AtomicU64>,
}

impl Compiled {
    pub fn new(module: Module, data: Blob, limits: Limits) -> Self {
        Self { module, data, limits, interrupts: Arc::default() }
    }

    /// Wasmtime forgets an interrupt that comes while the supervisor runs, so this calls it again.
    fn repeating(&self, mut supervisor: Supervisor) -> Supervisor {
        let interrupts = self.interrupts.clone();
        Box::new(move || {
            loop {
                let seen = interrupts.load(Ordering::SeqCst);
                let flow = supervisor();
                if flow.is_break() || interrupts.load(Ordering::SeqCst) == seen {
                    return flow;
                }
            }
        })
    }
}

impl Program for Compiled {
    fn run(&self, glimpse: &[u8], supervisor: Supervisor) -> Run {
        let Self { module, data, limits, .. } = self;
        let run = || job::run(module, limits, data.bytes(), glimpse, self.repeating(supervisor));
        // Wasmtime panics if it cannot map the few pages that it needs for a new thread.
        catch_unwind(AssertUnwindSafe(|| with_default_float_mode(run))).unwrap_or_else(|_| Run {
            advice: Err(Trap::Stopped),
            work: 0,
            detail: "this machine could not run it: the runtime panicked".into(),
        })
    }

    fn interrupt(&self) {
        self.interrupts.fetch_add(1, Ordering::SeqCst);
        self.module.engine().increment_epoch();
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Compiled").field("limits", &self.limits).finish_non_exhaustive()
    }
}
