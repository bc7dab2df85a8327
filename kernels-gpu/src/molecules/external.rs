//! Positions for a program outside the engine, and the forces that it returns.

use bytemuck::{Pod, Zeroable};

use super::global_state::StepContext;
use super::periodic::true_height;
use super::places::Places;
use super::virial::VIRIALS;
use crate::simt::{self, Kernel, Span};
use crate::{kernel, unroll};

/// The block of both kernels. Each has a thread for each chosen atom, and one at least.
pub const THREADS: u32 = 256;

/// The virial, and then the energy.
pub const TOTALS: usize = VIRIALS + 1;

/// Copies out the three vectors of the box, and then the positions.
pub static GATHER: Kernel<ExternalArgs> =
    kernel!(external_gather, max_threads = THREADS, gather => ExternalArgs);
/// Adds the forces.
pub static ADD: Kernel<ExternalArgs> = kernel!(external_add, max_threads = THREADS, add => ExternalArgs);

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExternalArgs {
    /// The step, with its box.
    pub context: StepContext,
    /// The atoms.
    pub places: Places,
    /// The chosen ones.
    pub atoms: Span<u32>,
    /// The vectors that go out or come in.
    pub vectors: Span<f64>,
    /// Takes `values`, unless it is empty.
    pub totals: Span<f64>,
    /// The totals that go with the forces.
    pub values: [f64; TOTALS],
    /// For a slab, its cell's height over that of its box.
    pub height_factor: f32,
    /// As for [`true_height`], or infinite.
    pub ceiling: f32,
}

#[inline(always)]
fn gather(args: ExternalArgs) {
    let index = simt::global_index();
    let box_vectors = args.context.box_vectors().get(0);
    if index == 0 {
        unroll!(for element in 0..9 {
            args.vectors.set(element as u32, box_vectors[element / 3][element % 3]);
        });
    }
    if u64::from(index) < args.atoms.len() {
        let [x, y, z, _] = args.places.points.get(args.places.slot_of.get(args.atoms.get(index)));
        let position = [x, y, true_height(z, args.height_factor * box_vectors[2][2] as f32, args.ceiling)];
        unroll!(for axis in 0..3 {
            args.vectors.set(3 * (3 + index) + axis as u32, position[axis].into());
        });
    }
}

#[inline(always)]
fn add(args: ExternalArgs) {
    let index = simt::global_index();
    if index == 0 && !args.totals.is_empty() {
        unroll!(for total in 0..TOTALS {
            args.totals.set(total as u32, args.values[total]);
        });
    }
    if u64::from(index) < args.atoms.len() {
        let force = [0, 1, 2].map(|axis| args.vectors.get(3 * index + axis) as f32);
        args.places.sums.add_in_any_layout(args.places.slot_of.get(args.atoms.get(index)), force);
    }
}
