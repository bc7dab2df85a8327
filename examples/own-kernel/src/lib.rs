//! A kernel of one's own: test particles in a plane, around a unit mass at the origin.

#![no_std]

use bytemuck::{Pod, Zeroable};
use kernels_gpu::kernel;
use kernels_gpu::simt::float::sqrt_f64;
use kernels_gpu::simt::{Kernel, Span, global_index};

/// The arguments of [`LEAPFROG`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Orbits {
    /// Each particle's position.
    pub positions: Span<[f64; 2]>,
    /// Its velocity. There must be as many.
    pub velocities: Span<[f64; 2]>,
    /// The length of a step.
    pub step: f64,
}

/// One step, with a thread a particle.
pub static LEAPFROG: Kernel<Orbits> = kernel!(leapfrog, max_threads = 1024, drift_kick_drift => Orbits);

#[inline(always)]
fn drift_kick_drift(Orbits { positions, velocities, step }: Orbits) {
    let particle = global_index();
    if u64::from(particle) >= positions.len() {
        return;
    }
    let velocity = velocities.get(particle);
    let midway = advanced(positions.get(particle), velocity, 0.5 * step);
    let squared = midway[0] * midway[0] + midway[1] * midway[1];
    let velocity = advanced(velocity, midway, -step / (squared * sqrt_f64(squared)));
    velocities.set(particle, velocity);
    positions.set(particle, advanced(midway, velocity, 0.5 * step));
}

#[inline(always)]
fn advanced(start: [f64; 2], rate: [f64; 2], time: f64) -> [f64; 2] {
    [start[0] + rate[0] * time, start[1] + rate[1] * time]
}
