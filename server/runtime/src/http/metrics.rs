//! `/metrics`. Every label's values are fixed here: no name or id of a user's ever makes a series.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use axum::Extension;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::status::{by_outcome, by_source};
use crate::watch::Watch;
use crate::{Activity, Status, WorkerState};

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
        page.game(&self.activity)?;
        page.grid(&self.status)?;
        page.disk(&self.status)?;
        self.program.as_ref().map_or(Ok(()), |program| page.program(program))
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn game(&mut self, activity: &Activity) -> fmt::Result {
        self.one("entities", "NPCs, players and items.", ConstGauge::new(activity.entities))?;
        self.one("npcs", "NPCs alone.", ConstGauge::new(activity.npcs))?;
        let game_time = ConstCounter::new(activity.game_time.as_secs_f64());
        self.one("game_time_seconds", "The sum of the ticks' dt.", game_time)?;
        let help = "Orders to move, by the source of their advice.";
        self.counters("steered", help, "source", by_source(activity.steered))?;

        let bounds = Activity::TICK_BOUNDS.map(|micros| micros as f64 / 1e6);
        let buckets: Vec<_> = bounds.into_iter().zip(activity.tick_counts).collect();
        let (help, sum) = ("The wall time of a tick.", activity.tick_time.as_secs_f64());
        self.0
            .encode_descriptor("tick_duration_seconds", help, None, MetricType::Histogram)?
            .encode_histogram::<NoLabelSet>(sum, activity.ticks, &buckets, None)
    }

    fn grid(&mut self, status: &Status) -> fmt::Result {
        self.counters("jobs", "Jobs, by how they ended.", "outcome", by_outcome(status.jobs))?;
        let bytes = [("sent", status.bytes_sent), ("received", status.bytes_received)];
        self.counters("grid_bytes", "Bytes to and from workers.", "direction", bytes)?;
        let work = [("local", status.local_work), ("referee", status.referee_work)];
        let help = "The server's own advising, in units of about a nanosecond of one core.";
        self.counters("work", help, "by", work)?;
        for (name, help, count) in [
            ("jobs_revoked", "Workers' answers that were withdrawn later.", status.jobs.revoked),
            ("replicas_sent", "Replicas of jobs sent to workers.", status.replicas_sent),
            ("audits", "Agreed jobs that the referee checked all the same.", status.audits),
            ("convictions", "Tickets that the referee banned.", status.convictions),
        ] {
            self.one(name, help, ConstCounter::new(count))?;
        }

        let states =
            [WorkerState::Active, WorkerState::Silent, WorkerState::Banned, WorkerState::Probation];
        let names = states.map(|state| state.to_string());
        let workers = names.iter().zip(states).map(|(name, state)| {
            let count = match state {
                WorkerState::Banned => status.banned_tickets,
                _ => status.workers.iter().filter(|worker| worker.state == state).count(),
            };
            (name.as_str(), ConstGauge::new(count))
        });
        self.family("workers", "Connected workers and banned tickets.", "state", workers)?;
        let longest = status.workers.iter().filter_map(|worker| worker.round_trip).max();
        let longest = ConstGauge::new(longest.unwrap_or_default().as_secs_f64());
        self.one("longest_round_trip_seconds", "The slowest worker's round trip.", longest)?;
        let code = [(status.hindrance.map_or("none", |it| it.code()), ConstGauge::new(1_i64))];
        self.family("hindrance", "Why nothing is being offloaded, or none.", "code", code)
    }

    fn disk(&mut self, status: &Status) -> fmt::Result {
        let flag = |fault: &Option<String>| ConstGauge::new(i64::from(fault.is_some()));
        let help = "1 once the recording has ended on a fault, else 0.";
        self.one("recording_failed", help, flag(&status.recording_fault))?;
        let help = "1 while the state folder cannot be read or written, else 0.";
        self.one("state_failing", help, flag(&status.state_fault))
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
