//! Atoms' positions, wrapped in `f64` before they are rounded.

use bytemuck::{Pod, Zeroable};

use super::Strided;
use crate::molecules::nonbonded::layout::Point;
use crate::simt::{Span, global_index};
use crate::unroll;
use crate::vector::vector;

/// Arguments of [`WRAP`](super::WRAP). Launch a thread for each atom.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WrapArgs {
    /// A row for each atom.
    pub positions: Strided,
    /// Takes the positions, and keeps its charges.
    pub points: Span<Point>,
    /// One word, which is raised to the number of atoms from the first that was refused to the end.
    pub fault: Span<u32>,
    /// The box.
    pub vectors: [[f64; 3]; 3],
    /// An atom that is more box lengths away is refused.
    pub most_turns: f64,
}

#[inline(always)]
pub(super) fn wrap(args: WrapArgs) {
    let atom = global_index();
    let count = args.points.len() as u32;
    if atom >= count {
        return;
    }
    let mut position = vector(|axis| args.positions.get(atom.into(), axis as u64));
    let mut in_range = true;
    unroll!(for done in 0..3 {
        let along = 2 - done;
        let lengths = position[along] / args.vectors[along][along];
        let truncated = lengths as i64 as f64;
        let turns = if truncated > lengths { truncated - 1.0 } else { truncated };
        in_range &= lengths.is_finite() & (turns.abs() <= args.most_turns);
        position = vector(|axis| position[axis] - turns * args.vectors[along][axis]);
    });
    if in_range {
        let charge = args.points.get(atom)[3];
        args.points.set(atom, [position[0] as f32, position[1] as f32, position[2] as f32, charge]);
    } else {
        args.fault.raise(0, count - atom);
    }
}
