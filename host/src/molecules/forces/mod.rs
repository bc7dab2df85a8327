//! The forces on atoms.

pub mod listed;
pub mod nonbonded;
pub mod pme;
