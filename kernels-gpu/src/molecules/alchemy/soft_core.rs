//! A pair of atoms between two states, with the soft cores of Beutler et al. (1994) and Gapsys et al. (2012).
//!
//! Each state counts by its *weight*. Its core is the softer, the greater its *absence*, which is one less the weight.

use bytemuck::{Pod, Zeroable};

use crate::molecules::nonbonded::coulomb::Ewald;
use crate::molecules::nonbonded::lennard_jones::{ForceSwitch, LennardJones, PotentialSwitch, Strength};
use crate::molecules::nonbonded::term::{Constants, Distance};
use crate::real::{Cuttable, Real};
use crate::simt::{max_f32, min_f32};
use crate::unroll;

/// Nearer atoms count as this far apart, squared, so that a state without weight stays finite.
const NEAREST_SQUARED: f32 = 1e-12;
/// That limit for the Lennard-Jones terms, whose powers overflow sooner.
const NEAREST_SQUARED_FOR_LENNARD_JONES: f32 = 1e-5;

/// The values of [`SoftCore::form`].
pub mod form {
    /// Beutler's, with `sc-power = 1`.
    pub const BEUTLER: u32 = 0;
    /// Beutler's, with `sc-power = 2`.
    pub const BEUTLER_SQUARED: u32 = 1;
    /// Gapsys's.
    pub const GAPSYS: u32 = 2;
}

/// How cores soften. Only those of pairs that lack repulsion in a state do.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SoftCore {
    /// One of [`form`].
    pub form: u32,
    /// Beutler's alpha or Gapsys's scale, for electrostatics.
    pub coulomb: f32,
    /// Beutler's alpha or Gapsys's scale, for the Lennard-Jones terms.
    pub lennard_jones: f32,
    /// The sixth power of the sigma of a pair that has none.
    pub default_sigma6: f32,
    /// The least sixth power of any other's.
    pub least_sigma6: f32,
    /// One over Coulomb's constant.
    pub inverse_constant: f32,
    /// Gapsys's electrostatic core reaches no further.
    pub widest_core: f32,
}

/// What acts between a pair in one state.
#[derive(Clone, Copy)]
pub struct Parameters {
    /// The product of the charges and Coulomb's constant.
    pub charges: f32,
    /// The Lennard-Jones strength.
    pub strength: Strength<f32>,
}

/// An energy and its derivatives.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// The energy.
    pub energy: f32,
    /// The repulsion over the distance.
    pub repulsion: f32,
    /// The derivative by lambda, or for one state by its absence.
    pub slope: f32,
}

/// The potential of perturbed pairs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PerturbedPotential {
    /// The constants of ordinary pairs. A beta other than zero means an Ewald sum.
    pub constants: Constants,
    /// The soft cores.
    pub soft_core: SoftCore,
    /// Unless zero, the Lennard-Jones potential is switched.
    pub switches_potential: u32,
    /// Zero.
    pub padding: u32,
}

/// One over the cube root of a positive, normal number: a guess from its exponent, and Newton's method.
#[inline(always)]
fn inverse_cube_root(x: f32) -> f32 {
    let mut root = f32::from_bits(0x54a2_1d2a - x.to_bits() / 3);
    unroll!(for _iteration in 0..3 {
        root += root * (1.0 - x * root * root * root) * (1.0 / 3.0);
    });
    root
}

#[inline(always)]
fn sixth_root(x: f32) -> f32 {
    if x > 1e-30 { inverse_cube_root(x).rsqrt() } else { 0.0 }
}

#[inline(always)]
fn distance(squared: f32) -> Distance<f32> {
    let inverse = squared.rsqrt();
    Distance { squared, inverse, inverse_squared: inverse * inverse }
}

/// Gapsys's parabola, at `r` inside the radius of a core: from the potential and its first three derivatives there.
#[inline(always)]
fn parabola(r: &Distance<f32>, radius: f32, absence: f32, [energy, first, second, third]: [f32; 4]) -> Part {
    let offset = r.squared * r.inverse - radius;
    Part {
        energy: energy + offset * (first + 0.5 * second * offset),
        repulsion: -(first + second * offset) * r.inverse,
        slope: third * offset * offset * radius / (12.0 * absence),
    }
}

impl SoftCore {
    #[inline(always)]
    fn sigma6(&self, [six, twelve]: Strength<f32>) -> f32 {
        if six < 0.0 && twelve > 0.0 {
            max_f32(-0.5 * twelve / six, self.least_sigma6)
        } else {
            self.default_sigma6
        }
    }

    /// A `potential` at Beutler's distance, whose sixth power grows by `softness` for a state that is all absent.
    #[inline(always)]
    fn beutler(
        &self,
        squared: f32,
        softness: f32,
        absence: f32,
        potential: impl Fn(Distance<f32>) -> Part,
    ) -> Part {
        let is_squared = self.form == form::BEUTLER_SQUARED;
        let growth = softness * if is_squared { absence * absence } else { absence };
        let growth_rate = softness * if is_squared { 2.0 * absence } else { 1.0 };
        let mut softened = squared;
        if growth > 1e-30 {
            softened = inverse_cube_root(squared * squared * squared + growth).reciprocal();
        }
        let Part { energy, repulsion, .. } = potential(distance(softened));
        let inverse = softened.reciprocal();
        let ratio = squared * inverse;
        let slope = growth_rate * (-1.0 / 6.0) * inverse * inverse * repulsion;
        Part { energy, repulsion: repulsion * ratio * ratio, slope }
    }
}

impl PerturbedPotential {
    /// What an excluded pair of unit charges keeps: the reaction field, or what takes it out of the mesh's sum.
    #[inline(always)]
    pub fn excluded(&self, squared: f32) -> [f32; 2] {
        let constants = &self.constants.coulomb;
        if constants.beta != 0.0 {
            Ewald::exclusion(constants.beta, squared)
        } else {
            [constants.field * squared - constants.shift, -2.0 * constants.field]
        }
    }

    /// Electrostatics of one state, less what the mesh has of it.
    #[inline(always)]
    fn coulomb(&self, squared: f32, state: &Parameters, is_soft: bool, absence: f32) -> Part {
        let Constants { coulomb: constants, cutoff_squared, .. } = &self.constants;
        let core = &self.soft_core;
        let charges = state.charges;
        let scale = if is_soft { core.coulomb } else { 0.0 };
        let with_field = |squared: f32, direct: Part| Part {
            energy: direct.energy + charges * (constants.field * squared - constants.shift),
            repulsion: direct.repulsion - 2.0 * charges * constants.field,
            slope: direct.slope,
        };
        let mut softness = scale * core.sigma6(state.strength);
        if core.form == form::GAPSYS {
            softness = 0.0;
            let wanted = scale * sixth_root(absence) * (1.0 + charges.abs() * core.inverse_constant);
            let radius = min_f32(wanted, core.widest_core);
            if squared < radius * radius {
                let inverse = radius.reciprocal();
                let first = -charges * inverse * inverse;
                let third = if wanted > radius { 0.0 } else { 6.0 * first * inverse * inverse };
                let derivatives = [charges * inverse, first, -2.0 * first * inverse, third];
                return with_field(squared, parabola(&distance(squared), radius, absence, derivatives));
            }
        }
        core.beutler(
            squared,
            softness,
            absence,
            #[inline(always)]
            |r| {
                let energy = charges * r.inverse;
                // An Ewald sum is cut off by the true distance, as its mesh is corrected.
                let acts = constants.beta != 0.0 || r.squared < *cutoff_squared;
                let direct = Part { energy, repulsion: energy * r.inverse_squared, slope: 0.0 };
                if acts { with_field(r.squared, direct) } else { Part::default() }
            },
        )
    }

    /// The Lennard-Jones terms of one state.
    #[inline(always)]
    fn lennard_jones(&self, squared: f32, strength: Strength<f32>, is_soft: bool, absence: f32) -> Part {
        let constants = &self.constants.lennard_jones;
        let core = &self.soft_core;
        let scale = if is_soft { core.lennard_jones } else { 0.0 };
        let switched = |r: &Distance<f32>, part: Part| {
            if r.squared >= constants.cutoff_squared {
                return Part::default();
            }
            let (factor, fall) =
                if self.switches_potential != 0 { PotentialSwitch::switch(constants, r) } else { (1.0, 0.0) };
            let repulsion = factor * part.repulsion + fall * part.energy * r.inverse;
            Part { energy: factor * part.energy, repulsion, slope: factor * part.slope }
        };
        let mut softness = scale * core.sigma6(strength);
        if core.form == form::GAPSYS {
            softness = 0.0;
            let radius = scale * sixth_root(26.0 / 7.0 * core.sigma6(strength) * absence);
            if squared < radius * radius {
                let edge = distance(radius * radius);
                let six = strength[0] * edge.inverse_sixth();
                let twelve = strength[1] * edge.inverse_sixth() * edge.inverse_sixth();
                let shift = strength[0] * constants.shift[0] + strength[1] * constants.shift[1];
                let derivatives = [
                    six * (1.0 / 6.0) + twelve * (1.0 / 12.0) - shift,
                    -(six + twelve) * edge.inverse,
                    (7.0 * six + 13.0 * twelve) * edge.inverse_squared,
                    -(56.0 * six + 182.0 * twelve) * edge.inverse_squared * edge.inverse,
                ];
                let r = distance(squared);
                return switched(&r, parabola(&r, radius, absence, derivatives));
            }
        }
        core.beutler(
            squared,
            softness,
            absence,
            #[inline(always)]
            |r| {
                let r = distance(max_f32(r.squared, NEAREST_SQUARED_FOR_LENNARD_JONES));
                let energy = <ForceSwitch>::energy(constants, &r, strength);
                switched(
                    &r,
                    Part {
                        energy,
                        repulsion: <ForceSwitch>::add_force(constants, &r, strength, 0.0),
                        slope: 0.0,
                    },
                )
            },
        )
    }

    /// The electrostatic and the Lennard-Jones part of a pair that is not excluded, each at its own lambda.
    #[inline(always)]
    pub fn included(&self, squared: f32, states: [Parameters; 2], lambdas: [f32; 2]) -> [Part; 2] {
        let squared = max_f32(squared, NEAREST_SQUARED);
        let is_soft = states[0].strength[1] <= 0.0 || states[1].strength[1] <= 0.0;
        let mut parts = [Part::default(); 2];
        unroll!(for which in 0..2 {
            let state = &states[which];
            let absences = lambdas.map(|lambda| if which == 0 { lambda } else { 1.0 - lambda });
            if state.charges != 0.0 {
                parts[0].add_state(which, lambdas[0], self.coulomb(squared, state, is_soft, absences[0]));
            }
            if state.strength[0] != 0.0 || state.strength[1] != 0.0 {
                let part = self.lennard_jones(squared, state.strength, is_soft, absences[1]);
                parts[1].add_state(which, lambdas[1], part);
            }
        });
        parts
    }
}

impl Part {
    /// Adds the part of state A, which is 0, or of state B, by its weight.
    #[inline(always)]
    pub fn add_state(&mut self, which: usize, lambda: f32, state: Self) {
        let weight = if which == 0 { 1.0 - lambda } else { lambda };
        let by_weight = state.energy - weight * state.slope;
        self.energy += weight * state.energy;
        self.repulsion += weight * state.repulsion;
        self.slope += if which == 0 { -by_weight } else { by_weight };
    }
}
