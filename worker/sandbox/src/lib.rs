//! Runs a game's own advisors, which are WebAssembly modules, where they can do no harm.
//!
//! **Internal to npcgrid.** [`compile`] checks a module, and gives a [`Program`] whose advice is a
//! pure function of the glimpse, the same on every platform. Each program has a wasmtime engine of
//! its own, so nothing is set up before the first module, and nothing is left after the last.

mod abi;
mod complexity;
mod engine;
mod error;
mod fuel;
mod job;
mod limiter;
mod program;
mod text;
mod trap;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use npcgrid_float::with_default_float_mode;
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Manifest, Program};

pub use error::ModuleError;

/// Checks the module `code` and compiles it on this thread, which takes about a second for each
/// megabyte of instructions. A module that would take much longer is refused at once.
pub fn compile(
    manifest: &Manifest,
    code: &Blob,
    data: &Blob,
) -> Result<Arc<dyn Program>, ModuleError> {
    let compile = || {
        validate::validate(code.bytes(), data.bytes().len(), &manifest.limits)?;
        let program = program::Compiled::new(code.bytes(), data.clone(), manifest.limits)
            .map_err(|error| ModuleError::Compiler(text::line(format_args!("{error:#}"))))?;
        Ok(Arc::new(program) as _)
    };
    // The compiler folds constants with the CPU's own arithmetic.
    catch_unwind(AssertUnwindSafe(|| with_default_float_mode(compile)))
        .unwrap_or_else(|_| Err(ModuleError::Compiler("the compiler panicked".into())))
}
