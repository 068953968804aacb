//! A worker's side of a game's own advisors: taking modules in, and when their jobs may run.
//!
//! Built-in jobs come first. A module's job is paused whenever one of them needs its thread, and
//! whenever the volunteer's cap on CPU is down to what is reserved for them.

use std::collections::VecDeque;
use std::sync::Arc;

use npcgrid_protocol::link;
use npcgrid_protocol::link::module::{ModuleRequest, RunReply, UploadReply};
use npcgrid_protocol::module::{Manifest, ModuleId, Program, Run};
use npcgrid_protocol::wire::{Packed, WireError, require, within};

use super::{Action, JobCounts};
use crate::module_cache::{Download, Installed, ModuleCache};

/// A module's job whose turn has come.
#[derive(Debug)]
pub struct ModuleTask {
    /// The number of its stream.
    pub stream: u64,
    /// Its module.
    pub program: Arc<dyn Program>,
    /// The glimpse.
    pub glimpse: Vec<u8>,
}

impl PartialEq for ModuleTask {
    fn eq(&self, other: &Self) -> bool {
        self.stream == other.stream
    }
}

/// Whether a module's job that has started may go on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Signal {
    /// It may.
    #[default]
    Go,
    /// Not until it is told so.
    Pause,
    /// It must end, and nobody wants its advice.
    Stop,
}

/// What the rest of the session allows at present.
#[derive(Debug, Clone, Copy)]
pub(super) struct Allowance {
    /// The threads that built-in jobs and the caps leave.
    pub threads: usize,
    /// Whether each of the caps has something left for modules.
    pub is_rested: bool,
}

#[derive(Debug)]
pub(super) struct Modules {
    pub cache: ModuleCache,
    threads: usize,
    download: Option<Download>,
    /// Steps of an upload that wait, for the caps or for the compiler. The server sends no more
    /// until they are answered, so an upload goes no faster than the caps allow.
    stored: Vec<u64>,
    to_compile: Option<(u64, Download)>,
    is_compiling: bool,
    /// Oldest first. The server takes back those that wait too long.
    waiting: VecDeque<(u64, ModuleId, Vec<u8>)>,
    /// Oldest first.
    running: Vec<(u64, Signal)>,
    /// Jobs whose replies have yet to reach the server.
    answered: Vec<u64>,
    actions: VecDeque<Action>,
    pub counts: JobCounts,
}

impl Modules {
    pub fn new(cache: ModuleCache, threads: usize) -> Self {
        let (download, stored, to_compile, is_compiling) = Default::default();
        let (waiting, running, answered, actions, counts) = Default::default();
        Self {
            cache,
            threads,
            download,
            stored,
            to_compile,
            is_compiling,
            waiting,
            running,
            answered,
            actions,
            counts,
        }
    }

    /// Whether it holds no job.
    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.answered.is_empty() && !self.is_running()
    }

    pub fn is_running(&self) -> bool {
        self.running.iter().any(|&(_, signal)| signal != Signal::Stop)
    }

    pub fn handle_request(
        &mut self,
        stream: u64,
        request: ModuleRequest,
        takes_jobs: bool,
    ) -> Result<(), WireError> {
        let on_offer = self.download.as_ref().map(|download| download.id);
        match request {
            ModuleRequest::Offer(manifest) => self.consider(stream, manifest),
            ModuleRequest::Piece { module, offset, bytes } => {
                let download = self.download.as_mut().filter(|_| on_offer == Some(module));
                let stored = download.and_then(|download| download.store(offset, &bytes));
                require(stored.is_some(), "it is a piece that was not asked for")?;
                self.stored.push(stream);
            }
            ModuleRequest::Install(module) => {
                let is_expected = on_offer == Some(module) && self.to_compile.is_none();
                require(is_expected, "it is to install a module that is not on offer")?;
                self.to_compile = self.download.take().map(|download| (stream, download));
            }
            ModuleRequest::Run { .. } if !takes_jobs => self.answer(stream, &RunReply::Busy),
            ModuleRequest::Run { module, glimpse } => {
                if let Some((_, limit)) = self.cache.get(module) {
                    within(&glimpse, limit)?;
                }
                self.waiting.push_back((stream, module, glimpse.to_vec()));
            }
        }
        Ok(())
    }

    fn consider(&mut self, stream: u64, manifest: Manifest) {
        self.download = None;
        let reply = if !self.cache.allows(&manifest) {
            let (name, megabytes) =
                (&manifest.name, manifest.limits.memory_bytes.div_ceil(1_000_000));
            tracing::warn!(?name, "declining a module whose jobs may use {megabytes} MB of memory");
            UploadReply::Refused
        } else if self.cache.refresh(manifest.id()) {
            self.ready()
        } else {
            let wanted = self.download.insert(self.cache.start_download(manifest)).wanted();
            UploadReply::Wants { start: wanted.start, end: wanted.end }
        };
        self.actions.push_back(Action::Reply(stream, link::encoded(&reply)));
    }

    pub fn handle_installed(&mut self, stream: u64, module: Option<Installed>) {
        self.is_compiling = false;
        let reply = module.map_or(UploadReply::Refused, |module| {
            self.cache.insert(module);
            self.ready()
        });
        self.actions.push_back(Action::Reply(stream, link::encoded(&reply)));
    }

    fn ready(&self) -> UploadReply {
        UploadReply::Ready { threads: self.threads.try_into().unwrap_or(u16::MAX) }
    }

    pub fn handle_run(&mut self, stream: u64, run: &Run) {
        let job = self.running.extract_if(.., |(running, _)| *running == stream).next();
        if job.is_some_and(|(_, signal)| signal != Signal::Stop) {
            let reply = match &run.advice {
                Ok(advice) => RunReply::Advice { advice: Packed(advice), work: run.work },
                Err(trap) => RunReply::Trapped(*trap),
            };
            self.answer(stream, &reply);
        }
    }

    pub fn handle_stream_end(&mut self, stream: u64) {
        self.stored.retain(|&other| other != stream);
        self.to_compile.take_if(|(other, _)| *other == stream);
        self.waiting.retain(|&(other, ..)| other != stream);
        self.answered.retain(|&other| other != stream);
        if let Some((_, signal)) = self.running.iter_mut().find(|(other, _)| *other == stream) {
            *signal = Signal::Stop;
            self.actions.push_back(Action::Signal(stream, Signal::Stop));
        }
    }

    pub fn poll_action(&mut self, allowance: Allowance) -> Option<Action> {
        self.actions
            .pop_front()
            .or_else(|| self.signal(allowance.threads))
            .or_else(|| self.start(allowance.threads))
            .or_else(|| allowance.is_rested.then(|| self.go_on_with_upload())?)
    }

    /// Lets the oldest jobs have the `threads`, and pauses the others.
    fn signal(&mut self, threads: usize) -> Option<Action> {
        let mut wanted = self.running.iter_mut().filter(|(_, it)| *it != Signal::Stop).enumerate();
        wanted.find_map(|(place, (stream, signal))| {
            let due = if place < threads { Signal::Go } else { Signal::Pause };
            (std::mem::replace(signal, due) != due).then_some(Action::Signal(*stream, due))
        })
    }

    fn start(&mut self, threads: usize) -> Option<Action> {
        let (stream, module, glimpse) =
            self.waiting.pop_front_if(|_| self.running.len() < threads)?;
        let Some((program, _)) = self.cache.get(module) else {
            self.answer(stream, &RunReply::Miss);
            return self.actions.pop_front();
        };
        self.running.push((stream, Signal::Go));
        Some(Action::Run(ModuleTask { stream, program, glimpse }))
    }

    fn go_on_with_upload(&mut self) -> Option<Action> {
        if let Some(stream) = self.stored.pop() {
            return Some(Action::Reply(stream, link::encoded(&UploadReply::Stored)));
        }
        let (stream, download) = self.to_compile.take_if(|_| !self.is_compiling)?;
        self.is_compiling = true;
        Some(Action::Install(stream, Box::new(download)))
    }

    fn answer(&mut self, stream: u64, reply: &RunReply) {
        let JobCounts { computed, declined } = &mut self.counts;
        *if matches!(reply, RunReply::Busy | RunReply::Miss) { declined } else { computed } += 1;
        self.answered.push(stream);
        self.actions.push_back(Action::Reply(stream, link::encoded(reply)));
    }
}
