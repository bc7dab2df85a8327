//! Atoms in a periodic box: what a system is, its forces, the integrators on them, and the runs around those.

pub mod dynamics;
pub mod ensemble;
pub mod forces;
pub mod init;
pub mod mdrun;
pub mod run;
pub mod run_input;
pub mod system;
