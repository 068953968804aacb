//! The files that come with settings as text.

use std::ffi::c_char;

use npcgrid::Settings;

use crate::error::Result;
use crate::memory::{file, list, text};

/// A module, its data or a behaviour tree, for settings that come as text.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct File {
    /// Its path, as the settings write it.
    pub path: *const c_char,
    /// Its content.
    pub bytes: *const u8,
    /// How many bytes that is.
    pub length: usize,
}

pub(crate) unsafe fn read_settings(
    settings: &str,
    files: *const File,
    count: usize,
) -> Result<Settings> {
    // SAFETY: the contract covers the list, and what its items point to.
    let files = unsafe {
        let read = |it: &File| Ok((text("path", it.path)?, file("bytes", it.bytes, it.length)?));
        list("files", files, count)?.iter().map(read).collect::<Result<Vec<_>>>()?
    };
    Ok(Settings::from_toml_with(settings, &files)?)
}
