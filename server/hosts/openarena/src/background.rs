//! Runs the commands that wait for the disk on a thread, in order, so that no frame waits for them.

use std::error::Error;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// The lines that a command prints, or why it failed.
pub type Reply = Result<Vec<String>, Box<dyn Error + Send + Sync>>;

pub fn lines_of(reply: Reply) -> Vec<String> {
    reply.unwrap_or_else(|error| vec![format!("error: {error}")])
}

type Job = Box<dyn FnOnce() -> Reply + Send>;

/// The thread starts with the first command, and runs until [`finish`](Self::finish).
#[derive(Debug, Default)]
pub struct Background {
    running: Option<Running>,
    waiting: usize,
}

#[derive(Debug)]
struct Running {
    jobs: Sender<Job>,
    replies: Receiver<Reply>,
    thread: JoinHandle<()>,
}

impl Background {
    pub fn start(&mut self, job: impl FnOnce() -> Reply + Send + 'static) -> io::Result<()> {
        let running = match &mut self.running {
            Some(running) => running,
            none => none.insert(Running::new()?),
        };
        running.jobs.send(Box::new(job)).map_err(|_| io::Error::other("the thread has ended"))?;
        self.waiting += 1;
        Ok(())
    }

    /// How many replies are yet to be taken.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// The replies that are ready. It never waits.
    pub fn poll(&mut self) -> Vec<Reply> {
        let replies = Vec::from_iter(self.running.iter().flat_map(|it| it.replies.try_iter()));
        self.waiting -= replies.len();
        replies
    }

    /// Waits for every command, joins the thread, and returns the replies that were left.
    pub fn finish(&mut self) -> Vec<Reply> {
        let Some(Running { jobs, replies, thread }) = self.running.take() else {
            return Vec::new();
        };
        drop(jobs);
        // A thread that panicked has said so itself.
        _ = thread.join();
        self.waiting = 0;
        replies.into_iter().collect()
    }
}

impl Running {
    fn new() -> io::Result<Self> {
        let ((jobs, queue), (done, replies)) = (mpsc::channel::<Job>(), mpsc::channel());
        let thread = thread::Builder::new().name("npcgrid-console".into()).spawn(move || {
            for job in queue {
                let reply = catch_unwind(AssertUnwindSafe(job));
                _ = done.send(reply.unwrap_or_else(|_| Err("the command panicked".into())));
            }
        })?;
        Ok(Self { jobs, replies, thread })
    }
}
