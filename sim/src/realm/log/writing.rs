//! From entries to files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use strum::VariantArray;

use super::{Class, Entry, Format, Header};

/// The file beside the logs that holds what they hide.
pub(super) const TRUTH_FILE: &str = "truth.csv";
const STEM: &str = "subworld-";

/// The lines of one subworld and one second. Each thread has one.
#[derive(Debug)]
pub struct LogBuffer {
    /// By class.
    is_wanted: [bool; Class::VARIANTS.len()],
    buffers: Vec<(Format, Vec<u8>)>,
    second: u32,
    subworld: u32,
    /// How many entries it has taken in all.
    pub entries: u64,
    /// And how many bytes they came to.
    pub bytes: u64,
}

impl LogBuffer {
    pub fn new(formats: &[Format], classes: &[Class]) -> Self {
        let is_wanted = std::array::from_fn(|at| classes.contains(&Class::VARIANTS[at]));
        let buffers = formats.iter().map(|&format| (format, Vec::new())).collect();
        Self { is_wanted, buffers, second: 0, subworld: 0, entries: 0, bytes: 0 }
    }

    /// Empties the buffers, for the next subworld or second.
    pub fn open(&mut self, second: u32, subworld: u32) {
        (self.second, self.subworld) = (second, subworld);
        self.buffers.iter_mut().for_each(|(_, buffer)| buffer.clear());
    }

    pub fn note(&mut self, entry: Entry, agent_type: &str) {
        if self.is_wanted[entry.event.class() as usize] {
            let entry = Entry { second: self.second, subworld: self.subworld, ..entry };
            self.buffers
                .iter_mut()
                .for_each(|(format, buffer)| format.write(&entry, agent_type, buffer));
            self.entries += 1;
        }
    }

    /// Notes something that the subworld itself does.
    pub fn announce(&mut self, entry: Entry) {
        self.note(entry, "World");
    }

    /// Adds the buffers to their subworld's logs, if those are kept.
    pub fn close(&mut self, folder: Option<&Folder>) -> Result<()> {
        for (format, buffer) in self.buffers.iter().filter(|(_, buffer)| !buffer.is_empty()) {
            if let Some(path) = folder.map(|folder| folder.log(self.subworld, *format)) {
                append(&path, buffer)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            self.bytes += buffer.len() as u64;
        }
        Ok(())
    }
}

/// Where a run's logs go.
#[derive(Debug, Clone)]
pub struct Folder(PathBuf);

impl Folder {
    /// Makes the folder, and removes an earlier run's logs from it.
    pub fn prepare(path: &Path) -> Result<Self> {
        let folder = Self(path.to_owned());
        fs::create_dir_all(path)
            .with_context(|| format!("cannot make the folder {}", path.display()))?;
        // A link stays: its owner wants that log on another disk.
        let stale = logs_in(path)?.into_iter().map(|(log, _)| log).chain([folder.truth()]);
        for file in stale.filter(|file| !file.is_symlink()) {
            match fs::remove_file(&file) {
                // Another rank may share the folder.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                done => done.with_context(|| format!("cannot replace {}", file.display()))?,
            }
        }
        Ok(folder)
    }

    fn log(&self, subworld: u32, format: Format) -> PathBuf {
        self.0.join(format!("{STEM}{subworld:04}.{}", format.extension()))
    }

    pub fn truth(&self) -> PathBuf {
        self.0.join(TRUTH_FILE)
    }

    /// Starts a subworld's log.
    pub fn begin(&self, subworld: u32, format: Format, header: &Header) -> Result<()> {
        let header = Header { subworld: Some(subworld), ..header.clone() };
        let path = self.log(subworld, format);
        fs::write(&path, header.line(format))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The subworlds' logs in a folder, in no order.
pub(super) fn logs_in(folder: &Path) -> Result<Vec<(PathBuf, Format)>> {
    let format_of = |path: &Path| {
        let (number, extension) =
            path.file_name()?.to_str()?.strip_prefix(STEM)?.split_once('.')?;
        number.parse::<u32>().ok()?;
        Format::VARIANTS.iter().copied().find(|format| format.extension() == extension)
    };
    let files = fs::read_dir(folder).and_then(|files| files.collect::<io::Result<Vec<_>>>());
    let files = files.with_context(|| format!("cannot read {}", folder.display()))?;
    Ok(files.iter().filter_map(|file| Some((file.path(), format_of(&file.path())?))).collect())
}

/// Adds all of `buffer` to a file or none of it. The file is not kept open, since a realm may have
/// more subworlds than a process may have open files.
fn append(path: &Path, buffer: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    let length = file.metadata()?.len();
    file.write_all(buffer).inspect_err(|_| drop(file.set_len(length)))
}
