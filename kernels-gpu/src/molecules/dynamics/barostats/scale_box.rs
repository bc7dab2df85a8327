//! At the end of some steps: works out the pressure, and scales the box as a barostat says.

use bytemuck::{Pod, Zeroable};

use super::{Barostat, PressureCoupling, Reading};
use crate::molecules::dynamics::BAR;
use crate::molecules::dynamics::classes::{ClassSums, diagonal, trace};
use crate::molecules::global_state::{Alarm, StepContext};
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::molecules::periodic::{is_too_large, is_too_small};
use crate::random::{NamedStream, Purpose};
use crate::records::Records;
use crate::simt::Span;
use crate::unroll;
use crate::vector::{Vector, scaled, sum, vector};

/// The most that one coupling may stretch or shrink the box.
const MAX_SCALING: f64 = 1.25;

/// One force term's share of the virial.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct VirialPart {
    /// Where in the totals its six elements start.
    pub start: u64,
    /// What they are multiplied by.
    pub factor: f64,
}

/// The virial of all forces.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Virials {
    /// What the force terms have summed.
    pub totals: Span<f64>,
    /// The tensors among those.
    pub parts: Span<VirialPart>,
    /// Each diagonal element also has this over the volume.
    pub times_volume: f64,
}

/// The arguments of a barostat's kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScaleBoxArgs {
    /// The run's global state, with the box.
    pub context: StepContext,
    /// Takes the box in `f32`.
    pub cell: Span<Point>,
    /// The motion before the step.
    pub before: ClassSums,
    /// The motion after the step.
    pub after: ClassSums,
    /// The virial of the forces.
    pub virials: Virials,
    /// The six elements of the constraints' virial.
    pub constraint_virial: Span<f64>,
    /// The barostat's parameters.
    pub coupling: Records<PressureCoupling>,
    /// The barostat's state.
    pub state: Span<f64>,
    /// Takes the factors by which the box has been scaled.
    pub box_scaling: Records<Vector<f64>>,
    /// The cutoff, which the box must go on suiting.
    pub cutoff: f64,
}

/// One thread.
#[inline(always)]
pub fn scale_box<B: Barostat>(args: ScaleBoxArgs) {
    let context = &args.context;
    if context.has_failed() {
        return;
    }
    let vectors = context.box_vectors().get(0);
    let lengths = vector(|axis| vectors[axis][axis]);
    let volume = lengths[0] * lengths[1] * lengths[2];
    let virial = args.virial(volume);

    let states = Records::<B>::new(args.state);
    let mut state = states.get(0);
    let scaling = state.scaling(Reading {
        coupling: args.coupling.get(0),
        pressure: args.pressure(virial, volume),
        lengths,
        noise: NamedStream::new(context.seed, Purpose::Barostat, context.step(), 0),
    });
    let is_plausible = |factor: f64| factor < MAX_SCALING && factor > 1.0 / MAX_SCALING;
    if !(is_plausible(scaling[0]) && is_plausible(scaling[2])) {
        context.raise(Alarm::ExcessiveScaling, 0);
        return args.box_scaling.set(0, [1.0; 3]);
    }

    let vectors = vectors.map(|old| vector(|axis| old[axis] * scaling[axis]));
    if is_too_small(&vectors, args.cutoff) || is_too_large(&vectors, args.cutoff) {
        context.raise(Alarm::BoxOutOfRange, 0);
    }
    let rows = Cell::rounded(vectors).rows();
    unroll!(for row in 0..3 {
        args.cell.set(row as u32, rows[row]);
    });
    context.box_vectors().set(0, vectors);
    states.set(0, state);
    args.box_scaling.set(0, scaling);
    context.note_gain(trace(vector(|axis| 2.0 * (scaling[axis] - 1.0) * virial[axis])));
}

impl ScaleBoxArgs {
    /// The diagonal of the whole virial.
    #[inline(always)]
    fn virial(&self, volume: f64) -> Vector<f64> {
        let Virials { totals, parts, times_volume } = self.virials;
        let mut virial = [times_volume / volume; 3];
        for index in 0..parts.len() as u32 {
            let part = parts.get(index);
            virial = sum(virial, scaled(part.factor, diagonal(totals.skip(part.start as u32))));
        }
        sum(virial, diagonal(self.constraint_virial))
    }

    /// The diagonal of the pressure, with the mean kinetic energy of the two half steps.
    #[inline(always)]
    fn pressure(&self, virial: Vector<f64>, volume: f64) -> Vector<f64> {
        let mut pressure = virial.map(|part| -2.0 * BAR * part / volume);
        for class in 0..self.after.count() {
            let kinetic = sum(self.before.kinetic(class), self.after.kinetic(class));
            pressure = vector(|axis| pressure[axis] + BAR * kinetic[axis] / volume);
        }
        pressure
    }
}
