//! Kernels for atoms in a periodic box.

pub mod dynamics;
pub mod electric_field;
pub mod global_state;
pub mod listed;
pub mod nonbonded;
pub mod periodic;
pub mod places;
pub mod pme;
pub mod virial;
