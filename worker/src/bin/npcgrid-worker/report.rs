//! The words of the status line.

use std::time::{Duration, Instant};

use npcgrid_worker::{State, Status};

/// Jobs come in bursts, so a shorter gap is not called idleness.
const LULL: Duration = Duration::from_secs(3);

/// Tells working from idling by when the counts last changed.
pub struct Report {
    address: String,
    answered: Count,
    declined: Count,
}

struct Count {
    value: u64,
    changed_at: Instant,
}

impl Count {
    /// Takes in the latest value, and returns how long it has stood still.
    fn age(&mut self, value: u64, now: Instant) -> Duration {
        if value != self.value {
            *self = Self { value, changed_at: now };
        }
        now - self.changed_at
    }
}

impl Report {
    pub fn new(address: String, now: Instant) -> Self {
        let count = || Count { value: 0, changed_at: now };
        Self { address, answered: count(), declined: count() }
    }

    /// What the worker is doing or why it is idle, what it has contributed, and the modules that it runs.
    pub fn line(&mut self, status: &Status, now: Instant) -> String {
        let since_answer = self.answered.age(status.jobs, now);
        let since_decline = self.declined.age(status.declined_jobs, now);
        let doing = match (&status.state, &status.trouble) {
            (State::Connecting, None) => format!("connecting to {} over UDP", self.address),
            (State::Connecting, Some(trouble)) => {
                let seconds = status.retry_interval.unwrap_or_default().as_secs_f64().ceil();
                format!("{trouble}; trying every {} s", seconds.max(1.0))
            }
            (State::Resting(cap), _) => format!("resting at the {cap} cap"),
            (State::Joined, _) if status.jobs > 0 && since_answer < LULL => "working".into(),
            (State::Joined, _) if status.declined_jobs > 0 && since_decline < LULL => {
                "handing jobs back: is this machine busy?".into()
            }
            (State::Joined, _) if status.jobs == 0 => "idle: the server has sent no job yet".into(),
            (State::Joined, _) => {
                format!("idle: the server has sent no job for {}", span(since_answer))
            }
            _ => "finishing".into(),
        };
        let totals = (status.jobs > 0).then(|| totals(status));
        let modules =
            (!status.modules.is_empty()).then(|| format!("runs {}", status.modules.join(", ")));
        Vec::from_iter([Some(doing), totals, modules].into_iter().flatten()).join(" | ")
    }
}

pub fn totals(status: &Status) -> String {
    let Status { jobs, declined_jobs, .. } = status;
    let plural = if *jobs == 1 { "" } else { "s" };
    let mut totals = format!(
        "{jobs} job{plural}, {} of CPU, {} in, {} out",
        span(status.cpu_time),
        size(status.bytes_received),
        size(status.bytes_sent),
    );
    if *declined_jobs > 0 {
        totals += &format!(", {declined_jobs} declined");
    }
    totals
}

fn span(time: Duration) -> String {
    match time.as_secs() {
        ..10 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} KB", bytes / 1000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

#[cfg(test)]
mod tests {
    use npcgrid_worker::Cap;

    use super::*;

    #[test]
    fn the_line_says_what_was_contributed_or_why_nothing_is() {
        let start = Instant::now();
        let (mut report, mut status) = (Report::new("host:1".into(), start), Status::default());
        let mut line = |status: &Status, at| report.line(status, start + Duration::from_secs(at));
        assert_eq!(line(&status, 0), "connecting to host:1 over UDP");
        status.trouble = Some("lost the server".into());
        status.retry_interval = Some(Duration::from_millis(4500));
        assert_eq!(line(&status, 0), "lost the server; trying every 5 s");
        status.state = State::Joined;
        assert_eq!(line(&status, 1), "idle: the server has sent no job yet");

        (status.jobs, status.cpu_time) = (1234, Duration::from_secs(200));
        (status.bytes_received, status.bytes_sent) = (2_500_000, 999_999);
        let totals = "1234 jobs, 3 min of CPU, 2.5 MB in, 999 KB out";
        assert_eq!(line(&status, 10), format!("working | {totals}"));
        assert_eq!(
            line(&status, 40),
            format!("idle: the server has sent no job for 30 s | {totals}")
        );
        status.declined_jobs = 7;
        assert_eq!(
            line(&status, 41),
            format!("handing jobs back: is this machine busy? | {totals}, 7 declined")
        );
        status.state = State::Resting(Cap::Upload);
        assert!(line(&status, 42).starts_with("resting at the upload cap | 1234 jobs"));
        status.modules = vec!["boss 5f1c03a9be72".into(), "scout 0123456789ab".into()];
        assert!(
            line(&status, 43).ends_with("declined | runs boss 5f1c03a9be72, scout 0123456789ab")
        );
    }
}
