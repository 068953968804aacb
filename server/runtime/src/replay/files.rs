//! The modules and data that a recording holds.

use std::collections::BTreeMap;

use npcgrid_protocol::{Blob, BlobHash};

use crate::settings::{Settings, SettingsError};

#[derive(Debug, Default)]
pub(super) struct StoredFiles {
    blobs: BTreeMap<BlobHash, Blob>,
    /// Those that the next settings name, by their paths.
    named: Vec<(String, Blob)>,
}

impl StoredFiles {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        let blob = Blob::new(bytes);
        self.blobs.insert(blob.hash(), blob);
    }

    pub(super) fn name(&mut self, files: &[(&str, BlobHash)]) -> Result<(), &'static str> {
        let find =
            |(path, hash): &(&str, _)| Some((path.to_string(), self.blobs.get(hash)?.clone()));
        let named = files.iter().map(find).collect::<Option<_>>();
        self.named = named.ok_or("it names a module or data that it did not store")?;
        Ok(())
    }

    pub(super) fn settings(&mut self, text: &str) -> Result<Settings, SettingsError> {
        let named = std::mem::take(&mut self.named);
        let files = Vec::from_iter(named.iter().map(|(path, blob)| (&**path, blob.bytes())));
        Settings::from_toml_with(text, &files)
    }
}
