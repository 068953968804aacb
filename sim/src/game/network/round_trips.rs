//! Round trips measured on a real network, for simulated workers to draw from.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::link::MAX_DELAY;
use crate::{Random, text};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// A sample of round trips. It is never empty.
#[derive(Debug, Clone, PartialEq)]
pub struct RoundTrips(Vec<Duration>);

impl RoundTrips {
    /// Reads a file as [`parse`](Self::parse) does.
    pub fn load(path: &Path) -> Result<Self> {
        let read = text::read(path, MAX_FILE_BYTES).and_then(|text| Self::parse(&text));
        read.with_context(|| format!("cannot read round trips from {}", path.display()))
    }

    /// Reads seconds, in a list or a matrix, parted by white space. Zero means no sample, and a word
    /// that begins with `#` starts a comment.
    ///
    /// Commas are refused: `0,2` could be one number or two.
    pub fn parse(text: &str) -> Result<Self> {
        let mut samples = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            for word in line.split_whitespace().take_while(|word| !opens_comment(word)) {
                let seconds = word.trim_matches('"').parse().ok();
                let seconds = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                let sample = seconds.filter(|&sample| sample <= MAX_DELAY).with_context(|| {
                    let (start, most) = (word.chars().take(24), MAX_DELAY.as_secs());
                    format!(
                        "line {number} has {:?}, but needs seconds from 0 to {most}, such as 0.25, \
                         parted by spaces or tabs",
                        String::from_iter(start)
                    )
                })?;
                samples.extend((!sample.is_zero()).then_some(sample));
            }
        }
        ensure!(!samples.is_empty(), "it has no round trip above zero");
        Ok(Self(samples))
    }

    /// The middle one, or the longer of the middle two.
    pub fn median(&self) -> Duration {
        *self.0.clone().select_nth_unstable(self.0.len() / 2).1
    }

    /// One of the round trips.
    pub fn draw(&self, random: &mut Random) -> Duration {
        *random.pick(&self.0)
    }
}

/// A spreadsheet's `#DIV/0!` or `#N/A` is no comment: it would hide the rest of its row.
fn opens_comment(word: &str) -> bool {
    word.starts_with('#') && word != "#N/A" && !word.ends_with(['!', '?'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_are_skipped_however_the_file_was_saved() {
        let expected = RoundTrips(vec![Duration::from_millis(250), Duration::from_millis(1500)]);
        for text in ["0\t0.25\n\"1.5\"\t0\n", "# Seattle\r\n\r\n 0 .25 \r\n15E-1 # far\r\n"] {
            assert_eq!(RoundTrips::parse(text).unwrap(), expected);
        }
    }

    #[test]
    fn a_faulty_value_is_named_with_its_line() {
        for word in ["0,2", "-1", "NaN", "inf", "210", "fast", "#DIV/0!", "#N/A"] {
            let error = RoundTrips::parse(&format!("0.1\n0.2 {word}\n")).unwrap_err().to_string();
            assert!(error.starts_with(&format!("line 2 has {word:?}")), "{error}");
        }
        assert!(RoundTrips::parse("0 0\n").is_err());
    }

    #[test]
    #[ignore = "needs NPCGRID_DATA"]
    fn the_seattle_matrix_has_its_known_median() {
        let data = std::env::var_os(crate::studies::runner::DATA_VARIABLE).unwrap();
        let samples = RoundTrips::load(&Path::new(&data).join("latency/SeattleData_1")).unwrap();
        assert_eq!(samples.median(), Duration::from_millis(210));
    }
}
