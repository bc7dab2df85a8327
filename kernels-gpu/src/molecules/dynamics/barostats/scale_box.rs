//! In some steps: works out the pressure, and scales the box as a barostat says.

use bytemuck::{Pod, Zeroable};

use super::{Barostat, PressureCoupling, Reading, sheared};
use crate::molecules::dynamics::BAR;
use crate::molecules::dynamics::classes::{ClassSums, diagonal, off_diagonal, trace};
use crate::molecules::global_state::{Alarm, Matrix, StepContext};
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::molecules::periodic::{heightened, is_too_large, is_too_small};
use crate::random::{NamedStream, Purpose};
use crate::records::Records;
use crate::simt::Span;
use crate::unroll;
use crate::vector::{Vector, dot, scaled, size, sum, vector};

/// The most that one coupling may stretch or shrink the box.
const MAX_SCALING: f64 = 1.25;

/// What a launch does, as bits, in this order.
pub mod stage {
    /// Work out the pressure of the step that has just ended.
    pub const MEASURE: u32 = 1;
    /// Ask the barostat for its scaling.
    pub const DECIDE: u32 = 2;
    /// Scale the box.
    pub const APPLY: u32 = 4;
}

/// The last pressure that was measured. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Measurement {
    /// xx, yy and zz.
    pub diagonal: Vector<f64>,
    /// xy, xz and yz.
    pub off_diagonal: Vector<f64>,
    /// One of the constants here.
    pub status: u64,
}

impl Measurement {
    /// There has been none, so a box with inertia coasts.
    pub const NONE: u64 = 0;
    /// The barostat is yet to answer to it.
    pub const KNOWN: u64 = 1;
    /// The box has been scaled for it already, as in checkpoints that lack it.
    pub const SPENT: u64 = 2;
}

/// What a barostat has decided.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BoxScaling {
    /// What the box and the positions are multiplied by.
    pub factors: Vector<f64>,
    /// The elements yx, zx and zy of their shear.
    pub shear: Vector<f64>,
    /// What the velocities are then divided by.
    pub divisors: Vector<f64>,
}

impl BoxScaling {
    /// No change.
    pub const NONE: Self = Self { factors: [1.0; 3], shear: [0.0; 3], divisors: [1.0; 3] };
}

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
    /// Keeps the pressure from one stage to the next.
    pub measurement: Records<Measurement>,
    /// Keeps the barostat's decision.
    pub box_scaling: Records<BoxScaling>,
    /// Takes one less than each of its factors, and then its shear.
    pub strain: Span<Point>,
    /// The cutoff, which the box must go on suiting.
    pub cutoff: f64,
    /// How many times as tall as the box its periodic cell is.
    pub height_factor: f64,
    /// Bits of [`stage`].
    pub stages: u64,
}

/// One thread.
#[inline(always)]
pub fn scale_box<B: Barostat>(args: ScaleBoxArgs) {
    let context = &args.context;
    if context.has_failed() {
        return;
    }
    let vectors = context.box_vectors().get(0);
    let volume = vectors[0][0] * vectors[1][1] * vectors[2][2];
    let mut virial = [0.0; 3];
    let mut shear_virial = [0.0; 3];
    if args.has(stage::MEASURE) {
        virial = args.virial(diagonal, args.virials.times_volume / volume);
        shear_virial = args.virial(off_diagonal, 0.0);
        let measurement = Measurement {
            diagonal: args.pressure(diagonal, virial, volume),
            off_diagonal: args.pressure(off_diagonal, shear_virial, volume),
            status: Measurement::KNOWN,
        };
        args.measurement.set(0, measurement);
    }
    if args.has(stage::DECIDE) {
        args.decide::<B>(&vectors);
    }
    if args.has(stage::APPLY) {
        let BoxScaling { factors, shear, .. } = args.box_scaling.get(0);
        args.set_box(vectors.map(|old| sum(vector(|axis| old[axis] * factors[axis]), sheared(old, shear))));
        if !B::HAS_INERTIA {
            let of_scaling = trace(vector(|axis| 2.0 * (factors[axis] - 1.0) * virial[axis]));
            context.note_gain(of_scaling + 2.0 * dot(shear, shear_virial));
        }
    }
}

/// Three elements of the tensor whose six start a span.
trait Elements: Fn(Span<f64>) -> Vector<f64> {}
impl<F: Fn(Span<f64>) -> Vector<f64>> Elements for F {}

impl ScaleBoxArgs {
    #[inline(always)]
    fn has(&self, stage: u32) -> bool {
        self.stages as u32 & stage != 0
    }

    #[inline(always)]
    fn decide<B: Barostat>(&self, vectors: &Matrix) {
        let context = &self.context;
        let lengths = vector(|axis| vectors[axis][axis]);
        let coupling = self.coupling.get(0);
        let Measurement { diagonal: pressure, off_diagonal, status } = self.measurement.get(0);
        let noise = NamedStream::new(context.seed, Purpose::Barostat, context.step(), 0);
        let states = Records::<B>::new(self.state);
        let mut state = states.get(0);
        let reading =
            Reading { coupling, pressure, shear_pressure: off_diagonal, vectors: *vectors, lengths, noise };
        let (mut factors, mut shear) = match status {
            Measurement::KNOWN => (state.scaling(reading), state.shear(&reading)),
            Measurement::NONE => (state.coasting(&coupling, lengths), state.shear(&reading)),
            _ => ([1.0; 3], [0.0; 3]),
        };
        let is_plausible = |factor: f64| factor < MAX_SCALING && factor > 1.0 / MAX_SCALING;
        if is_plausible(factors[0])
            && is_plausible(factors[1])
            && is_plausible(factors[2])
            && is_plausible(1.0 + size(shear))
        {
            states.set(0, state);
        } else {
            context.raise(Alarm::ExcessiveScaling, 0);
            factors = [1.0; 3];
            shear = [0.0; 3];
        }
        let divisors = if B::SCALES_VELOCITIES { factors } else { [1.0; 3] };
        self.box_scaling.set(0, BoxScaling { factors, shear, divisors });
        let put = |index, [x, y, z]: Vector<f64>| self.strain.set(index, [x as f32, y as f32, z as f32, 0.0]);
        put(0, factors.map(|factor| factor - 1.0));
        put(1, shear);
    }

    #[inline(always)]
    fn set_box(&self, vectors: Matrix) {
        let cell = heightened(vectors, self.height_factor);
        if is_too_small(&cell, self.cutoff) || is_too_large(&cell, self.cutoff) {
            self.context.raise(Alarm::BoxOutOfRange, 0);
        }
        let rows = Cell::rounded(cell).rows();
        unroll!(for row in 0..3 {
            self.cell.set(row as u32, rows[row]);
        });
        self.context.box_vectors().set(0, vectors);
    }

    /// Elements of the whole virial. Each has `constant` besides what has been summed.
    #[inline(always)]
    fn virial(&self, elements: impl Elements, constant: f64) -> Vector<f64> {
        let Virials { totals, parts, .. } = self.virials;
        let mut virial = [constant; 3];
        for index in 0..parts.len() as u32 {
            let part = parts.get(index);
            virial = sum(virial, scaled(part.factor, elements(totals.skip(part.start as u32))));
        }
        sum(virial, elements(self.constraint_virial))
    }

    /// Elements of the pressure, with the mean kinetic energy of the two half steps.
    #[inline(always)]
    fn pressure(&self, elements: impl Elements, virial: Vector<f64>, volume: f64) -> Vector<f64> {
        let mut pressure = virial.map(|part| -2.0 * BAR * part / volume);
        for class in 0..self.after.count() {
            let kinetic = sum(elements(self.before.tensor(class)), elements(self.after.tensor(class)));
            pressure = vector(|axis| pressure[axis] + BAR * kinetic[axis] / volume);
        }
        pressure
    }
}
