//! How a failure, or a panic, becomes a code and a message.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use npcgrid_float::with_default_float_mode;

/// What became of a call. Take any code that you do not know as a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Code {
    /// It succeeded.
    Ok = 0,
    /// A pointer, a size, a constant or some text cannot be used.
    Argument = 1,
    /// The list does not fit in the array.
    Capacity = 2,
    /// The call sets a field that this library is too old to know.
    Unsupported = 3,
    /// npcgrid has a bug. The server refuses all further calls but `npcgrid_destroy`.
    Panic = 4,
    /// The settings cannot be read, or cannot be taken on without a restart.
    Settings = 5,
    /// What the game reported is faulty: an id, a name, a coordinate or `dt`.
    Input = 6,
    /// A level, a ground, a link or a query is faulty, or is past a limit.
    Terrain = 7,
    /// A port or a thread cannot be had.
    Network = 8,
    /// The state folder cannot be used.
    State = 9,
    /// A recording cannot be started, or was not written whole.
    Recording = 10,
    /// A ticket cannot be minted or found.
    Ticket = 11,
    /// The bytes are not habits that this server can import.
    Habits = 12,
}

#[derive(Debug)]
pub(crate) struct Failure {
    code: Code,
    message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl Code {
    pub(crate) fn because(self, cause: impl Display) -> Failure {
        Failure { code: self, message: cause.to_string() }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed. Never null, and valid until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn npcgrid_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function, and lets nothing out of it but a code.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> i32 {
    #[cfg(target_os = "linux")]
    let _signals = crate::signals::Blocked::new();
    guard_lookup(body)
}

/// As [`guard`], without its three system calls, for a function that a game may call for each
/// entity. The body must only read memory: it may not log, write a file or start a thread.
pub(crate) fn guard_lookup(body: impl FnOnce() -> Result) -> i32 {
    let body = || with_default_float_mode(body);
    // A panic poisons the server's lock, so nobody sees what it left half done.
    let Failure { code, message } = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Code::Ok as i32,
        Ok(Err(failure)) => failure,
        Err(panic) => Code::Panic.because(format_args!("a bug in npcgrid: {}", describe(&*panic))),
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is exiting has nowhere to keep it.
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    code as i32
}

fn describe(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
