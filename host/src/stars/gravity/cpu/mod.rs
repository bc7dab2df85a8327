//! The pair loops of the `cpu` device: rayon across tiles of bodies, and SIMD lanes across sinks.

mod forces;
mod neighbours;

pub use forces::{add_forces, redo};
pub use neighbours::neighbours;

use kernels_gpu::stars::gravity::{Body, Precision, Quad};

/// Reads body `index` from planes of `stride` quads.
fn unpack<P: Precision, const R: usize>(quads: &[Quad], stride: u32, index: usize) -> Body<P::Term, R> {
    Body::unpack::<P>(|number| bytemuck::cast(quads[(number * stride) as usize + index]))
}
