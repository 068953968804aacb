//! How wasmtime is set up: deterministic, metered, and a polite guest in its process.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use npcgrid_protocol::module::Limits;
use wasmparser::WasmFeatures;
use wasmtime::{Config, Engine, OptLevel, WasmBacktraceDetails};

use crate::fuel;

/// WebAssembly 2 without `externref`, and the later features that compilers emit and that give the
/// same results everywhere.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST);

/// The rest of a thread's [`STACK_BYTES`](npcgrid_protocol::module::STACK_BYTES) is for the host.
const MODULE_STACK_BYTES: usize = 1 << 20;

/// Data segments that span less than this become one image, however sparse they are.
pub const DENSE_IMAGE_BYTES: u64 = 16 << 20;
const GUARD_BYTES: u64 = 64 << 10;

static USES_GUARD_PAGES: AtomicBool = AtomicBool::new(false);

/// How a module is kept inside its memory. Its advice and its fuel are the same either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bounds {
    /// Its code tests each access. A job takes no more address space than its limit, and the
    /// process's signal handlers are left alone.
    Checked,
    /// The CPU does, which is faster. Each job takes 4 GiB of address space, and wasmtime installs
    /// handlers for SIGSEGV, SIGBUS, SIGILL and SIGFPE that stay for good.
    GuardPages,
}

impl Bounds {
    pub(crate) fn chosen() -> Self {
        if USES_GUARD_PAGES.load(Relaxed) { Self::GuardPages } else { Self::Checked }
    }
}

/// Has later modules use [`Bounds::GuardPages`], unless address space is scarce, as it is under
/// `ulimit -v`. A library must not call this, since its process is not its own.
pub fn use_guard_pages() {
    #[cfg(unix)]
    if !rlimit::Resource::AS.get_soft().is_ok_and(|limit| limit == rlimit::INFINITY) {
        return;
    }
    USES_GUARD_PAGES.store(cfg!(target_pointer_width = "64"), Relaxed);
}

/// An engine for one module, whose NaNs [have been made canonical](crate::nans).
pub fn engine(limits: &Limits, bounds: Bounds, opt_level: OptLevel) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .wasm_features(!FEATURES, false)
        .wasm_features(FEATURES, true)
        .cranelift_opt_level(opt_level)
        .consume_fuel(true)
        .operator_cost(fuel::costs())
        .epoch_interruption(true)
        .max_wasm_stack(MODULE_STACK_BYTES)
        .memory_may_move(false)
        .memory_guaranteed_dense_image_size(DENSE_IMAGE_BYTES)
        // Offsets in the rewritten module would not match the author's file.
        .generate_address_map(false)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        // Only Windows needs it, and elsewhere it is registered with the whole process.
        .native_unwind_info(cfg!(windows));
    if bounds == Bounds::Checked {
        config
            .signals_based_traps(false)
            .memory_reservation(limits.memory_bytes.into())
            .memory_reservation_for_growth(0)
            .memory_guard_size(GUARD_BYTES);
    }
    Engine::new(&config)
}
