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
mod instruction;
mod job;
mod limiter;
mod nans;
mod program;
mod text;
mod trap;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use npcgrid_float::with_default_float_mode;
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Manifest, Program};

pub use complexity::Footprint;
pub use engine::{Bounds, use_guard_pages};
pub use error::ModuleError;

/// Checks the module `code` and compiles it on this thread, which takes a few seconds for each
/// megabyte of instructions. A module that would take much longer is refused at once.
pub fn compile(
    manifest: &Manifest,
    code: &Blob,
    data: &Blob,
) -> Result<Arc<dyn Program>, ModuleError> {
    compile_with(Bounds::chosen(), manifest, code, data)
}

/// The memory that [`compile`] could take for this module, found without compiling it.
pub fn footprint(manifest: &Manifest, code: &Blob) -> Result<Footprint, ModuleError> {
    let valid = validate::validate(code.bytes(), manifest.data.bytes as usize, &manifest.limits)?;
    Ok(valid.footprint)
}

/// Like [`compile`], whether or not the program has called [`use_guard_pages`].
pub fn compile_with(
    bounds: Bounds,
    manifest: &Manifest,
    code: &Blob,
    data: &Blob,
) -> Result<Arc<dyn Program>, ModuleError> {
    let compile = || {
        let (code, limits) = (code.bytes(), manifest.limits);
        let valid = validate::validate(code, data.bytes().len(), &limits)?;
        let code = nans::canonicalize(code, valid.types.as_ref())?;
        let module = engine::engine(&limits, bounds, valid.opt_level)
            .and_then(|engine| wasmtime::Module::from_binary(&engine, &code))
            .map_err(|error| ModuleError::Compiler(text::line(format_args!("{error:#}"))))?;
        Ok(Arc::new(program::Compiled::new(module, data.clone(), limits)) as _)
    };
    // The compiler folds constants with the CPU's own arithmetic.
    catch_unwind(AssertUnwindSafe(|| with_default_float_mode(compile)))
        .unwrap_or_else(|_| Err(ModuleError::Compiler("the compiler panicked".into())))
}
