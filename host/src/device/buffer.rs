//! Typed arrays in a device's memory.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use cust::memory::DeviceBuffer;
use kernels_gpu::simt::POISON;

use super::cuda::Gpu;
use super::emulation::is_recording;
use super::{Device, Span};
use crate::{Error, Result};

/// An array in a device's memory.
pub struct Buffer<T> {
    memory: Memory,
    len: usize,
    /// After `memory`, so that the device outlives it.
    device: Device,
    element: PhantomData<T>,
}

enum Memory {
    Gpu(DeviceBuffer<u8>),
    /// Kernels write through `address`, which is the start of `words`.
    Host {
        words: Vec<Aligned>,
        address: u64,
    },
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Aligned([u8; 16]);

impl Device {
    /// A buffer with no defined contents. In host memory it is poisoned: NaN, or a huge index.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        const { assert!(align_of::<T>() <= align_of::<Aligned>()) };
        let bytes = len as u128 * size_of::<T>() as u128;
        Ok(Buffer { memory: self.allocate(bytes)?, len, device: self.clone(), element: PhantomData })
    }

    fn allocate(&self, bytes: u128) -> Result<Memory> {
        let memory = match &self.0.gpu {
            Some(gpu) => Memory::Gpu(gpu.allocate(bytes)?),
            None => {
                let count =
                    usize::try_from(bytes.div_ceil(size_of::<Aligned>() as u128)).unwrap_or(usize::MAX);
                let mut words = Vec::new();
                let no_room =
                    |_| Error::OutOfMemory { device: self.info().name.clone(), wanted: bytes, free: None };
                words.try_reserve_exact(count).map_err(no_room)?;
                words.resize(count, Aligned([POISON; 16]));
                let address = words.as_mut_ptr() as u64;
                self.0.allocations.add(address, bytes as u64);
                Memory::Host { address, words }
            }
        };
        self.0.bytes_in_use.fetch_add(bytes as u64, Relaxed);
        Ok(memory)
    }

    /// Must be called just before `memory` is dropped.
    fn release(&self, memory: &Memory, bytes: usize) {
        self.0.bytes_in_use.fetch_sub(bytes as u64, Relaxed);
        match memory {
            // Freeing needs the context, and waits for any kernel that still uses the memory.
            Memory::Gpu(_) => _ = self.gpu().enter(),
            Memory::Host { address, .. } => self.0.allocations.remove(*address),
        }
    }

    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    pub(super) fn gpu(&self) -> &Gpu {
        self.0.gpu.as_ref().expect("GPU memory comes from a GPU")
    }
}

impl<T: Pod> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The whole buffer, as a kernel's argument.
    pub fn span(&self) -> Span<T> {
        self.first(self.len)
    }

    /// The first `len` elements, as a kernel's argument.
    ///
    /// # Panics
    /// If there are fewer.
    pub fn first(&self, len: usize) -> Span<T> {
        assert!(len <= self.len, "{len} elements of a buffer of {}", self.len);
        let address = match &self.memory {
            Memory::Gpu(memory) => memory.as_device_ptr().as_raw(),
            Memory::Host { address, .. } => *address,
        };
        Span::from_raw_parts(address, len as u64)
    }

    /// Overwrites elements from `start` on.
    ///
    /// # Panics
    /// If they do not fit.
    pub fn write(&mut self, start: usize, values: &[T]) -> Result<()> {
        assert!(start <= self.len && values.len() <= self.len - start, "a write past the end of a buffer");
        assert!(!is_recording(), "a buffer is written during a recording");
        match &mut self.memory {
            _ if values.is_empty() => {}
            Memory::Gpu(memory) => {
                self.device.gpu().upload(memory, start * size_of::<T>(), bytemuck::cast_slice(values))?
            }
            Memory::Host { .. } => self.on_host_mut()[start..][..values.len()].copy_from_slice(values),
        }
        Ok(())
    }

    /// Sets every byte to zero.
    pub fn zero(&mut self) -> Result<()> {
        assert!(!is_recording(), "a buffer is cleared during a recording");
        match &mut self.memory {
            _ if self.len == 0 => {}
            Memory::Gpu(memory) => self.device.gpu().zero(memory)?,
            Memory::Host { words, .. } => words.fill(Aligned::zeroed()),
        }
        Ok(())
    }

    /// Waits for the device, and returns the first `len` elements.
    ///
    /// # Panics
    /// If there are fewer.
    pub fn read(&self, len: usize) -> Result<Vec<T>> {
        self.read_from(0, len)
    }

    /// Waits for the device, and returns `len` elements from `start` on.
    pub(crate) fn read_from(&self, start: usize, len: usize) -> Result<Vec<T>> {
        assert!(start <= self.len && len <= self.len - start, "a read past the end of a buffer");
        assert!(!is_recording(), "a buffer is read during a recording");
        let Memory::Gpu(memory) = &self.memory else { return Ok(self.on_host()[start..][..len].to_vec()) };
        let mut values = bytemuck::zeroed_vec(len);
        if len > 0 {
            self.device.gpu().download(
                memory,
                start * size_of::<T>(),
                bytemuck::cast_slice_mut(&mut values),
            )?;
        }
        Ok(values)
    }

    /// Makes room for `len` elements. Returns whether it had to grow, which loses the contents.
    pub(crate) fn reserve(&mut self, len: usize) -> Result<bool> {
        let grows = len > self.len;
        if grows {
            // The old memory goes first, so that the two need not fit together.
            *self = self.device.buffer(0)?;
            *self = self.device.buffer(len)?;
        }
        Ok(grows)
    }

    /// Makes the buffer start with `values`, growing if need be.
    pub(crate) fn assign(&mut self, values: &[T]) -> Result<()> {
        self.reserve(values.len())?;
        self.write(0, values)
    }

    /// The elements themselves, for the loops of the `cpu` device.
    pub(crate) fn on_host(&self) -> &[T] {
        let Memory::Host { words, .. } = &self.memory else { panic!("a GPU's buffer is not host memory") };
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(words)[..self.len * size_of::<T>()])
    }

    /// The elements themselves, for the loops of the `cpu` device to change.
    pub(crate) fn on_host_mut(&mut self) -> &mut [T] {
        let Memory::Host { words, .. } = &mut self.memory else {
            panic!("a GPU's buffer is not host memory")
        };
        bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(words)[..self.len * size_of::<T>()])
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.device.release(&self.memory, self.len * size_of::<T>());
    }
}
