//! `mote._native`: the library's calls, for the Python package around it. That gives them their public form, and
//! checks shapes, dtypes and where an array lives.

#![cfg(feature = "python")]

mod arrays;
mod device;
mod dynamics;
mod force_function;
mod gravity;
mod init;
mod nbody;
mod nonbonded;
mod probe;
mod program;
mod random;
mod run_input;
mod tensor;
mod warnings;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        device::Device,
        dynamics::{Dynamics, advance_all, fit_together},
        gravity::{gravity, gravity_borrowed, read_particles, time_gravity},
        init::draw_cluster,
        nbody::Orbits,
        nonbonded::Pairs,
        probe::probe,
        program::main,
        random::Stream,
        run_input::RunInput,
        tensor::Tensor,
    };

    #[pymodule_export]
    const MAX_BODIES: usize = mote::MAX_BODIES;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
