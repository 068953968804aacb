//! The `tickets` file: a line for each change, so that a change costs the same however many came
//! before it, and other processes need read only what is new to them.
//!
//! A change counts once its line is whole. The tally at the top is raised only after that line is
//! on disk, which tells a file that was cut short from a write that was interrupted.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::time::SystemTime;

use npcgrid_protocol::url::CertificateHash;
use serde::Deserialize;

use super::StateError;
use super::folder::{Folder, IDENTITY, Lock, TICKETS};
use super::identity::Identity;
use super::lines::{self, Chain, Reader};
use super::table::{Change, TicketTable};
use crate::size_limit::WithinLimit;

/// The file is written afresh when it mentions twice as many tickets as are left, and this many.
const SLACK: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tally {
    changes: u64,
}

/// Always of one length, so that it can be overwritten in place.
fn tally_line(changes: u64) -> String {
    Chain::default().seal_json(&format!(r#"{{"changes":{changes:10}}}"#))
}

/// How far the file has been read.
#[derive(Default)]
struct Bookmark {
    offset: u64,
    /// The line that ends there. A file that has it in the same place has the same history.
    line: Vec<u8>,
    chain: Chain,
    changes: u64,
    weight: usize,
    /// Whether the title is of this format, and it and the tally are as they were written.
    has_tidy_head: bool,
}

impl Bookmark {
    fn pass(&mut self, change: &Change, line: &[u8], offset: u64) {
        line.clone_into(&mut self.line);
        self.offset = offset;
        self.changes += 1;
        self.weight += change.weight();
    }
}

/// One reader's and writer's place in the file. Writing needs the folder's lock.
pub(super) struct Journal {
    folder: Folder,
    /// Of the key that the tickets go with.
    certificate: CertificateHash,
    bookmark: Bookmark,
    /// The file's length and time when it was last read or written here.
    stamp: Option<(u64, Option<SystemTime>)>,
}

impl Journal {
    /// Writes a file with no changes, in a folder that has no key yet.
    pub fn create(folder: &Folder) -> Result<(), StateError> {
        let empty = lines::title(TICKETS) + &tally_line(0);
        // A start that was interrupted may have got this far.
        if folder.has(TICKETS)? && fs::read(folder.file(TICKETS)).ok() != Some(empty.clone().into())
        {
            let cause = "it is missing, and the tickets beside it work with no other key".into();
            return Err(StateError::Damaged { path: folder.file(IDENTITY), cause });
        }
        folder.replace(TICKETS, &empty)
    }

    /// Reads the file without the lock, so that a command's start never holds up a server's
    /// changes. The next [`begin`](Self::begin) checks what this found, and reports any fault.
    pub fn preview(folder: &Folder, certificate: CertificateHash) -> (Self, TicketTable) {
        let (folder, bookmark, mut table) =
            (folder.clone(), Bookmark::default(), TicketTable::default());
        let mut journal = Self { folder, certificate, bookmark, stamp: None };
        let stamp = journal.read_stamp().ok();
        journal.stamp = journal.read_afresh(&mut table).ok().and(stamp);
        (journal, table)
    }

    /// Takes the folder's lock, and brings `table` up to date.
    pub fn begin(&mut self, table: &mut TicketTable) -> Result<Lock, StateError> {
        let lock = self.folder.lock()?;
        self.read(table).map(|()| lock)
    }

    /// Brings `table` up to date. A process that has stalled with the lock cannot prevent that:
    /// every change that has been acknowledged is a whole line, whatever follows it.
    pub fn catch_up(&mut self, table: &mut TicketTable) -> Result<(), StateError> {
        let _lock = self.folder.lock_to_read()?;
        self.read(table)
    }

    fn read(&mut self, table: &mut TicketTable) -> Result<(), StateError> {
        let (known, stamp) = (self.stamp.take(), self.read_stamp()?);
        let changes = self.bookmark.changes;
        // A file that has changed without gaining a line has been edited, and is checked in full.
        let is_current = known.is_some()
            && self.read_on(table).unwrap_or(false)
            && (known == Some(stamp) || self.bookmark.changes > changes);
        if !is_current {
            self.read_afresh(table)?;
        }
        self.stamp = Some(stamp);
        Ok(())
    }

    /// Stores a change that is about to be applied to `table`.
    pub fn append(&mut self, table: &TicketTable, change: &Change) -> Result<(), StateError> {
        let Bookmark { offset, ref line, weight, has_tidy_head, .. } = self.bookmark;
        let has_tidy_tail = line.ends_with(b"\n") && self.stamp.is_some_and(|it| it.0 == offset);
        if !has_tidy_head || !has_tidy_tail || weight > 2 * table.len() + SLACK {
            self.rewrite(table)?;
        }
        let Bookmark { offset, mut chain, changes, .. } = self.bookmark;
        let (path, line) = (self.folder.file(TICKETS), chain.seal(change));
        if line.len() as u64 >= lines::MAX_LINE_BYTES {
            let cause = io::Error::other("one change cannot name so many tickets");
            return Err(StateError::File { path, cause });
        }
        let mut file =
            OpenOptions::new().write(true).open(&path).map_err(StateError::file(&path))?;
        if let Err(cause) = write_at(&mut file, offset, &line).and_then(|()| file.sync_data()) {
            // Should this fail too, readers pass over a line that is not whole.
            let _ = file.set_len(offset);
            return Err(StateError::File { path, cause });
        }
        // The change is safe, and a tally that is too low does no harm.
        let _ = write_at(&mut file, lines::title(TICKETS).len() as u64, &tally_line(changes + 1));
        self.bookmark.chain = chain;
        self.bookmark.pass(change, line.as_bytes(), offset + line.len() as u64);
        self.stamp = self.read_stamp().ok();
        Ok(())
    }

    /// Replaces the file with the shortest that means the same.
    fn rewrite(&mut self, table: &TicketTable) -> Result<(), StateError> {
        let changes: Vec<_> = table.summary().collect();
        let tally = tally_line(changes.len() as u64);
        let mut text = lines::title(TICKETS) + &tally;
        let (offset, line) = (text.len() as u64, tally.into_bytes());
        let mut bookmark = Bookmark { offset, line, has_tidy_head: true, ..Bookmark::default() };
        for change in &changes {
            let line = bookmark.chain.seal(change);
            text.push_str(&line);
            bookmark.pass(change, line.as_bytes(), text.len() as u64);
        }
        self.folder.replace(TICKETS, &text)?;
        self.bookmark = bookmark;
        Ok(())
    }

    /// Reads what follows the bookmark, if this is still the file that the bookmark was put in.
    fn read_on(&mut self, table: &mut TicketTable) -> Result<bool, StateError> {
        let mut reader = Reader::open(&self.folder, TICKETS)?;
        reader.seek(self.bookmark.offset - self.bookmark.line.len() as u64)?;
        if !reader.advance()? || reader.line != self.bookmark.line {
            return Ok(false);
        }
        read_changes(&mut reader, &mut self.bookmark, table).map(|()| true)
    }

    /// After an error, `table` is as it was.
    fn read_afresh(&mut self, table: &mut TicketTable) -> Result<(), StateError> {
        // Otherwise a folder that has taken this one's place would lift every ban.
        if Identity::load(&self.folder)?.certificate_hash() != self.certificate {
            let cause = "it holds another key than when the folder was opened".into();
            return Err(StateError::Damaged { path: self.folder.file(IDENTITY), cause });
        }
        let mut reader = Reader::open(&self.folder, TICKETS)?;
        let has_tidy_title = reader.line == lines::title(TICKETS).as_bytes();
        let Tally { changes } = reader.lone()?;
        let (offset, line) = (reader.offset, reader.line.clone());
        let tidy_length = lines::title(TICKETS).len() + tally_line(0).len();
        let has_tidy_head = has_tidy_title && offset == tidy_length as u64;
        let mut bookmark = Bookmark { offset, line, has_tidy_head, ..Bookmark::default() };
        let mut fresh = TicketTable::default();
        read_changes(&mut reader, &mut bookmark, &mut fresh)?;
        if bookmark.changes < changes {
            let cause = format!("it ends after {} of its {changes} changes", bookmark.changes);
            return Err(reader.damaged(cause));
        }
        self.bookmark = bookmark;
        table.replace(fresh);
        Ok(())
    }

    fn read_stamp(&self) -> Result<(u64, Option<SystemTime>), StateError> {
        let path = self.folder.file(TICKETS);
        let metadata = fs::metadata(&path).map_err(StateError::file(&path))?;
        Ok((metadata.len(), metadata.modified().ok()))
    }
}

/// Reads to the end of the file, or to a last line whose writing was interrupted.
fn read_changes(
    reader: &mut Reader,
    bookmark: &mut Bookmark,
    table: &mut TicketTable,
) -> Result<(), StateError> {
    while reader.advance()? {
        match bookmark.chain.unseal(&reader.line) {
            Ok(change) => {
                bookmark.pass(&change, &reader.line, reader.offset);
                table.apply(change);
            }
            Err(fault) => {
                // A kill leaves the start of a line. A power cut may also leave zeros within it.
                let line = &reader.line;
                let is_torn =
                    (line.starts_with(b"{") && !line.ends_with(b"\n")) || line.contains(&0);
                let error = reader.faulty_line(fault);
                return if is_torn && !reader.advance()? { Ok(()) } else { Err(error) };
            }
        }
    }
    Ok(())
}

fn write_at(file: &mut File, offset: u64, text: &str) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    WithinLimit(file).write_all(text.as_bytes())
}
