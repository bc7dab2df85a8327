//! Typed views of global and shared memory.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::machine;

/// An array in device memory, as a kernel argument. The emulator checks every index; the GPU does not.
///
/// An element is 4, 8 or 16 bytes, and moves in one instruction.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span<T> {
    address: u64,
    len: u64,
    element: PhantomData<T>,
}

// SAFETY: two integers, for which zero is valid.
unsafe impl<T: Pod> Zeroable for Span<T> {}
// SAFETY: two integers and no padding. A made-up address does nothing until an `unsafe` launch uses it.
unsafe impl<T: Pod> Pod for Span<T> {}

impl<T: Pod> Span<T> {
    /// The `len` elements at a device address, which is aligned to the element's size.
    pub fn from_raw_parts(address: u64, len: u64) -> Self {
        Self { address, len, element: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> u64 {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// This memory as elements of another type, which is no larger.
    #[inline(always)]
    pub fn cast<U: Pod>(self) -> Span<U> {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<U>())) };
        Span::from_raw_parts(self.address, self.len * (size_of::<T>() / size_of::<U>()) as u64)
    }

    /// The elements from `count` on. Constant indices into those cost the GPU no arithmetic.
    #[inline(always)]
    pub fn skip(self, count: u32) -> Self {
        let count = u64::from(count);
        Self::from_raw_parts(self.address + count * size_of::<T>() as u64, self.len.saturating_sub(count))
    }

    /// No more than the first `count` elements.
    #[inline(always)]
    pub fn first(self, count: u32) -> Self {
        Self::from_raw_parts(self.address, self.len.min(count.into()))
    }

    /// Row `row` of a table whose rows are `len` long, and all that follows it.
    #[inline(always)]
    pub fn skip_rows(self, row: u32, len: u32) -> Self {
        let address = machine::offset_address(self.address, row, len * size_of::<T>() as u32);
        Self::from_raw_parts(address, self.len.saturating_sub(u64::from(row) * u64::from(len)))
    }

    /// Like [`skip`](Self::skip), in exactly one instruction. The compiler would merge the index's own shifts
    /// and sums into the address, which takes up to five.
    #[inline(always)]
    pub fn at(self, index: u32) -> Self {
        self.skip_rows(index, 1)
    }

    /// Reads an element.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn get(self, index: u32) -> T {
        machine::load_global(self.address_of(index))
    }

    /// Writes an element.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn set(self, index: u32, value: T) {
        machine::store_global(self.address_of(index), value);
    }

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(super) fn address_of(self, index: u32) -> u64 {
        const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
        machine::check_index("global", index, self.len);
        self.address + u64::from(index) * size_of::<T>() as u64
    }
}

impl Span<f64> {
    /// Adds to an element atomically. One thread's additions to one element happen in program order.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn add(self, index: u32, value: f64) {
        machine::atomic_add_f64(self.address_of(index), value);
    }
}

impl Span<u64> {
    /// Reads an element of host memory afresh. Later reads see all that the host has written before it.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn get_from_host(self, index: u32) -> u64 {
        machine::load_from_host_u64(self.address_of(index))
    }

    /// Writes an element of host memory, which the host can see before this thread reads anything more.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn set_for_host(self, index: u32, value: u64) {
        machine::store_for_host_u64(self.address_of(index), value);
    }

    /// Adds to an element atomically, and returns what it held.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn fetch_add(self, index: u32, value: u64) -> u64 {
        machine::atomic_add_u64(self.address_of(index), value)
    }
}

impl Span<u32> {
    /// Reads an element that will not be read again soon, so that it does not crowd the caches.
    /// `AHEAD` brings the 256 bytes around it into L2, and makes the kernel need sm_90.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn get_once<const AHEAD: bool>(self, index: u32) -> u32 {
        machine::load_once_u32::<AHEAD>(self.address_of(index))
    }

    /// Adds to an element atomically, and returns what it held.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn fetch_add(self, index: u32, value: u32) -> u32 {
        machine::atomic_add_u32(self.address_of(index), value)
    }

    /// Raises an element to `value` atomically, if it is less.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn raise(self, index: u32, value: u32) {
        machine::atomic_max_u32(self.address_of(index), value);
    }

    /// Lowers an element to `value` atomically, if it is more, and returns what it held.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(crate) fn fetch_min(self, index: u32, value: u32) -> u32 {
        machine::atomic_min_u32(self.address_of(index), value)
    }
}

impl Span<i64> {
    /// Adds to an element atomically.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn add(self, index: u32, value: i64) {
        machine::atomic_add_i64(self.address_of(index), value);
    }
}

impl Span<f32> {
    /// Adds to an element atomically.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn add(self, index: u32, value: f32) {
        machine::atomic_add_f32(self.address_of(index), value);
    }
}

impl Span<[f32; 4]> {
    /// Adds to the first three numbers of an element, each atomically. A kernel that does so needs sm_90.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn add_vector(self, index: u32, vector: [f32; 3]) {
        machine::atomic_add_vector(self.address_of(index), vector);
    }
}

/// An array that the threads of one block share. It starts with no defined contents.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    address: machine::SharedAddress,
    len: u32,
    element: PhantomData<T>,
}

impl<T: Pod> Shared<T> {
    /// Declares an array of `LEN` elements. Every thread must do so, outside any loop or branch.
    #[inline(always)]
    pub fn declare<const LEN: u32>() -> Self {
        let address = machine::declare_shared::<T, LEN>();
        Self { address, len: LEN, element: PhantomData }
    }

    /// Like [`declare`](Self::declare), with the length that the launch's [`Shape`](super::Shape) gives. A kernel has one.
    #[doc(hidden)]
    #[inline(always)]
    pub fn of_launch() -> Self {
        let (address, bytes) = machine::declare_shared_of_launch();
        Self { address, len: bytes / size_of::<T>() as u32, element: PhantomData }
    }

    /// This memory as elements of another type, which is no larger.
    #[inline(always)]
    pub fn cast<U: Pod>(self) -> Shared<U> {
        let len = self.len * (size_of::<T>() / size_of::<U>()) as u32;
        Shared { address: self.address, len, element: PhantomData }
    }

    /// Reads an element.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn get(self, index: u32) -> T {
        machine::load_shared(self.address_of(index))
    }

    /// Writes an element.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn set(self, index: u32, value: T) {
        machine::store_shared(self.address_of(index), value);
    }

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub(super) fn address_of(self, index: u32) -> machine::SharedAddress {
        const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
        machine::check_index("shared", index, u64::from(self.len));
        self.address + (index * size_of::<T>() as u32) as machine::SharedAddress
    }
}

impl Shared<u32> {
    /// Sets some bits of an element atomically.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn set_bits(self, index: u32, bits: u32) {
        machine::atomic_or_shared_u32(self.address_of(index), bits);
    }
}

impl Shared<i32> {
    /// Adds to an element atomically, and wraps on overflow.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn add(self, index: u32, value: i32) {
        machine::atomic_add_shared_i32(self.address_of(index), value);
    }
}

#[cfg(not(target_os = "cuda"))]
impl<T: Pod> Span<T> {
    /// The elements themselves, for the loops of the `cpu` device.
    ///
    /// # Safety
    /// They must be live host memory that nothing writes to, for as long as the slice is used.
    pub unsafe fn as_slice<'a>(self) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { core::slice::from_raw_parts(self.address as *const T, self.len as usize) }
    }
}
