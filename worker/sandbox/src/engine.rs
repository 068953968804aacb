//! How wasmtime is set up: deterministic, metered, and a polite guest in its process.

use npcgrid_protocol::module::Limits;
use wasmparser::WasmFeatures;
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use crate::fuel;

/// WebAssembly 2 without `externref`, and the later features that compilers emit and that give the
/// same results everywhere.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST);

/// The rest of a thread's [`STACK_BYTES`](npcgrid_protocol::module::STACK_BYTES) is for the host.
const MODULE_STACK_BYTES: usize = 1 << 20;

/// An engine for one module.
pub fn engine(limits: &Limits) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .wasm_features(!FEATURES, false)
        .wasm_features(FEATURES, true)
        .cranelift_nan_canonicalization(true)
        .consume_fuel(true)
        .operator_cost(fuel::costs())
        .epoch_interruption(true)
        .max_wasm_stack(MODULE_STACK_BYTES)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        // Only Windows needs it, and elsewhere it is registered with the whole process.
        .native_unwind_info(cfg!(windows))
        .memory_may_move(false)
        // The signal handlers belong to the host, so the code checks its own bounds, and a job
        // needs no more address space than its limit.
        .signals_based_traps(false)
        .memory_reservation(limits.memory_bytes.into())
        .memory_reservation_for_growth(0)
        .memory_guard_size(64 << 10);
    Engine::new(&config)
}
