//! Messages over MPI.
//!
//! A call to MPI never returns if a peer has died. So all of them are made on a thread of their
//! own, which the run can give up on, and then close its logs and say why.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mpi::Threading;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

use super::Signals;
use super::peers::{Lost, Transport};

/// When a rank dies, `mpirun` signals the others, and kills them a second later.
const GRACE: Duration = Duration::from_millis(400);
const POLL: Duration = Duration::from_millis(10);

type Messages = Vec<Vec<u8>>;

#[derive(Debug)]
pub(super) struct Mpi {
    /// Dropping it has the thread leave MPI.
    outbox: Option<Sender<Messages>>,
    inbox: Receiver<Messages>,
    /// None once a rank is lost, since the thread will then never end.
    thread: Option<JoinHandle<()>>,
    /// The rank that the thread is waiting for.
    awaited: Arc<AtomicUsize>,
    patience: Duration,
    signals: Signals,
}

impl Mpi {
    /// Joins the other ranks, and returns this one's number and how many there are.
    pub fn start(patience: Duration, signals: Signals) -> Result<(Self, [usize; 2])> {
        let ((outbox, outgoing), (incoming, inbox), (joined, place)) =
            (channel(), channel(), channel());
        let awaited = Arc::new(AtomicUsize::new(0));
        let waiting = Arc::clone(&awaited);
        let thread = thread::Builder::new().name("npcgrid-mpi".into()).spawn(move || {
            let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else {
                return;
            };
            let world = universe.world();
            _ = joined.send([world.rank() as usize, world.size() as usize]);
            for messages in outgoing {
                _ = incoming.send(swap(&world, messages, &waiting));
            }
        })?;
        let place = place.recv().ok().context("cannot start MPI")?;
        Ok((
            Self { outbox: Some(outbox), inbox, thread: Some(thread), awaited, patience, signals },
            place,
        ))
    }
}

/// Not a collective call, since that could not tell which rank is missing.
fn swap(world: &SimpleCommunicator, messages: Messages, awaited: &AtomicUsize) -> Messages {
    mpi::request::scope(|scope| {
        let send = |(rank, message)| {
            WaitGuard::from(world.process_at_rank(rank).immediate_send(scope, message))
        };
        let sends = Vec::from_iter((0..).zip(messages.iter().map(Vec::as_slice)).map(send));
        let received = Vec::from_iter((0..world.size()).map(|rank| {
            awaited.store(rank as usize, Relaxed);
            world.process_at_rank(rank).receive_vec().0
        }));
        for (rank, send) in sends.into_iter().enumerate() {
            awaited.store(rank, Relaxed);
            drop(send);
        }
        received
    })
}

impl Transport for Mpi {
    fn exchange(&mut self, messages: Messages) -> Result<Messages, Lost> {
        if let Some(outbox) = &self.outbox {
            _ = outbox.send(messages);
        }
        let (started, mut signalled_at) = (Instant::now(), None);
        let cause = loop {
            match self.inbox.recv_timeout(POLL) {
                Ok(messages) => return Ok(messages),
                Err(RecvTimeoutError::Disconnected) => break "MPI has failed".to_owned(),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.signals.ask_to_stop()
                && signalled_at.get_or_insert_with(Instant::now).elapsed() > GRACE
            {
                break "it gave no answer, and the launcher is ending the run".to_owned();
            }
            if started.elapsed() > self.patience {
                break format!("it gave no answer for {} s", self.patience.as_secs());
            }
        };
        self.thread = None;
        Err(Lost(format!("lost rank {}: {cause}", self.awaited.load(Relaxed))))
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        self.outbox = None;
        // A thread that panicked has said so itself.
        _ = self.thread.take().map(JoinHandle::join);
    }
}
