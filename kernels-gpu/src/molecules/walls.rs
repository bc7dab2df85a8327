//! Walls at the bottom and the top of a box that is not periodic along z.

use bytemuck::{Pod, Zeroable};

use super::global_state::StepContext;
use super::listed::term::Curve;
use super::nonbonded::layout::NO_ATOM;
use super::periodic::true_height;
use super::places::Places;
use super::virial::{VIRIALS, Virial, write_warp_sums};
use crate::simt::{self, Kernel, Span, WARP};
use crate::{kernel, unroll};

/// The block of [`FORCES`].
pub const THREADS: u32 = 128;

/// Adds the walls' forces, with a thread for each entry. That on an atom where none may be is NaN.
pub static FORCES: Kernel<WallArgs> = kernel!(walls, max_threads = THREADS, forces => WallArgs);

/// `repulsion / r^(power + 6) - dispersion / r^power`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WallPotential {
    /// 3, 4 or 6.
    pub power: u32,
    /// Nearer than this, and beyond the wall, the force stays as it is there. Unless it is above zero, none may pass.
    pub linear_from: f32,
}

impl WallPotential {
    /// The curve at the distance `r`, and the distance at which its force is taken.
    #[inline(always)]
    pub fn at(&self, [dispersion, repulsion]: [f32; 2], r: f32) -> (Curve<f32>, f32) {
        let taken_at = r.max(self.linear_from);
        let inverse = if taken_at > 0.0 { 1.0 / taken_at } else { f32::NAN };
        let cube = inverse * inverse * inverse;
        let lower = match self.power {
            3 => cube,
            4 => cube * inverse,
            _ => cube * cube,
        };
        let attraction = dispersion * lower;
        let repulsion = repulsion * lower * cube * cube;
        let slope = (self.power as f32 * (attraction - repulsion) - 6.0 * repulsion) * inverse;
        (Curve { energy: repulsion - attraction + slope * (r - taken_at), slope }, taken_at)
    }
}

/// The arguments of [`FORCES`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WallArgs {
    /// The run's global state, with the true box.
    pub context: StepContext,
    /// The atoms, in the taller cell.
    pub places: Places,
    /// An atom or [`NO_ATOM`], and the energy group of the whole warp.
    pub entries: Span<[u32; 2]>,
    /// By entry: the dispersion and the repulsion of the lower wall, and then those of the upper.
    pub strengths: Span<[f32; 4]>,
    /// Unless it is empty, rows with a number a warp: the virial, and then each group's energy with each wall.
    pub tallies: Span<f64>,
    /// The form of both walls.
    pub potential: WallPotential,
    /// As [`true_height`] takes it.
    pub ceiling: f32,
    /// No atom may come nearer than this to the ceiling, from either side, or it could meet an image.
    pub clearance: f32,
}

#[inline(always)]
fn forces(args: WallArgs) {
    let index = simt::global_index();
    let [atom, group] = args.entries.get(index);
    let mut energies = [0.0; 2];
    let mut work = 0.0;
    if atom != NO_ATOM {
        let slot = args.places.slot_of.get(atom);
        let cell_height = args.places.cell.get(2)[2];
        let z = true_height(args.places.points.get(slot)[2], cell_height, args.ceiling);
        let headroom = args.ceiling * cell_height - z;
        let mut force = if headroom.min(cell_height - headroom) > args.clearance { 0.0 } else { f32::NAN };
        let distances = [z, args.context.box_vectors().get(0)[2][2] as f32 - z];
        let strengths = args.strengths.get(index);
        unroll!(for wall in 0..2 {
            let strength = [strengths[2 * wall], strengths[2 * wall + 1]];
            if strength[0] != 0.0 || strength[1] != 0.0 {
                let (Curve { energy, slope }, arm) = args.potential.at(strength, distances[wall]);
                energies[wall] = energy;
                work -= arm * slope;
                force += if wall == 0 { -slope } else { slope };
            }
        });
        args.places.sums.add_in_any_layout(slot, [0.0, 0.0, force]);
    }
    if !args.tallies.is_empty() {
        let warps = args.entries.len() as u32 / WARP;
        Virial::diagonal(-0.5, [0.0, 0.0, 1.0], [0.0, 0.0, work]).write_warp_sums(args.tallies, warps);
        unroll!(for wall in 0..2 {
            write_warp_sums(args.tallies, warps, VIRIALS as u32 + 2 * group + wall as u32, energies[wall]);
        });
    }
}
