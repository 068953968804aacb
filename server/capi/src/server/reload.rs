//! New settings for a running server.

use std::ffi::c_char;
use std::ptr;

use npcgrid::Settings;

use super::files::{File, read_settings};
use super::handle::{Server, lock};
use crate::error::{Result, guard};
use crate::memory::{check, text};

/// Takes on new rules, from settings as TOML text. After a failure the old ones stay in force.
///
/// The numbers of kinds and tags stay as they were.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_reload(server: *mut Server, settings: *const c_char) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { npcgrid_reload_with(server, settings, ptr::null(), 0) }
}

/// As `npcgrid_reload`, with the modules, data and trees that the text names.
///
/// Compiling a module can take seconds, during which other threads may go on ticking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_reload_with(
    server: *mut Server,
    settings: *const c_char,
    files: *const File,
    file_count: usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe {
        reload(server, || read_settings(text("settings", settings)?, files, file_count))
    })
}

/// As `npcgrid_reload_with`, from a file and those that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_reload_file(server: *mut Server, path: *const c_char) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { reload(server, || Ok(Settings::load(text("path", path)?)?)) })
}

/// Locks the server only once the settings have been read.
unsafe fn reload(server: *mut Server, read: impl FnOnce() -> Result<Settings>) -> Result {
    check("server", server)?;
    let settings = read()?;
    // SAFETY: the contract is the same.
    Ok(unsafe { lock(server)? }.server.reload(&settings)?)
}
