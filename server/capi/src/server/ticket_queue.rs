//! The thread on which started calls about tickets wait for the disk, and their results.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use npcgrid::TicketStatus;

use crate::error::{Code, Result};

/// The most calls that may have been started and not yet polled.
const MAX_PENDING: u64 = 1024;

type Job = Box<dyn FnOnce() + Send>;

/// Runs one server's started calls in order, on a thread that the first of them starts.
#[derive(Debug, Default)]
pub(crate) struct TicketQueue(Mutex<Calls>);

#[derive(Debug, Default)]
struct Calls {
    thread: Option<(Sender<Job>, JoinHandle<()>)>,
    started: u64,
    polled: u64,
    finished: Arc<Mutex<VecDeque<Result<Reply>>>>,
}

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub(crate) url: String,
    pub(crate) count: usize,
    pub(crate) page: Vec<TicketStatus>,
}

impl TicketQueue {
    /// Returns the call's number, which counts from 1.
    pub(crate) fn start(
        &self,
        work: impl FnOnce() -> Result<Reply> + Send + 'static,
    ) -> Result<u64> {
        let mut calls = lock(&self.0);
        if calls.started - calls.polled == MAX_PENDING {
            let cause = format_args!("{MAX_PENDING} calls about tickets are pending already");
            return Err(Code::Capacity.because(cause));
        }
        let finished = Arc::clone(&calls.finished);
        calls.send(Box::new(move || {
            let result = catch_unwind(AssertUnwindSafe(work))
                .unwrap_or_else(|_| Err(Code::Panic.because("a call about tickets met a bug")));
            lock(&finished).push_back(result);
        }))?;
        calls.started += 1;
        Ok(calls.started)
    }

    /// Takes the oldest finished call's number and result. A reply that `accept` refuses is kept.
    pub(crate) fn poll(
        &self,
        accept: impl FnOnce(&Reply) -> Result,
    ) -> Result<Option<(u64, Result<Reply>)>> {
        let Calls { polled, finished, .. } = &mut *lock(&self.0);
        let mut finished = lock(finished);
        if let Some(Ok(reply)) = finished.front() {
            accept(reply)?;
        }
        Ok(finished.pop_front().map(|result| {
            *polled += 1;
            (*polled, result)
        }))
    }

    /// Waits for the calls that have been started, and holds up no start or poll meanwhile.
    pub(crate) fn wait(&self) -> Result {
        let (done, end) = mpsc::channel::<()>();
        let mut calls = lock(&self.0);
        if calls.started > calls.polled {
            calls.send(Box::new(|| drop(done)))?;
            drop(calls);
            _ = end.recv();
        }
        Ok(())
    }
}

impl Calls {
    fn send(&mut self, job: Job) -> Result {
        let (jobs, _) = match &mut self.thread {
            Some(running) => running,
            none => {
                let (sender, jobs) = mpsc::channel::<Job>();
                let thread = thread::Builder::new()
                    .name("npcgrid-calls".into())
                    .spawn(move || jobs.into_iter().for_each(|job| job()))
                    .map_err(|it| Code::Network.because(format!("cannot start a thread: {it}")))?;
                none.insert((sender, thread))
            }
        };
        jobs.send(job).map_err(|_| Code::Panic.because("the thread for tickets has met a bug"))
    }
}

impl Drop for Calls {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.thread.take() {
            drop(jobs);
            // A thread that panicked has said so itself.
            _ = thread.join();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
