//! Between the caller's order of atoms and the slots: positions in, and forces out.

use bytemuck::{Pod, Zeroable};

use super::layout::{Cell, NO_ATOM, Point, position_of, status};
use super::sums::Sums;
use crate::simt::{self, Span};
use crate::vector::{difference, dot, size};

/// The arguments of `gather`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GatherArgs {
    /// By atom: position and scaled charge.
    pub points: Span<Point>,
    /// By slot: the atom.
    pub atom_of: Span<u32>,
    /// By slot: the position at the last search.
    pub anchors: Span<Point>,
    /// By slot: the position at the last pruning.
    pub pruned_at: Span<Point>,
    /// By slot: the result.
    pub slots: Span<Point>,
    /// Takes word of lists that have grown stale.
    pub status: Span<u32>,
    /// The box.
    pub cell: Cell,
    /// The square of how far an atom may be from its anchor.
    pub search_slack_squared: f32,
    /// The square of how far an atom may be from where it was at the last pruning.
    pub prune_slack_squared: f32,
}

/// A thread a slot: takes the atom's new position, in the image that the lists know it by.
#[inline(always)]
pub fn gather(args: GatherArgs) {
    let slot = simt::global_index();
    let atom = args.atom_of.get(slot);
    if atom == NO_ATOM {
        return;
    }
    let point = args.points.get(atom);
    let anchor = position_of(args.anchors.get(slot));
    let position = args.cell.image_near(position_of(point), anchor);
    args.slots.set(slot, [position[0], position[1], position[2], point[3]]);

    let since_search = difference(position, anchor);
    let since_prune = difference(position, position_of(args.pruned_at.get(slot)));
    if dot(since_search, since_search) > args.search_slack_squared {
        args.status.raise(status::SEARCH_DUE, 1);
    } else if dot(since_prune, since_prune) > args.prune_slack_squared {
        args.status.raise(status::PRUNE_DUE, 1);
    }
}

/// The arguments of `collect`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CollectArgs {
    /// By slot: the sums, which it clears.
    pub sums: Sums,
    /// By slot: the atom.
    pub atom_of: Span<u32>,
    /// By atom: the result.
    pub forces: Span<Point>,
    /// Takes word of a suspect force.
    pub status: Span<u32>,
    /// A force is suspect unless it is below this.
    pub limit: f32,
    /// Zero.
    pub padding: u32,
}

/// A thread a slot: hands its force to the atom.
#[inline(always)]
pub fn collect(args: CollectArgs) {
    let slot = simt::global_index();
    let atom = args.atom_of.get(slot);
    let force = args.sums.take(slot);
    if atom == NO_ATOM {
        return;
    }
    args.forces.set(atom, [force[0], force[1], force[2], 0.0]);
    let plausible = size(force) < args.limit;
    if !plausible {
        args.status.raise(status::SUSPECT, 1);
    }
}
