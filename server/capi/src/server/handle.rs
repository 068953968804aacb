//! Making and ending a server.

use std::ffi::c_char;
use std::net::SocketAddr;
use std::ptr;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use npcgrid::{Monitor, Settings, StateDir, TicketHandle};

use super::batch::Batch;
use super::files::{File, read_settings};
use super::ticket_queue::TicketQueue;
use crate::error::{Code, Result, guard};
use crate::memory::{Growing, Out, check, free, growing, optional_text, unused};

/// The AI of one world.
#[derive(Debug)]
pub struct Server {
    /// Dropped first, so that its calls finish while the server still runs.
    queue: TicketQueue,
    game: Mutex<Game>,
    tickets: TicketHandle,
}

#[derive(Debug)]
pub(crate) struct Game {
    pub(crate) monitor: Option<Monitor>,
    pub(crate) server: npcgrid::Server,
    pub(crate) batch: Batch,
    /// The entities of the layer that was last removed.
    pub(crate) removed: Vec<u64>,
}

impl Server {
    /// A handle on a server that was made in Rust. `npcgrid_destroy` frees it.
    pub fn wrap(server: npcgrid::Server) -> *mut Self {
        let tickets = server.ticket_handle();
        let (batch, removed) = Default::default();
        let game = Mutex::new(Game { monitor: None, server, batch, removed });
        Box::into_raw(Box::new(Self { queue: TicketQueue::default(), game, tickets }))
    }
}

unsafe fn borrow<'a>(server: *const Server) -> Result<&'a Server> {
    check("server", server)?;
    // SAFETY: it is aligned and not null, so by the contract it is a server that outlives the call.
    Ok(unsafe { &*server })
}

/// The tickets of `server`, which need no lock, so that a wait for the disk holds up no tick.
pub(crate) unsafe fn tickets_of<'a>(server: *const Server) -> Result<&'a TicketHandle> {
    // SAFETY: the contract is the same.
    Ok(unsafe { &borrow(server)?.tickets })
}

/// The started calls of `server`, which need no lock either.
pub(crate) unsafe fn queue_of<'a>(server: *const Server) -> Result<&'a TicketQueue> {
    // SAFETY: the contract is the same.
    Ok(unsafe { &borrow(server)?.queue })
}

/// Waits until no other call is using `server`.
pub(crate) unsafe fn lock<'a>(server: *const Server) -> Result<MutexGuard<'a, Game>> {
    // SAFETY: the contract is the same.
    let Server { game, .. } = unsafe { borrow(server)? };
    game.lock().map_err(|_| Code::Panic.because("an earlier call met a bug: destroy this server"))
}

/// Where advice is computed. A game's code is the same over all three.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Driver {
    /// On a thread of the server's own. It opens no port.
    Local = 0,
    /// There, and by workers that join over QUIC.
    Listen = 1,
    /// Within the tick, with no port and no thread. Equal input gives equal output.
    Lockstep = 2,
}

/// How to make a server. It can grow: start from `npcgrid_default_options`.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Options {
    /// The settings, as TOML text. Set either this or `settings_file`.
    pub settings: *const c_char,
    /// The path of the settings.
    pub settings_file: *const c_char,
    /// An `NpcgridDriver`. The default is `NPCGRID_DRIVER_LOCAL`.
    pub driver: u32,
    /// Zero.
    pub reserved: u32,
    /// Lockstep only: the seconds of game time before advice takes effect. The default is 0.
    pub advice_delay: f64,
    /// Listen only, and required: a UDP address such as "0.0.0.0:4433". Port 0 picks a free port.
    pub listen: *const c_char,
    /// Listen only: the folder that keeps the key, tickets and bans. Null keeps nothing.
    pub state_dir: *const c_char,
    /// With `settings` only: the modules, data and trees that the text names.
    pub files: *const File,
    /// How many those are.
    pub file_count: usize,
}

// SAFETY: it holds only numbers and raw pointers.
unsafe impl Growing for Options {}

/// Fills in the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_default_options(options: *mut Options, size: usize) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        unsafe { Out::growing("options", options, size) }?.set(Options::default());
        Ok(())
    })
}

/// Makes a server. On failure it sets `*server` to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_create(
    options: *const Options,
    size: usize,
    server: *mut *mut Server,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let server = unsafe { Out::new("server", server)? };
        server.set(ptr::null_mut());
        // SAFETY: the contract covers the text that the options point to.
        server.set(Server::wrap(unsafe { start(&growing("options", options, size)?)? }));
        Ok(())
    })
}

/// Closes the server's ports, ends its recording, joins its threads and frees it.
///
/// Null is allowed. No other call on the server may be under way, or come later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_destroy(server: *mut Server) {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { free("server", server) });
}

unsafe fn start(options: &Options) -> Result<npcgrid::Server> {
    const LOCAL: u32 = Driver::Local as u32;
    const LISTEN: u32 = Driver::Listen as u32;
    const LOCKSTEP: u32 = Driver::Lockstep as u32;
    let refuse = |cause: &str| Err(Code::Argument.because(cause));

    unused("options", options.reserved == 0)?;
    // SAFETY: the contract is the same.
    let (settings, file, listen, state_dir) = unsafe {
        (
            optional_text("settings", options.settings)?,
            optional_text("settings_file", options.settings_file)?,
            optional_text("listen", options.listen)?,
            optional_text("state_dir", options.state_dir)?,
        )
    };
    if options.driver != LISTEN && listen.or(state_dir).is_some() {
        return refuse("`listen` and `state_dir` need NPCGRID_DRIVER_LISTEN");
    }
    if options.driver != LOCKSTEP && options.advice_delay != 0.0 {
        return refuse("`advice_delay` needs NPCGRID_DRIVER_LOCKSTEP");
    }
    let settings = match (settings, file) {
        // SAFETY: the contract covers the files that the options point to.
        (Some(text), None) => unsafe { read_settings(text, options.files, options.file_count)? },
        (None, Some(_)) if options.file_count > 0 => return refuse("`files` needs `settings`"),
        (None, Some(path)) => Settings::load(path)?,
        _ => return refuse("set exactly one of `settings` and `settings_file`"),
    };
    Ok(match (options.driver, listen) {
        (LOCAL, _) => npcgrid::Server::local(&settings)?,
        (LISTEN, None) => return refuse("NPCGRID_DRIVER_LISTEN needs an address in `listen`"),
        (LISTEN, Some(listen)) => {
            let listen = address("listen", listen)?;
            match state_dir {
                Some(path) => {
                    npcgrid::Server::listen_with(&settings, listen, &StateDir::open(path)?)?
                }
                None => npcgrid::Server::listen(&settings, listen)?,
            }
        }
        (LOCKSTEP, _) => {
            npcgrid::Server::lockstep(&settings, seconds("advice_delay", options.advice_delay)?)
        }
        (other, _) => return refuse(&format!("`driver` is {other}, which is no NpcgridDriver")),
    })
}

pub(crate) fn address(name: &str, text: &str) -> Result<SocketAddr> {
    text.parse().map_err(|_| {
        Code::Argument.because(format_args!("`{name}` is {text:?}, which is not IP:PORT"))
    })
}

pub(crate) fn seconds(name: &str, seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        Code::Argument.because(format_args!("`{name}` is {seconds:?}, which is no length of time"))
    })
}
