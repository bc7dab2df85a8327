//! LINCS for an atom with up to three others on it, such as a carbon with its hydrogens.
//!
//! Four lanes take a star, one for each atom, and exchange by shuffles. They sum the series that a batch would, without
//! its waits for memory.

use bytemuck::{Pod, Zeroable};

use super::atom::{Atom, Mode, NO_REMAINDER, Step};
use super::lincs::Lincs;
use super::update::ConstraintVirial;
use crate::molecules::nonbonded::layout::{Cell, position_of};
use crate::real::{Cuttable, Real};
use crate::simt::maths::ordinary_sqrt_f32;
use crate::simt::{self, Span};
use crate::unroll;
use crate::vector::{Vector, difference, dot, scale_add, scaled, vector};

/// The most constraints of a star. With its centre that makes a power of two.
pub const ARMS: usize = 3;

/// A lane's part in a star. The first lane has the centre.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct StarLane {
    /// Its atom, or [`Self::NONE`].
    pub atom: u32,
    /// The constraint that ties that to the centre, or [`Self::NONE`].
    pub constraint: u32,
}

impl StarLane {
    /// In place of a number.
    pub const NONE: u32 = u32::MAX;

    /// A lane without an atom.
    pub const IDLE: Self = Self { atom: Self::NONE, constraint: Self::NONE };
}

/// The groups of constraints that share one central atom, and are coupled to no others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stars {
    /// Filled up to whole blocks.
    pub lanes: Span<StarLane>,
    /// Sweeps for one solution: one more than the order of the series.
    pub sweeps: u32,
    /// Corrections for the lengthening that rotation brings.
    pub iterations: u32,
}

/// A lane's constraint, from the centre outwards. Where it has none, the direction and the mass are zero.
struct Arm<'a> {
    lincs: &'a Lincs,
    step: &'a Step,
    number: Option<u32>,
    /// Before the step.
    direction: Vector<f32>,
    /// Before the step.
    length: f32,
    wanted: f32,
    /// The reduced mass of its ends.
    mass: f32,
    centre_inverse_mass: f32,
    /// How much a correction of each other lane lengthens it, by moving the centre.
    couplings: [f32; ARMS],
}

#[inline(always)]
fn place_in_star() -> u32 {
    simt::lane() % (ARMS as u32 + 1)
}

/// The whole warp must call it.
#[inline(always)]
fn of_lane(mask: u32, own: Vector<f32>) -> Vector<f32> {
    let mut other = own;
    unroll!(for axis in 0..3 {
        other[axis] = simt::shuffle_xor(own[axis], mask);
    });
    other
}

/// Takes this lane's atom through a step. The whole warp must call it.
#[inline(always)]
pub fn step_star<M: Mode>(lincs: &Lincs, step: &Step, lane: StarLane, virial: &mut impl ConstraintVirial) {
    let places = &step.atoms.places;
    let cell = Cell::load(places.cell);
    let number = Some(lane.constraint).filter(|&number| number != StarLane::NONE);
    let wanted = number.map_or(0.0, |number| lincs.constraints.get(number).length);
    let has_atom = lane.atom != StarLane::NONE;
    let mut atom = Atom::zeroed();
    if has_atom {
        [atom] = Atom::kicked::<M, 1>(step, [places.slot_of.get(lane.atom)]);
    }

    let own = position_of(atom.point);
    let separation = cell.nearest_image(difference(own, of_lane(place_in_star(), own)));
    let squared = dot(separation, separation);
    let centre_inverse_mass = simt::shuffle_xor(atom.inverse_mass, place_in_star());
    let mass = number.map_or(0.0, |_| (centre_inverse_mass + atom.inverse_mass).reciprocal());
    let direction = scaled(number.map_or(0.0, |_| Real::rsqrt(squared)), separation);
    let mut couplings = [0.0; ARMS];
    unroll!(for other in 0..ARMS {
        couplings[other] = centre_inverse_mass * dot(direction, of_lane(other as u32 + 1, direction));
    });
    let length = number.map_or(0.0, |_| ordinary_sqrt_f32(squared));
    let arm = Arm { lincs, step, number, direction, length, wanted, mass, centre_inverse_mass, couplings };

    arm.solve::<M>(&mut atom, virial);
    if M::LANGEVIN {
        if has_atom {
            atom.add_friction_and_noise(step);
        }
        arm.solve::<M>(&mut atom, &mut ());
    }
    if has_atom {
        atom.finish::<M>(step, NO_REMAINDER);
    }
}

impl Arm<'_> {
    #[inline(always)]
    fn solve<M: Mode>(&self, atom: &mut Atom, virial: &mut impl ConstraintVirial) {
        let mut centre = of_lane(place_in_star(), atom.displacement);
        let before = if M::PROJECTS { 0.0 } else { self.length - self.wanted };
        let mut excess = before + dot(self.direction, difference(atom.displacement, centre));
        let mut iterations_left = if M::PROJECTS { 0 } else { self.lincs.stars.iterations };
        loop {
            let strength = self.strength(excess);
            let correction = scaled(strength, self.direction);
            atom.displacement = scale_add(atom.inverse_mass, correction, atom.displacement);
            centre = scale_add(-self.centre_inverse_mass, sum_over_star(correction), centre);

            let now = scale_add(self.length, self.direction, difference(atom.displacement, centre));
            if let Some(number) = self.number {
                virial.add(self.step.size.virial_factor * self.wanted, self.direction, correction);
                virial.add_slope(|| self.lincs.slope_of(self.step, number, strength));
                if iterations_left > 0 {
                    excess = self.lincs.excess_by_rotation(self.step, number, self.wanted, dot(now, now));
                } else if !M::PROJECTS {
                    self.lincs.check(self.step, number, self.wanted, dot(now, now));
                }
            }
            if iterations_left == 0 {
                break;
            }
            iterations_left -= 1;
        }
        if place_in_star() == 0 {
            atom.displacement = centre;
        }
    }

    /// The correction along the arm that takes out an `excess` of length. Each sweep meets every arm alone, and leaves
    /// what the centre's move then does to the others.
    #[inline(always)]
    fn strength(&self, excess: f32) -> f32 {
        let mut latest = -self.mass * excess;
        let mut total = latest;
        for _ in 1..self.lincs.stars.sweeps {
            let mut left = 0.0;
            unroll!(for other in 0..ARMS {
                left =
                    Real::mul_add(self.couplings[other], simt::shuffle_xor(latest, other as u32 + 1), left);
            });
            latest = -self.mass * left;
            total += latest;
        }
        total
    }
}

#[inline(always)]
fn sum_over_star(mut total: Vector<f32>) -> Vector<f32> {
    unroll!(for bit in 0..((ARMS + 1).ilog2() as usize) {
        let other = of_lane(1 << bit, total);
        total = vector(|axis| total[axis] + other[axis]);
    });
    total
}
