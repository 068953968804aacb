//! npcgrid for games in C and in any language that can call it.
//!
//! `include/npcgrid.h` is generated from this crate, and is what is promised. Rust games use the
//! `npcgrid` crate instead. Without the `server` feature it holds only the worker, for game clients.
//!
//! # The contract
//!
//! Every `unsafe` function here asks the same of its caller. A pointer that is neither null nor
//! misaligned (both are refused) must be valid, for the length of the call, for the size or the
//! count that goes with it. Text must end with a zero byte. A handle must come from the call that
//! makes one, and no call on it may overlap or follow the one that frees it.
//!
//! # Growth
//!
//! Functions, constants and the fields at the end of a struct that is passed with its size may be
//! added, and each addition raises [`Abi::Version`]. Nothing is ever changed or removed. A new input
//! field means "as before" when it is zero, and no struct has padding for one to hide in.

#![expect(clippy::missing_safety_doc, reason = "one contract covers every function")]

/// Holds one of the library's enums to the header's numbers, so that a cast converts it. A variant
/// that the header lacks fails to compile.
#[cfg(feature = "server")]
macro_rules! same_numbers {
    ($name:ident: $($variant:ident),*) => {
        $(const _: () = assert!($name::$variant as u8 == npcgrid::$name::$variant as u8);)*
        const _: [$name; <npcgrid::$name as strum::VariantArray>::VARIANTS.len()] = [$($name::$variant),*];
    };
}

#[cfg(feature = "caller")]
pub mod caller;
#[cfg(feature = "server")]
mod changes;
#[cfg(feature = "server")]
mod codes;
mod error;
#[cfg(feature = "server")]
mod gear;
#[cfg(feature = "server")]
mod habits;
#[cfg(feature = "server")]
mod handle;
#[cfg_attr(not(feature = "server"), expect(dead_code))]
mod memory;
#[cfg(feature = "server")]
mod operating;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(feature = "server")]
mod state_dir;
#[cfg(feature = "server")]
mod status;
#[cfg(feature = "server")]
mod terrain;
#[cfg(feature = "server")]
mod tick;
#[cfg(feature = "server")]
mod ticket_calls;
#[cfg(feature = "server")]
mod ticket_queue;
#[cfg(feature = "server")]
mod tickets;
mod volunteer;

use std::ffi::c_char;

#[cfg(feature = "server")]
pub use self::changes::*;
pub use self::error::{Code, npcgrid_last_error};
#[cfg(feature = "server")]
pub use self::gear::*;
#[cfg(feature = "server")]
pub use self::habits::*;
#[cfg(feature = "server")]
pub use self::handle::*;
#[cfg(feature = "server")]
pub use self::operating::*;
#[cfg(feature = "server")]
pub use self::state_dir::*;
#[cfg(feature = "server")]
pub use self::status::*;
#[cfg(feature = "server")]
pub use self::terrain::*;
#[cfg(feature = "server")]
pub use self::tick::*;
#[cfg(feature = "server")]
pub use self::ticket_calls::*;
#[cfg(feature = "server")]
pub use self::tickets::*;
pub use self::volunteer::*;

/// The age of this header.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Abi {
    /// Raised by each release that adds to the header.
    Version = 2,
}

/// The library's `NPCGRID_ABI_VERSION`. It has all that a header of this version or less declares.
#[unsafe(no_mangle)]
pub extern "C" fn npcgrid_abi_version() -> u32 {
    Abi::Version as u32
}

/// The library's release, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn npcgrid_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
