//! How much of the machine a worker may use.

use crate::WorkerError;

const MAX_THREADS: usize = 256;
const LEAST_CPU_CORES: f64 = 0.01;
/// A server tries a resting worker with two jobs a second, which a lower cap could not pay for.
const LEAST_BYTES_PER_SECOND: u64 = 20_000;
/// Room to compile 16 MB of instructions.
const DEFAULT_MAX_MEMORY_BYTES: u64 = 1_400_000_000;

/// How much of the machine a worker may use. By default that is one thread at low priority.
///
/// A cap is an average, of which two seconds' worth may be used at once. A worker that reaches one
/// [rests](crate::State::Resting), which no server holds against it.
#[derive(Debug, Clone)]
pub struct Options {
    pub(crate) threads: usize,
    pub(crate) low_priority: bool,
    pub(crate) max_cpu: Option<f64>,
    pub(crate) max_download: Option<u64>,
    pub(crate) max_upload: Option<u64>,
    pub(crate) modules: bool,
    pub(crate) max_memory: u64,
}

impl Options {
    /// How many jobs it computes at once: 1 to 256, and 1 by default.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether jobs give way to all else on the machine, as they do by default.
    #[must_use]
    pub fn low_priority(self, low_priority: bool) -> Self {
        Self { low_priority, ..self }
    }

    /// Caps the CPU time of all its threads together, in cores: 0.01 or more.
    #[must_use]
    pub fn max_cpu(self, cores: f64) -> Self {
        Self { max_cpu: Some(cores), ..self }
    }

    /// Caps what it receives, packet headers included: 20,000 bytes a second or more.
    #[must_use]
    pub fn max_download(self, bytes_per_second: u64) -> Self {
        Self { max_download: Some(bytes_per_second), ..self }
    }

    /// Caps what it sends, packet headers included: 20,000 bytes a second or more.
    #[must_use]
    pub fn max_upload(self, bytes_per_second: u64) -> Self {
        Self { max_upload: Some(bytes_per_second), ..self }
    }

    /// Whether it runs the game's own advisors, which are WebAssembly modules that the server sends.
    /// By default it does, if it was built with the feature `wasm`.
    #[must_use]
    pub fn modules(self, modules: bool) -> Self {
        Self { modules, ..self }
    }

    /// Declines any module that could take more memory than this for one job, or to compile.
    /// By default that is 1.4 GB.
    #[must_use]
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: bytes, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), WorkerError> {
        let mut rates = self.max_download.into_iter().chain(self.max_upload);
        if !(1..=MAX_THREADS).contains(&self.threads) {
            Err(WorkerError::Threads(self.threads))
        } else if !self.max_cpu.is_none_or(|cores| cores >= LEAST_CPU_CORES) {
            Err(WorkerError::CpuCap)
        } else if rates.any(|rate| rate < LEAST_BYTES_PER_SECOND) {
            Err(WorkerError::BandwidthCap)
        } else {
            Ok(())
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: 1,
            low_priority: true,
            max_cpu: None,
            max_download: None,
            max_upload: None,
            modules: true,
            max_memory: DEFAULT_MAX_MEMORY_BYTES,
        }
    }
}
