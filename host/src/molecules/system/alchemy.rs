//! How a free-energy run goes from a topology's A state to its B state.

use kernels_gpu::molecules::alchemy::lambdas::{COMPONENTS, place_on_path};
use kernels_gpu::molecules::alchemy::soft_core::SoftCore;

use super::RestraintScaling;

/// A value of each coupling parameter.
pub type Lambdas = [f64; COMPONENTS];

/// The way of a run through its states.
#[derive(Clone)]
pub struct Path {
    /// Two states or more, which lie evenly from 0 to 1.
    pub corners: Vec<Lambdas>,
    /// Where step 0 is.
    pub start: f64,
    /// How far a step goes.
    pub rate: f64,
    /// How far it may go. Past the last corner nothing changes.
    pub limit: f64,
}

impl Path {
    /// The state of a step, unless the run has been steered.
    pub fn at_step(&self, step: i64) -> Lambdas {
        self.at(self.start + self.rate * step as f64)
    }

    /// The state at a place.
    pub fn at(&self, place: f64) -> Lambdas {
        let (corner, part) = place_on_path(place, self.corners.len() as u32 - 1);
        let [from, to] = [0, 1].map(|end| self.corners[corner as usize + end]);
        let part = f64::from(part);
        std::array::from_fn(|component| (1.0 - part) * from[component] + part * to[component])
    }
}

/// A free-energy calculation.
#[derive(Clone)]
pub struct Alchemy<'a> {
    /// Its states in time.
    pub path: Path,
    /// The states that the energy is compared with.
    pub foreign: &'a [Lambdas],
    /// By component: whether its derivative is reported by itself, and not with the remainder.
    pub separate: [bool; COMPONENTS],
    /// How pairs soften.
    pub soft_core: SoftCore,
    /// Whether a force switch acts on perturbed pairs. Otherwise they only have its shift.
    pub switches_force: bool,
    /// Whether the differences to foreign states count the kinetic energy.
    pub compares_masses: bool,
    /// How the reference positions of restraints follow the box in the B state.
    pub restraint_scaling_b: RestraintScaling<'a>,
}
