//! Plays a recording through the present build, and compares the orders.

mod files;
mod playback;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use npcgrid_engine::ground::ground_numbered;
use npcgrid_engine::habit::Prediction;
use npcgrid_engine::rules::{Kind, Tag};
use npcgrid_engine::{Advice, Change, Changes, Inspection, Order};
use npcgrid_protocol::JobId;

use self::files::StoredFiles;
pub use self::playback::RecordedJob;
use self::playback::{Cue, Playback};
use crate::recording::RecordingError;
use crate::recording::file::Frames;
use crate::recording::format::{Event, StoredPrediction};
use crate::server::{Server, with_driver};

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

/// One tick of a [`Replay`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReplayedTick {
    /// Its number, counted from 1.
    pub number: u64,
    /// The game time at which it began.
    pub time: Duration,
    /// Its length in seconds.
    pub dt: f64,
    /// The orders that this build gives.
    pub orders: Vec<Order>,
    /// The NPCs whose orders are not the recorded ones, by id.
    pub differences: Vec<Difference>,
    /// The predictions that this build makes anew.
    pub predictions: Vec<Prediction>,
    /// The players whose new predictions are not the recorded ones, by id.
    pub differing_predictions: Vec<u64>,
    /// The game's jobs that ended, as they did then.
    pub advice: Vec<Advice>,
    /// The ids of those whose advice was revoked.
    pub revoked: Vec<u64>,
}

/// An NPC whose order in a [`Replay`] is not the one that was recorded.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The game's id for the NPC.
    pub id: u64,
    /// What the game was told.
    pub recorded: Option<Order>,
    /// What this build would have told it.
    pub replayed: Option<Order>,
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

/// A server that is told what the recorded one was.
#[derive(Debug)]
struct ReplayServer {
    server: Server,
    files: StoredFiles,
    cues: Sender<Cue>,
    module_jobs: Receiver<RecordedJob>,
    /// This build's handles, by the recording's numbers.
    kinds: Vec<Kind>,
    tags: Vec<Tag>,
}

impl ReplayServer {
    fn new(
        settings: &str,
        mut files: StoredFiles,
        least_deadline: Duration,
        kinds: &[&str],
        tags: &[&str],
    ) -> Result<Self, Box<dyn Error>> {
        let (playback, cues, module_jobs) = Playback::new(least_deadline);
        let server = with_driver(&files.settings(settings)?, Box::new(playback));
        let kinds = kinds.iter().map(|name| server.kind(name)).collect::<Result<_, _>>()?;
        let tags = tags.iter().map(|name| server.tag(name)).collect::<Result<_, _>>()?;
        Ok(Self { server, files, cues, module_jobs, kinds, tags })
    }

    fn play(&mut self, mut frame: &[u8]) -> Result<Option<ReplayedTick>, Box<dyn Error>> {
        let (mut changes, mut recorded, mut tick_dt) = (Changes::new(), Vec::new(), None);
        let mut predicted = BTreeMap::new();
        while !frame.is_empty() {
            let event;
            (event, frame) = postcard::take_from_bytes(frame)
                .map_err(|_| "it has an event that this build does not know")?;
            match event {
                Event::Start { .. } | Event::LeastDeadline { .. } => {
                    return Err("it starts the recording again".into());
                }
                Event::Blob(bytes) => self.files.add(bytes),
                Event::Files(named) => self.files.name(&named)?,
                Event::Reload { settings } => {
                    self.server.reload(&self.files.settings(settings)?)?;
                }
                Event::SetMap { layer, map } => self.server.set_map(layer, &map.into_map()?)?,
                Event::Fill { layer, ground } => {
                    self.server.fill_terrain(layer, ground_numbered(ground));
                }
                Event::Edit { layer, origin, patch } => {
                    self.server.edit_terrain(layer, origin, &patch.into_map()?)?;
                }
                Event::ImportHabits { id, habits } => self.server.import_habits(id, habits)?,
                Event::Prediction(prediction) => _ = predicted.insert(prediction.id, prediction),
                Event::Tick { dt } => tick_dt = Some(dt),
                Event::Change(change) => self.add(&mut changes, change)?,
                Event::Order(order) => recorded.push(order.order().ok_or("an unknown state")?),
                Event::Group(group) => {
                    let added = recorded.last_mut().and_then(|order| group.add_to(order));
                    added.ok_or("it has a binding or a pack that cannot be read")?;
                }
                Event::Action(action) => {
                    let order = recorded.last_mut().ok_or("it has an action with no order")?;
                    order.action = Some(action);
                }
                Event::Posted { job, id } => self.cues.send(Cue::Posted(JobId(job), id))?,
                Event::Accepted { .. }
                | Event::Failed { .. }
                | Event::FailedBecause { .. }
                | Event::Revoked { .. } => {
                    self.cues
                        .send(Cue::Outcome(event.to_outcome().ok_or("an unknown failure")?))?;
                }
            }
        }
        let Some(dt) = tick_dt else { return Ok(None) };
        self.module_jobs.try_iter().for_each(drop);
        let before = self.server.activity();
        let orders = self.server.tick(dt, &changes)?.to_vec();
        let (number, time) = (before.ticks + 1, before.game_time);
        let predictions = self.server.predictions().to_vec();
        let differs =
            |it: &&Prediction| predicted.remove(&it.id) != Some(StoredPrediction::new(it));
        let mut players = Vec::from_iter(predictions.iter().filter(differs).map(|it| it.id));
        players.extend(predicted.into_keys());
        players.sort_unstable();
        Ok(Some(ReplayedTick {
            number,
            time,
            dt,
            differences: compare(&recorded, &orders),
            orders,
            predictions,
            differing_predictions: players,
            advice: self.server.advice().to_vec(),
            revoked: self.server.revoked().to_vec(),
        }))
    }

    fn add(&self, changes: &mut Changes, change: Change) -> Result<(), &'static str> {
        let (kinds, tags) = (&self.kinds[..], &self.tags[..]);
        change
            .add_to(changes, kinds, tags)
            .ok_or("it names a kind, a tag, gear or a job that it did not list")
    }
}

/// Another build may give the same orders in another order.
fn compare(recorded: &[Order], replayed: &[Order]) -> Vec<Difference> {
    if recorded == replayed {
        return Vec::new();
    }
    let mut pairs = BTreeMap::<u64, [Option<Order>; 2]>::new();
    for (side, orders) in [recorded, replayed].into_iter().enumerate() {
        orders.iter().for_each(|order| pairs.entry(order.id).or_default()[side] = Some(*order));
    }
    let all =
        pairs.into_iter().map(|(id, [recorded, replayed])| Difference { id, recorded, replayed });
    all.filter(|pair| pair.recorded != pair.replayed).collect()
}
