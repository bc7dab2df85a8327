//! Barostats, for a box whose vectors stay a lower triangle. Each is a file with a [`Barostat`] and its [`Definition`], and a
//! line in [`BarostatMethod`].

mod berendsen;
pub mod c_rescale;
mod parrinello_rahman;
mod parrinello_rahman_shear;
mod scale_box;

use bytemuck::{Pod, Zeroable};

pub use scale_box::{BoxScaling, Measurement, ScaleBoxArgs, VirialPart, Virials, stage};

use super::Atoms;
use super::methods::methods;
use crate::molecules::global_state::{Matrix, StepContext};
use crate::molecules::nonbonded::layout::Point;
use crate::random::NamedStream;
use crate::real::Scalar;
use crate::simt::{Kernel, Span};
use crate::vector::{Vector, difference};

methods! {
    /// The choices of `pcoupl`.
    BarostatMethod:
    Berendsen in berendsen = "Berendsen",
    CRescale in c_rescale = "C-rescale",
    ParrinelloRahman in parrinello_rahman = "Parrinello-Rahman",
    ParrinelloRahmanShear in parrinello_rahman_shear = "Parrinello-Rahman with shear",
}

/// The choices of `pcoupltype`.
pub mod geometry {
    /// All axes are scaled alike.
    pub const ISOTROPIC: u64 = 0;
    /// x and y are scaled alike.
    pub const SEMIISOTROPIC: u64 = 1;
    /// Each axis is scaled by itself.
    pub const ANISOTROPIC: u64 = 2;
    /// x and y are scaled alike, and their set point is a surface tension, in bar nm.
    pub const SURFACE_TENSION: u64 = 3;
}

/// The set point of the box, and how tightly it is held. Axes that are scaled alike have equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PressureCoupling {
    /// `ref-p` along each axis, in bar.
    pub reference_pressure: Vector<f64>,
    /// The compressibility along each axis, in 1/bar.
    pub compressibility: Vector<f64>,
    /// The elements yx, zx and zy of `ref-p`.
    pub reference_shear: Vector<f64>,
    /// The elements yx, zx and zy of the compressibility.
    pub shear_compressibility: Vector<f64>,
    /// `tau-p`, in ps.
    pub time_constant: f64,
    /// The time between couplings.
    pub interval: f64,
    /// The temperature of the ensemble, in K.
    pub temperature: f64,
    /// One of [`geometry`].
    pub geometry: u64,
}

impl PressureCoupling {
    /// The mean over the axes that move together.
    #[inline(always)]
    pub fn shared(&self, [x, y, z]: Vector<f64>) -> Vector<f64> {
        match self.geometry {
            geometry::ISOTROPIC => [(x + y + z) / 3.0; 3],
            geometry::ANISOTROPIC => [x, y, z],
            _ => [0.5 * (x + y), 0.5 * (x + y), z],
        }
    }
}

/// What a barostat is told at the end of a step at which it is due.
#[derive(Clone, Copy)]
pub struct Reading {
    /// Its parameters.
    pub coupling: PressureCoupling,
    /// The pressure along each axis.
    pub pressure: Vector<f64>,
    /// Its elements yx, zx and zy.
    pub shear_pressure: Vector<f64>,
    /// The box.
    pub vectors: Matrix,
    /// The box's diagonal.
    pub lengths: Vector<f64>,
    /// Its own random numbers for this step.
    pub noise: NamedStream,
}

impl Reading {
    /// The pressure above the set point, equal for the axes that move together.
    #[inline(always)]
    fn excess_pressure(&self) -> Vector<f64> {
        let mut reference = self.coupling.reference_pressure;
        if self.coupling.geometry == geometry::SURFACE_TENSION {
            let lateral = reference[2] - reference[0] / self.lengths[2];
            reference = [lateral, lateral, reference[2]];
        }
        self.coupling.shared(difference(self.pressure, reference))
    }

    /// The inverse of the box.
    #[inline(always)]
    fn inverse_box(&self) -> Matrix {
        let [a, b, c] = self.vectors;
        let yx = -b[0] / (a[0] * b[1]);
        let zx = (b[0] * c[1] / b[1] - c[0]) / (a[0] * c[2]);
        let zy = -c[1] / (b[1] * c[2]);
        [[1.0 / a[0], 0.0, 0.0], [yx, 1.0 / b[1], 0.0], [zx, zy, 1.0 / c[2]]]
    }

    #[inline(always)]
    fn volume(&self) -> f64 {
        self.lengths[0] * self.lengths[1] * self.lengths[2]
    }
}

/// What a shear with the elements yx, zx and zy adds to a position.
#[inline(always)]
pub fn sheared<T: Scalar>([_, y, z]: Vector<T>, [yx, zx, zy]: Vector<T>) -> Vector<T> {
    [yx * y + zx * z, zy * z, T::ZERO]
}

/// The physics of a barostat. The value itself is its state, in words of 8 bytes. Checkpoints store that, so its
/// layout must last.
pub trait Barostat: Pod {
    /// Whether velocities are divided by what positions are multiplied by.
    const SCALES_VELOCITIES: bool;

    /// Whether its definition has an [`Inertia`].
    const HAS_INERTIA: bool = false;

    /// What each axis of the box is multiplied by.
    fn scaling(&mut self, reading: Reading) -> Vector<f64>;

    /// The shear that goes with the scaling that it has just given.
    #[inline(always)]
    fn shear(&self, _reading: &Reading) -> Vector<f64> {
        [0.0; 3]
    }

    /// The scaling in a step before which no pressure has been measured.
    #[inline(always)]
    fn coasting(&self, _coupling: &PressureCoupling, _lengths: Vector<f64>) -> Vector<f64> {
        [1.0; 3]
    }
}

/// What the host needs of a barostat.
pub struct Definition {
    /// `scale_box::scale_box` for this barostat.
    pub scale_box: Kernel<ScaleBoxArgs>,
    /// Whether it needs [`PressureCoupling::temperature`].
    pub needs_temperature: bool,
    /// The name and the unit of each word of its state, as they stand among a run's energies.
    pub state_terms: &'static [(&'static str, &'static str)],
    /// Fills in those words at the start of a run, from the velocity of the box.
    pub start: fn(&Matrix, &mut [f64]),
    /// Without it, the box is scaled at the end of the step whose pressure has been measured.
    pub inertia: Option<&'static Inertia>,
}

/// What a box with a velocity of its own needs. It answers to a pressure in the step after that was measured.
pub struct Inertia {
    /// Acts on the atoms in that step, before they move. It has exactly a thread a slot.
    pub damp: Kernel<DampArgs>,
    /// Its part of the conserved energy, from its state and the box's diagonal.
    pub energy: fn(&[f64], &PressureCoupling, Vector<f64>) -> f64,
}

/// The arguments of [`Inertia::damp`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DampArgs {
    /// The run's global state.
    pub context: StepContext,
    /// The atoms.
    pub atoms: Atoms,
    /// One less than each factor by which the step is going to scale the box, and then its shear.
    pub strain: Span<Point>,
}
