//! Barostats, for a box that scales along its axes. Each is a file with a [`Barostat`] and its [`Definition`], and a
//! line in [`BarostatMethod`].

pub mod c_rescale;
mod parrinello_rahman;
mod scale_box;

use bytemuck::{Pod, Zeroable};

pub use scale_box::{ScaleBoxArgs, VirialPart, Virials};

use super::methods::methods;
use crate::molecules::global_state::Matrix;
use crate::random::NamedStream;
use crate::simt::Kernel;
use crate::vector::{Vector, difference};

methods! {
    /// The choices of `pcoupl`.
    BarostatMethod:
    CRescale in c_rescale = "C-rescale",
    ParrinelloRahman in parrinello_rahman = "Parrinello-Rahman",
}

/// The set point of the box, and how tightly it is held. The numbers for x and y are equal.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PressureCoupling {
    /// `ref-p` along each axis, in bar.
    pub reference_pressure: Vector<f64>,
    /// The compressibility along each axis, in 1/bar.
    pub compressibility: Vector<f64>,
    /// `tau-p`, in ps.
    pub time_constant: f64,
    /// The time between couplings.
    pub interval: f64,
    /// The temperature of the ensemble, in K.
    pub temperature: f64,
    /// Zero if z is scaled apart from x and y.
    pub is_isotropic: u64,
}

impl PressureCoupling {
    /// The mean over the axes that move together.
    #[inline(always)]
    fn shared(&self, [x, y, z]: Vector<f64>) -> Vector<f64> {
        if self.is_isotropic != 0 { [(x + y + z) / 3.0; 3] } else { [0.5 * (x + y), 0.5 * (x + y), z] }
    }
}

/// What a barostat is told at the end of a step at which it is due.
#[derive(Clone, Copy)]
pub struct Reading {
    /// Its parameters.
    pub coupling: PressureCoupling,
    /// The pressure along each axis.
    pub pressure: Vector<f64>,
    /// The box's diagonal.
    pub lengths: Vector<f64>,
    /// Its own random numbers for this step.
    pub noise: NamedStream,
}

impl Reading {
    /// The pressure above the set point, equal for the axes that move together.
    #[inline(always)]
    fn excess_pressure(&self) -> Vector<f64> {
        self.coupling.shared(difference(self.pressure, self.coupling.reference_pressure))
    }

    #[inline(always)]
    fn volume(&self) -> f64 {
        self.lengths[0] * self.lengths[1] * self.lengths[2]
    }
}

/// The physics of a barostat. The value itself is its state, in words of 8 bytes. Checkpoints store that, so its
/// layout must last.
pub trait Barostat: Pod {
    /// What each axis of the box is multiplied by.
    fn scaling(&mut self, reading: Reading) -> Vector<f64>;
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
}
