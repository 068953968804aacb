//! Makes the call that each event of a recording stands for.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use npcgrid_engine::Change;
use npcgrid_engine::ground::ground_numbered;
use npcgrid_protocol::JobId;

use super::files::StoredFiles;
use super::levels::StoredLevels;
use super::playback::{Cue, Playback, RecordedJob};
use super::tick::{ReplayedTick, compare};
use crate::recording::format::{Event, StoredPrediction, variant};
use crate::server::{Server, with_driver};
use crate::{Action, Changes, Kind, Move, Order, Prediction, Tag};

/// A server that is told what the recorded one was.
#[derive(Debug)]
pub(super) struct ReplayServer {
    pub(super) server: Server,
    files: StoredFiles,
    levels: StoredLevels,
    cues: Sender<Cue>,
    pub(super) module_jobs: Receiver<RecordedJob>,
    /// This build's handles, by the recording's numbers.
    kinds: Vec<Kind>,
    tags: Vec<Tag>,
}

impl ReplayServer {
    pub(super) fn new(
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
        Ok(Self { server, files, levels: StoredLevels::default(), cues, module_jobs, kinds, tags })
    }

    pub(super) fn play(
        &mut self,
        mut frame: &[u8],
    ) -> Result<Option<ReplayedTick>, Box<dyn Error>> {
        let (mut changes, mut recorded, mut tick_dt) = (Changes::new(), Vec::new(), None);
        let (mut predicted, world) = (BTreeMap::new(), *self.server.settings().rulebook.world());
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
                Event::EditNamed { layer, origin, patch } => {
                    self.server.edit_terrain(layer, origin, &patch.into_map()?)?;
                }
                Event::Tile { at, tile } => self.levels.add_tile(at, tile, &world)?,
                Event::Level { number, fill, is_baked } => {
                    self.levels.finish(
                        number,
                        ground_numbered(fill),
                        is_baked.then_some(&world),
                    )?;
                }
                Event::DropLevel { number } => self.levels.remove(number),
                Event::SetLevel { layer, number } => {
                    self.server.set_level(layer, self.levels.get(number)?)?;
                }
                Event::PasteLevel { layer, number } => {
                    self.server.paste_level(layer, self.levels.get(number)?)?;
                }
                Event::CopyLayer { from, to } => self.server.copy_layer(from, to)?,
                Event::RemoveLayer { layer } => _ = self.server.remove_layer(layer),
                Event::Paint { layer, corners, ground } => {
                    self.server.paint(layer, corners, ground_numbered(ground))?;
                }
                Event::Door { layer, point, is_open } => {
                    self.server.set_door(layer, point, is_open)?;
                }
                Event::SetLink { id, link } => {
                    let link =
                        link.link(&self.kinds).ok_or("it names a kind that it did not list")?;
                    self.server.set_link(id, &link)?;
                }
                Event::SwitchLink { id, is_on } => self.server.switch_link(id, is_on)?,
                Event::RemoveLink { id } => self.server.remove_link(id)?,
                Event::ImportHabits { id, habits } => self.server.import_habits(id, habits)?,
                Event::ImportSharedHabits(habits) => self.server.import_shared_habits(habits)?,
                Event::Prediction(prediction) => _ = predicted.insert(prediction.id, prediction),
                Event::Tick { dt } => tick_dt = Some(dt),
                Event::Change(change) => self.add(&mut changes, change)?,
                Event::Order(order) => recorded.push(order.order().ok_or("an unknown state")?),
                Event::Group(group) => {
                    let added = group.add_to(last(&mut recorded)?);
                    added.ok_or("it has a binding or a pack that cannot be read")?;
                }
                Event::Action(action) => last(&mut recorded)?.action = Some(action),
                Event::TakeLink(link) => last(&mut recorded)?.link = Some(link),
                Event::Rise { speed, up } => {
                    let order = last(&mut recorded)?;
                    (order.vertical_speed, order.up) = (speed, Some(up));
                }
                Event::Aware { awareness, place, facing } => {
                    let order = last(&mut recorded)?;
                    order.awareness = Some(variant(awareness).ok_or("an unknown awareness")?);
                    (order.place, order.facing) = (place.map(Into::into), facing);
                }
                Event::Performing(name) => {
                    let action = Action::named(name).ok_or("an action with a faulty name")?;
                    last(&mut recorded)?.performing = Some(action);
                }
                Event::Expects { next, response } => {
                    let order = last(&mut recorded)?;
                    order.response = Some(variant(response).ok_or("an unknown response")?);
                    order.expects = Some(Move::from_index(next));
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
            way_lengths: self.server.way_lengths().to_vec(),
        }))
    }

    fn add(&self, changes: &mut Changes, change: Change) -> Result<(), &'static str> {
        let (kinds, tags) = (&self.kinds[..], &self.tags[..]);
        change
            .add_to(changes, kinds, tags)
            .ok_or("it names a kind, a tag, gear or a job that it did not list")
    }
}

fn last(orders: &mut [Order]) -> Result<&mut Order, &'static str> {
    orders.last_mut().ok_or("it has a part of an order, but no order")
}
