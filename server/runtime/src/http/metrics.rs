//! `/metrics`. Labels have fixed values, but for advisors' names, which are few and the operator's
//! own. No name or id of a worker or a player ever makes a series.

mod advisors;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use axum::Extension;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use npcgrid_grid::{JobCounts, JobCountsFields, Status, StatusFields, WorkerState, WorkerStatus};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use strum::VariantArray;

use crate::activity::{Activity, ActivityFields, SourceCountsFields};
use crate::watch::Watch;

/// What only the `npcgrid-server` program can count. It hands this to the routes as an extension.
#[derive(Debug, Default)]
pub struct ProgramMetrics {
    /// Ticks that were refused for a fault in their body, or as out of turn.
    pub refused_ticks: AtomicU64,
    /// Reloads that were refused.
    pub reload_failures: AtomicU64,
    /// Whether the last reload was.
    pub is_reload_failing: AtomicBool,
}

pub(super) async fn scrape(
    State(watch): State<Watch>,
    program: Option<Extension<Arc<ProgramMetrics>>>,
) -> impl IntoResponse {
    let (status, activity, program) = (watch.status(), watch.activity(), program.map(|it| it.0));
    let mut registry = Registry::with_prefix("npcgrid");
    registry.register_collector(Box::new(Reading { status, activity, program }));
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).expect("a string takes any text");
    ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text)
}

/// The server at the moment of one scrape.
#[derive(Debug)]
struct Reading {
    status: Status,
    activity: Activity,
    program: Option<Arc<ProgramMetrics>>,
}

impl Collector for Reading {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut page = Page(encoder);
        let version = [(env!("CARGO_PKG_VERSION"), ConstGauge::new(1_i64))];
        page.family("build_info", "The version of npcgrid.", "version", version)?;
        page.game(self.activity)?;
        page.grid(StatusFields::of(self.status.clone()))?;
        self.program.as_ref().map_or(Ok(()), |program| page.program(program))
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn game(&mut self, activity: Activity) -> fmt::Result {
        let ActivityFields { ticks, game_time, entities, npcs, steered, tick_time, dropped_advice } =
            ActivityFields::of(activity);
        self.one("entities", "NPCs, players and items.", ConstGauge::new(entities))?;
        self.one("npcs", "NPCs alone.", ConstGauge::new(npcs))?;
        let game_time = ConstCounter::new(game_time.as_secs_f64());
        self.one("game_time_seconds", "The sum of the ticks' dt.", game_time)?;
        let SourceCountsFields { worker, local, fallback } = SourceCountsFields::of(steered);
        let steered = [("worker", worker), ("local", local), ("fallback", fallback)];
        let help = "Orders to move, by the source of their advice.";
        self.counters("steered", help, "source", steered)?;
        let help = "Turns of kinds' advisors that came to nothing although no job failed.";
        self.one("dropped_advice", help, ConstCounter::new(dropped_advice))?;

        let bounds = Activity::TICK_BOUNDS.map(|micros| micros as f64 / 1e6);
        let buckets: Vec<_> = bounds.into_iter().zip(activity.tick_counts).collect();
        let help = "The wall time of a tick.";
        self.0
            .encode_descriptor("tick_duration_seconds", help, None, MetricType::Histogram)?
            .encode_histogram::<NoLabelSet>(tick_time.as_secs_f64(), ticks, &buckets, None)
    }

    fn grid(&mut self, status: StatusFields) -> fmt::Result {
        let StatusFields {
            advisors,
            workers,
            banned_tickets,
            hindrance,
            jobs,
            bytes_sent,
            bytes_received,
            replicas_sent,
            audits,
            convictions,
            local_work,
            referee_work,
            recording_fault,
            state_fault,
        } = status;
        let (outcomes, revoked) = outcomes(jobs);
        self.counters("jobs", "Jobs, by how they ended.", "outcome", outcomes)?;
        let help = "Workers' answers that were withdrawn later.";
        self.one("jobs_revoked", help, ConstCounter::new(revoked))?;
        self.advisors(advisors)?;
        let bytes = [("sent", bytes_sent), ("received", bytes_received)];
        self.counters("grid_bytes", "Bytes to and from workers.", "direction", bytes)?;
        let help = "The server's own advising, in units of about a nanosecond of one core.";
        self.counters("work", help, "by", [("local", local_work), ("referee", referee_work)])?;
        for (name, help, count) in [
            ("replicas_sent", "Replicas of jobs sent to workers.", replicas_sent),
            ("audits", "Agreed jobs that the referee checked all the same.", audits),
            ("convictions", "Tickets that the referee banned.", convictions),
        ] {
            self.one(name, help, ConstCounter::new(count))?;
        }
        self.workers(&workers, banned_tickets)?;
        let code = [(hindrance.map_or("none", |it| it.code()), ConstGauge::new(1_i64))];
        self.family("hindrance", "Why nothing is being offloaded, or none.", "code", code)?;

        let flag = |fault: Option<String>| ConstGauge::new(i64::from(fault.is_some()));
        let help = "1 once the recording has ended on a fault, else 0.";
        self.one("recording_failed", help, flag(recording_fault))?;
        let help = "1 while the state folder cannot be read or written, else 0.";
        self.one("state_failing", help, flag(state_fault))
    }

    fn workers(&mut self, workers: &[WorkerStatus], banned_tickets: usize) -> fmt::Result {
        let counts = WorkerState::VARIANTS.iter().map(|&state| {
            let count = match state {
                WorkerState::Banned => banned_tickets,
                _ => workers.iter().filter(|worker| worker.state == state).count(),
            };
            (state.into(), ConstGauge::new(count))
        });
        self.family("workers", "Connected workers and banned tickets.", "state", counts)?;
        let longest = workers.iter().filter_map(|worker| worker.round_trip).max();
        let longest = ConstGauge::new(longest.unwrap_or_default().as_secs_f64());
        self.one("longest_round_trip_seconds", "The slowest worker's round trip.", longest)
    }

    fn program(&mut self, program: &ProgramMetrics) -> fmt::Result {
        let counter = |count: &AtomicU64| ConstCounter::new(count.load(Relaxed));
        self.one("refused_ticks", "Ticks that were refused.", counter(&program.refused_ticks))?;
        self.one(
            "reload_failures",
            "Reloads that were refused.",
            counter(&program.reload_failures),
        )?;
        let is_failing = ConstGauge::new(i64::from(program.is_reload_failing.load(Relaxed)));
        self.one("reload_failing", "1 if the last reload was refused, else 0.", is_failing)
    }

    fn one(&mut self, name: &str, help: &str, metric: impl EncodeMetric) -> fmt::Result {
        metric.encode(self.0.encode_descriptor(name, help, None, metric.metric_type())?)
    }

    fn counters<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        counts: [(&str, u64); N],
    ) -> fmt::Result {
        self.family(name, help, label, counts.map(|(key, count)| (key, ConstCounter::new(count))))
    }

    fn family<'a>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        members: impl IntoIterator<Item = (&'a str, impl EncodeMetric)>,
    ) -> fmt::Result {
        let mut members = members.into_iter().peekable();
        let Some((_, first)) = members.peek() else { return Ok(()) };
        let mut family = self.0.encode_descriptor(name, help, None, first.metric_type())?;
        members.try_for_each(|(key, metric)| metric.encode(family.encode_family(&[(label, key)])?))
    }
}

/// How many jobs ended in each way, and how many of them were revoked later.
fn outcomes(jobs: JobCounts) -> ([(&'static str, u64); 13], u64) {
    let JobCountsFields {
        worker,
        local,
        unplaced,
        shed,
        late,
        disputed,
        refused,
        revoked,
        queue_full,
        replaced,
        trapped,
        out_of_fuel,
        out_of_memory,
        bad_advice,
    } = JobCountsFields::of(jobs);
    let outcomes = [
        ("worker", worker),
        ("local", local),
        ("unplaced", unplaced),
        ("shed", shed),
        ("late", late),
        ("disputed", disputed),
        ("refused", refused),
        ("queue_full", queue_full),
        ("replaced", replaced),
        ("trapped", trapped),
        ("out_of_fuel", out_of_fuel),
        ("out_of_memory", out_of_memory),
        ("bad_advice", bad_advice),
    ];
    (outcomes, revoked)
}
