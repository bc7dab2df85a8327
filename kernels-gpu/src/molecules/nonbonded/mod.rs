//! Lennard-Jones and electrostatic forces within a cutoff, in a periodic box.
//!
//! `sort`, `search` and `prune` make the pair lists, `force` and `observe` walk them, and `transfer` carries
//! positions in and forces out. `layout` says what they share. `own` is for potentials from other crates.

pub mod coulomb;
mod force;
pub mod layout;
pub mod lennard_jones;
pub mod mesh_dispersion;
mod observe;
pub mod own;
mod prune;
mod reach;
mod search;
mod sort;
pub mod sums;
pub(super) mod team;
pub mod term;
mod transfer;
mod walk;

pub use prune::PruneArgs;
pub use search::{OMITTED, SearchArgs};
pub use sort::{Bins, Grid, SCAN_THREADS, ScanArgs, SortArgs};
pub use team::TEAMS;
pub use transfer::{CollectArgs, GatherArgs};
pub use walk::ForceArgs;

use crate::kernel;
use crate::simt::{Kernel, WARP};
use coulomb::{Ewald, QuickEwald, ReactionField, Uncharged};
use force::{BranchFree, Branching};
use lennard_jones::{ForceSwitch, PotentialSwitch, Truncated};
use mesh_dispersion::BesideMesh;
use walk::{Geometric, Tabulated};

/// The block of the kernels that have a thread an atom or a slot.
pub const THREADS: u32 = layout::CLUSTER * layout::CLUSTER_MULTIPLE;

/// Counts the atoms of each bin.
pub static COUNT: Kernel<SortArgs> = kernel!(nonbonded_count, max_threads = THREADS, sort::count => SortArgs);
/// Turns counts into starts.
pub static SCAN: Kernel<ScanArgs> =
    kernel!(nonbonded_scan, max_threads = SCAN_THREADS, sort::scan => ScanArgs);
/// Turns counts into starts with a thread a row. It is for the `cpu` device, and has no PTX.
pub static SERIAL_SCAN: Kernel<ScanArgs> = Kernel::new("nonbonded_serial_scan", "", 1, sort::serial_scan);
/// Puts the atoms into their bins.
pub static SCATTER: Kernel<SortArgs> =
    kernel!(nonbonded_scatter, max_threads = THREADS, sort::scatter => SortArgs);
/// Orders each bin.
pub static RANK: Kernel<SortArgs> = kernel!(nonbonded_rank, max_threads = THREADS, sort::rank => SortArgs);
/// Writes the slots.
pub static FILL: Kernel<SortArgs> = kernel!(nonbonded_fill, max_threads = THREADS, sort::fill => SortArgs);
/// Builds the lists, with a warp for each.
pub static SEARCH: Kernel<SearchArgs> = kernel!(nonbonded_search, max_threads = TEAMS * WARP, search::search::<WARP> => SearchArgs, max_registers = 64);
/// Prunes the lists, with a warp for each.
pub static PRUNE: Kernel<PruneArgs> = kernel!(nonbonded_prune, max_threads = TEAMS * WARP, prune::prune::<WARP, false> => PruneArgs, max_registers = 64);
/// Prunes them, and puts the near entries first.
pub static PRUNE_AND_SPLIT: Kernel<PruneArgs> = kernel!(nonbonded_prune_and_split, max_threads = TEAMS * WARP, prune::prune::<WARP, true> => PruneArgs, max_registers = 64);
/// Builds the lists, with a thread for each. It is for the `cpu` device, and has no PTX.
pub static SERIAL_SEARCH: Kernel<SearchArgs> =
    Kernel::new("nonbonded_serial_search", "", TEAMS, search::search::<1>);
/// Prunes the lists, with a thread for each. It is for the `cpu` device, and has no PTX.
pub static SERIAL_PRUNE: Kernel<PruneArgs> =
    Kernel::new("nonbonded_serial_prune", "", TEAMS, prune::prune::<1, false>);
/// Takes new positions.
pub static GATHER: Kernel<GatherArgs> =
    kernel!(nonbonded_gather, max_threads = THREADS, transfer::gather => GatherArgs);
/// Returns the forces.
pub static COLLECT: Kernel<CollectArgs> =
    kernel!(nonbonded_collect, max_threads = THREADS, transfer::collect => CollectArgs);

/// The largest block of a force kernel.
pub const FORCE_THREADS: u32 = 128;

/// A kernel for forces alone, in its two builds.
pub struct ForceKernels {
    /// For any GPU, and for sums in fixed point.
    pub baseline: Kernel<ForceArgs>,
    /// With the vector atomics of sm_90.
    pub hopper: Kernel<ForceArgs>,
}

macro_rules! force_kernels {
    ($name:ident, $coulomb:ty) => {
        [
            force_kernels!($name, $coulomb, geometric, Truncated, Geometric),
            force_kernels!($name, $coulomb, table, Truncated, Tabulated),
            force_kernels!($name, $coulomb, force_switch, ForceSwitch, Tabulated),
            force_kernels!($name, $coulomb, potential_switch, PotentialSwitch, Tabulated),
        ]
    };
    ($name:ident, $coulomb:ty, $form:ident, $lennard_jones:ty, $mixing:ty) => {
        pastey::paste!(ForceKernels {
            baseline: kernel!(
                [<nonbonded_force_ $name _ $form>],
                max_threads = FORCE_THREADS,
                force::force::<$coulomb, $lennard_jones, $mixing, BranchFree, false> => ForceArgs,
                max_registers = 128
            ),
            hopper: kernel!(
                [<nonbonded_force_ $name _ $form _sm90>],
                max_threads = FORCE_THREADS,
                force::force::<$coulomb, $lennard_jones, $mixing, BranchFree, true> => ForceArgs,
                max_registers = 128
            ),
        })
    };
}

/// By electrostatics: none, reaction field, Ewald. Then by Lennard-Jones: truncated with the geometric rule,
/// truncated with a table, force switch, potential switch.
pub static FORCES: [[ForceKernels; 4]; 3] = [
    force_kernels!(uncharged, Uncharged),
    force_kernels!(field, ReactionField),
    force_kernels!(ewald, QuickEwald),
];

/// For Ewald sums of both the charges and the dispersion.
pub static FORCES_BESIDE_MESHES: ForceKernels =
    force_kernels!(ewald, QuickEwald, mesh, BesideMesh, Tabulated);

/// For Ewald sums beside a force switch that ends at the same cutoff, as CHARMM has them.
pub static FORCES_WITH_ONE_CUTOFF: ForceKernels =
    force_kernels!(ewald, QuickEwald, one_cutoff, ForceSwitch<false>, Tabulated);

/// The reaction field's geometric kernel for sm_90 without its optimisations, to measure what they win.
pub static BASELINES: [(&str, Kernel<ForceArgs>); 2] = [
    (
        "masks-throughout",
        kernel!(
            nonbonded_baseline_masked_sm90,
            max_threads = FORCE_THREADS,
            force::force::<ReactionField, Truncated, Geometric, BranchFree<false>, true> => ForceArgs,
            max_registers = 128
        ),
    ),
    (
        "branching",
        kernel!(
            nonbonded_baseline_branching_sm90,
            max_threads = FORCE_THREADS,
            force::force::<ReactionField, Truncated, Geometric, Branching, true> => ForceArgs,
            max_registers = 128
        ),
    ),
];

macro_rules! observe_kernels {
    ($name:ident, $coulomb:ty, $($form:ident: $lennard_jones:ty),*) => {
        pastey::paste!([$(kernel!(
            [<nonbonded_observe_ $name _ $form>],
            max_threads = FORCE_THREADS,
            observe::observe::<($coulomb, $lennard_jones)> => ForceArgs,
            max_registers = 168
        )),*])
    };
    ($name:ident, $coulomb:ty) => {
        observe_kernels!($name, $coulomb, table: Truncated, force_switch: ForceSwitch, potential_switch: PotentialSwitch, mesh: BesideMesh)
    };
}

/// By electrostatics: reaction field or none, Ewald. Then by Lennard-Jones: truncated, force switch, potential switch, LJ-PME.
pub static OBSERVERS: [[Kernel<ForceArgs>; 4]; 2] =
    [observe_kernels!(field, ReactionField), observe_kernels!(ewald, Ewald)];
