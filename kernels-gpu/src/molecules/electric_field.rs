//! The force of a uniform electric field, which may oscillate or be a pulse (Caleman & van der Spoel 2008).

use bytemuck::{Pod, Zeroable};

use super::global_state::StepContext;
use super::places::Places;
use crate::elementary::{cosine, exponential};
use crate::simt::{self, Kernel, Shared, Span};
use crate::vector::{Vector, vector};
use crate::{kernel, unroll};

/// The block of [`FORCES`].
pub const THREADS: u32 = 256;

/// Adds the force on each charged atom, with a thread for each.
pub static FORCES: Kernel<FieldArgs> = kernel!(electric_field, max_threads = THREADS, forces => FieldArgs);

/// One component of the field: `amplitude cos(frequency (t - peak)) exp(-(t - peak)^2 / (2 width^2))`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wave {
    /// The force on a unit charge, in kJ/mol/nm.
    pub amplitude: f64,
    /// The angular frequency, in 1/ps.
    pub frequency: f64,
    /// The time of the pulse's peak, in ps.
    pub peak: f64,
    /// The pulse's width, in ps. Unless it is above zero there is no pulse, and `peak` does not count.
    pub width: f64,
}

impl Wave {
    /// Its value at a time.
    #[inline(always)]
    pub fn at(&self, time: f64) -> f64 {
        if self.width > 0.0 {
            let since = time - self.peak;
            let envelope = exponential(-since * since / (2.0 * self.width * self.width));
            self.amplitude * cosine(self.frequency * since) * envelope
        } else {
            self.amplitude * cosine(self.frequency * time)
        }
    }
}

/// The arguments of [`FORCES`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FieldArgs {
    /// The run's global state, with the time.
    pub context: StepContext,
    /// The atoms.
    pub places: Places,
    /// The atoms that have a charge.
    pub atoms: Span<u32>,
    /// The charge of each of those, in elementary charges.
    pub charges: Span<f32>,
    /// The field along each axis.
    pub waves: Vector<Wave>,
}

#[inline(always)]
fn forces(args: FieldArgs) {
    // One thread works out the field for its block, since most cards are slow in `f64`.
    let field = Shared::<f32>::declare::<3>();
    if simt::thread_index() == 0 {
        let time = args.context.time();
        unroll!(for axis in 0..3 {
            field.set(axis as u32, args.waves[axis].at(time) as f32);
        });
    }
    simt::barrier();
    let index = simt::global_index();
    if u64::from(index) < args.atoms.len() {
        let charge = args.charges.get(index);
        let slot = args.places.slot_of.get(args.atoms.get(index));
        args.places.sums.add_in_any_layout(slot, vector(|axis| charge * field.get(axis as u32)));
    }
}
