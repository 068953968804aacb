//! npcgrid for games in C and in any language that can call it.
//!
//! `include/npcgrid.h` is generated from this crate, and is what is promised. Rust games use the
//! `npcgrid` crate instead.
//!
//! # The contract
//!
//! Every `unsafe` function here asks the same of its caller. A pointer that is neither null nor
//! misaligned (both are refused) must be valid, for the length of the call, for the size or the
//! count that goes with it. Text must end with a zero byte. A server or a state folder must come
//! from the call that makes one, and no call on it may overlap or follow the one that frees it.
//!
//! # Growth
//!
//! Functions, constants and the fields at the end of a struct that is passed with its size may be
//! added, and each addition raises [`Abi::Version`]. Nothing is ever changed or removed. A new input
//! field means "as before" when it is zero, and no struct has padding for one to hide in.

#![expect(clippy::missing_safety_doc, reason = "one contract covers every function")]

/// Holds one of the library's enums to the header's numbers, so that a cast converts it.
macro_rules! same_numbers {
    ($name:ident: $($variant:ident),*) => {
        $(const _: () = assert!($name::$variant as u8 == npcgrid::$name::$variant as u8);)*
    };
}

#[doc(hidden)]
pub mod caller;
mod changes;
mod error;
mod handle;
mod memory;
mod operating;
mod state_dir;
mod status;
mod terrain;
mod tick;
mod tickets;

use std::ffi::c_char;

pub use self::changes::*;
pub use self::error::{Code, npcgrid_last_error};
pub use self::handle::*;
pub use self::operating::*;
pub use self::state_dir::*;
pub use self::status::*;
pub use self::terrain::*;
pub use self::tick::*;
pub use self::tickets::*;

/// The age of this header.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Abi {
    /// Raised by each release that adds to the header.
    Version = 1,
}

/// The library's `NPCGRID_ABI_VERSION`. It has all that a header of this version or less declares.
#[unsafe(no_mangle)]
pub extern "C" fn npcgrid_abi_version() -> u32 {
    Abi::Version as u32
}

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn npcgrid_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
