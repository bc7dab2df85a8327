//! `c12/r^12 - c6/r^6`, and the ways in which it is brought to an end.

use bytemuck::{Pod, Zeroable};

use super::term::Distance;
use crate::real::Cuttable;

/// A pair's `[-6 c6, 12 c12]`, which is how the force needs them.
pub type Strength<T> = [T; 2];

/// The constants of every form. Pairs of numbers are for the sixth and the twelfth power, each over its power.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LennardJonesConstants {
    /// The square of the cutoff.
    pub cutoff_squared: f32,
    /// Where switching starts.
    pub switch_start: f32,
    /// One over the distance from there to the cutoff.
    pub inverse_width: f32,
    /// What is subtracted from the potential.
    pub shift: [f32; 2],
    /// What the force gains, over the square of the distance past the start.
    pub quadratic: [f32; 2],
    /// What the force gains, over the cube of the distance past the start.
    pub cubic: [f32; 2],
    /// The square of LJ-PME's splitting parameter.
    pub beta_squared: f32,
    /// What is subtracted from LJ-PME's correction, at unit mesh strength.
    pub mesh_shift: f32,
}

/// A form of the potential.
pub trait LennardJones {
    /// Whether it needs `r` itself, and not only even powers.
    const SWITCHED: bool = true;

    /// Whether a mesh has the smooth part of the dispersion.
    const HAS_MESH: bool = false;

    /// Adds the repulsion over the distance to `force`. An excluded pair adds nothing.
    fn add_force<T: Cuttable>(
        constants: &LennardJonesConstants,
        r: &Distance<T>,
        strength: Strength<T>,
        force: T,
    ) -> T;

    /// The energy of a pair inside the cutoff that is not excluded.
    fn energy<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>, strength: Strength<T>) -> T;
}

/// Plain or shifted, and cut off together with the electrostatics.
pub struct Truncated;

impl LennardJones for Truncated {
    const SWITCHED: bool = false;

    #[inline(always)]
    fn add_force<T: Cuttable>(
        _: &LennardJonesConstants,
        r: &Distance<T>,
        [six, twelve]: Strength<T>,
        force: T,
    ) -> T {
        let sixth = r.inverse_sixth();
        (twelve.mul_add(sixth, six) * sixth).mul_add(r.inverse_squared, force)
    }

    #[inline(always)]
    fn energy<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>, strength: Strength<T>) -> T {
        unshifted(r, strength) - combined(strength, &constants.shift)
    }
}

/// The force gains a cubic that takes it smoothly to zero. Without the cubic this is [`Truncated`] with a
/// cutoff of its own. If that is the longer one, `OWN_CUTOFF` may be false, which saves its test.
pub struct ForceSwitch<const OWN_CUTOFF: bool = true>;

impl<const OWN_CUTOFF: bool> LennardJones for ForceSwitch<OWN_CUTOFF> {
    #[inline(always)]
    fn add_force<T: Cuttable>(
        constants: &LennardJonesConstants,
        r: &Distance<T>,
        strength: Strength<T>,
        force: T,
    ) -> T {
        let past = past_start(constants, r);
        let slope = |power: usize| {
            past.mul_add(past.like(constants.cubic[power]), past.like(constants.quadratic[power]))
        };
        let gain = strength[1].mul_add(slope(1), strength[0] * slope(0));
        let total =
            (gain * (past * past)).mul_add(r.inverse, Truncated::add_force(constants, r, strength, force));
        if OWN_CUTOFF { total.if_below(r.squared, past.like(constants.cutoff_squared), force) } else { total }
    }

    #[inline(always)]
    fn energy<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>, strength: Strength<T>) -> T {
        let past = past_start(constants, r);
        let quadratic = combined(strength, &constants.quadratic) * past.like(1.0 / 3.0);
        let gain = combined(strength, &constants.cubic).mul_add(past * past.like(0.25), quadratic);
        (-gain).mul_add(past * past * past, Truncated::energy(constants, r, strength))
    }
}

/// The potential is multiplied by `1 - 10 t^3 + 15 t^4 - 6 t^5`, as `t` goes from zero to one.
pub struct PotentialSwitch;

impl PotentialSwitch {
    /// The factor, and minus its derivative by `r`.
    #[inline(always)]
    pub(crate) fn switch<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>) -> (T, T) {
        let t = past_start(constants, r) * r.squared.like(constants.inverse_width);
        let left = t.like(1.0) - t;
        // Factored, so that nothing cancels near the cutoff.
        let factor = t.mul_add(t.like(6.0), t.like(3.0)).mul_add(t, t.like(1.0)) * (left * left * left);
        (factor, (t * left) * (t * left) * t.like(30.0 * constants.inverse_width))
    }
}

impl LennardJones for PotentialSwitch {
    #[inline(always)]
    fn add_force<T: Cuttable>(
        constants: &LennardJonesConstants,
        r: &Distance<T>,
        strength: Strength<T>,
        force: T,
    ) -> T {
        let (factor, fall) = Self::switch(constants, r);
        let plain = Truncated::add_force(constants, r, strength, force.like(0.0));
        let total = (unshifted(r, strength) * fall).mul_add(r.inverse, plain.mul_add(factor, force));
        total.if_below(r.squared, force.like(constants.cutoff_squared), force)
    }

    #[inline(always)]
    fn energy<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>, strength: Strength<T>) -> T {
        unshifted(r, strength) * Self::switch(constants, r).0
    }
}

#[inline(always)]
fn unshifted<T: Cuttable>(r: &Distance<T>, [six, twelve]: Strength<T>) -> T {
    let sixth = r.inverse_sixth();
    (twelve * sixth.like(0.5)).mul_add(sixth, six) * (sixth * sixth.like(1.0 / 6.0))
}

/// The two powers' constants, each with its strength.
#[inline(always)]
fn combined<T: Cuttable>([six, twelve]: Strength<T>, constants: &[f32; 2]) -> T {
    twelve.mul_add(six.like(constants[1]), six * six.like(constants[0]))
}

#[inline(always)]
fn past_start<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>) -> T {
    r.squared.mul_add(r.inverse, r.squared.like(-constants.switch_start)).positive_part()
}
