//! A client's pointers and counts. `name` is the argument's name in the header.

use std::ptr::NonNull;

use anyhow::{Error, Result, anyhow};

/// `double[3]`.
pub type Vector = [f64; 3];

/// A count or an address.
#[inline]
pub fn count(number: i32, name: &str) -> Result<u32> {
    u32::try_from(number).map_err(|_| negative(number, name))
}

/// An input array.
///
/// # Safety
/// `start` must be null, or point to `len` elements that stay unchanged while the slice is in use.
#[inline]
pub unsafe fn array<'a, T>(start: *const T, len: u32, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    let start = NonNull::new(start.cast_mut()).ok_or_else(|| null(name))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(start.as_ptr(), len as usize) })
}

/// An input that is passed by reference.
#[inline]
pub fn required<'a, T>(reference: Option<&'a T>, name: &str) -> Result<&'a T> {
    reference.ok_or_else(|| null(name))
}

/// Fills an output array. It makes no slice, because clients pass one array for several outputs.
///
/// # Safety
/// `start` must be null, or have room for all `values`.
#[inline]
pub unsafe fn output<T>(start: *mut T, values: impl IntoIterator<Item = T>, name: &str) -> Result<()> {
    for (index, value) in values.into_iter().enumerate() {
        let start = NonNull::new(start).ok_or_else(|| null(name))?;
        // SAFETY: the caller's promise.
        unsafe { start.add(index).write(value) };
    }
    Ok(())
}

// Out of line, because a client passes through the functions above many times for each source that it stores.

#[cold]
fn negative(number: i32, name: &str) -> Error {
    anyhow!("`{name}` is {number}, which is negative")
}

#[cold]
fn null(name: &str) -> Error {
    anyhow!("`{name}` is a null pointer")
}
