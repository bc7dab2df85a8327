//! Host memory for a chase: aligned, and in huge pages where the system has them.

use std::ops::{Deref, DerefMut, Range};

use crate::{Device, Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed words. A [`Buffer`](crate::device::Buffer) would not do: its pages are small, and misses of the TLB
/// would hide the caches.
pub struct Array {
    words: Vec<u64>,
    aligned: Range<usize>,
}

impl Array {
    pub fn new(device: &Device, bytes: u64) -> Result<Self> {
        let no_room =
            || Error::OutOfMemory { device: device.info().name.clone(), wanted: bytes.into(), free: None };
        let len = usize::try_from(bytes.div_ceil(8)).map_err(|_| no_room())?;
        let page = HUGE_PAGE / 8;
        let mut words = Vec::<u64>::new();
        words.try_reserve_exact(len.next_multiple_of(page) + page).map_err(|_| no_room())?;
        let start = words.as_ptr().align_offset(HUGE_PAGE);
        ask_for_huge_pages(&mut words.spare_capacity_mut()[start..][..len.next_multiple_of(page)]);
        words.resize(start + len, 0);
        Ok(Self { words, aligned: start..start + len })
    }
}

impl Deref for Array {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.words[self.aligned.clone()]
    }
}

impl DerefMut for Array {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.words[self.aligned.clone()]
    }
}

/// It must come before the memory is touched. A refusal leaves small pages, which the inference allows for.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(memory: &mut [T]) {
    use std::ffi::{c_int, c_void};
    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(address: *mut c_void, len: usize, advice: c_int) -> c_int;
    }
    // SAFETY: the memory is ours, and this advice does not change its contents.
    unsafe { madvise(memory.as_mut_ptr().cast(), size_of_val(memory), MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_memory: &mut [T]) {}
