//! Kernels for bodies under gravity.

pub mod ahmad_cohen;
pub mod external;
pub mod grape;
pub mod gravity;
pub mod hermite;
mod symmetric;
pub mod taylor;
pub mod tree;
