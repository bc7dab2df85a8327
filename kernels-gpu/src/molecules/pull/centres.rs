//! The centres of the groups. A block sums over one, always in the same order.

use super::{Centre, Coordinate, Cylinder, Group, Member, PullArgs, THREADS, separation, shape};
use crate::molecules::nonbonded::layout::Cell;
use crate::simt::{self, Shared, WARP, sum_over_warp};
use crate::unroll;
use crate::vector::{Vector, dot, scale_add, scaled, sum, vector};

/// The most sums that a block takes at once.
const SUMS: u32 = 8;

#[inline(always)]
pub fn room_for_sums() -> Shared<f64> {
    Shared::<f64>::declare::<{ SUMS * THREADS / WARP }>()
}

/// Gives every thread the sums that `add` makes of a group's members. On the `cpu` device a block is one thread.
#[inline(always)]
pub fn sum_over<const N: usize>(
    args: &PullArgs,
    group: &Group,
    by_warp: Shared<f64>,
    mut add: impl FnMut(Member, &mut [f64; N]),
) -> [f64; N] {
    let mut sums = [0.0; N];
    let mut member = group.first + simt::thread_index();
    while member < group.end {
        add(args.members.get(member), &mut sums);
        member += simt::block_size();
    }
    if simt::block_size() == 1 {
        return sums;
    }
    unroll!(for which in 0..N {
        let of_warp = sum_over_warp(sums[which]);
        if simt::lane() == 0 {
            by_warp.set(SUMS * (simt::thread_index() / WARP) + which as u32, of_warp);
        }
    });
    simt::barrier();
    unroll!(for which in 0..N {
        sums[which] = (0..THREADS / WARP).map(|warp| by_warp.get(SUMS * warp + which as u32)).sum();
    });
    simt::barrier();
    sums
}

#[inline(always)]
pub fn centres(args: PullArgs) {
    let by_warp = room_for_sums();
    let number = simt::block_index()[0];
    let group = args.groups.get(number);
    let cell = Cell::load(args.places.cell);
    let step = args.context.step();
    let before = args.centres.get(args.centre_index(number, step.wrapping_sub(1)));
    let is_known = group.follows_centre != 0 && before.step as u64 == step.wrapping_sub(1);
    let mut position = if is_known { before.position } else { args.position_of(group.reference_atom) };
    // A first pass stands in for the step before.
    for _ in 0..1 + u32::from(group.follows_centre != 0 && !is_known) {
        let offset = sum_over(
            &args,
            &group,
            by_warp,
            #[inline(always)]
            |Member { atom, weight }, sums| {
                let arm = separation(&cell, position, args.position_of(atom));
                *sums = scale_add(weight.into(), arm.map(f64::from), *sums);
            },
        );
        position = sum(position, offset);
    }
    if simt::thread_index() == 0 {
        args.centres.set(args.centre_index(number, step), Centre { step: step as i64, position });
    }
}

/// An atom's place in a cylinder.
pub struct InCylinder {
    /// Along the axis, from the base.
    pub height: f32,
    /// The factor on its weight.
    pub factor: f32,
    /// That factor's gradient.
    pub gradient: Vector<f32>,
}

impl InCylinder {
    /// For an atom at `arm` from the base. The factor is (1 - (r/R)²)² inside the radius R.
    #[inline(always)]
    pub fn at(coordinate: &Coordinate, arm: Vector<f32>) -> Self {
        let height = dot(coordinate.axis, arm);
        let across = scale_add(-height, coordinate.axis, arm);
        let depth = (1.0 - dot(across, across) * coordinate.inverse_squared_radius).max(0.0);
        let gradient = scaled(-4.0 * depth * coordinate.inverse_squared_radius, across);
        Self { height, factor: depth * depth, gradient }
    }
}

#[inline(always)]
pub fn cylinders(args: PullArgs) {
    let by_warp = room_for_sums();
    let number = simt::block_index()[0];
    let coordinate = args.coordinates.get(number);
    if coordinate.shape != shape::CYLINDER {
        return;
    }
    let cell = Cell::load(args.places.cell);
    let reference = coordinate.reference_at(args.context.time());
    let base = scale_add(-reference, coordinate.axis.map(f64::from), args.centre_of(coordinate.groups[1]));
    let sums: [f64; SUMS as usize] = sum_over(
        &args,
        &args.groups.get(coordinate.groups[0]),
        by_warp,
        #[inline(always)]
        |Member { atom, weight }, sums| {
            let InCylinder { height, factor, gradient } =
                InCylinder::at(&coordinate, separation(&cell, base, args.position_of(atom)));
            sums[0] += f64::from(weight * factor);
            sums[1] += f64::from(weight * factor * height);
            unroll!(for axis in 0..3 {
                sums[2 + axis] += f64::from(weight * gradient[axis]);
                sums[5 + axis] += f64::from(weight * gradient[axis] * height);
            });
        },
    );
    if simt::thread_index() == 0 {
        let weight = sums[0];
        let height = sums[1] / weight;
        let slope = vector(|axis| (sums[5 + axis] - height * sums[2 + axis]) / weight);
        args.cylinders.set(number, Cylinder { base, weight, height, slope });
    }
}
