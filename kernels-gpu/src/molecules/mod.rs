//! Kernels for atoms in a periodic box.

pub mod alchemy;
pub mod dipole;
pub mod distance_restraints;
pub mod dynamics;
pub mod electric_field;
pub mod energy_groups;
pub mod external;
pub mod global_state;
pub mod listed;
pub mod nonbonded;
pub mod periodic;
pub mod places;
pub mod pme;
pub mod pull;
pub mod virial;
pub mod walls;
