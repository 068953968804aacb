//! Runs code in the CPU's default floating-point mode, whatever mode the host program has set.
//!
//! **Internal to npcgrid.** Games and their audio and physics libraries flush subnormal numbers to
//! zero, change the rounding, or make exceptions trap. The mode belongs to a thread, and new threads
//! inherit it.
//!
//! The compiler assumes the default mode, and so may move arithmetic past any statement that
//! changes it. Rust allows a change only within one block of assembly that also undoes it. So one
//! block sets the mode, calls the closure through a pointer, and restores the mode.

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `body` with rounding to nearest, subnormal numbers kept and no exception trapped. The thread
/// then has its earlier mode again, after a panic too.
///
/// It does so on x86-64 and aarch64. WebAssembly has no other mode, and other CPUs keep the host's.
pub fn with_default_float_mode<T>(body: impl FnOnce() -> T) -> T {
    with_mode(cpu::DEFAULT_MODE, body)
}

/// Only the tests, which play the host, pass another mode than the default.
fn with_mode<T>(mode: cpu::Mode, body: impl FnOnce() -> T) -> T {
    let (mut body, mut outcome) = (Some(body), None);
    // A panic cannot unwind through assembly, so it is carried across as a value.
    cpu::call(mode, &mut || outcome = body.take().map(|it| catch_unwind(AssertUnwindSafe(it))));
    outcome.expect("the body was called").unwrap_or_else(|panic| resume_unwind(panic))
}

#[cfg(target_arch = "x86_64")]
mod cpu {
    /// The register MXCSR. The x87 unit has a mode of its own, but Rust does not use that unit.
    pub type Mode = u32;
    pub const DEFAULT_MODE: Mode = 0x1f80;

    pub fn call(mode: Mode, mut body: &mut dyn FnMut()) {
        // The same convention on every system, Windows too.
        extern "sysv64" fn enter(body: &mut &mut dyn FnMut()) {
            body();
        }
        let mut modes = [mode, 0];
        // SAFETY: it calls `enter` by its convention, which keeps r12, and which aborts rather than
        // unwinds. Without `nostack` the stack is fit for a call. MXCSR ends as it began.
        unsafe {
            std::arch::asm!(
                "stmxcsr [r12 + 4]",
                "ldmxcsr [r12]",
                "call {enter}",
                "ldmxcsr [r12 + 4]",
                enter = in(reg) enter as extern "sysv64" fn(_),
                in("rdi") &raw mut body,
                in("r12") &raw mut modes,
                clobber_abi("sysv64"),
            );
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod cpu {
    /// The register FPCR.
    pub type Mode = u64;
    pub const DEFAULT_MODE: Mode = 0;

    pub fn call(mode: Mode, mut body: &mut dyn FnMut()) {
        extern "C" fn enter(body: &mut &mut dyn FnMut()) {
            body();
        }
        // SAFETY: it calls `enter` by its convention, which keeps x20, and which aborts rather than
        // unwinds. Without `nostack` the stack is fit for a call. FPCR ends as it began.
        unsafe {
            std::arch::asm!(
                "mrs x20, fpcr",
                "msr fpcr, {mode}",
                "blr {enter}",
                "msr fpcr, x20",
                mode = in(reg) mode,
                enter = in(reg) enter as extern "C" fn(_),
                in("x0") &raw mut body,
                out("x20") _,
                clobber_abi("C"),
            );
        }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod cpu {
    pub struct Mode;
    pub const DEFAULT_MODE: Mode = Mode;

    pub fn call(_: Mode, body: &mut dyn FnMut()) {
        body();
    }
}
