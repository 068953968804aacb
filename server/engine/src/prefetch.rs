//! Asks for memory ahead of its use.
//!
//! A large world does not fit in the cache, and a miss that is waited for costs as much as an
//! NPC's whole tick. A dozen that are asked for together cost no more than that one.

/// A world of fewer entities gains nothing from it.
pub(crate) const FITS_IN_CACHE: usize = 2048;
const LINE_BYTES: usize = 64;

/// Starts to load `value`. It has no effect but on speed, and on most architectures none at all.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let (start, last) = (std::ptr::from_ref(value).cast::<i8>(), size_of::<T>() - 1);
    for offset in (0..=last).step_by(LINE_BYTES) {
        prefetch_line(start.wrapping_add(offset));
    }
    if size_of::<T>() > align_of::<T>() {
        prefetch_line(start.wrapping_add(last));
    }
}

/// The same for an item that may be past the end.
#[inline(always)]
pub(crate) fn prefetch_at<T>(items: &[T], index: usize) {
    if let Some(item) = items.get(index) {
        prefetch(item);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn line(_sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        line(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn prefetch_line(_address: *const i8) {}
