//! Readers of the values that flags take.

use std::time::Duration;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("it must be a number of seconds, 0 or more")
}

/// The range is checked with the rest of a ticket's terms.
pub fn lifetime(text: &str) -> Result<Duration, &'static str> {
    seconds(text).or(Err("must be a number of seconds, more than 0 and at most 100 years"))
}
