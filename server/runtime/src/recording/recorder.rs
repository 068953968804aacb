//! Encodes events on the game's thread, and writes them on another.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_engine::Change;
use npcgrid_protocol::{BlobHash, Job, Outcome, Requester, wire};

use super::format::{Event, StoredPrediction};
use super::level_numbers::LevelNumbers;
use super::writer::{Frame, Writer};
use super::{Fault, RecordingError, file};
use crate::{Level, Order, Prediction, Settings};

/// Past either of these, the disk is not keeping up.
const MAX_QUEUED_FRAMES: usize = 1 << 16;
const MAX_QUEUED_BYTES: usize = 1 << 30;
/// How many written frames are kept for their memory.
const SPARE_FRAMES: usize = 8;

/// A recording under way. When it fails it stops, and the game goes on.
#[derive(Debug)]
pub(crate) struct Recorder {
    path: PathBuf,
    frame: Vec<u8>,
    /// None once the recording has ended.
    frames: Option<SyncSender<Frame>>,
    stored_blobs: BTreeSet<BlobHash>,
    levels: LevelNumbers,
    spare: Receiver<Vec<u8>>,
    queued_bytes: Arc<AtomicUsize>,
    is_overrun: bool,
    fault: Fault,
    writer: Option<JoinHandle<Result<(), RecordingError>>>,
}

impl Recorder {
    pub(crate) fn start(
        path: &Path,
        settings: &Settings,
        least_deadline: Duration,
        fault: &Fault,
    ) -> Result<Self, RecordingError> {
        let (path, file) = file::create(path)?;
        fault.clear();
        let (frames, queue) = sync_channel(MAX_QUEUED_FRAMES);
        let (written, spare) = sync_channel(SPARE_FRAMES);
        let queued_bytes = Arc::<AtomicUsize>::default();
        let writer = Writer { queue, written, queued_bytes: Arc::clone(&queued_bytes) };
        let write = {
            let (path, fault) = (path.clone(), fault.clone());
            move || {
                let written =
                    writer.run(&file).map_err(|cause| RecordingError::File { path, cause });
                written.inspect_err(|error| fault.report(error))
            }
        };
        let writer = thread::Builder::new().name("npcgrid-recorder".into()).spawn(write);
        let writer = writer.map_err(|cause| RecordingError::File { path: path.clone(), cause })?;
        let mut recorder = Self {
            path,
            frame: Vec::new(),
            frames: Some(frames),
            stored_blobs: BTreeSet::new(),
            levels: LevelNumbers::default(),
            spare,
            queued_bytes,
            is_overrun: false,
            fault: fault.clone(),
            writer: Some(writer),
        };
        recorder.store_files(settings);
        let (rulebook, settings) = (&settings.rulebook, &*settings.text);
        let (kinds, tags) = (rulebook.kind_names().collect(), rulebook.tag_names().collect());
        recorder.add(&Event::Start { build: env!("CARGO_PKG_VERSION"), settings, kinds, tags });
        recorder
            .add_and_end_frame(&Event::LeastDeadline { nanos: least_deadline.as_nanos() as u64 });
        Ok(recorder)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn reload(&mut self, settings: &Settings) {
        self.store_files(settings);
        self.add_and_end_frame(&Event::Reload { settings: &settings.text });
    }

    pub(crate) fn set_level(&mut self, layer: u16, level: &Level) {
        let number = self.store_level(level);
        self.add_and_end_frame(&Event::SetLevel { layer, number });
    }

    pub(crate) fn paste_level(&mut self, layer: u16, patch: &Level) {
        let number = self.store_level(patch);
        self.add_and_end_frame(&Event::PasteLevel { layer, number });
    }

    pub(crate) fn import_habits(&mut self, id: u64, habits: &[u8]) {
        self.add_and_end_frame(&Event::ImportHabits { id, habits });
    }

    pub(crate) fn import_shared_habits(&mut self, habits: &[u8]) {
        self.add_and_end_frame(&Event::ImportSharedHabits(habits));
    }

    pub(crate) fn begin_tick<'a>(&mut self, dt: f64, changes: impl Iterator<Item = Change<'a>>) {
        changes.for_each(|change| self.add(&Event::Change(change)));
        self.add(&Event::Tick { dt });
    }

    pub(crate) fn posted(&mut self, job: &Job) {
        if let Requester::Game(id) = job.requester {
            self.add(&Event::Posted { job: job.id.0, id });
        }
    }

    pub(crate) fn outcome(&mut self, outcome: &Outcome) {
        self.add(&Event::of_outcome(outcome));
    }

    pub(crate) fn end_tick(&mut self, orders: &[Order], predictions: &[Prediction]) {
        orders.iter().for_each(|&order| Event::of_order(order, |event| self.add(event)));
        predictions.iter().for_each(|it| self.add(&Event::Prediction(StoredPrediction::new(it))));
        self.end_frame();
    }

    /// Waits until all is on disk.
    pub(crate) fn finish(&mut self) -> Result<(), RecordingError> {
        self.frames = None;
        let Some(writer) = self.writer.take() else { return Ok(()) };
        writer.join().map_err(|_| RecordingError::File {
            path: self.path.clone(),
            cause: io::Error::other("the writer panicked"),
        })??;
        if self.is_overrun { Err(RecordingError::Overrun(self.path.clone())) } else { Ok(()) }
    }

    fn store_files(&mut self, Settings { blobs, .. }: &Settings) {
        for blob in blobs.values() {
            if self.stored_blobs.insert(blob.hash()) {
                self.send(Frame::Blob(blob.clone()));
            }
        }
        if !blobs.is_empty() {
            let files = blobs.iter().map(|(path, blob)| (path.as_str(), blob.hash()));
            self.add_and_end_frame(&Event::Files(files.collect()));
        }
    }

    /// Stores a level unless it is stored already, and gives its number.
    fn store_level(&mut self, level: &Level) -> u64 {
        if let Some(number) = self.levels.get(level) {
            return number;
        }
        for number in self.levels.sweep() {
            self.add(&Event::DropLevel { number });
        }
        let number = self.levels.insert(level);
        self.send(Frame::Level(number, level.clone()));
        number
    }

    pub(crate) fn add_and_end_frame(&mut self, event: &Event) {
        self.add(event);
        self.end_frame();
    }

    #[inline]
    fn add(&mut self, event: &Event) {
        if self.frames.is_some() {
            wire::encode(event, &mut self.frame);
        }
    }

    fn end_frame(&mut self) {
        let frame = std::mem::replace(&mut self.frame, self.spare.try_recv().unwrap_or_default());
        self.send(Frame::Events(frame));
    }

    fn send(&mut self, frame: Frame) {
        let Some(frames) = &self.frames else { return };
        // A blob shares its memory with the settings, and a level with the terrain.
        let bytes = if let Frame::Events(events) = &frame { events.capacity() } else { 0 };
        let sent = match self.queued_bytes.fetch_add(bytes, Relaxed) {
            ..MAX_QUEUED_BYTES => frames.try_send(frame),
            _ => Err(TrySendError::Full(frame)),
        };
        if let Err(TrySendError::Full(_)) = sent {
            self.fault.report(&RecordingError::Overrun(self.path.clone()));
            self.is_overrun = true;
        }
        if sent.is_err() {
            self.frames = None;
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // Any failure has been logged.
        let _ = self.finish();
    }
}
