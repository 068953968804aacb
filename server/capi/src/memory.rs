//! Reading and writing the caller's memory. `name` is always the argument's name in the header.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use crate::error::{Code, Result};

/// Four for each entity that a world can hold. A greater count is most likely a negative one.
const MAX_ITEMS: usize = 16_000_000;
/// More than any file that settings may name.
const MAX_FILE_BYTES: usize = 1 << 30;
const MAX_STRUCT_BYTES: usize = 4096;

/// A struct that the caller fills in, and that may grow.
///
/// # Safety
/// Any bytes must make a valid value.
pub(crate) unsafe trait Growing: Default {}

pub(crate) fn check<T>(name: &str, pointer: *const T) -> Result {
    if pointer.is_null() {
        Err(Code::Argument.because(format_args!("`{name}` is null")))
    } else if !pointer.is_aligned() {
        let bytes = align_of::<T>();
        Err(Code::Argument.because(format_args!("`{name}` is not aligned to {bytes} bytes")))
    } else {
        Ok(())
    }
}

/// Accepts what could be the `sizeof` of some version of `T`. A pointer's size is a common slip.
fn check_size<T>(name: &str, size: usize) -> Result {
    let is_plausible = (size_of::<usize>() + 1..=MAX_STRUCT_BYTES).contains(&size);
    if is_plausible && size.is_multiple_of(align_of::<T>()) {
        return Ok(());
    }
    let ours = size_of::<T>();
    Err(Code::Argument.because(format_args!(
        "the size given for `{name}` is {size}: pass the struct's sizeof, which here is {ours}"
    )))
}

pub(crate) unsafe fn free<T>(name: &str, handle: *mut T) -> Result {
    if !handle.is_null() {
        check(name, handle)?;
        // SAFETY: by the contract it is a box that this library gave out, and is not used again.
        drop(unsafe { Box::from_raw(handle) });
    }
    Ok(())
}

pub(crate) unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    check(name, text)?;
    // SAFETY: it is not null, so by the contract it is readable up to a zero byte.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str().map_err(|_| Code::Argument.because(format_args!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn optional_text<'a>(name: &str, it: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: the contract is the same.
    (!it.is_null()).then(|| unsafe { text(name, it) }).transpose()
}

pub(crate) unsafe fn list<'a, T>(name: &str, items: *const T, count: usize) -> Result<&'a [T]> {
    // SAFETY: the contract is the same.
    unsafe { list_within(name, items, count, MAX_ITEMS) }
}

pub(crate) unsafe fn file<'a>(name: &str, bytes: *const u8, length: usize) -> Result<&'a [u8]> {
    // SAFETY: the contract is the same.
    unsafe { list_within(name, bytes, length, MAX_FILE_BYTES) }
}

unsafe fn list_within<'a, T>(
    name: &str,
    items: *const T,
    count: usize,
    most: usize,
) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(name, items)?;
    if count > most {
        let cause = format_args!("`{name}` has {count} items, over the limit of {most}");
        return Err(Code::Argument.because(cause));
    }
    // SAFETY: it is aligned and not null, so by the contract it holds `count` items.
    Ok(unsafe { slice::from_raw_parts(items, count) })
}

/// Reads a struct of any version. What an older one lacks has its default, and what a newer one adds
/// must be unused.
pub(crate) unsafe fn growing<T: Growing>(name: &str, from: *const T, size: usize) -> Result<T> {
    check(name, from)?;
    check_size::<T>(name, size)?;
    // SAFETY: it is not null, so by the contract it holds `size` bytes, none of them padding.
    let bytes = unsafe { slice::from_raw_parts(from.cast::<u8>(), size) };
    let (known, unknown) = bytes.split_at(size.min(size_of::<T>()));
    unused(name, unknown.iter().all(|&byte| byte == 0))?;
    let mut value = T::default();
    // SAFETY: `known` is no longer than a `T`, and any bytes make one.
    unsafe { ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut value).cast(), known.len()) };
    Ok(value)
}

/// Refuses a struct that sets a field to which only a later library gives a meaning.
pub(crate) fn unused(name: &str, is_zero: bool) -> Result {
    if is_zero {
        return Ok(());
    }
    Err(Code::Unsupported.because(format_args!(
        "`{name}` sets a field that this library does not know: zero it, or use a later library"
    )))
}

/// Room for one result, checked before the call does anything. It may be uninitialised.
pub(crate) struct Out<T> {
    to: *mut T,
    size: usize,
}

impl<T: Copy> Out<T> {
    pub(crate) unsafe fn new(name: &str, to: *mut T) -> Result<Self> {
        check(name, to)?;
        Ok(Self { to, size: size_of::<T>() })
    }

    pub(crate) unsafe fn optional(name: &str, to: *mut T) -> Result<Option<Self>> {
        // SAFETY: the contract is the same.
        (!to.is_null()).then(|| unsafe { Self::new(name, to) }).transpose()
    }

    /// For a struct of any version. An older one gets the fields that it has, and what a newer one adds
    /// is zeroed.
    pub(crate) unsafe fn growing(name: &str, to: *mut T, size: usize) -> Result<Self> {
        check(name, to)?;
        check_size::<T>(name, size)?;
        Ok(Self { to, size })
    }

    pub(crate) fn set(&self, value: T) {
        let (to, known) = (self.to.cast::<u8>(), self.size.min(size_of::<T>()));
        // SAFETY: whoever made `self` vouched for `size` bytes, and no more are written.
        unsafe {
            to.copy_from_nonoverlapping((&raw const value).cast(), known);
            to.add(known).write_bytes(0, self.size - known);
        }
    }
}

/// Room for a list of results, and for its length.
pub(crate) struct OutList<T> {
    name: &'static str,
    first: Out<T>,
    capacity: usize,
    count: Out<usize>,
}

impl<T: Copy> OutList<T> {
    pub(crate) unsafe fn new(
        name: &'static str,
        to: *mut T,
        capacity: usize,
        count: *mut usize,
    ) -> Result<Self> {
        if capacity > 0 {
            check(name, to)?;
        }
        // SAFETY: the contract is the same.
        let count = unsafe { Out::new("count", count)? };
        Ok(Self { name, first: Out { to, size: size_of::<T>() }, capacity, count })
    }

    /// For structs of any version, as [`Out::growing`] is.
    pub(crate) unsafe fn growing(
        name: &'static str,
        to: *mut T,
        size: usize,
        capacity: usize,
        count: *mut usize,
    ) -> Result<Self> {
        // SAFETY: the contract is the same.
        let list = unsafe { Self::new(name, to, capacity, count)? };
        check_size::<T>(name, size)?;
        Ok(Self { first: Out { to, size }, ..list })
    }

    pub(crate) fn fill(self, items: impl ExactSizeIterator<Item = T>) -> Result {
        let Self { name, first: Out { to, size }, capacity, count } = self;
        let length = items.len();
        count.set(length);
        if length > capacity {
            let cause = format_args!("`{name}` has room for {capacity} items, and needs {length}");
            return Err(Code::Capacity.because(cause));
        }
        let items = (0..length).zip(items);
        if size == size_of::<T>() {
            // A loop of its own, in which each order is built in place and not on the stack.
            // SAFETY: whoever made `self` vouched for `capacity` aligned items.
            items.for_each(|(index, item)| unsafe { to.add(index).write(item) });
        } else {
            // SAFETY: as above, and each has `size` bytes.
            let slot = |index: usize| Out { to: unsafe { to.byte_add(index * size) }, size };
            items.for_each(|(index, item)| slot(index).set(item));
        }
        Ok(())
    }
}

/// Writes `text` and a zero byte, or nothing if they do not fit in `capacity` bytes.
pub(crate) unsafe fn write_text(
    name: &str,
    text: &str,
    to: *mut c_char,
    capacity: usize,
) -> Result {
    check(name, to)?;
    if capacity <= text.len() {
        let needed = text.len() + 1;
        let cause = format_args!("`{name}` has room for {capacity} bytes, and needs {needed}");
        return Err(Code::Capacity.because(cause));
    }
    // SAFETY: it is not null, so by the contract it has `capacity` bytes, which is enough.
    unsafe {
        to.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        to.add(text.len()).write(0);
    }
    Ok(())
}

/// `text` and a zero byte, cut between characters if that does not fit.
pub(crate) fn chars<const N: usize>(text: &str) -> [c_char; N] {
    let length = (0..N).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    std::array::from_fn(|index| if index < length { text.as_bytes()[index] as c_char } else { 0 })
}
