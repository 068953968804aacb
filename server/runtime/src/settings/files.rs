//! Where the files that settings name come from.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use npcgrid_protocol::Blob;

/// The files that settings may name.
#[derive(Debug, Clone, Copy)]
pub(super) enum Files<'a> {
    /// Paths count from this folder.
    Folder(&'a Path),
    /// Each file's path as the settings write it, and its bytes.
    Given(&'a [(&'a str, &'a [u8])]),
}

impl Files<'_> {
    /// How an error names the file.
    pub(super) fn path(self, written: &str) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(written),
            Self::Given(_) => written.into(),
        }
    }

    pub(super) fn text(self, written: &str, most_bytes: usize) -> io::Result<String> {
        match self {
            Self::Folder(_) => read_text(&self.path(written), most_bytes),
            Self::Given(files) => Ok(UTF_8.decode(find(files, written)?).0.into_owned()),
        }
    }

    pub(super) fn blob(self, written: &str, most_bytes: usize) -> io::Result<Blob> {
        match self {
            Self::Folder(_) => read_blob(&self.path(written), most_bytes),
            Self::Given(files) => blob_within(find(files, written)?, most_bytes),
        }
    }
}

fn find<'a>(files: &[(&str, &'a [u8])], written: &str) -> io::Result<&'a [u8]> {
    let cause = "these settings came as text, and no file of that name came with them";
    let found = files.iter().find(|(path, _)| *path == written);
    found.map(|&(_, bytes)| bytes).ok_or_else(|| io::Error::new(ErrorKind::NotFound, cause))
}

/// Stops once the text is sure to be over `most_bytes`, whatever its encoding.
pub(super) fn read_text(path: &Path, most_bytes: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(2 * most_bytes as u64 + 4).read_to_end(&mut bytes)?;
    Ok(UTF_8.decode(&bytes).0.into_owned())
}

/// Looks before it opens, since opening a pipe may wait for ever.
pub(super) fn read_blob(path: &Path, most_bytes: usize) -> io::Result<Blob> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(io::Error::other(format!("it is {what}")));
    }
    check_length(metadata.len(), most_bytes)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
    blob_within(&bytes, most_bytes)
}

fn blob_within(bytes: &[u8], most_bytes: usize) -> io::Result<Blob> {
    check_length(bytes.len() as u64, most_bytes).map(|()| Blob::new(bytes))
}

fn check_length(bytes: u64, most_bytes: usize) -> io::Result<()> {
    let too_long = || io::Error::other(format!("it is over the limit of {most_bytes} bytes"));
    (bytes <= most_bytes as u64).then_some(()).ok_or_else(too_long)
}
