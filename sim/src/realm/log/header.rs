//! The first line of every log.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Format;

/// Rises when a log changes in a way that would mislead its readers.
const FORMAT_VERSION: u32 = 1;

/// Which run a log is of, and which part. Six fields have it as a comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// A hash of everything that decides what happens, which tells one run's logs from another's.
    pub run: String,
    pub seed: u64,
    /// The classes that were logged.
    pub classes: Vec<String>,
    /// How many the realm has.
    pub subworlds: u32,
    /// None in a merged log.
    pub subworld: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    npcgrid_realm_log: u32,
    #[serde(flatten)]
    rest: T,
}

impl Header {
    /// The line, with its end.
    pub fn line(&self, format: Format) -> String {
        let versioned = Versioned { npcgrid_realm_log: FORMAT_VERSION, rest: self };
        let json = serde_json::to_string(&versioned).expect("a header is plain data");
        format!("{}{json}\n", if format == Format::Paper { "# " } else { "" })
    }

    /// Reads the line, which also tells the format of the rest.
    pub fn read(line: &str) -> Result<(Self, Format)> {
        let comment = line.strip_prefix('#');
        let Versioned { npcgrid_realm_log: version, rest } =
            serde_json::from_str(comment.unwrap_or(line))
                .ok()
                .context("this is not the header of a realm's log")?;
        ensure!(
            version == FORMAT_VERSION,
            "this program reads version {FORMAT_VERSION}, not {version}"
        );
        let format = if comment.is_some() { Format::Paper } else { Format::Json };
        Ok((serde_json::from_value(rest)?, format))
    }
}
