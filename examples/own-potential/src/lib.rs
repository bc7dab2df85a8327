//! A pair potential of one's own.

#![no_std]

use bytemuck::{Pod, Zeroable};
use kernels_gpu::pair::{Interaction, PairKernel, PairPotential};
use kernels_gpu::pair_kernel;
use kernels_gpu::simt::float::exp_f32;

/// Morse's potential, `depth (x^2 - 2x)` with `x = exp(-stiffness (r - distance))`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Morse {
    /// The depth of the well.
    pub depth: f32,
    /// One over its width.
    pub stiffness: f32,
    /// Where it is deepest.
    pub distance: f32,
}

// SAFETY: only arithmetic.
unsafe impl PairPotential for Morse {
    #[inline(always)]
    fn at(self, r: f32) -> Interaction {
        let x = exp_f32(self.stiffness * (self.distance - r));
        Interaction {
            energy: self.depth * x * (x - 2.0),
            force: 2.0 * self.depth * self.stiffness * x * (x - 1.0),
        }
    }
}

/// mote's pair loop for it.
pub static MORSE: PairKernel<Morse> = pair_kernel!(morse, Morse);
