//! A thread that runs modules for the local advisor and the referee, so that no route waits for one.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use npcgrid_protocol::module::{Module, Run};
use npcgrid_protocol::{Job, JobId};
use tokio::sync::mpsc::UnboundedSender;

use super::advisor_thread::thread_cpu;
use super::job_queue::JobQueue;

pub(super) struct Task {
    job: Arc<Job>,
    module: Arc<Module>,
    is_stopped: Arc<AtomicBool>,
}

/// A job that has run, and its CPU time.
pub(super) type Finished = (JobId, Run, Duration);

/// Runs `tasks` until their [`Runs`] has gone.
pub(super) fn run(tasks: &JobQueue<Task>, results: &UnboundedSender<Finished>) {
    while let Some(Task { job, module, is_stopped }) = tasks.next() {
        let supervisor = move || match is_stopped.load(Ordering::SeqCst) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let before = thread_cpu();
        let run = module.program.run(&job.glimpse, Box::new(supervisor));
        // Some systems sample CPU time too seldom to see a short job.
        let cpu = Some(thread_cpu().saturating_sub(before)).filter(|cpu| !cpu.is_zero());
        let cpu = cpu.unwrap_or(Duration::from_nanos(run.work));
        if results.send((job.id, run, cpu)).is_err() {
            return;
        }
    }
}

/// The jobs that the threads have been given and have not finished, of which the grid allows few.
/// Dropping it stops them all.
pub(super) struct Runs {
    tasks: Sender<Task>,
    open: HashMap<JobId, (Arc<Module>, Arc<AtomicBool>)>,
}

impl Runs {
    pub fn new(tasks: Sender<Task>) -> Self {
        Self { tasks, open: HashMap::new() }
    }

    pub fn start(&mut self, job: Arc<Job>) {
        let Some(module) = job.module.clone() else { return };
        let is_stopped = Arc::<AtomicBool>::default();
        self.open.insert(job.id, (Arc::clone(&module), Arc::clone(&is_stopped)));
        // This fails only if the threads have panicked, and they have said so themselves.
        let _ = self.tasks.send(Task { job, module, is_stopped });
    }

    pub fn stop(&self, id: JobId) {
        if let Some((module, is_stopped)) = self.open.get(&id) {
            is_stopped.store(true, Ordering::SeqCst);
            module.program.interrupt();
        }
    }

    pub fn finish(&mut self, id: JobId) {
        self.open.remove(&id);
    }
}

impl Drop for Runs {
    fn drop(&mut self) {
        self.open.keys().for_each(|&id| self.stop(id));
    }
}
