//! What molecular dynamics does besides forces.
//!
//! `update` moves the atoms, under the constraints of `settle`, `star` and `lincs`. On some steps `motion` then sums their
//! kinetic energy, `barostats` and `thermostats` decide how the box and the velocities change, and `rescale` does it.
//! `reorder` carries the atoms from one sort to the next.

pub mod acceleration;
mod atom;
pub mod barostats;
pub mod classes;
pub mod frozen;
pub mod lincs;
mod methods;
pub mod minimiser;
pub mod motion;
pub mod perturbed;
mod reorder;
mod rescale;
pub mod rotation;
pub mod settle;
pub mod star;
pub mod thermostats;
mod update;

pub use atom::{Atoms, Mover, Role, Step, StepSize};
pub use reorder::{MoveInArgs, UnsortArgs};
pub use rescale::RescaleArgs;
pub use update::{CONSTRAINT_TOTALS, UpdateArgs};

use crate::kernel;
use crate::simt::Kernel;
use atom::{Langevin, Leapfrog, Projection};
use motion::MotionArgs;

/// The block of every kernel here that has more than one thread. The number of slots is a multiple of it.
pub const THREADS: u32 = 128;

/// Boltzmann's constant in kJ/mol/K.
pub const BOLTZMANN: f64 = 0.008_314_462_618_153_24;

/// One kJ/mol/nm^3, in bar.
pub const BAR: f64 = 16.605_390_671_738_466;

/// A way to move the atoms.
pub struct Update {
    /// For a GPU and the emulator.
    pub shared: Kernel<UpdateArgs>,
    /// With one thread for each batch of LINCS. It is for the `cpu` device, and has no PTX.
    pub serial: Kernel<UpdateArgs>,
}

macro_rules! update {
    ($name:ident, $mode:ty, virial = $virial:literal, $registers:literal) => {
        Update {
            shared: kernel!(
                $name,
                max_threads = THREADS,
                update::update::<$mode, $virial, THREADS> => UpdateArgs,
                max_registers = $registers
            )
            .starting_early(),
            serial: Kernel::new(stringify!($name), "", THREADS, update::update::<$mode, $virial, 1>),
        }
    };
}

/// By whether it is with friction and noise, and then by whether it sums the constraints' virial.
pub static UPDATE: [[Update; 2]; 2] = [
    [
        update!(md_leapfrog, Leapfrog, virial = false, 80),
        update!(md_leapfrog_virial, Leapfrog, virial = true, 96),
    ],
    [
        update!(md_langevin, Langevin, virial = false, 96),
        update!(md_langevin_virial, Langevin, virial = true, 96),
    ],
];
/// Kicks the atoms and projects their velocities on the constraints, with the virial of that.
pub static PROJECT: Update = update!(md_project, Projection, virial = true, 96);
/// Sums kinetic energy and momentum.
pub static MOTION: Kernel<MotionArgs> =
    kernel!(md_motion, max_threads = THREADS, motion::motion => MotionArgs);
/// Changes velocities and positions as the couplings have decided.
pub static RESCALE: Kernel<RescaleArgs> =
    kernel!(md_rescale, max_threads = THREADS, rescale::rescale => RescaleArgs);
/// Puts velocities and roles into the slots that a search has given the atoms, and lists the movers.
pub static MOVE_IN: Kernel<MoveInArgs> =
    kernel!(md_move_in, max_threads = THREADS, reorder::move_in => MoveInArgs);
/// Copies positions or velocities back into the order of the input.
pub static UNSORT: Kernel<UnsortArgs> =
    kernel!(md_unsort, max_threads = THREADS, reorder::unsort => UnsortArgs);
