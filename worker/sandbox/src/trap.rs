//! Why a job gave no advice, in words.

use std::fmt::Write;

use npcgrid_protocol::module::Trap;
use wasmtime::{Error, WasmBacktrace};

use crate::text;

/// The end of a job that gave no advice.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Failure {
    pub trap: Trap,
    cause: String,
}

impl Failure {
    pub fn new(trap: Trap, cause: impl Into<String>) -> Self {
        Self { trap, cause: cause.into() }
    }

    /// What is neither a trap nor a limit of ours is the machine's doing, and not the module's.
    pub fn of(error: &Error) -> Self {
        use wasmtime::Trap::{OutOfFuel, StackOverflow, UnreachableCodeReached};

        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        match error.downcast_ref() {
            Some(OutOfFuel) => Self::new(Trap::OutOfFuel, "it used up its fuel"),
            Some(StackOverflow) => Self::new(Trap::Fault, "it overflowed its stack"),
            Some(UnreachableCodeReached) => {
                Self::new(Trap::Fault, "it panicked, aborted or reached `unreachable`")
            }
            Some(trap) => {
                let trap = trap.to_string();
                let trap = trap.trim_start_matches("wasm trap: ");
                Self::new(Trap::Fault, format!("it trapped: {trap}"))
            }
            None => {
                let cause = text::line(error.root_cause());
                Self::new(Trap::Stopped, format!("this machine could not run it: {cause}"))
            }
        }
    }

    /// A line with the cause and the module's own `message`, and then one for each frame.
    pub fn detail(self, message: Option<&[u8]>, backtrace: Option<&WasmBacktrace>) -> String {
        let mut detail = self.cause;
        if let Some(message) = message.filter(|message| !message.is_empty()) {
            _ = write!(detail, ": {}", text::line(String::from_utf8_lossy(message).trim()));
        }
        for (depth, frame) in backtrace.iter().flat_map(|it| it.frames()).enumerate() {
            let by_number = || format!("function {}", frame.func_index());
            let function = frame.func_name().map_or_else(by_number, text::name);
            _ = write!(detail, "\n{depth:4}: {function}");
        }
        detail
    }
}
