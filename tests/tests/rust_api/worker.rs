//! The `npcgrid-worker` library.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::time::Duration;

use npcgrid_worker::*;

// The two libraries have one type of URL between them.
const _: fn(npcgrid::JoinUrl) -> JoinUrl = |url| url;
const _: fn(npcgrid::UrlError) -> UrlError = |error| error;

traits!(Worker: Debug + Send + Sync);
functions!(Worker {
    fn start(url: &JoinUrl, options: &Options) -> Result<Worker, WorkerError>;
    fn status(&self) -> Status;
    fn pause(&self);
    fn resume(&self);
    fn finish(&self);
    fn stop(self) -> Status;
});
traits!(Options: Debug + Clone + Default + Send + Sync);
functions!(Options {
    fn threads(self, threads: usize) -> Options;
    fn low_priority(self, low_priority: bool) -> Options;
    fn max_cpu(self, cores: f64) -> Options;
    fn max_download(self, bytes_per_second: u64) -> Options;
    fn max_upload(self, bytes_per_second: u64) -> Options;
});
traits!(Status: Debug + Clone + Default + PartialEq + Send + Sync);
fields!(Status {
    state: State, trouble: Option<String>, retry_interval: Option<Duration>,
    jobs: u64, declined_jobs: u64, work: u64, cpu_time: Duration,
    bytes_received: u64, bytes_sent: u64,
});
traits!(State: Debug + Clone + Default + Eq + Send + Sync);
variants!(State { Connecting, Joined, Resting(Cap), Leaving, Paused, Stopped, Failed(WorkerError) });
traits!(Cap: Debug + Display + Copy + Eq + Send + Sync);
variants!(Cap { Cpu, Download, Upload });
traits!(WorkerError: Error + Clone + Eq + Send + Sync);
variants!(WorkerError {
    Threads(usize), CpuCap, BandwidthCap, System(String), WrongCertificate, WrongVersion,
    UnknownTicket, Banned, NeedsTicket, ComputesWrongly, Revoked, Expired,
    MalformedByServer(String), MalformedByWorker(String),
});
