//! What passes between two atoms: pure functions, for the kernels and the CPU's loops alike.

use bytemuck::{Pod, Zeroable};

use super::coulomb::{Coulomb, CoulombConstants, CoulombEnergy, EwaldTail};
use super::lennard_jones::{LennardJones, LennardJonesConstants, Strength};
use super::mesh_dispersion;
use crate::real::Cuttable;
use crate::unroll;
use crate::vector::{Vector, dot};

/// The constants of a pair term.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Constants {
    /// The square of the longer cutoff.
    pub cutoff_squared: f32,
    /// The square of the distance below which atoms overlap.
    pub overlap_squared: f32,
    /// Electrostatics.
    pub coulomb: CoulombConstants,
    /// Lennard-Jones.
    pub lennard_jones: LennardJonesConstants,
}

/// A distance and its inverse powers. The inverses of an excluded pair are zero.
pub struct Distance<T> {
    /// `r^2`.
    pub squared: T,
    /// `1/r`.
    pub inverse: T,
    /// `1/r^2`.
    pub inverse_squared: T,
}

impl<T: Cuttable> Distance<T> {
    #[inline(always)]
    fn new(squared: T, direct_squared: T, needs_root: bool) -> Self {
        let inverse = direct_squared.rsqrt();
        let inverse_squared = if needs_root { inverse * inverse } else { direct_squared.reciprocal() };
        Self { squared, inverse, inverse_squared }
    }

    /// `1/r^6`.
    #[inline(always)]
    pub fn inverse_sixth(&self) -> T {
        self.inverse_squared * self.inverse_squared * self.inverse_squared
    }
}

/// Two atoms.
#[derive(Clone, Copy)]
pub struct Pair<T> {
    /// The square of their distance.
    pub squared: T,
    /// The square of their distance, or infinity if the pair is excluded.
    pub direct_squared: T,
    /// The product of their charges and Coulomb's constant.
    pub charges: T,
    /// Their Lennard-Jones strength, unless it is known to be zero.
    pub strength: Option<Strength<T>>,
    /// Their mesh strength, under LJ-PME.
    pub mesh_strength: T,
}

/// What is summed besides forces. The virial's elements are of `r (x) F`, without the factor of -1/2.
pub mod tally {
    /// The Lennard-Jones energy.
    pub const LENNARD_JONES: usize = 0;
    /// The electrostatic energy.
    pub const COULOMB: usize = 1;
    /// The first of the virial's elements.
    pub const VIRIAL: usize = 2;
    /// The axes of each of those.
    pub const VIRIAL_AXES: [[usize; 2]; 6] = [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]];
    /// Pairs inside the longer cutoff.
    pub const PAIRS: usize = 8;
    /// Those that are not excluded.
    pub const INCLUDED: usize = 9;
    /// Pairs inside the Lennard-Jones cutoff that are not excluded.
    pub const LENNARD_JONES_PAIRS: usize = 10;
    /// How many there are.
    pub const COUNT: usize = 11;
}

/// Adds a pair's virial to `tallies`, from its repulsion over the distance.
#[inline(always)]
pub fn add_virial<T: Cuttable>(force: T, separation: Vector<T>, tallies: &mut [T; tally::COUNT]) {
    unroll!(for element in 0..6 {
        let [row, column] = tally::VIRIAL_AXES[element];
        let sum = &mut tallies[tally::VIRIAL + element];
        *sum = (force * separation[row]).mul_add(separation[column], *sum);
    });
}

impl<T: Cuttable> Pair<T> {
    /// The repulsion over the distance. Beyond the cutoff it means nothing, and need not be finite.
    #[inline(always)]
    pub fn force<C: Coulomb, L: LennardJones>(&self, constants: &Constants) -> T {
        let r = Distance::new(self.squared, self.direct_squared, C::CHARGED || L::SWITCHED);
        // Adding minus zero is no instruction.
        let coulomb =
            if C::CHARGED { self.charges * C::force(&constants.coulomb, &r) } else { r.squared.like(-0.0) };
        self.add_lennard_jones::<L>(constants, &r, coulomb)
    }

    #[inline(always)]
    fn add_lennard_jones<L: LennardJones>(&self, constants: &Constants, r: &Distance<T>, coulomb: T) -> T {
        let Some(strength) = self.strength else { return coulomb };
        let force = L::add_force(&constants.lennard_jones, r, strength, coulomb);
        if L::HAS_MESH {
            self.mesh_strength.mul_add(mesh_dispersion::force(&constants.lennard_jones, r.squared), force)
        } else {
            force
        }
    }

    /// Adds the pair to `tallies`, and returns its force, which is zero beyond the cutoff.
    ///
    /// Atoms that overlap make the force NaN if they interact, and are harmless if they do not.
    #[inline(always)]
    pub fn observe<C: CoulombEnergy, L: LennardJones>(
        mut self,
        constants: &Constants,
        separation: Vector<T>,
        tallies: &mut [T; tally::COUNT],
    ) -> T {
        let like = |value| separation[0].like(value);
        let zero = like(0.0);
        let one = like(1.0);
        let squared = self.squared;
        let direct_squared = self.direct_squared;
        let cutoff = like(constants.cutoff_squared);
        let short_cutoff = like(constants.lennard_jones.cutoff_squared);
        let strength = self.strength.unwrap_or([zero; 2]);

        let coupling = self.charges.magnitude() + strength[0].magnitude() + strength[1].magnitude();
        let guarded =
            like(f32::NAN).if_below(direct_squared, like(constants.overlap_squared), direct_squared);
        self.direct_squared = guarded.if_below(zero, coupling, like(f32::INFINITY));
        let r = Distance::new(squared, self.direct_squared, C::CHARGED || L::SWITCHED);
        let force = self.force::<C, L>(constants).if_below(squared, cutoff, zero);
        let included = one.if_below(direct_squared, cutoff, zero);

        let mut add = |which: usize, value: T| tallies[which] = tallies[which] + value;
        add(
            tally::LENNARD_JONES,
            L::energy(&constants.lennard_jones, &r, strength).if_below(direct_squared, short_cutoff, zero),
        );
        add(
            tally::COULOMB,
            (self.charges * C::energy(&constants.coulomb, &r, included)).if_below(squared, cutoff, zero),
        );
        if L::HAS_MESH {
            add(
                tally::LENNARD_JONES,
                self.mesh_strength * mesh_dispersion::energy(&constants.lennard_jones, squared, included),
            );
        }
        add(tally::PAIRS, one.if_below(squared, cutoff, zero));
        add(tally::INCLUDED, included);
        add(tally::LENNARD_JONES_PAIRS, one.if_below(direct_squared, short_cutoff, zero));
        add_virial(force, separation, tallies);
        force
    }

    /// A pair that is not excluded.
    #[inline(always)]
    pub fn new(separation: Vector<T>, charges: T, strength: Option<Strength<T>>) -> Self {
        let squared = dot(separation, separation);
        Self { squared, direct_squared: squared, charges, strength, mesh_strength: squared.like(0.0) }
    }
}

impl Pair<f32> {
    /// As [`force`](Self::force), for a `charge` in the `tail` of the other atom, which it is not excluded from.
    #[inline(always)]
    pub fn force_in_tail<L: LennardJones>(
        &self,
        constants: &Constants,
        tail: &EwaldTail,
        charge: f32,
    ) -> f32 {
        let r = Distance::new(self.squared, self.squared, L::SWITCHED && self.strength.is_some());
        self.add_lennard_jones::<L>(constants, &r, tail.force(charge, &r))
    }
}
