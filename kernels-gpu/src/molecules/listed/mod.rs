//! Interactions between listed atoms, and virtual sites.
//!
//! `bond`, `angle`, `dihedral`, `cmap`, `restraint`, `rare`, `tabulated` and `construction` are the physics, as pure functions.
//! `forces` and `sites` are the kernels around them.

pub mod angle;
pub mod bond;
pub mod cmap;
pub mod construction;
pub mod dihedral;
mod forces;
pub mod maths;
pub mod rare;
pub mod restraint;
mod sites;
pub(super) mod tabulated;
pub mod term;

pub(super) use forces::place_in_box;
pub use forces::{Form, ListedArgs, NO_ROW};
pub use sites::{SiteArgs, SiteForm};

use crate::kernel;
use crate::simt::Kernel;

/// The block of every kernel here.
pub const THREADS: u32 = 128;

/// Adds the forces of all listed interactions.
pub static FORCES: Kernel<ListedArgs> =
    kernel!(listed_forces, max_threads = THREADS, forces::forces::<false, false> => ListedArgs);
/// Adds listed forces with the vector atomics of sm_90, for sums that are vectors.
pub static HOPPER_FORCES: Kernel<ListedArgs> =
    kernel!(listed_forces_sm90, max_threads = THREADS, forces::forces::<false, true> => ListedArgs);
/// Adds listed forces, and sums each warp's energies and virial.
pub static OBSERVE: Kernel<ListedArgs> =
    kernel!(listed_observe, max_threads = THREADS, forces::forces::<true, false> => ListedArgs);
/// Adds the forces of the rare forms, and sums their warps' energies and virial.
pub static RARE_FORCES: Kernel<ListedArgs> =
    kernel!(listed_rare, max_threads = THREADS, forces::rare_forces => ListedArgs);
/// Puts virtual sites where their atoms say.
pub static PLACE: Kernel<SiteArgs> = kernel!(listed_place, max_threads = THREADS, sites::place => SiteArgs);
/// Gives virtual sites their velocities.
pub static SITE_VELOCITIES: Kernel<SiteArgs> =
    kernel!(listed_site_velocities, max_threads = THREADS, sites::velocities => SiteArgs);
/// Moves the forces on virtual sites to their atoms.
pub static SPREAD: Kernel<SiteArgs> =
    kernel!(listed_spread, max_threads = THREADS, sites::spread::<false> => SiteArgs);
/// Spreads the forces on virtual sites, and sums what that changes in each warp's virial.
pub static OBSERVE_SPREAD: Kernel<SiteArgs> =
    kernel!(listed_observe_spread, max_threads = THREADS, sites::spread::<true> => SiteArgs);
