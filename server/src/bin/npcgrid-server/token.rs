//! Finds the HTTP token. It is never an argument, which every user of the machine could read.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Context;

pub const VARIABLE: &str = "NPCGRID_TOKEN";
/// Well over the longest token, so that one which is cut off here is still refused.
const MAX_FILE_BYTES: u64 = 4096;

/// The token in `file`, or else in the environment. An empty one is returned, to be refused.
pub fn read(file: Option<&Path>) -> anyhow::Result<Option<String>> {
    let bytes = match (file, env::var_os(VARIABLE)) {
        (Some(path), _) => {
            let mut bytes = Vec::new();
            File::open(path)
                .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
                .with_context(|| format!("{}: cannot read the token", path.display()))?;
            bytes
        }
        (None, Some(value)) => value.into_encoded_bytes(),
        (None, None) => return Ok(None),
    };
    let text = match &bytes[..] {
        // UTF-16, as Windows PowerShell redirects. A token is ASCII, so every other byte is zero.
        [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] => {
            String::from_utf8_lossy(rest).replace('\0', "")
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    Ok(Some(text.trim().to_owned()))
}
