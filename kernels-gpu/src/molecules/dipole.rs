//! The energy of the box's dipole in an Ewald sum: of a sphere of boxes in a dielectric (de Leeuw, Perram & Smith 1980),
//! or of a slab (Yeh & Berkowitz 1999), which may be charged (Ballenegger, Arnold & Cerdà 2009).

use bytemuck::{Pod, Zeroable};

use super::global_state::StepContext;
use super::nonbonded::layout::{Cell, position_of};
use super::periodic::true_height;
use super::places::Places;
use crate::simt::{self, Kernel, Span};
use crate::total::tally;
use crate::vector::{Vector, dot, vector};
use crate::{kernel, unroll};

/// The block of both kernels.
pub const THREADS: u32 = 128;

/// The dipole, and the sum of charge times z squared.
pub const SUMS: usize = 4;

/// The energy, and the dipole.
pub const TOTALS: usize = 4;

/// Sums the moments, in the shape that [`tally`] takes.
pub static MOMENTS: Kernel<DipoleArgs> =
    kernel!(dipole_moments, max_threads = THREADS, moments => DipoleArgs);
/// Adds the forces, with a thread for each link.
pub static FORCES: Kernel<DipoleArgs> = kernel!(dipole_forces, max_threads = THREADS, forces => DipoleArgs);

/// An atom's place in a tree of its molecule, which gives the dipole of whole molecules though the box splits them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Link {
    /// The atom.
    pub atom: u32,
    /// The atom that it hangs from, or itself if it is a root, which counts where it lies.
    pub parent: u32,
    /// Its own charge, in elementary charges.
    pub charge: f32,
    /// With that of all atoms that hang from it.
    pub branch_charge: f32,
}

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DipoleArgs {
    /// The run's global state, with the true box.
    pub context: StepContext,
    /// The atoms.
    pub places: Places,
    /// One for each atom.
    pub links: Span<Link>,
    /// A row for each sum.
    pub tallies: Span<f64>,
    /// The sums of those rows.
    pub sums: Span<f64>,
    /// Takes the totals, unless it is empty.
    pub totals: Span<f64>,
    /// By axis: the energy over the squared dipole, times the cell's volume.
    pub strengths: Vector<f32>,
    /// The net charge of a slab, or else zero.
    pub net_charge: f32,
    /// As [`true_height`] takes it. It is infinite in a box that is periodic along z.
    pub ceiling: f32,
    /// Zero.
    pub padding: u32,
}

impl DipoleArgs {
    #[inline(always)]
    fn position_of(&self, cell: &Cell, atom: u32) -> Vector<f32> {
        let [x, y, z] = position_of(self.places.points.get(self.places.slot_of.get(atom)));
        [x, y, true_height(z, cell.vectors[2][2], self.ceiling)]
    }
}

#[inline(always)]
fn moments(args: DipoleArgs) {
    let cell = Cell::load(args.places.cell);
    tally::<SUMS>(
        args.links.len(),
        args.tallies,
        #[inline(always)]
        |index, sums| {
            let link = args.links.get(index);
            let position = args.position_of(&cell, link.atom);
            let mut arm = position;
            if link.parent != link.atom {
                let parent = args.position_of(&cell, link.parent);
                arm = cell.nearest_image(vector(|axis| position[axis] - parent[axis]));
            }
            let in_box = cell.wrap(position);
            unroll!(for axis in 0..3 {
                // A part without an energy is only reported, and then as GROMACS has it: of the atoms in the box.
                let is_whole = args.strengths[axis] != 0.0;
                let charge = if is_whole { link.branch_charge } else { link.charge };
                sums[axis] += f64::from(charge) * f64::from(if is_whole { arm[axis] } else { in_box[axis] });
            });
            sums[3] += f64::from(link.charge * position[2] * position[2]);
        },
    );
}

#[inline(always)]
fn forces(args: DipoleArgs) {
    let index = simt::global_index();
    let cell = Cell::load(args.places.cell);
    let [x, y, z] = cell.inverse_lengths;
    let strengths = args.strengths.map(|strength| strength * x * y * z);
    let dipole = vector(|axis| args.sums.get(axis as u32));
    if u64::from(index) < args.links.len() {
        let Link { atom, charge, .. } = args.links.get(index);
        let of_net_charge = [0.0, 0.0, args.net_charge * args.position_of(&cell, atom)[2]];
        let force =
            vector(|axis| 2.0 * strengths[axis] * charge * (of_net_charge[axis] - dipole[axis] as f32));
        args.places.sums.add_in_any_layout(args.places.slot_of.get(atom), force);
    }
    if index == 0 && !args.totals.is_empty() {
        let net_charge = f64::from(args.net_charge);
        let height = args.context.box_vectors().get(0)[2][2];
        let mut squares = dipole.map(|part| part * part);
        squares[2] -= net_charge * (args.sums.get(3) + net_charge * height * height / 12.0);
        args.totals.set(0, dot(strengths.map(f64::from), squares));
        unroll!(for axis in 0..3 {
            args.totals.set(1 + axis as u32, dipole[axis]);
        });
    }
}
