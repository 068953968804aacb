//! The folder that a study's files go to, and what becomes of those that are there already.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::report::{Provenance, Report, table_ending};

/// Where a study's files go, known to take them.
#[derive(Debug)]
pub(super) struct Destination<'a> {
    folder: PathBuf,
    name: &'a str,
}

/// What a study has left in its folder.
#[derive(Debug)]
pub(super) struct Written {
    pub files: Vec<PathBuf>,
    /// The folder to which the files that were in the way have been moved.
    pub earlier: Option<PathBuf>,
}

impl<'a> Destination<'a> {
    /// Makes the folder and tries its files, so that no long run ends with nowhere to write.
    /// Earlier results stay as they are.
    pub fn prepare(folder: &Path, name: &'a str) -> Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let destination = Self { folder: folder.to_owned(), name };
        for path in [".json", ".svg", ".csv"].map(|ending| destination.path(ending)) {
            let existed = path.symlink_metadata().is_ok();
            File::options()
                .create(true)
                .append(true)
                .open(&path)
                .and_then(|_| if existed { Ok(()) } else { fs::remove_file(&path) })
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(destination)
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}{ending}", self.name))
    }

    /// Writes the report's files. They replace only those of the same study, with the same input,
    /// in a run that was no fuller. Any others are moved out of the way.
    pub fn write(&self, report: &Report, provenance: &Provenance) -> Result<Written> {
        let files = report.files(provenance)?;
        let earlier = fs::read(self.path(".json")).unwrap_or_default();
        let earlier: Value = serde_json::from_slice(&earlier).unwrap_or_default();
        // Its JSON counts the last run's tables, since `duel-2.csv` could also be another study's.
        let tables = (0..earlier["tables"].as_array().map_or(0, Vec::len)).map(table_ending);
        let is_surplus = |ending: &String| files.iter().all(|(ours, _)| ours != ending);
        let surplus = Vec::from_iter(tables.filter(is_surplus).map(|it| self.path(&it)));
        let paths = Vec::from_iter(files.iter().map(|(ending, _)| self.path(ending)));

        let is_repeat = earlier["title"] == provenance.title
            && earlier["seed"] == provenance.seed
            && earlier["data"] == provenance.data
            && earlier["source"].as_str() == report.source.as_deref()
            && (earlier["quick"] == true || !provenance.quick);
        let earlier = if is_repeat { None } else { self.set_aside(paths.iter().chain(&surplus))? };
        for path in surplus.iter().filter(|path| path.is_file()) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        for (path, (_, bytes)) in paths.iter().zip(&files) {
            fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Written { files: paths, earlier })
    }

    /// Moves those of `paths` that exist to a new folder, and returns that if there were any.
    fn set_aside<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>) -> Result<Option<PathBuf>> {
        // A link stays: its owner wants the results where it leads.
        let taken = Vec::from_iter(paths.filter(|path| path.is_file() && !path.is_symlink()));
        if taken.is_empty() {
            return Ok(None);
        }
        let parent = self.folder.join("earlier");
        let folder = new_folder(&parent, self.name)
            .with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        for path in taken {
            fs::rename(path, folder.join(path.file_name().unwrap_or_default()))
                .with_context(|| format!("cannot move {}", path.display()))?;
        }
        Ok(Some(folder))
    }
}

/// Makes the first of `NAME-1`, `NAME-2` and so on that `parent` does not have.
fn new_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let mut number = 1;
    loop {
        let folder = parent.join(format!("{name}-{number}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            made => return made.map(|()| folder),
        }
    }
}
