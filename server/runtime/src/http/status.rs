//! `/v1/status`: the library's [`Status`](crate::Status) and [`Activity`](crate::Activity).

use axum::extract::State;
use axum::response::Response;
use serde_json::{Map, Value, json};

use crate::watch::Watch;
use crate::{JobCounts, SourceCounts, WorkerStatus};

pub(super) async fn report(State(watch): State<Watch>) -> Response {
    let (status, activity) = (watch.status(), watch.activity());
    let hindrance =
        status.hindrance.map(|it| json!({"code": it.code(), "message": it.to_string()}));
    let report = json!({
        "workers": status.workers.iter().map(worker).collect::<Value>(),
        "hindrance": hindrance,
        "recording_fault": status.recording_fault,
        "state_fault": status.state_fault,
        "jobs": object(by_outcome(status.jobs).into_iter().chain([("revoked", status.jobs.revoked)])),
        "bytes_sent": status.bytes_sent,
        "bytes_received": status.bytes_received,
        "local_work": status.local_work,
        "referee_work": status.referee_work,
        "replicas_sent": status.replicas_sent,
        "audits": status.audits,
        "convictions": status.convictions,
        "activity": {
            "ticks": activity.ticks,
            "game_time": activity.game_time.as_secs_f64(),
            "entities": activity.entities,
            "npcs": activity.npcs,
            "steered": object(by_source(activity.steered)),
            "tick_time": activity.tick_time.as_secs_f64(),
        },
    });
    super::json(report.to_string())
}

fn worker(worker: &WorkerStatus) -> Value {
    json!({
        "name": worker.name,
        "state": worker.state.to_string(),
        "trusted": worker.trusted,
        "round_trip": worker.round_trip.map(|time| time.as_secs_f64()),
        "outstanding_jobs": worker.outstanding_jobs,
    })
}

fn object<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>) -> Map<String, Value> {
    counts.into_iter().map(|(name, count)| (name.to_owned(), count.into())).collect()
}

pub(super) fn by_outcome(jobs: JobCounts) -> [(&'static str, u64); 7] {
    [
        ("worker", jobs.worker),
        ("local", jobs.local),
        ("unplaced", jobs.unplaced),
        ("shed", jobs.shed),
        ("late", jobs.late),
        ("disputed", jobs.disputed),
        ("refused", jobs.refused),
    ]
}

pub(super) fn by_source(counts: SourceCounts) -> [(&'static str, u64); 3] {
    [("worker", counts.worker), ("local", counts.local), ("fallback", counts.fallback)]
}
