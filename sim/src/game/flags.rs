//! Readers of the values that flags take.

use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::RangedI64ValueParser;

use crate::game::TICK;
use crate::game::network::MAX_DELAY;

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) fn count(range: RangeInclusive<usize>) -> RangedI64ValueParser<usize> {
    RangedI64ValueParser::new().range(*range.start() as i64..=*range.end() as i64)
}

pub(crate) fn delay(text: &str) -> Result<Duration, String> {
    seconds(text, Duration::ZERO, MAX_DELAY)
}

pub(crate) fn moment(text: &str) -> Result<Duration, String> {
    seconds(text, Duration::ZERO, WEEK)
}

pub(crate) fn run_time(text: &str) -> Result<Duration, String> {
    seconds(text, TICK, WEEK)
}

/// A name with both kinds of address gives its IPv4 one, where servers listen by default.
pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().map_err(|error| format!("expected HOST:PORT: {error}"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".to_owned())
}

fn seconds(text: &str, least: Duration, most: Duration) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| (least..=most).contains(seconds)).ok_or_else(|| {
        format!("expected seconds from {} to {}", least.as_secs_f64(), most.as_secs_f64())
    })
}
