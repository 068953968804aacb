//! What the game's side of a server has been doing.

use std::time::Duration;

use npcgrid_engine::{Census, Dropped, Engine};
use npcgrid_grid::Hindrance;
use npcgrid_protocol::{Job, reported};
use serde::Serializer;

/// With no job for this much game time, or for four refreshes, the game needs no advice.
const QUIET: Duration = Duration::from_secs(5);
/// About how much game time the share of NPCs on workers' advice is taken over.
const SMOOTHING: Duration = Duration::from_secs(1);
/// While workers steer this share of the moving NPCs, the jobs that fail are no hindrance.
const AMPLE_SHARE: f64 = 0.75;
/// Most NPCs may wait this long for advice, as when their goal has jumped, before that is a fault.
const MAX_ADVICE_WAIT: Duration = Duration::from_secs(4);
/// Dropped advice is logged at most once in this much game time.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

reported! {
    /// The game as it is now, and totals since the server started.
    #[derive(Debug, Clone, Copy, Default, PartialEq)]
    pub struct Activity with ActivityFields {
        /// The ticks so far, without those that were refused.
        pub ticks: u64,
        /// The sum of their `dt`s.
        #[serde(serialize_with = "seconds")]
        #[schemars(with = "f64")]
        pub game_time: Duration,
        /// NPCs, players and items.
        pub entities: usize,
        /// NPCs alone.
        pub npcs: usize,
        /// Orders to move, by the source of their advice.
        pub steered: SourceCounts,
        /// The seconds spent in ticks, by the wall clock.
        #[serde(serialize_with = "seconds")]
        #[schemars(with = "f64")]
        pub tick_time: Duration,
        /// The turns of kinds' advisors that came to nothing although no job failed: the advice was
        /// malformed or stale, or the NPC too large for a glimpse. The log gives the cause.
        pub dropped_advice: u64,
        ..
        /// How many ticks took up to each of [`Self::TICK_BOUNDS`], and more than the one before.
        pub(crate) tick_counts: [u64; Self::TICK_BOUNDS.len() + 1],
        last_job_at: Option<Duration>,
        last_warning_at: Option<Duration>,
        last_module_job_at: Option<Duration>,
        /// The share of the latest orders to move that were on workers' advice.
        worker_share: f64,
        /// For how long workers have steered some of the moving NPCs, and most have had no advice.
        fallback_time: Duration,
        /// What the engine alone can tell of why nothing is offloaded.
        hindrance: Option<Hindrance>,
    }
}

reported! {
    /// A count for each source of advice.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct SourceCounts with SourceCountsFields {
        /// Workers' advice.
        pub worker: u64,
        /// The server's own advice, or none needed.
        pub local: u64,
        /// Missing or stale advice.
        pub fallback: u64,
    }
}

/// Which jobs one tick has posted.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Posted {
    any: bool,
    for_modules: bool,
}

impl Posted {
    pub(crate) fn count(&mut self, job: &Job) {
        self.any = true;
        self.for_modules |= job.module.is_some();
    }
}

fn seconds<S: Serializer>(time: &Duration, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(time.as_secs_f64())
}

impl Activity {
    /// In microseconds.
    pub(crate) const TICK_BOUNDS: [u64; 11] =
        [100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000, 100_000, 250_000];

    pub(crate) fn count_tick(&mut self, engine: &Engine, posted: Posted, took: Duration) {
        let Census { entities, npcs, moving: [worker, local, fallback], .. } = engine.census();
        let share = worker as f64 / (worker + local + fallback).max(1) as f64;
        let dt = engine.now() - self.game_time;
        self.worker_share += (share - self.worker_share) * dt.div_duration_f64(dt + SMOOTHING);
        let is_mostly_fallback = worker > 0 && fallback > worker + local;
        self.fallback_time =
            if is_mostly_fallback { self.fallback_time + dt } else { Duration::ZERO };
        (self.ticks, self.game_time) = (self.ticks + 1, engine.now());
        (self.entities, self.npcs) = (entities, npcs);
        self.steered.worker += worker;
        self.steered.local += local;
        self.steered.fallback += fallback;
        self.tick_time += took;
        let micros = took.as_micros() as u64;
        self.tick_counts[Self::TICK_BOUNDS.partition_point(|&bound| bound < micros)] += 1;
        if posted.any {
            self.last_job_at = Some(self.game_time);
        }
        if posted.for_modules {
            self.last_module_job_at = Some(self.game_time);
        }
        if let Some(dropped) = engine.dropped_advice() {
            self.count_dropped(dropped);
        }
        self.diagnose(engine);
    }

    fn count_dropped(&mut self, Dropped { count, advisor, cause }: &Dropped) {
        let is_due = self.last_warning_at.is_none_or(|at| self.game_time - at >= WARNING_INTERVAL);
        if std::mem::replace(&mut self.dropped_advice, *count) < *count && is_due {
            tracing::warn!(?advisor, %cause, so_far = count, "a kind's advisor was of no use");
            self.last_warning_at = Some(self.game_time);
        }
    }

    pub(crate) fn diagnose(&mut self, engine: &Engine) {
        let Census { npcs, is_classic, is_exact, is_advice_stale, refresh, .. } = engine.census();
        let quiet = QUIET.max(4 * refresh);
        let is_long_ago = |at: Option<Duration>| at.is_none_or(|at| self.game_time - at > quiet);
        let is_quiet = is_long_ago(self.last_job_at);
        // A game's own advisors have jobs in any mode, and with no NPC at all.
        let are_modules_quiet = is_long_ago(self.last_module_job_at);
        let findings = [
            (is_classic && are_modules_quiet, Hindrance::ClassicMode),
            (npcs == 0 && are_modules_quiet, Hindrance::NoNpcs),
            (is_quiet && is_exact, Hindrance::ExactMode),
            (is_quiet, Hindrance::NoNeed),
            (is_advice_stale || self.fallback_time > MAX_ADVICE_WAIT, Hindrance::Stale),
        ];
        self.hindrance = findings.into_iter().find_map(|(holds, it)| holds.then_some(it));
    }

    /// The cause to put right first, given the one that the grid sees.
    pub(crate) fn main_hindrance(&self, grid: Option<Hindrance>) -> Option<Hindrance> {
        use Hindrance::{
            CheaperLocally, ClassicMode, Late, LossyLinks, NearPlayers, Overloaded, Stale,
        };
        let is_partial = matches!(grid, Some(Late | Overloaded | NearPlayers | LossyLinks));
        let grid = grid.filter(|_| !(is_partial && self.worker_share > AMPLE_SHARE));
        match (self.hindrance, grid) {
            (Some(Stale), Some(_)) | (None, _) => grid,
            (Some(ClassicMode), _) | (_, None | Some(CheaperLocally)) => self.hindrance,
            _ if is_partial => self.hindrance,
            _ => grid,
        }
    }
}
