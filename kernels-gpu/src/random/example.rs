//! How a simulation's kernel draws its numbers. The test suite runs it.

use bytemuck::{Pod, Zeroable};

use super::{NamedStream, Purpose};
use crate::simt::{Span, global_index};

/// A thread for each particle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NoiseArgs {
    /// Four normal numbers for each particle.
    pub noise: Span<[f32; 4]>,
    /// The simulation's seed.
    pub seed: u64,
    /// Its step.
    pub step: u64,
}

#[inline(always)]
pub fn noise(NoiseArgs { noise, seed, step }: NoiseArgs) {
    let particle = global_index();
    if u64::from(particle) < noise.len() {
        noise.set(particle, NamedStream::new(seed, Purpose::Thermostat, step, particle).normal_f32(0));
    }
}
