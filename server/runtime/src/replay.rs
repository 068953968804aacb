//! Plays a recording through the present build, and compares the orders.

mod files;
mod levels;
mod playback;
mod server;
mod tick;

use std::path::Path;
use std::time::Duration;

use self::files::StoredFiles;
pub use self::playback::RecordedJob;
use self::server::ReplayServer;
pub use self::tick::{Difference, ReplayedTick};
use crate::recording::RecordingError;
use crate::recording::file::Frames;
use crate::recording::format::Event;
use crate::{Inspection, Server};

/// A recording, being played back tick by tick.
///
/// The build that made it gives every order and prediction again, bit for bit. A later release
/// plays it to the end too, but steers in its own way, and each tick says where that differs.
///
/// ```
/// use npcgrid::{Changes, Goal, Replay, Server, Settings};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("night.npcrec");
///
/// let mut server = Server::lockstep(&Settings::from_toml("kinds.wolf = {}")?, Default::default());
/// server.record(&path)?;
/// let mut changes = Changes::new();
/// changes.spawn(1, server.kind("wolf")?, [0.0, 0.0]);
/// changes.goal(1, Goal::Point([9.0, 0.0]));
/// let given = server.tick(0.05, &changes)?.to_vec();
/// server.stop_recording()?;
///
/// let mut replay = Replay::open(&path)?;
/// while let Some(tick) = replay.next_tick()? {
///     assert!(tick.orders == given && tick.differences.is_empty());
///     println!("{:?}", replay.inspect(1));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Replay {
    frames: Frames,
    frame: Vec<u8>,
    build: String,
    playing: ReplayServer,
}

impl Replay {
    /// Opens a recording that this build or any earlier one made.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, RecordingError> {
        let (mut frames, mut frame) = (Frames::open(path.as_ref())?, Vec::new());
        let mut files = StoredFiles::default();
        loop {
            if !frames.next(&mut frame)? {
                return Err(frames.damage("the file ends before its settings"));
            }
            match postcard::from_bytes(&frame) {
                Ok(Event::Blob(bytes)) => files.add(bytes),
                Ok(Event::Files(named)) => files.name(&named).map_err(|it| frames.damage(it))?,
                _ => break,
            }
        }
        let Ok((Event::Start { build, settings, kinds, tags }, rest)) =
            postcard::take_from_bytes(&frame)
        else {
            return Err(frames.damage("it should hold the settings"));
        };
        let least_deadline = match postcard::from_bytes(rest) {
            Ok(Event::LeastDeadline { nanos }) => Duration::from_nanos(nanos),
            _ => Duration::ZERO,
        };
        let playing = ReplayServer::new(settings, files, least_deadline, &kinds, &tags)
            .map_err(|cause| frames.damage(cause))?;
        Ok(Self { frames, build: build.to_owned(), frame, playing })
    }

    /// The version of npcgrid that made the recording, such as `0.1.0`.
    pub fn recorded_by(&self) -> &str {
        &self.build
    }

    /// Plays the next tick, if there is one. A file that was cut short ends at its last whole tick.
    pub fn next_tick(&mut self) -> Result<Option<ReplayedTick>, RecordingError> {
        while self.frames.next(&mut self.frame)? {
            let played = self.playing.play(&self.frame);
            if let Some(tick) = played.map_err(|cause| self.frames.damage(cause))? {
                return Ok(Some(tick));
            }
        }
        Ok(None)
    }

    /// Whether the replay has come to the end of a file that stops in the middle of a tick.
    pub fn is_cut_short(&self) -> bool {
        self.frames.is_cut_short
    }

    /// Why an NPC moved as it did on the last tick played. `None` if `id` is not an NPC's.
    pub fn inspect(&self, id: u64) -> Option<Inspection> {
        self.playing.server.inspect(id)
    }
}

/// The server that `replay` plays on, for the dashboard.
pub fn server_of(replay: &mut Replay) -> &mut Server {
    &mut replay.playing.server
}

/// The jobs of the game's own advisors that began or ended on the last tick played.
pub fn jobs_of(replay: &Replay) -> impl Iterator<Item = RecordedJob> {
    replay.playing.module_jobs.try_iter()
}
