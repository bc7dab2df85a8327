//! Restraints of NMR distances: each holds the sum of `1/r^6` over some pairs, as one distance, between bounds.

use bytemuck::{Pod, Zeroable};

use super::listed::term::Curve;
use super::nonbonded::layout::Cell;
use super::places::Places;
use super::virial::{VIRIALS, Virial, write_warp_sums};
use crate::elementary::{exponential, logarithm};
use crate::kernel;
use crate::real::Real;
use crate::records::Records;
use crate::simt::{self, Kernel, Span, WARP};
use crate::vector::{Vector, dot, scaled};

/// The block of [`FORCES`].
pub const THREADS: u32 = 32;

/// The virial, the energy, and the sum of the violations.
pub const TOTALS: usize = VIRIALS + 2;

/// Adds the forces, with a thread for each restraint.
pub static FORCES: Kernel<RestraintArgs> =
    kernel!(distance_restraints, max_threads = THREADS, forces => RestraintArgs);

/// One restraint.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Restraint {
    /// No force acts from the first to the second. From the third on it grows no more.
    pub bounds: [f64; 3],
    /// The force constant.
    pub k: f64,
    /// Its first pair.
    pub first: u64,
    /// One past its last.
    pub end: u64,
    /// Unless zero, its force is the energy's gradient. Otherwise each pair gets an equal share.
    pub is_conservative: u64,
}

impl Restraint {
    /// The curve at the distance `r`, with a slope that has no limit, and the violation.
    #[inline(always)]
    fn at(&self, r: f64) -> (Curve<f64>, f64) {
        let [low, high, linear] = self.bounds;
        let violation = if r > high { r - high } else { (r - low).min(0.0) };
        let harmonic = violation.min(linear - high);
        (
            Curve { energy: self.k * harmonic * (violation - 0.5 * harmonic), slope: self.k * violation },
            violation.abs(),
        )
    }
}

/// The arguments of [`FORCES`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RestraintArgs {
    /// The atoms.
    pub places: Places,
    /// The restraints.
    pub restraints: Records<Restraint>,
    /// Their pairs of atoms.
    pub pairs: Span<[u32; 2]>,
    /// Unless it is empty, a row for each total with a number a warp.
    pub tallies: Span<f64>,
}

impl RestraintArgs {
    /// A pair's slots, the vector from the first to the second, and one over its length.
    #[inline(always)]
    fn pair(&self, cell: &Cell, pair: u32) -> ([u32; 2], Vector<f32>, f32) {
        let slots = self.pairs.get(pair).map(|atom| self.places.slot_of.get(atom));
        let link = cell.separation(self.places.points.get(slots[0]), self.places.points.get(slots[1]));
        (slots, link, dot(link, link).rsqrt())
    }
}

#[inline(always)]
fn sixth_power(x: f32) -> f32 {
    let cube = x * x * x;
    cube * cube
}

#[inline(always)]
fn forces(args: RestraintArgs) {
    let index = simt::global_index();
    let mut virial = Virial::default();
    let mut totals = [0.0; 2];
    if index < args.restraints.count() {
        let restraint = args.restraints.get(index);
        let cell = Cell::load(args.places.cell);
        let pairs = restraint.first as u32..restraint.end as u32;
        let sum: f32 = pairs.clone().map(|pair| sixth_power(args.pair(&cell, pair).2)).sum();
        let distance = exponential(logarithm(sum.into()) / -6.0);
        let (Curve { energy, slope }, violation) = restraint.at(distance);
        totals = [energy as f32, violation as f32];
        let limited =
            |slope: f64| slope.min(restraint.k * (restraint.bounds[2] - restraint.bounds[1])) as f32;
        for pair in pairs.clone() {
            let (slots, link, inverse) = args.pair(&cell, pair);
            let tension = if restraint.is_conservative != 0 {
                let nearness = distance as f32 * inverse;
                limited(slope) * nearness * sixth_power(nearness)
            } else {
                limited(slope / pairs.len() as f64)
            };
            let gradient = scaled(tension * inverse, link);
            args.places.sums.add_in_any_layout(slots[0], gradient);
            args.places.sums.add_in_any_layout(slots[1], scaled(-1.0, gradient));
            virial.add(0.5, link, gradient);
        }
    }
    if !args.tallies.is_empty() {
        let warps = simt::grid_size()[0] * simt::block_size() / WARP;
        virial.write_warp_sums(args.tallies, warps);
        write_warp_sums(args.tallies, warps, VIRIALS as u32, totals[0]);
        write_warp_sums(args.tallies, warps, VIRIALS as u32 + 1, totals[1]);
    }
}
