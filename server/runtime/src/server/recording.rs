//! Starting and ending a recording.

use std::path::Path;

use npcgrid_advisor::with_default_float_mode;

use super::Server;
use crate::recording::{Recorder, RecordingError};

impl Server {
    /// Starts to record all input and advice to a new file, for a [`Replay`](crate::Replay).
    ///
    /// Call it before the first tick and any terrain. A file that is at `path` already stays as it
    /// is, and the new one gets a number: `night.2.npcrec` after `night.npcrec`.
    ///
    /// The file is written off the tick. If that fails, the recording ends, the
    /// [status](crate::Status::recording_fault) says why, and the game goes on.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), RecordingError> {
        with_default_float_mode(|| {
            if self.recorder.is_some() {
                return Err(RecordingError::Underway);
            }
            if !self.is_new {
                return Err(RecordingError::TooLate);
            }
            let least_deadline = self.driver.least_deadline();
            let (path, fault) = (path.as_ref(), &self.recording_fault);
            self.recorder = Some(Recorder::start(path, &self.settings, least_deadline, fault)?);
            Ok(())
        })
    }

    /// The file that [`record`](Self::record) made, until the recording is stopped.
    pub fn recording_path(&self) -> Option<&Path> {
        self.recorder.as_ref().map(Recorder::path)
    }

    /// Ends any recording, waits until it is on disk, and tells whether all of it got there.
    /// Dropping the server does the same, but cannot tell.
    pub fn stop_recording(&mut self) -> Result<(), RecordingError> {
        self.recorder.take().map_or(Ok(()), |mut recorder| recorder.finish())
    }
}
