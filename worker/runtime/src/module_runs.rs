//! Compiles modules and runs their jobs, on threads that the session can pause and stop.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Manifest, Program, Run, Trap};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::meter::Effort;
use crate::module_cache::{Compiled, Download, Installed};
use crate::session::{ModuleTask, Signal};

/// The latest signal to one job.
#[derive(Default)]
struct Control {
    signal: Mutex<Signal>,
    changed: Condvar,
}

impl Control {
    /// Waits for as long as the job is paused.
    fn obey(&self) -> ControlFlow<()> {
        let signal = self.signal.lock().unwrap_or_else(PoisonError::into_inner);
        let signal = self.changed.wait_while(signal, |signal| *signal == Signal::Pause);
        match *signal.unwrap_or_else(PoisonError::into_inner) {
            Signal::Stop => ControlFlow::Break(()),
            Signal::Go | Signal::Pause => ControlFlow::Continue(()),
        }
    }
}

/// The jobs that have started on one connection. Dropping it stops them.
pub(crate) struct ModuleRuns {
    effort: Arc<Effort>,
    open: HashMap<u64, (Arc<dyn Program>, Arc<Control>)>,
}

impl ModuleRuns {
    pub fn new(effort: Arc<Effort>) -> Self {
        Self { effort, open: HashMap::new() }
    }

    pub fn start(&mut self, task: ModuleTask) -> impl Future<Output = Run> + use<> {
        let ModuleTask { stream, program, glimpse } = task;
        let (control, effort) = (Arc::<Control>::default(), Arc::clone(&self.effort));
        self.open.insert(stream, (Arc::clone(&program), Arc::clone(&control)));
        let running = spawn_blocking(move || {
            let stopwatch = effort.stopwatch();
            let lap = Arc::clone(&stopwatch);
            let supervisor = move || {
                lap.count();
                control.obey()
            };
            let run = program.run(&glimpse, Box::new(supervisor));
            stopwatch.finish(run.work);
            run
        });
        async move {
            let lost = |_| Run { advice: Err(Trap::Stopped), work: 0, detail: String::new() };
            running.await.unwrap_or_else(lost)
        }
    }

    pub fn signal(&self, stream: u64, signal: Signal) {
        if let Some((program, control)) = self.open.get(&stream) {
            *control.signal.lock().unwrap_or_else(PoisonError::into_inner) = signal;
            control.changed.notify_one();
            program.interrupt();
        }
    }

    /// Has each job count the CPU time that it has used so far.
    pub fn poll_effort(&self) {
        self.open.values().for_each(|(program, _)| program.interrupt());
    }

    pub fn finish(&mut self, stream: u64) {
        self.open.remove(&stream);
    }
}

impl Drop for ModuleRuns {
    fn drop(&mut self) {
        self.open.keys().for_each(|&stream| self.signal(stream, Signal::Stop));
    }
}

/// Compiles a module. `compiler` has one permit, since a compilation outlasts its connection.
pub(crate) async fn install(
    download: Box<Download>,
    compiler: Arc<Semaphore>,
    effort: Arc<Effort>,
) -> Option<Installed> {
    let permit = compiler.acquire_owned().await.ok()?;
    let installing = spawn_blocking(move || {
        let (name, stopwatch) = (download.name().to_owned(), effort.stopwatch());
        let max_memory = download.max_memory;
        let installed =
            download.install(|manifest, code, data| compile(manifest, code, data, max_memory));
        stopwatch.count();
        drop(permit);
        match &installed {
            Ok(_) => tracing::info!(?name, "ready to run one of the game's own advisors"),
            Err(cause) => tracing::warn!(?name, ?cause, "declining a module"),
        }
        installed.ok()
    });
    installing.await.ok().flatten()
}

#[cfg(feature = "wasm")]
fn compile(
    manifest: &Manifest,
    code: &Blob,
    data: &Blob,
    max_memory: u64,
) -> Result<Compiled, String> {
    let footprint = npcgrid_sandbox::footprint(manifest, code).map_err(|it| it.to_string())?;
    if footprint.compiling_bytes > max_memory {
        let megabytes = footprint.compiling_bytes.div_ceil(1_000_000);
        return Err(format!("compiling it could take {megabytes} MB of memory"));
    }
    let program = npcgrid_sandbox::compile(manifest, code, data).map_err(|it| it.to_string())?;
    Ok((program, footprint.compiled_bytes))
}

#[cfg(not(feature = "wasm"))]
fn compile(_: &Manifest, _: &Blob, _: &Blob, _: u64) -> Result<Compiled, String> {
    Err("this build has no sandbox".into())
}
