//! The arithmetic of a minimisation, on arrays with a vector for each atom in the order of the input.

use bytemuck::{Pod, Zeroable};

use super::{Atoms, THREADS};
use crate::molecules::nonbonded::layout::{NO_ATOM, Point, position_of};
use crate::records::Records;
use crate::simt::{self, Kernel, Span, WARP};
use crate::vector::{Vector, dot, vector};
use crate::{kernel, unroll};

/// Puts positions, and a direction as the velocities, into the slots. It has exactly a thread a slot.
pub static LOAD: Kernel<SlotArgs> = kernel!(minimiser_load, max_threads = THREADS, load => SlotArgs);
/// Takes the positions and the forces out of the slots. It has exactly a thread a slot.
pub static TAKE: Kernel<SlotArgs> = kernel!(minimiser_take, max_threads = THREADS, take => SlotArgs);
/// Adds two arrays, each times a factor, with a thread an atom.
pub static COMBINE: Kernel<CombineArgs> =
    kernel!(minimiser_combine, max_threads = THREADS, combine => CombineArgs);
/// Gives each warp's share of a product and of the extremes. Blocks are whole warps, or on the `cpu` device one thread.
pub static MEASURE: Kernel<MeasureArgs> =
    kernel!(minimiser_measure, max_threads = THREADS, measure => MeasureArgs);

/// The arguments of [`LOAD`] and [`TAKE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SlotArgs {
    /// The slots.
    pub atoms: Atoms,
    /// By atom, each with its charge.
    pub positions: Span<Point>,
    /// By atom: the direction, or the force.
    pub vectors: Span<Point>,
    /// What a direction is multiplied by.
    pub factor: f64,
}

/// The arguments of [`COMBINE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CombineArgs {
    /// The two arrays. One whose factor is zero may hold anything.
    pub terms: [Span<Point>; 2],
    /// Their factors.
    pub factors: [f64; 2],
    /// Takes the sum. It may be one of the terms.
    pub sum: Span<Point>,
}

/// What is measured of two arrays. An array that is not finite makes the product so.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Measures {
    /// Their scalar product.
    pub product: f64,
    /// The greatest of the first one's components, with its sign.
    pub greatest_part: f64,
    /// The square of its longest vector.
    pub longest_squared: f64,
    /// The first atom that has a vector of that length.
    pub atom: u64,
}

impl Measures {
    /// The measures of two sets of atoms together.
    #[inline(always)]
    pub fn joined(self, other: Self) -> Self {
        let is_tie = other.longest_squared == self.longest_squared;
        let has_longest = other.longest_squared > self.longest_squared || (is_tie && other.atom < self.atom);
        let Self { longest_squared, atom, .. } = if has_longest { other } else { self };
        let greatest_part = self.greatest_part.max(other.greatest_part);
        Self { product: self.product + other.product, greatest_part, longest_squared, atom }
    }
}

/// The arguments of [`MEASURE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MeasureArgs {
    /// The two arrays.
    pub arrays: [Span<Point>; 2],
    /// Takes the [`Measures`] of each warp.
    pub shares: Records<Measures>,
}

#[inline(always)]
fn widened(point: Point) -> Vector<f64> {
    position_of(point).map(f64::from)
}

#[inline(always)]
fn load(SlotArgs { atoms, positions, vectors, factor }: SlotArgs) {
    let slot = simt::global_index();
    let atom = atoms.atom_of.get(slot);
    if atom != NO_ATOM {
        let inverse_mass = atoms.velocities.get(slot)[3];
        let [x, y, z] = widened(vectors.get(atom)).map(|part| (factor * part) as f32);
        atoms.velocities.set(slot, [x, y, z, inverse_mass]);
        atoms.places.points.set(slot, positions.get(atom));
    }
}

#[inline(always)]
fn take(SlotArgs { atoms, positions, vectors, .. }: SlotArgs) {
    let slot = simt::global_index();
    let atom = atoms.atom_of.get(slot);
    let [x, y, z] = atoms.places.sums.take(slot);
    if atom != NO_ATOM {
        vectors.set(atom, [x, y, z, 0.0]);
        positions.set(atom, atoms.places.points.get(slot));
    }
}

#[inline(always)]
fn combine(CombineArgs { terms, factors, sum }: CombineArgs) {
    let atom = simt::global_index();
    if u64::from(atom) < sum.len() {
        let mut total = [0.0; 3];
        unroll!(for which in 0..2 {
            if factors[which] != 0.0 {
                let term = widened(terms[which].get(atom));
                total = vector(|axis| total[axis] + factors[which] * term[axis]);
            }
        });
        sum.set(atom, [total[0] as f32, total[1] as f32, total[2] as f32, 0.0]);
    }
}

#[inline(always)]
fn measure(MeasureArgs { arrays, shares }: MeasureArgs) {
    let mut measures = Measures::default();
    let mut atom = simt::global_index();
    while u64::from(atom) < arrays[0].len() {
        let first @ [x, y, z] = widened(arrays[0].get(atom));
        let product = dot(first, widened(arrays[1].get(atom)));
        let own = Measures {
            product,
            greatest_part: x.max(y).max(z),
            longest_squared: dot(first, first),
            atom: atom.into(),
        };
        measures = measures.joined(own);
        atom += simt::grid_size()[0] * simt::block_size();
    }
    let lanes = simt::block_size().min(WARP);
    unroll!(for bit in 0..5 {
        if lanes == WARP {
            measures = measures.joined(Measures {
                product: simt::shuffle_xor(measures.product, 1 << bit),
                greatest_part: simt::shuffle_xor(measures.greatest_part, 1 << bit),
                longest_squared: simt::shuffle_xor(measures.longest_squared, 1 << bit),
                atom: simt::shuffle_xor(measures.atom, 1 << bit),
            });
        }
    });
    if simt::lane() == 0 {
        shares.set(simt::global_index() / lanes, measures);
    }
}
