//! The experiment and the benchmark that measure the realm itself.

mod analysis;
mod bench;

pub use self::analysis::STUDY as EXPERIMENT;
pub use self::bench::STUDY as BENCHMARK;
