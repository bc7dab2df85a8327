//! Stops each group's rotation about its centre of mass. The atoms count where they lie in the box.

use bytemuck::{Pod, Zeroable};

use super::classes::{Class, NO_GROUP, diagonal, off_diagonal, trace};
use super::frozen::IMMOBILE;
use super::{Atoms, THREADS};
use crate::molecules::global_state::StepContext;
use crate::molecules::nonbonded::layout::{Point, position_of};
use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::simt::{self, Kernel, Span};
use crate::total::tally;
use crate::vector::{Vector, cross, difference, dot, scale_add, scaled, solution, vector};
use crate::{kernel, unroll};

/// A group's sums start with the six second moments of its mass. Then come these.
const FIRST_MOMENTS: usize = 6;
const MOMENTUM: usize = 9;
const ANGULAR_MOMENTUM: usize = 12;
const MASS: usize = 15;

/// How many sums a group has.
pub const SUMS: usize = 16;

/// The part of its moments that a group gets about every axis, so that a line of atoms has an angular velocity too.
const LEAST_INERTIA: f64 = 1e-9;

/// Sums the moments, with a row of blocks for each group.
pub static MOMENTS: Kernel<RotationArgs> =
    kernel!(md_rotation_moments, max_threads = THREADS, moments => RotationArgs);
/// Works out the centres and the angular velocities, in one thread.
pub static SOLVE: Kernel<RotationArgs> = kernel!(md_rotation_solve, max_threads = 1, solve => RotationArgs);
/// Takes the rotation off the velocities, with exactly a thread a slot.
pub static STOP: Kernel<RotationArgs> =
    kernel!(md_rotation_stop, max_threads = THREADS, stop => RotationArgs);

/// The arguments of all three.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RotationArgs {
    /// The run's global state.
    pub context: StepContext,
    /// The atoms.
    pub atoms: Atoms,
    /// Their classes.
    pub classes: Span<Class>,
    /// A row for each sum of each group.
    pub tallies: Span<f64>,
    /// By group.
    pub sums: Span<f64>,
    /// By group: its centre, and its angular velocity.
    pub spins: Span<Point>,
}

impl RotationArgs {
    /// The group of a slot's atom, if it can move.
    #[inline(always)]
    fn group_of(&self, slot: u32, velocity: Point) -> u32 {
        if velocity[3] > IMMOBILE {
            self.classes.get(self.atoms.roles.get(slot).class).com_group
        } else {
            NO_GROUP
        }
    }
}

#[inline(always)]
fn moments(args: RotationArgs) {
    let atoms = &args.atoms;
    tally::<SUMS>(
        atoms.velocities.len(),
        args.tallies,
        #[inline(always)]
        |slot, sums| {
            let velocity = atoms.velocities.get(slot);
            if args.group_of(slot, velocity) != simt::block_index()[1] {
                return;
            }
            let mass = f64::from(velocity[3].recip());
            let position = position_of(atoms.places.points.get(slot)).map(f64::from);
            let momentum = scaled(mass, position_of(velocity).map(f64::from));
            let angular = cross(position, momentum);
            unroll!(for element in 0..6 {
                let [row, column] = VIRIAL_AXES[element];
                sums[element] += mass * position[row] * position[column];
            });
            unroll!(for axis in 0..3 {
                sums[FIRST_MOMENTS + axis] += mass * position[axis];
                sums[MOMENTUM + axis] += momentum[axis];
                sums[ANGULAR_MOMENTUM + axis] += angular[axis];
            });
            sums[MASS] += mass;
        },
    );
}

#[inline(always)]
fn solve(args: RotationArgs) {
    for group in 0..args.spins.len() as u32 / 2 {
        let sums = args.sums.skip(group * SUMS as u32);
        let three = |start: usize| vector(|axis| sums.get((start + axis) as u32));
        let mass = sums.get(MASS as u32);
        let centre @ [x, y, z] = scaled(1.0 / mass, three(FIRST_MOMENTS));
        let angular = difference(three(ANGULAR_MOMENTUM), cross(centre, three(MOMENTUM)));
        let [xx, yy, zz] = scale_add(-mass, [x * x, y * y, z * z], diagonal(sums));
        let [xy, xz, yz] = scale_add(-mass, [x * y, x * z, y * z], off_diagonal(sums));
        let all = xx + yy + zz + LEAST_INERTIA * trace(diagonal(sums));
        let spin = solution([[all - xx, -xy, -xz], [-xy, all - yy, -yz], [-xz, -yz, all - zz]], angular);
        let energy = 0.5 * dot(spin, angular);
        let is_removed = energy > 0.0 && !args.context.has_failed();
        let put = |index, value: Vector<f64>| {
            let [x, y, z] = value.map(|part| if is_removed { part as f32 } else { 0.0 });
            args.spins.set(index, [x, y, z, 0.0]);
        };
        put(2 * group, centre);
        put(2 * group + 1, spin);
        args.context.note_gain(if is_removed { -energy } else { 0.0 });
    }
}

#[inline(always)]
fn stop(args: RotationArgs) {
    let slot = simt::global_index();
    let velocity = args.atoms.velocities.get(slot);
    let group = args.group_of(slot, velocity);
    if group != NO_GROUP {
        let centre = position_of(args.spins.get(2 * group));
        let spin = position_of(args.spins.get(2 * group + 1));
        let arm = difference(position_of(args.atoms.places.points.get(slot)), centre);
        let [x, y, z] = difference(position_of(velocity), cross(spin, arm));
        args.atoms.velocities.set(slot, [x, y, z, velocity[3]]);
    }
}
