//! One virtual worker, from joining to leaving: its link, its queue and its advisor.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_grid::{Computed, Dispatch, Path};
use npcgrid_protocol::JobId;

use super::link::Sender;
use super::{Conditions, Volunteer};
use crate::Random;

#[derive(Debug)]
pub(super) struct Connection {
    /// An index into the network's volunteers.
    pub seat: usize,
    pub advisor: Advisor,
    conditions: Conditions,
    slowness: f64,
    outward: Sender,
    homeward: Sender,
    /// Blobs share one stream, so a job waits for all that were sent before its own.
    blobs_arrive_at: Duration,
    /// The jobs that the server still waits for.
    awaited: BTreeMap<JobId, Awaited>,
    /// The jobs that have arrived and wait their turn.
    queue: VecDeque<JobId>,
    is_computing: bool,
}

#[derive(Debug)]
struct Awaited {
    /// `None` is a refusal.
    answer: Option<Computed>,
    deadline_at: Duration,
}

impl Connection {
    pub fn new(seat: usize, volunteer: &Volunteer, random: &mut Random) -> Self {
        Self {
            seat,
            advisor: Advisor::new(),
            conditions: volunteer.conditions.drawn(random),
            slowness: volunteer.slowness,
            outward: Sender::new(random.fork()),
            homeward: Sender::new(random.fork()),
            blobs_arrive_at: Duration::ZERO,
            awaited: BTreeMap::new(),
            queue: VecDeque::new(),
            is_computing: false,
        }
    }

    /// What QUIC would have measured of the link.
    pub fn path(&self) -> Path {
        let round_trip = self.conditions.round_trip;
        let bytes_per_second = (self.outward.window.bytes() / round_trip.as_secs_f64()) as u64;
        Path { bytes_per_second, round_trip }
    }

    /// Whether the server waits for nothing from it.
    pub fn is_idle(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Sends a job whose `answer` is already known, and says when the worker has all of it.
    pub fn send(
        &mut self,
        now: Duration,
        dispatch: &Dispatch,
        answer: Option<Computed>,
    ) -> Option<Duration> {
        let deadline_at = now + dispatch.job.deadline;
        self.awaited.insert(dispatch.job.id, Awaited { answer, deadline_at });
        let glimpse_bytes = dispatch.job.glimpse.len();
        if !dispatch.new_blobs.is_empty() {
            let bytes = dispatch.bytes() - glimpse_bytes;
            let arrival = self.outward.send(&self.conditions, now..Duration::MAX, bytes)?;
            self.blobs_arrive_at = self.blobs_arrive_at.max(arrival);
        }
        let arrival = self.outward.send(&self.conditions, now..deadline_at, glimpse_bytes)?;
        Some(arrival.max(self.blobs_arrive_at))
    }

    /// A job has reached the worker.
    pub fn enqueue(&mut self, id: JobId) {
        self.queue.extend(self.awaited.contains_key(&id).then_some(id));
    }

    /// Starts on the next job, if the worker is free, and says when that will be done.
    pub fn start(&mut self, now: Duration) -> Option<(Duration, JobId)> {
        if self.is_computing {
            return None;
        }
        let id = self.queue.pop_front()?;
        let work = self.awaited[&id].answer.as_ref().map_or(0, |computed| computed.work);
        self.is_computing = true;
        Some((now + Duration::from_nanos(work.into()).mul_f64(self.slowness), id))
    }

    /// Finishes a job, and says when its reply will reach the server.
    pub fn finish(&mut self, now: Duration, id: JobId) -> Option<Duration> {
        self.is_computing = false;
        let Awaited { answer, deadline_at } = self.awaited.get(&id)?;
        let bytes = answer.as_ref().map_or(0, |computed| computed.advice.len());
        self.homeward.send(&self.conditions, now..*deadline_at, bytes)
    }

    /// Ends a job, by its reply or by the server's cancelling it, and gives its advice.
    pub fn close(&mut self, id: JobId) -> Option<Vec<u8>> {
        self.queue.retain(|&waiting| waiting != id);
        Some(self.awaited.remove(&id)?.answer?.advice)
    }
}
