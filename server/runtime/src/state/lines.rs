//! The form that the stored files share: a title with the format's number, then lines of JSON that
//! each end in a check.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use encoding_rs::UTF_8;
use hex::FromHex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StateError;
use super::folder::{Folder, TICKETS};

/// Room for a change that names 400,000 tickets.
pub(super) const MAX_LINE_BYTES: u64 = 8 << 20;

/// The format in which the file called `name` is written. Every earlier one is read too.
fn format_of(name: &str) -> u64 {
    if name == TICKETS { 2 } else { 1 }
}

/// The first line of the file called `name`.
pub(super) fn title(name: &str) -> String {
    format!("npcgrid {name} format {}\n", format_of(name))
}

/// The check of the latest line. Each covers the one before, so that it stands for all of them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Chain([u8; 8]);

impl Chain {
    /// The next line, for `value`.
    pub fn seal(&mut self, value: &impl Serialize) -> String {
        self.seal_json(&serde_json::to_string(value).expect("stored types have no maps"))
    }

    pub fn seal_json(&mut self, json: &str) -> String {
        *self = self.after(json);
        format!("{json} {}\n", hex::encode(self.0))
    }

    /// Reads the next line. The error quotes nothing, since the line may hold a key.
    pub fn unseal<T: DeserializeOwned>(&mut self, line: &[u8]) -> Result<T, &'static str> {
        let parts = str::from_utf8(line).ok().and_then(|line| line.trim().rsplit_once(' '));
        let (json, check) = parts.ok_or("has no check")?;
        let next = self.after(json);
        if FromHex::from_hex(check) != Ok(next.0) {
            return Err("does not match its check");
        }
        let value = serde_json::from_str(json).map_err(|_| "is not of this format")?;
        *self = next;
        Ok(value)
    }

    fn after(self, json: &str) -> Self {
        let hash = blake3::Hasher::new().update(&self.0).update(json.as_bytes()).finalize();
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

/// Reads a stored file line by line.
pub(super) struct Reader {
    path: PathBuf,
    input: BufReader<File>,
    /// The latest line, with its ending.
    pub line: Vec<u8>,
    number: u64,
    /// Where the latest line ends.
    pub offset: u64,
}

impl Reader {
    /// Opens the file called `name`, and reads its title.
    pub fn open(folder: &Folder, name: &str) -> Result<Self, StateError> {
        let path = folder.file(name);
        let input = BufReader::new(File::open(&path).map_err(StateError::file(&path))?);
        let mut reader = Self { path, input, line: Vec::new(), number: 0, offset: 0 };
        reader.advance()?;
        let title = UTF_8.decode(&reader.line).0.trim().to_ascii_lowercase();
        let format = title.strip_prefix(&format!("npcgrid {name} format "));
        match format.and_then(|format| format.parse().ok()) {
            Some(format) if format > format_of(name) => {
                Err(StateError::LaterFormat { path: reader.path, format })
            }
            Some(1..) => Ok(reader),
            _ => Err(reader.damaged(format!("it does not begin with `npcgrid {name} format`"))),
        }
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance(&mut self) -> Result<bool, StateError> {
        loop {
            self.line.clear();
            let read = (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            let bytes = read.map_err(StateError::file(&self.path))? as u64;
            (self.number, self.offset) = (self.number + 1, self.offset + bytes);
            if bytes == MAX_LINE_BYTES {
                return Err(self.faulty_line("is too long"));
            }
            if bytes == 0 || !self.line.trim_ascii().is_empty() {
                return Ok(bytes > 0);
            }
        }
    }

    /// Reads a line that must be there, and whose check covers no other.
    pub fn lone<T: DeserializeOwned>(&mut self) -> Result<T, StateError> {
        if !self.advance()? {
            return Err(self.faulty_line("is missing"));
        }
        Chain::default().unseal(&self.line).map_err(|fault| self.faulty_line(fault))
    }

    /// Goes on from `offset`. Lines are then no longer numbered from the top.
    pub fn seek(&mut self, offset: u64) -> Result<(), StateError> {
        let sought = self.input.seek(SeekFrom::Start(offset));
        self.offset = sought.map_err(StateError::file(&self.path))?;
        Ok(())
    }

    pub fn faulty_line(&self, fault: &str) -> StateError {
        self.damaged(format!("line {} {fault}", self.number))
    }

    pub fn damaged(&self, cause: String) -> StateError {
        StateError::Damaged { path: self.path.clone(), cause }
    }
}
