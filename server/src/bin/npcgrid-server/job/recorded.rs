//! Finds the jobs of a game's own advisors in a recording. The glimpses of a kind's advisor are not
//! stored, so it plays the recording and has the engine write them again.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid::{Failure, Replay};
use npcgrid_protocol::module::Module;
use npcgrid_protocol::{Job, JobId, Origin, Outcome, Requester};
use npcgrid_runtime::tools::{RecordedJob, jobs_of};
use serde_json::{Value, json};

pub struct Recorded {
    pub job: Arc<Job>,
    pub module: Arc<Module>,
    /// When it began.
    pub tick: u64,
    pub time: Duration,
    /// Whether its glimpse is sure to be the one that the recorded server wrote.
    pub is_exact: bool,
    /// There is none if the recording ends first.
    pub end: Option<Result<(Vec<u8>, Origin), Failure>>,
}

impl Recorded {
    /// Its line of the list.
    pub fn summary(&self) -> Value {
        let mut line = json!({
            "number": self.job.id.0,
            "tick": self.tick,
            "time": self.time.as_secs_f64(),
            "advisor": self.module.manifest.name,
        });
        match self.job.requester {
            Requester::Game(id) => line["id"] = id.into(),
            Requester::Npc(id) => line["npc"] = id.into(),
            Requester::Engine => {}
        }
        line["glimpse_bytes"] = self.job.glimpse.len().into();
        match &self.end {
            Some(Ok((advice, origin))) => {
                line["advice_bytes"] = advice.len().into();
                line["source"] = if *origin == Origin::Worker { "worker" } else { "local" }.into();
            }
            Some(Err(failure)) => line["failure"] = <&str>::from(failure).into(),
            None => {}
        }
        line
    }
}

/// The jobs that are `wanted`, in the order in which they ended. It plays no further than it must.
pub fn find_jobs(
    replay: Replay,
    wanted: impl Fn(&Recorded) -> bool,
) -> impl Iterator<Item = Result<Recorded>> {
    let (open, ended) = Default::default();
    let mut search = Search { replay, has_differed: false, open, ended };
    std::iter::from_fn(move || search.next(&wanted).transpose())
}

struct Search {
    replay: Replay,
    has_differed: bool,
    open: BTreeMap<JobId, Recorded>,
    ended: VecDeque<Recorded>,
}

impl Search {
    fn next(&mut self, wanted: impl Fn(&Recorded) -> bool) -> Result<Option<Recorded>> {
        while self.ended.is_empty() {
            let Some(tick) = self.replay.next_tick()? else {
                return Ok(self.open.pop_first().map(|(_, job)| job));
            };
            for event in jobs_of(&self.replay) {
                let (id, end) = match event {
                    RecordedJob::Began(job) => {
                        let Some(module) = job.module.clone() else { continue };
                        let is_plain = matches!(job.requester, Requester::Game(_));
                        let is_exact = is_plain || !self.has_differed;
                        let (tick, time) = (tick.number, tick.time);
                        let job = Recorded { job, module, tick, time, is_exact, end: None };
                        self.open.extend(wanted(&job).then_some((job.job.id, job)));
                        continue;
                    }
                    RecordedJob::Ended(Outcome::Accepted { id, advice, origin }) => {
                        (id, Ok((advice, origin)))
                    }
                    RecordedJob::Ended(Outcome::Failed { id, failure }) => (id, Err(failure)),
                    RecordedJob::Ended(Outcome::Revoked { .. }) => continue,
                };
                self.ended
                    .extend(self.open.remove(&id).map(|job| Recorded { end: Some(end), ..job }));
            }
            self.has_differed |= !tick.differences.is_empty();
        }
        Ok(self.ended.pop_front())
    }
}
