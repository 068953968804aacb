//! Looking after a running server: recordings, the monitor and the log.

use std::ffi::c_char;

use super::handle::{self, Server, lock};
use crate::error::{Code, guard};
use crate::memory::{Out, optional_text, text, write_text};

/// Starts to record all input and advice to a new file. Call it before any tick or terrain.
///
/// A file that is at `path` already stays as it is, and the new one gets a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_record(server: *mut Server, path: *const c_char) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, path) = unsafe { (lock(server)?, text("path", path)?) };
        Ok(game.server.record(path)?)
    })
}

/// Gives the file that `npcgrid_record` made, or empty text if there is no recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_recording_path(
    server: *mut Server,
    path: *mut c_char,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let game = unsafe { lock(server)? };
        let file = game.server.recording_path().map(|file| file.to_string_lossy());
        // SAFETY: as above.
        unsafe { write_text("path", &file.unwrap_or_default(), path, capacity) }
    })
}

/// Ends any recording, waits until it is on disk, and tells whether all of it got there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_stop_recording(server: *mut Server) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| Ok(unsafe { lock(server)? }.server.stop_recording()?))
}

/// Serves the dashboard, /healthz, /metrics and /v1/status at a TCP address: "127.0.0.1:8080", say.
///
/// Take `token` from `npcgrid_state_dir_token`. Null lets in every user of the machine, and anyone
/// behind a proxy on it, and is for loopback alone.
///
/// Port 0 picks a free port, which `port` is told unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_monitor(
    server: *mut Server,
    address: *const c_char,
    token: *const c_char,
    port: *mut u16,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, address, token, port) = unsafe {
            let (address, token) = (text("address", address)?, optional_text("token", token)?);
            (lock(server)?, address, token, Out::optional("port", port)?)
        };
        if game.monitor.is_some() {
            return Err(Code::Network.because("the server has a monitor already"));
        }
        let monitor = game.server.monitor(handle::address("address", address)?, token)?;
        port.inspect(|port| port.set(monitor.address().port()));
        game.monitor = Some(monitor);
        Ok(())
    })
}

/// Gives a link to the dashboard that carries its token, so keep it out of logs.
///
/// 2,048 bytes hold any link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_monitor_link(
    server: *mut Server,
    link: *mut c_char,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let game = unsafe { lock(server)? };
        let monitor = game.monitor.as_ref();
        let monitor = monitor.ok_or_else(|| Code::Network.because("the server has no monitor"))?;
        // SAFETY: as above.
        unsafe { write_text("link", &monitor.link(), link, capacity) }
    })
}

/// Closes the monitor's port, if there is one, and joins its thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_stop_monitor(server: *mut Server) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let monitor = unsafe { lock(server)? }.monitor.take();
        // It waits for requests under way, so the server has been unlocked for the tick.
        drop(monitor);
        Ok(())
    })
}

/// Writes every server's log to standard error, from "error", "warn", "info" or "debug" up.
///
/// Until then nothing is logged. A process can do this once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_log_to_stderr(level: *const c_char) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let level = unsafe { text("level", level)? };
        let level: tracing::Level = level.parse().map_err(|_| {
            Code::Argument.because(format_args!("`level` is {level:?}, which is no level of log"))
        })?;
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level);
        // It would report a closed standard error on standard error, and panic.
        let log = log.log_internal_errors(false);
        log.try_init().map_err(|_| Code::Argument.because("the log has been started already"))
    })
}
