//! Kernels for bodies under gravity.

pub mod grape;
pub mod gravity;
pub mod hermite;
pub mod taylor;
