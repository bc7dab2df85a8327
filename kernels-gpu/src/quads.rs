//! Structs in device memory that move sixteen bytes at a time.

use bytemuck::Pod;

use crate::simt::Span;
use crate::unroll;

/// Reads a `T` from the first `QUADS` of some `quads`.
#[inline(always)]
pub fn read<T: Pod, Quad: Pod, const QUADS: usize>(quads: Span<Quad>) -> T {
    let mut parts = [Quad::zeroed(); QUADS];
    unroll!(for quad in 0..QUADS {
        parts[quad] = quads.get(quad as u32);
    });
    bytemuck::cast(parts)
}

/// Writes a `T` to the first `QUADS` of some `quads`.
#[inline(always)]
pub fn write<T: Pod, Quad: Pod, const QUADS: usize>(quads: Span<Quad>, value: T) {
    let parts: [Quad; QUADS] = bytemuck::cast(value);
    unroll!(for quad in 0..QUADS {
        quads.set(quad as u32, parts[quad]);
    });
}
