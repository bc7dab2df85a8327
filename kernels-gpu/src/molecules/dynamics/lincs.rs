//! LINCS (Hess et al. 1997), for the constraints that are not SETTLE's.
//!
//! Its series for the inverse of the coupling matrix is summed as sweeps: every constraint works out the correction that
//! would meet it alone, and then every atom adds up its corrections. No matrix is stored, and nothing is atomic.
//!
//! A block takes a *batch*: whole groups of coupled constraints, however large, with their atoms, the *members*.

use bytemuck::{Pod, Zeroable};

use super::atom::{Atom, Mode, NO_REMAINDER, Step};
use super::star::Stars;
use super::update::ConstraintVirial;
use crate::molecules::global_state::Alarm;
use crate::molecules::nonbonded::layout::{Cell, Point, position_of};
use crate::real::Real;
use crate::simt::maths::ordinary_sqrt_f32;
use crate::simt::{self, Span};
use crate::vector::{Vector, difference, dot, scale_add, sum};

/// A constraint.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Constraint {
    /// The members at its ends. It points from the second to the first.
    pub ends: [u32; 2],
    /// Its length.
    pub length: f32,
    /// Their reduced mass, or a part of it where whole corrections would overshoot.
    pub mass: f32,
}

/// Where a batch starts. It ends where the next starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Batch {
    /// Its first constraint.
    pub constraint: u32,
    /// Its first member.
    pub member: u32,
    /// Sweeps for one solution: one more than the order of the series.
    pub sweeps: u32,
    /// Corrections for the lengthening that rotation brings.
    pub iterations: u32,
}

/// All constraints.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lincs {
    /// One more than there are.
    pub batches: Span<Batch>,
    /// The groups that are in no batch.
    pub stars: Stars,
    /// By batch, and then by star.
    pub constraints: Span<Constraint>,
    /// By member: its atom.
    pub members: Span<u32>,
    /// By member, and one more: where its `incidences` start.
    pub incidence_starts: Span<u32>,
    /// Twice a constraint's number, plus which of its ends the member is.
    pub incidences: Span<u32>,
    /// By member: what its position has lost by rounding. Without it, the constraints would take that for a stretch,
    /// and the force that undoes it within a step would blur the virial. It may be empty.
    pub remainders: Span<Point>,
    /// By constraint: the derivative of its length by lambda. It may be empty.
    pub length_slopes: Span<f32>,
    /// Scratch, by member: its displacement, and one over its mass.
    pub moves: Span<Point>,
    /// Scratch, by constraint: its direction, and by how much it is too long along that if its ends do not move.
    pub axes: Span<Point>,
    /// Scratch, by constraint: the latest correction, and its length before the step.
    pub corrections: Span<Point>,
    /// The square of the cosine of `lincs-warnangle`.
    pub warning_cosine_squared: f32,
    /// The least and the greatest square of a length that counts as met, over the square of the true one.
    pub allowed_squares: [f32; 2],
    /// Zero.
    pub padding: u32,
}

impl Lincs {
    /// What a correction of this `strength` adds to the derivative of the energy by lambda.
    #[inline(always)]
    pub(super) fn slope_of(&self, step: &Step, number: u32, strength: f32) -> f32 {
        let slopes = self.length_slopes;
        if slopes.is_empty() { 0.0 } else { -2.0 * step.size.virial_factor * strength * slopes.get(number) }
    }

    /// How much too long a constraint is along its old direction, if rotation has made its `length` the root of
    /// `squared`. It raises an alarm for one that has turned too far.
    #[inline(always)]
    pub(super) fn excess_by_rotation(&self, step: &Step, number: u32, length: f32, squared: f32) -> f32 {
        let full = length * length;
        let wanted_squared = 2.0 * length * length - squared;
        let wanted = if wanted_squared > 1e-6 * full { ordinary_sqrt_f32(wanted_squared) } else { 0.0 };
        if wanted_squared < self.warning_cosine_squared * full {
            self.raise(step, Alarm::ConstraintRotation, number);
        }
        length - wanted
    }

    /// Raises an alarm unless the root of `squared` meets a constraint of this `length`.
    #[inline(always)]
    pub(super) fn check(&self, step: &Step, number: u32, length: f32, squared: f32) {
        let [least, greatest] = self.allowed_squares;
        let holds = squared > least * (length * length) && squared < greatest * (length * length);
        if !holds {
            self.raise(step, Alarm::ConstraintFailure, number);
        }
    }

    #[inline(always)]
    fn raise(&self, step: &Step, alarm: Alarm, number: u32) {
        step.context.raise(alarm, self.members.get(self.constraints.get(number).ends[1]));
    }
}

/// A block's work, shared among its first `LANES` threads: all of them, or one.
pub struct Solver<'a, const LANES: u32> {
    lincs: &'a Lincs,
    step: &'a Step,
    first: Batch,
    end: Batch,
}

#[inline(always)]
fn with_fourth([x, y, z]: Vector<f32>, fourth: f32) -> Point {
    [x, y, z, fourth]
}

impl<'a, const LANES: u32> Solver<'a, LANES> {
    /// This thread's share of the items from `first` to `end`, and then a wait for the others.
    #[inline(always)]
    fn together(first: u32, end: u32, mut work: impl FnMut(u32)) {
        let mut item = first + simt::thread_index();
        while item < end {
            work(item);
            item += LANES;
        }
        if LANES > 1 {
            simt::barrier();
        }
    }

    /// Takes the members of a batch through a step.
    #[inline(always)]
    pub fn step<M: Mode>(lincs: &'a Lincs, step: &'a Step, batch: u32, virial: &mut impl ConstraintVirial) {
        if LANES == 1 && simt::thread_index() > 0 {
            return;
        }
        let solver = Self { lincs, step, first: lincs.batches.get(batch), end: lincs.batches.get(batch + 1) };
        let keep = |member, atom: Atom| {
            atom.store_velocity(step);
            lincs.moves.set(member, with_fourth(atom.displacement, atom.inverse_mass));
        };
        let resume = |member| Atom::load(step, solver.slot_of(member), position_of(lincs.moves.get(member)));

        solver.each_member(
            #[inline(always)]
            |member| keep(member, Atom::kicked::<M, 1>(step, [solver.slot_of(member)])[0]),
        );
        solver.solve::<M>(virial);
        if M::LANGEVIN {
            solver.each_member(
                #[inline(always)]
                |member| {
                    let mut atom = resume(member);
                    atom.add_friction_and_noise(step);
                    keep(member, atom);
                },
            );
            solver.solve::<M>(&mut ());
        }
        solver.each_member(
            #[inline(always)]
            |member| {
                let remainder = resume(member).finish::<M>(step, solver.remainder_of(member));
                if !lincs.remainders.is_empty() {
                    lincs.remainders.set(member, with_fourth(remainder, 0.0));
                }
            },
        );
    }

    #[inline(always)]
    fn slot_of(&self, member: u32) -> u32 {
        self.step.atoms.places.slot_of.get(self.lincs.members.get(member))
    }

    #[inline(always)]
    fn remainder_of(&self, member: u32) -> Vector<f32> {
        let remainders = self.lincs.remainders;
        if remainders.is_empty() { NO_REMAINDER } else { position_of(remainders.get(member)) }
    }

    #[inline(always)]
    fn each_member(&self, work: impl FnMut(u32)) {
        Self::together(self.first.member, self.end.member, work);
    }

    #[inline(always)]
    fn solve<M: Mode>(&self, virial: &mut impl ConstraintVirial) {
        let iterations = if M::PROJECTS { 0 } else { self.first.iterations };
        for iteration in 0..iterations + 1 {
            for sweep in 0..self.first.sweeps {
                Self::together(
                    self.first.constraint,
                    self.end.constraint,
                    #[inline(always)]
                    |number| {
                        let constraint = self.lincs.constraints.get(number);
                        let stretch = self.stretch(&constraint);
                        let (axis, length) = match (sweep, iteration) {
                            (0, 0) => self.first_axis::<M>(number, &constraint),
                            (0, _) => self.corrected_axis(number, &constraint, stretch),
                            _ => (self.lincs.axes.get(number), self.lincs.corrections.get(number)[3]),
                        };
                        let direction = position_of(axis);
                        let strength = -constraint.mass * (axis[3] + dot(direction, stretch));
                        let correction = direction.map(|part| part * strength);
                        self.lincs.corrections.set(number, with_fourth(correction, length));
                        virial.add(self.step.size.virial_factor * constraint.length, direction, correction);
                        virial.add_slope(|| self.lincs.slope_of(self.step, number, strength));
                    },
                );
                self.each_member(|member| self.apply_corrections(member));
            }
        }
        if !M::PROJECTS {
            Self::together(self.first.constraint, self.end.constraint, |number| self.check(number));
        }
    }

    /// How the displacements change the vector of a constraint.
    #[inline(always)]
    fn stretch(&self, constraint: &Constraint) -> Vector<f32> {
        let [head, tail] = constraint.ends.map(|member| position_of(self.lincs.moves.get(member)));
        difference(head, tail)
    }

    /// A constraint's axis and its length, before the step.
    #[inline(always)]
    fn first_axis<M: Mode>(&self, number: u32, constraint: &Constraint) -> (Point, f32) {
        let places = &self.step.atoms.places;
        let [head, tail] = constraint.ends.map(|member| places.points.get(self.slot_of(member)));
        let remainders = constraint.ends.map(|member| self.remainder_of(member));
        let separation =
            sum(Cell::load(places.cell).separation(tail, head), difference(remainders[0], remainders[1]));
        let squared = dot(separation, separation);
        let length = ordinary_sqrt_f32(squared);
        let inverse = squared.rsqrt();
        let excess = if M::PROJECTS { 0.0 } else { length - constraint.length };
        let axis = with_fourth(separation.map(|part| part * inverse), excess);
        self.lincs.axes.set(number, axis);
        (axis, length)
    }

    /// A constraint's axis, with the projection along it that makes up for its rotation.
    #[inline(always)]
    fn corrected_axis(&self, number: u32, constraint: &Constraint, stretch: Vector<f32>) -> (Point, f32) {
        let (direction, length, squared) = self.turned(number, stretch);
        let excess = self.lincs.excess_by_rotation(self.step, number, constraint.length, squared);
        let axis = with_fourth(direction, excess - dot(direction, stretch));
        self.lincs.axes.set(number, axis);
        (axis, length)
    }

    /// A constraint's direction and length before the step, and the square of its length now.
    #[inline(always)]
    fn turned(&self, number: u32, stretch: Vector<f32>) -> (Vector<f32>, f32, f32) {
        let direction = position_of(self.lincs.axes.get(number));
        let length = self.lincs.corrections.get(number)[3];
        let now = scale_add(length, direction, stretch);
        (direction, length, dot(now, now))
    }

    #[inline(always)]
    fn apply_corrections(&self, member: u32) {
        let lincs = self.lincs;
        let state = self.lincs.moves.get(member);
        let mut displacement = position_of(state);
        for incidence in lincs.incidence_starts.get(member)..lincs.incidence_starts.get(member + 1) {
            let incidence = lincs.incidences.get(incidence);
            let weight = if incidence.is_multiple_of(2) { state[3] } else { -state[3] };
            displacement = scale_add(weight, position_of(lincs.corrections.get(incidence / 2)), displacement);
        }
        lincs.moves.set(member, with_fourth(displacement, state[3]));
    }

    #[inline(always)]
    fn check(&self, number: u32) {
        let constraint = self.lincs.constraints.get(number);
        let (.., squared) = self.turned(number, self.stretch(&constraint));
        self.lincs.check(self.step, number, constraint.length, squared);
    }
}
