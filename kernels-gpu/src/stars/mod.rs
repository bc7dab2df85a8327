//! Kernels for bodies under gravity.

pub mod external;
pub mod grape;
pub mod gravity;
pub mod hermite;
pub mod taylor;
