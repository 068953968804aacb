//! What a worker does on one connection: which jobs it takes, when each starts, and when it leaves.
//!
//! It has no sockets or clocks, so the simulator runs the same code as a volunteer does.

mod modules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use npcgrid_protocol::link::module::ModuleRequest;
use npcgrid_protocol::link::{self, BlobCache, Reply, Request, Welcome};
use npcgrid_protocol::module::Run;
use npcgrid_protocol::wire::{Packed, WireError, require};
use npcgrid_protocol::{Blob, JobKind};

use self::modules::{Allowance, Modules};
pub use self::modules::{ModuleTask, Signal};
use crate::budget::{Budget, Cap, Usage};
use crate::module_cache::{Download, Installed, ModuleCache};
use crate::status::State;

const WELCOME_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a worker that is leaving waits for its last jobs.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);
/// A job that would wait longer for its turn is declined, for the server to send elsewhere.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// What a session asks of its driver. A job goes by the number that the driver gave its stream.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Run an advisor, and always report back through [`Session::handle_computed`].
    Compute(Task),
    /// Run a module, and always report back through [`Session::handle_run`].
    Run(ModuleTask),
    /// Pass this on to a module's job that has started.
    Signal(u64, Signal),
    /// Compile a module, and always report back through [`Session::handle_installed`].
    Install(u64, Box<Download>),
    /// Send these bytes on a job's stream, and then call [`Session::handle_stream_end`].
    Reply(u64, Vec<u8>),
    /// Close the connection, since the worker has finished its jobs or is far over a cap.
    Leave,
    /// Close the connection, since no welcome has come.
    GiveUp,
}

/// A job whose turn has come.
#[derive(Debug, PartialEq)]
pub struct Task {
    /// The number of its stream.
    pub stream: u64,
    /// The advisor that reads the glimpse.
    pub kind: JobKind,
    /// The glimpse.
    pub glimpse: Vec<u8>,
    /// The blobs that it lists.
    pub blobs: Vec<Blob>,
}

/// How many jobs were answered in each way. Exams are of no use to the game, and are left out.
#[derive(Debug, Default, PartialEq)]
pub struct JobCounts {
    /// With advice, or with the word that their module gave none.
    pub computed: u64,
    /// Without being computed.
    pub declined: u64,
}

/// A job that has yet to start.
#[derive(Debug)]
struct Waiting {
    stream: u64,
    kind: JobKind,
    glimpse: Vec<u8>,
    blob_numbers: Vec<u64>,
    /// A server turns away a worker that declines an exam, so no cap or queue makes it do that.
    is_exam: bool,
}

/// A worker's side of one connection, from its hello onwards.
///
/// After any `handle_*` call, and at the time that [`poll_timeout`](Self::poll_timeout) gives, drain
/// [`poll_action`](Self::poll_action). Times count from the same start as the budget's.
#[derive(Debug)]
pub struct Session {
    kinds: Vec<JobKind>,
    /// One exam of each kind is exempt from the caps, so that no server can mark every job as one.
    unexamined: Vec<JobKind>,
    max_running: usize,
    budget: Budget,
    blobs: BlobCache,
    /// Set until the welcome comes.
    welcome_deadline: Option<Duration>,
    /// Set while it is leaving.
    finish_deadline: Option<Duration>,
    /// Jobs that overtook their blobs, each with the number of the last that it needs.
    blocked: Vec<(u64, Waiting)>,
    /// Jobs that wait for their turn, oldest first, each with the time at which it is declined.
    ready: VecDeque<(Duration, Waiting)>,
    /// The stream of each job that is being computed, and whether it is an exam.
    running: Vec<(u64, bool)>,
    /// Jobs that have started, until the server has their reply or takes them back.
    started: BTreeSet<u64>,
    replies: VecDeque<Action>,
    counts: JobCounts,
    modules: Modules,
}

/// What a worker carries from one connection to the next. The default has no caps, and no modules.
#[derive(Debug, Default)]
pub struct Holdings {
    /// What is left of its caps.
    pub budget: Budget,
    /// The modules that it has been sent.
    pub modules: ModuleCache,
}

impl Session {
    /// The session of a worker that has just offered `kinds`, and computes `max_running` jobs at once.
    pub fn new(now: Duration, kinds: &[JobKind], max_running: usize, holdings: Holdings) -> Self {
        let Holdings { budget, modules } = holdings;
        Self {
            kinds: kinds.to_vec(),
            unexamined: kinds.to_vec(),
            max_running,
            budget,
            blobs: BlobCache::default(),
            welcome_deadline: Some(now + WELCOME_TIMEOUT),
            finish_deadline: None,
            blocked: Vec::new(),
            ready: VecDeque::new(),
            running: Vec::new(),
            started: BTreeSet::new(),
            replies: VecDeque::new(),
            counts: JobCounts::default(),
            modules: Modules::new(modules, max_running),
        }
    }

    /// The server's welcome came. Returns a built-in kind that it has and this worker lacks, if any.
    pub fn handle_welcome(&mut self, bytes: &[u8]) -> Result<Option<JobKind>, WireError> {
        let Welcome { kinds } = Welcome::decode(bytes)?;
        self.welcome_deadline = None;
        Ok(kinds.into_iter().find(|kind| *kind != JobKind::MODULE && !self.kinds.contains(kind)))
    }

    /// The next blob of the blob stream came.
    pub fn handle_blob(&mut self, now: Duration, blob: Blob) {
        let number = self.blobs.arrived();
        self.blobs.push(blob);
        let unblocked = self.blocked.extract_if(.., |(last, _)| *last == number);
        self.ready.extend(unblocked.map(|(_, job)| (now + LONGEST_WAIT, job)));
    }

    /// All of a request came, on a `stream` that has not been used before.
    pub fn handle_request(
        &mut self,
        now: Duration,
        stream: u64,
        bytes: &[u8],
    ) -> Result<(), WireError> {
        if bytes.first() == Some(&ModuleRequest::FIRST_BYTE) {
            require(self.kinds.contains(&JobKind::MODULE), "this worker declines modules")?;
            let takes_jobs =
                self.finish_deadline.is_none() && self.budget.low_caps().next().is_none();
            return self.modules.handle_request(stream, ModuleRequest::decode(bytes)?, takes_jobs);
        }
        let Request { kind, is_exam, blob_numbers, glimpse } = Request::decode(bytes)?;
        let is_exam = is_exam && self.unexamined.extract_if(.., |it| *it == kind).next().is_some();
        if self.finish_deadline.is_some() || (self.budget.rest().is_some() && !is_exam) {
            self.reply(stream, is_exam, &Reply::Busy);
            return Ok(());
        }
        let last = blob_numbers.iter().copied().max();
        let job = Waiting { stream, kind, glimpse: glimpse.to_vec(), blob_numbers, is_exam };
        match last.filter(|&last| last >= self.blobs.arrived()) {
            Some(last) => self.blocked.push((last, job)),
            None => self.ready.push_back((now + LONGEST_WAIT, job)),
        }
        Ok(())
    }

    /// An advisor finished a job, or refused it with `None`.
    pub fn handle_computed(&mut self, stream: u64, advice: Option<&[u8]>) {
        let job = self.running.extract_if(.., |(running, _)| *running == stream).next();
        if let Some((_, is_exam)) = job.filter(|_| self.started.contains(&stream)) {
            let reply = advice.map_or(Reply::Refused, |advice| Reply::Advice(Packed(advice)));
            self.reply(stream, is_exam, &reply);
        }
    }

    /// A module's job has ended.
    pub fn handle_run(&mut self, stream: u64, run: &Run) {
        self.modules.handle_run(stream, run);
    }

    /// A module was compiled, or could not be.
    pub fn handle_installed(&mut self, stream: u64, module: Option<Installed>) {
        self.modules.handle_installed(stream, module);
    }

    /// The server has a job's reply, or no longer wants one.
    pub fn handle_stream_end(&mut self, stream: u64) {
        self.modules.handle_stream_end(stream);
        if !self.started.remove(&stream) {
            self.blocked.retain(|(_, job)| job.stream != stream);
            self.ready.retain(|(_, job)| job.stream != stream);
        }
    }

    /// What the worker has used since it started was measured.
    pub fn handle_usage(&mut self, now: Duration, usage: Usage) {
        self.budget.settle(now, usage);
    }

    /// Its owner wants it to finish its jobs and leave, or no longer does.
    pub fn set_leaving(&mut self, now: Duration, is_leaving: bool) {
        let deadline = self.finish_deadline.unwrap_or(now + FINISH_TIMEOUT);
        self.finish_deadline = is_leaving.then_some(deadline);
    }

    /// The next thing for the driver to do. The session is over once it asks for a close.
    pub fn poll_action(&mut self, now: Duration) -> Option<Action> {
        let is_due = |deadline: Option<Duration>| deadline.is_some_and(|at| at <= now);
        if self.budget.is_overdrawn() || is_due(self.finish_deadline) {
            return Some(Action::Leave);
        }
        if is_due(self.welcome_deadline) {
            return Some(Action::GiveUp);
        }
        while self.running.len() < self.max_running
            && let Some((_, job)) = self.ready.pop_front()
        {
            let (stream, is_exam) = (job.stream, job.is_exam);
            match self.start(job) {
                Ok(task) => return Some(Action::Compute(task)),
                Err(reply) => self.reply(stream, is_exam, &reply),
            }
        }
        while let Some(index) = self.next_to_decline().filter(|&it| self.ready[it].0 <= now)
            && let Some((_, job)) = self.ready.remove(index)
        {
            self.reply(job.stream, false, &Reply::Busy);
        }
        let is_idle = self.blocked.is_empty() && self.ready.is_empty() && self.started.is_empty();
        let is_done = is_idle && self.modules.is_idle() && self.finish_deadline.is_some();
        let spare = self.max_running - self.running.len();
        let threads = if self.cap_on_runs().is_none() { spare } else { 0 };
        let allowance = Allowance { threads, is_rested: self.budget.low_caps().next().is_none() };
        let action = self.replies.pop_front().or_else(|| self.modules.poll_action(allowance));
        action.or(is_done.then_some(Action::Leave))
    }

    /// When to call [`poll_action`](Self::poll_action), if nothing else happens first.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let decline = self.next_to_decline().map(|index| self.ready[index].0);
        [self.welcome_deadline, self.finish_deadline, decline].into_iter().flatten().min()
    }

    /// What the worker is doing.
    pub fn state(&self) -> State {
        let pausing_cap = self.cap_on_runs().filter(|_| self.modules.is_running());
        match self.budget.rest().map(|(cap, _)| cap).or(pausing_cap) {
            _ if self.welcome_deadline.is_some() => State::Connecting,
            _ if self.finish_deadline.is_some() => State::Leaving,
            Some(cap) => State::Resting(cap),
            None => State::Joined,
        }
    }

    /// The jobs answered since the last call.
    pub fn take_counts(&mut self) -> JobCounts {
        let [own, modules] = [&mut self.counts, &mut self.modules.counts].map(mem::take);
        JobCounts {
            computed: own.computed + modules.computed,
            declined: own.declined + modules.declined,
        }
    }

    /// The name and the version of each of the game's advisors that it can run.
    pub fn module_labels(&self) -> Vec<String> {
        self.modules.cache.labels()
    }

    /// Whether a module's job has started, and may be using CPU time that has yet to be counted.
    pub fn runs_a_module(&self) -> bool {
        self.modules.is_running()
    }

    /// What the next connection starts with.
    pub fn into_holdings(self) -> Holdings {
        Holdings { budget: self.budget, modules: self.modules.cache }
    }

    /// The job as a task, or else the reply that declines it.
    fn start(&mut self, job: Waiting) -> Result<Task, Reply<'static>> {
        let Waiting { stream, kind, glimpse, blob_numbers, is_exam } = job;
        if !is_exam && !self.budget.affords_an_answer() {
            return Err(Reply::Busy);
        }
        // Only now, or the queue could keep any number of blobs alive after they leave the cache.
        let blobs = self.blobs.get(&blob_numbers).ok_or(Reply::Miss)?;
        self.running.push((stream, is_exam));
        self.started.insert(stream);
        Ok(Task { stream, kind, glimpse, blobs })
    }

    /// The cap that holds back the modules' jobs that are here already, if any does.
    fn cap_on_runs(&self) -> Option<Cap> {
        self.budget.low_caps().find(|&cap| cap != Cap::Download)
    }

    fn next_to_decline(&self) -> Option<usize> {
        self.ready.iter().position(|(_, job)| !job.is_exam)
    }

    fn reply(&mut self, stream: u64, is_exam: bool, reply: &Reply<'_>) {
        let JobCounts { computed, declined } = &mut self.counts;
        *if matches!(reply, Reply::Advice(_)) { computed } else { declined } += u64::from(!is_exam);
        self.replies.push_back(Action::Reply(stream, link::encoded(reply)));
    }
}
