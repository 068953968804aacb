//! Turns a function into a module's exports. Only the macros and [`run`] are for users.
//!
//! Each job has a fresh instance, so nothing here is used twice or freed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::advice::Advice;
use crate::glimpse::Glimpse;

/// Exports a function from `&Glimpse` to [`Advice`], a [`Plan`](crate::Plan) or a
/// [`Step`](crate::Step) as a kind's advisor. Use it once in a crate.
#[macro_export]
macro_rules! advisor {
    ($advise:expr) => {
        $crate::plain_advisor!(|glimpse, data| $crate::run($advise, glimpse, data));
    };
}

/// Exports a function as the advisor of plain jobs. It takes a job's bytes and the advisor's
/// read-only data, and returns the advice. Use it once in a crate.
///
/// ```
/// fn look_up(glimpse: &[u8], table: &[u8]) -> Vec<u8> {
///     glimpse.iter().map(|&byte| table[usize::from(byte)]).collect()
/// }
///
/// npcgrid_guest::plain_advisor!(look_up);
/// ```
#[macro_export]
macro_rules! plain_advisor {
    ($advise:expr) => {
        const _: () = {
            // On every target, so that a function of the wrong type fails in a native build too.
            const NPCGRID_ADVISOR: fn(&[u8], &[u8]) -> ::std::vec::Vec<u8> = $advise;
            let _is_not_dead_code = NPCGRID_ADVISOR;

            #[cfg(target_arch = "wasm32")]
            const _: () = {
                #[unsafe(no_mangle)]
                extern "C" fn reserve_data(length: usize) -> *mut u8 {
                    $crate::export::DATA.reserve(length)
                }

                #[unsafe(no_mangle)]
                extern "C" fn reserve(length: usize) -> *mut u8 {
                    $crate::export::GLIMPSE.reserve(length)
                }

                #[unsafe(no_mangle)]
                extern "C" fn advise(_place: *const u8, _length: usize) -> u64 {
                    $crate::export::advise(NPCGRID_ADVISOR)
                }

                #[unsafe(no_mangle)]
                extern "C" fn trap_message() -> u64 {
                    $crate::export::trap_message()
                }
            };
        };
    };
}

/// Runs a kind's advisor from bytes to bytes, as its module does.
///
/// # Panics
///
/// If `glimpse` is not one.
pub fn run<A: Into<Advice>>(
    advise: impl FnOnce(&Glimpse) -> A,
    glimpse: &[u8],
    data: &[u8],
) -> Vec<u8> {
    let glimpse = Glimpse::from_bytes(glimpse)
        .unwrap_or_else(|error| panic!("the glimpse cannot be read: {error}"));
    advise(&Glimpse { data, ..glimpse }).into().to_bytes()
}

/// Bytes that the host writes or reads between its calls.
#[derive(Debug)]
pub struct Buffer(Mutex<Vec<u8>>);

pub static DATA: Buffer = Buffer(Mutex::new(Vec::new()));
pub static GLIMPSE: Buffer = Buffer(Mutex::new(Vec::new()));
static PANIC: Buffer = Buffer(Mutex::new(Vec::new()));

impl Buffer {
    pub fn reserve(&self, length: usize) -> *mut u8 {
        let mut bytes = self.lock();
        *bytes = vec![0; length];
        bytes.as_mut_ptr()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn advise(advise: fn(&[u8], &[u8]) -> Vec<u8>) -> u64 {
    std::panic::set_hook(Box::new(|panic| *PANIC.lock() = panic.to_string().into_bytes()));
    place_and_length(advise(&GLIMPSE.lock(), &DATA.lock()).leak())
}

pub fn trap_message() -> u64 {
    place_and_length(&PANIC.lock())
}

fn place_and_length(bytes: &[u8]) -> u64 {
    (bytes.as_ptr() as u64) << 32 | bytes.len() as u64
}
