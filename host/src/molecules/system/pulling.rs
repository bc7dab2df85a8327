//! Potentials of the distances and angles between groups of atoms.

use kernels_gpu::molecules::pull::transformation::Node;
use kernels_gpu::molecules::pull::{Coordinate, Member};

/// All that is pulled.
#[derive(Clone)]
pub struct Pulling {
    /// The first has no atoms, and stands for a coordinate's origin.
    pub groups: Vec<PulledGroup>,
    /// There is one at least.
    pub coordinates: Vec<Coordinate>,
    /// The expressions of those that are transformations.
    pub nodes: Vec<Node>,
    /// How closely constraints are met, in nm.
    pub tolerance: f64,
    /// Whether a group's atoms are taken near its centre of the step before, once that is known.
    pub follows_centres: bool,
    /// The steps between the readings that are kept, or zero.
    pub interval: u64,
}

/// Some atoms with one centre.
#[derive(Clone)]
pub struct PulledGroup {
    /// Its atoms.
    pub members: Vec<Member>,
    /// The atom near which the others are taken.
    pub reference_atom: u32,
}
