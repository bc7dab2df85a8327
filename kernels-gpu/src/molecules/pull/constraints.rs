//! Coordinates that are held at their references. After an update, whole groups are pushed along the step's links.

use bytemuck::{Pod, Zeroable};

use super::centres::{room_for_sums, sum_over};
use super::coordinates::centres_of;
use super::{Coordinate, Member, PullArgs, THREADS, TOTALS, separation, shape};
use crate::molecules::dynamics::Step;
use crate::molecules::global_state::Alarm;
use crate::molecules::nonbonded::layout::{Cell, position_of};
use crate::molecules::virial::{VIRIALS, Virial};
use crate::records::Records;
use crate::simt::maths::ordinary_sqrt_f64;
use crate::simt::{self, Kernel, Span};
use crate::vector::{Vector, difference, dot, scale_add, scaled, sum, vector};
use crate::{kernel, unroll};

const MOST_SWEEPS: u32 = 100;

/// Finds how the update has moved the centres, with a block for each group.
pub static MOVES: Kernel<ConstraintArgs> =
    kernel!(pull_moves, max_threads = THREADS, moves => ConstraintArgs);
/// Meets the constraints, in one block.
pub static CONSTRAIN: Kernel<ConstraintArgs> =
    kernel!(pull_constrain, max_threads = THREADS, constrain => ConstraintArgs);

/// A group's centre in one step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Move {
    /// How far the update has taken it.
    pub free: Vector<f64>,
    /// How far a unit push takes it, which is one over its mass.
    pub mobility: f64,
    /// The constraints' force on it, times the square of the time step.
    pub push: Vector<f64>,
}

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ConstraintArgs {
    /// The coordinates, with the centres from before the update.
    pub pull: PullArgs,
    /// The update. Without a kick it is one of those that prepare the start.
    pub update: Step,
    /// By group.
    pub moves: Records<Move>,
    /// By coordinate: the push along it.
    pub pushes: Span<f64>,
    /// In nm.
    pub tolerance: f64,
}

impl ConstraintArgs {
    /// The part of a velocity that friction leaves an atom.
    #[inline(always)]
    fn kept(&self, slot: u32) -> f32 {
        let Step { frictions, atoms, .. } = &self.update;
        if frictions.is_empty() { 1.0 } else { frictions.get(atoms.roles.get(slot).class)[0] }
    }

    /// The time for which the velocities still have to be followed, if the update has left the atoms in place.
    #[inline(always)]
    fn lag(&self) -> f32 {
        if self.update.size.moves == 0 { self.update.size.drift } else { 0.0 }
    }

    /// The reference that a coordinate must have reached.
    #[inline(always)]
    fn goal(&self, coordinate: &Coordinate) -> f64 {
        coordinate.reference_at(self.pull.context.time() + f64::from(self.update.size.kick + self.lag()))
    }

    /// A coordinate's link before the update, and the direction of its force.
    #[inline(always)]
    fn link_of(&self, cell: &Cell, number: u32, coordinate: &Coordinate) -> [Vector<f64>; 2] {
        let centres = centres_of(&self.pull, number, coordinate);
        let tail = if coordinate.groups[0] == 0 { coordinate.origin } else { centres[0] };
        let is_periodic = coordinate.shape == shape::PERIODIC_DIRECTION;
        let expected =
            scaled(if is_periodic { self.goal(coordinate) } else { 0.0 }, coordinate.axis.map(f64::from));
        let rest = exact_separation(cell, sum(tail, expected), centres[1]);
        let link = vector(|axis| f64::from(coordinate.mask[axis]) * rest[axis] + expected[axis]);
        let along = if coordinate.shape == shape::DISTANCE { link } else { coordinate.axis.map(f64::from) };
        [link, scaled(1.0 / ordinary_sqrt_f64(dot(along, along)), along)]
    }
}

/// A [`separation`] without its rounding, which a constraint's force would have times a mass over dt².
#[inline(always)]
fn exact_separation(cell: &Cell, from: Vector<f64>, to: Vector<f64>) -> Vector<f64> {
    let rounded = separation(cell, from, to);
    let mut exact = difference(to, from);
    unroll!(for turn in 0..3 {
        let axis = 2 - turn;
        let shifts = simt::floor_f32((exact[axis] as f32 - rounded[axis]) * cell.inverse_lengths[axis] + 0.5);
        exact = scale_add(-f64::from(shifts), cell.vectors[axis].map(f64::from), exact);
    });
    exact
}

#[inline(always)]
fn moves(args: ConstraintArgs) {
    let pull = &args.pull;
    let number = simt::block_index()[0];
    let group = pull.groups.get(number);
    let cell = Cell::load(pull.places.cell);
    let before = pull.centre_of(number);
    let near = if group.follows_centre == 0 { pull.position_of(group.reference_atom) } else { before };
    let [x, y, z, mobility] = sum_over(
        pull,
        &group,
        room_for_sums(),
        #[inline(always)]
        |Member { atom, weight }, sums| {
            let slot = pull.places.slot_of.get(atom);
            let velocity = args.update.atoms.velocities.get(slot);
            let arm = exact_separation(&cell, near, pull.position_of(atom));
            unroll!(for axis in 0..3 {
                sums[axis] += f64::from(weight) * (arm[axis] + f64::from(args.lag() * velocity[axis]));
            });
            sums[3] += f64::from(weight * weight * velocity[3] * 0.5 * (1.0 + args.kept(slot)));
        },
    );
    if simt::thread_index() == 0 {
        let free = exact_separation(&cell, before, sum(near, [x, y, z]));
        let free = if group.end > group.first { free } else { [0.0; 3] };
        args.moves.set(number, Move { free, mobility, push: [0.0; 3] });
    }
}

/// Meets one constraint as the others now stand, and returns how far it was off.
#[inline(always)]
fn meet(args: &ConstraintArgs, cell: &Cell, number: u32, coordinate: &Coordinate) -> f64 {
    let [link, direction] = args.link_of(cell, number, coordinate);
    let ends = [coordinate.groups[0], coordinate.groups[1]];
    let [tail, head] = ends.map(|group| args.moves.get(group));
    let [of_tail, of_head] = [tail, head].map(|end| scale_add(end.mobility, end.push, end.free));
    let change = difference(of_head, of_tail);
    let link = vector(|axis| link[axis] + f64::from(coordinate.mask[axis]) * change[axis]);
    let along = dot(link, direction);
    let mut goal = args.goal(coordinate);
    if coordinate.shape == shape::DISTANCE {
        let square = goal * goal - (dot(link, link) - along * along);
        goal = if goal > 0.0 && square > 0.0 { ordinary_sqrt_f64(square) } else { f64::NAN };
    }
    let push = (goal - along) / (tail.mobility + head.mobility);
    args.moves.set(ends[0], Move { push: scale_add(-push, direction, tail.push), ..tail });
    args.moves.set(ends[1], Move { push: scale_add(push, direction, head.push), ..head });
    args.pushes.set(number, args.pushes.get(number) + push);
    if push.is_finite() { (goal - along).abs() } else { f64::INFINITY }
}

/// Sweeps over the constraints until all are met, and otherwise raises the alarm.
#[inline(always)]
fn solve(args: &ConstraintArgs, cell: &Cell) {
    let pull = &args.pull;
    (0..pull.coordinates.count()).for_each(|number| args.pushes.set(number, 0.0));
    let mut unmet = 0;
    for _ in 0..MOST_SWEEPS {
        unmet = 0;
        for number in 0..pull.coordinates.count() {
            let coordinate = pull.coordinates.get(number);
            if coordinate.is_constraint != 0 && meet(args, cell, number, &coordinate) >= args.tolerance {
                unmet = coordinate.groups[1];
            }
        }
        if unmet == 0 {
            return;
        }
    }
    pull.context.raise(Alarm::ConstraintFailure, pull.groups.get(unmet).reference_atom);
    (0..args.moves.count()).for_each(|group| args.moves.set(group, Move::zeroed()));
}

/// Puts a constraint's force into the step's reading and its virial.
#[inline(always)]
fn report(args: &ConstraintArgs, cell: &Cell, number: u32, coordinate: &Coordinate) {
    let pull = &args.pull;
    let size = &args.update.size;
    let force = args.pushes.get(number) / f64::from(size.kick * size.drift);
    if let Some(first) = pull.reading_index(number) {
        pull.readings.set(first, [pull.readings.get(first)[0], args.goal(coordinate), force]);
    }
    if !pull.totals.is_empty() && coordinate.shape != shape::PERIODIC_DIRECTION {
        let [link, direction] = args.link_of(cell, number, coordinate);
        let unit = direction.map(|part| part as f32);
        let mut virial = Virial::default();
        virial.add((-0.5 * force * dot(link, direction)) as f32, unit, unit);
        unroll!(for element in 0..VIRIALS {
            pull.totals.set(TOTALS as u32 * number + element as u32, virial.0[element].into());
        });
    }
}

/// A push acts as a force before the update would have, through any friction.
#[inline(always)]
fn push_atom(args: &ConstraintArgs, Member { atom, weight }: Member, push: Vector<f32>) {
    let Step { atoms, size, .. } = &args.update;
    let slot = atoms.places.slot_of.get(atom);
    let velocity = atoms.velocities.get(slot);
    let kept = args.kept(slot);
    let shift = scaled(weight * velocity[3], push);
    let [x, y, z] = scale_add(kept * size.inverse_drift, shift, position_of(velocity));
    atoms.velocities.set(slot, [x, y, z, velocity[3]]);
    if size.moves != 0 {
        let point = atoms.places.points.get(slot);
        let [x, y, z] = scale_add(0.5 * (1.0 + kept), shift, position_of(point));
        atoms.places.points.set(slot, [x, y, z, point[3]]);
    }
}

#[inline(always)]
fn constrain(args: ConstraintArgs) {
    let pull = &args.pull;
    // An alarm of this very step does not count here, so all threads agree.
    if pull.context.has_failed() {
        return;
    }
    if simt::thread_index() == 0 {
        let cell = Cell::load(pull.places.cell);
        solve(&args, &cell);
        for number in 0..pull.coordinates.count() {
            let coordinate = pull.coordinates.get(number);
            if coordinate.is_constraint != 0 && args.update.size.kick != 0.0 {
                report(&args, &cell, number, &coordinate);
            }
        }
    }
    for number in 1..pull.groups.len() as u32 {
        // Groups may share atoms.
        if simt::block_size() > 1 {
            simt::barrier();
        }
        let group = pull.groups.get(number);
        let push = args.moves.get(number).push.map(|part| part as f32);
        let mut member = group.first + simt::thread_index();
        while member < group.end && dot(push, push) > 0.0 {
            push_atom(&args, pull.members.get(member), push);
            member += simt::block_size();
        }
    }
}
