//! The volunteer's caps, as token buckets.
//!
//! A worker that has spent one declines every job for a while, rather than every other job for
//! ever. The server then all but stops sending, so a rest costs it one round trip of declined jobs.

use std::fmt;
use std::time::Duration;

use crate::Options;

/// The most of a cap that can be saved up.
const SAVED_SECONDS: f64 = 2.0;
/// What must be saved up again before a rest ends. The remainder leaves room to go on saving until
/// the server next tries the worker.
const RESUMING_SECONDS: f64 = 1.0;
/// What modules must leave of each cap, so that built-in jobs never wait for them to be paid off.
const RESERVED_SECONDS: f64 = 0.5;
/// Over the 4 MiB of blobs that one job may bring, so only a server that is not listening gets here.
const OVERDRAFT_BYTES: f64 = 5e6;
const OVERDRAFT_NANOSECONDS: f64 = 5e9;
/// Above any real machine, and low enough to keep the sums finite.
const MOST_PER_SECOND: f64 = 1e15;

/// One of the caps in [`Options`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cap {
    /// [`Options::max_cpu`].
    Cpu,
    /// [`Options::max_download`].
    Download,
    /// [`Options::max_upload`].
    Upload,
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Download => "download",
            Self::Upload => "upload",
        })
    }
}

#[derive(Debug)]
struct Bucket {
    cap: Cap,
    per_second: f64,
    overdraft: f64,
    credit: f64,
    used: u64,
    is_spent: bool,
    /// Whether it is down to its reserve.
    is_low: bool,
}

/// What a worker has used since it started.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// Of all its parts together.
    pub cpu_nanoseconds: u64,
    /// Packet headers included.
    pub bytes_received: u64,
    /// Packet headers included.
    pub bytes_sent: u64,
}

/// What is left of a worker's caps. Times count from its start. The default has no caps.
#[derive(Debug, Default)]
pub struct Budget {
    buckets: Vec<Bucket>,
    settled_at: Duration,
}

impl Budget {
    /// The caps of `options`, none of them used yet.
    pub fn new(options: &Options) -> Self {
        let bucket = |(cap, per_second, overdraft): (Cap, Option<f64>, f64)| {
            let per_second = per_second?.min(MOST_PER_SECOND);
            let credit = SAVED_SECONDS * per_second;
            Some(Bucket {
                cap,
                per_second,
                overdraft,
                credit,
                used: 0,
                is_spent: false,
                is_low: false,
            })
        };
        let caps = [
            (Cap::Cpu, options.max_cpu.map(|cores| cores * 1e9), OVERDRAFT_NANOSECONDS),
            (Cap::Upload, options.max_upload.map(|rate| rate as f64), OVERDRAFT_BYTES),
            (Cap::Download, options.max_download.map(|rate| rate as f64), OVERDRAFT_BYTES),
        ];
        Self { buckets: caps.into_iter().filter_map(bucket).collect(), settled_at: Duration::ZERO }
    }

    /// Charges what has been used since the last call, and credits the time that has passed.
    pub(crate) fn settle(&mut self, now: Duration, usage: Usage) {
        let seconds = now.saturating_sub(self.settled_at).as_secs_f64();
        self.settled_at = now;
        for bucket in &mut self.buckets {
            let used = match bucket.cap {
                Cap::Cpu => usage.cpu_nanoseconds,
                Cap::Download => usage.bytes_received,
                Cap::Upload => usage.bytes_sent,
            };
            let spent = used.saturating_sub(bucket.used);
            bucket.used += spent;
            bucket.credit += seconds * bucket.per_second - spent as f64;
            bucket.credit = bucket.credit.min(SAVED_SECONDS * bucket.per_second);
            let needed = if bucket.is_spent { RESUMING_SECONDS * bucket.per_second } else { 0.0 };
            bucket.is_spent = bucket.credit < needed;
            let seconds = if bucket.is_low { RESUMING_SECONDS } else { RESERVED_SECONDS };
            bucket.is_low = bucket.credit < seconds * bucket.per_second;
        }
    }

    /// Whether to compute a job that is here already, and so costs no more download.
    pub(crate) fn affords_an_answer(&self) -> bool {
        self.buckets.iter().all(|bucket| !bucket.is_spent || bucket.cap == Cap::Download)
    }

    /// The caps that have nothing left for modules.
    pub(crate) fn low_caps(&self) -> impl Iterator<Item = Cap> {
        self.buckets.iter().filter(|bucket| bucket.is_low).map(|bucket| bucket.cap)
    }

    /// The spent cap that will take longest to recover, and the earliest that it can.
    pub(crate) fn rest(&self) -> Option<(Cap, Duration)> {
        let end = |bucket: &Bucket| {
            let seconds = RESUMING_SECONDS - bucket.credit / bucket.per_second;
            (bucket.cap, self.settled_at + Duration::try_from_secs_f64(seconds).unwrap_or_default())
        };
        self.buckets.iter().filter(|bucket| bucket.is_spent).map(end).max_by_key(|&(_, end)| end)
    }

    /// Whether declining has failed to hold a cap, so that only leaving will.
    pub(crate) fn is_overdrawn(&self) -> bool {
        self.buckets.iter().any(|bucket| bucket.credit < -bucket.overdraft)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(used: u64) -> Usage {
        Usage { cpu_nanoseconds: used, bytes_received: used, bytes_sent: used }
    }

    /// Offers a job of `cost` each millisecond for 100 s, and returns the use and the rests begun.
    fn offer(options: &Options, cost: u64) -> (u64, u32) {
        let (mut budget, mut used, mut rests) = (Budget::new(options), 0, 0);
        for millisecond in 0..100_000 {
            let was_resting = budget.rest().is_some();
            used += if was_resting { 0 } else { cost };
            budget.settle(Duration::from_millis(millisecond), all(used));
            rests += u32::from(!was_resting && budget.rest().is_some());
        }
        (used, rests)
    }

    #[test]
    fn each_cap_is_used_in_full_and_no_further_with_at_most_one_rest_a_second() {
        let default = Options::default;
        for (options, per_second) in [
            (default().max_cpu(0.25), 250_000_000),
            (default().max_download(50_000), 50_000),
            (default().max_upload(20_000), 20_000),
        ] {
            for cost in [per_second / 500, per_second / 10, per_second] {
                let (used, rests) = offer(&options, cost);
                assert!((99 * per_second..=102 * per_second + cost).contains(&used), "{used}");
                assert!((1..=100).contains(&rests), "{rests}");
            }
        }
    }

    #[test]
    fn a_worker_under_its_caps_never_rests() {
        assert_eq!(offer(&Options::default().max_upload(20_000), 19), (1_900_000, 0));
        assert_eq!(offer(&Options::default().max_cpu(f64::INFINITY), 1 << 30).1, 0);
    }

    #[test]
    fn an_idle_day_saves_up_only_two_seconds_and_a_debt_is_paid_in_full() {
        let mut budget = Budget::new(&Options::default().max_download(100_000));
        let now = Duration::from_secs(86_400);
        budget.settle(now, all(0));
        budget.settle(now, all(5_200_000));
        assert!(budget.affords_an_answer() && !budget.is_overdrawn());
        budget.settle(now, all(6_200_000));
        assert!(budget.is_overdrawn());
        assert_eq!(budget.rest(), Some((Cap::Download, now + Duration::from_secs(61))));
    }
}
