//! Weak coupling (Berendsen et al. 1984). It does not give a canonical ensemble, and is meant for equilibration.
//!
//! As in GROMACS, the factor that one step's kinetic energy gives is applied within the next step, after that has
//! reported the velocities that it found.

use bytemuck::{Pod, Zeroable};

use super::couple::{CoupleArgs, couple};
use super::{BeforeUpdateArgs, Definition, Effect, Reading, Thermostat};
use crate::kernel;
use crate::molecules::dynamics::{BOLTZMANN, THREADS};
use crate::records::Records;
use crate::simt::{Kernel, global_index, sqrt_f64};

pub(super) static DEFINITION: Definition = Definition {
    couple: kernel!(md_berendsen, max_threads = 1, couple::<Berendsen> => CoupleArgs),
    initial_state: &[1.0],
    before_update: Some(SCALE),
    own_energy: None,
    is_split: false,
};

/// Multiplies the velocities by each group's state.
pub(super) const SCALE: Kernel<BeforeUpdateArgs> =
    kernel!(md_berendsen_scale, max_threads = THREADS, scale => BeforeUpdateArgs);

/// The most that one coupling may change the velocities by, in either direction.
const MAX_LAMBDA: f64 = 1.25;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Berendsen {
    /// What the next step multiplies the group's velocities by.
    lambda: f64,
}

impl Thermostat for Berendsen {
    #[inline(always)]
    fn couple(&mut self, Reading { group, target, interval, kinetic, .. }: Reading) -> Effect {
        self.lambda = 1.0;
        if group.time_constant > 0.0 && group.degrees_of_freedom > 0.0 && kinetic > 0.0 {
            let temperature = 2.0 * kinetic / (BOLTZMANN * group.degrees_of_freedom);
            let squared = 1.0 + interval / group.time_constant * (target / temperature - 1.0);
            self.lambda = sqrt_f64(squared.max(0.0)).clamp(1.0 / MAX_LAMBDA, MAX_LAMBDA);
        }
        Effect { factor: 1.0, later_gain: (self.lambda * self.lambda - 1.0) * kinetic, lambda: self.lambda }
    }
}

#[inline(always)]
fn scale(BeforeUpdateArgs { context, atoms, classes, states, .. }: BeforeUpdateArgs) {
    let slot = global_index();
    let [x, y, z, inverse_mass] = atoms.velocities.get(slot);
    if inverse_mass > 0.0 && !context.has_failed() {
        let group = classes.get(atoms.roles.get(slot).class).temperature_group;
        let lambda = Records::<Berendsen>::new(states).get(group).lambda as f32;
        atoms.velocities.set(slot, [lambda * x, lambda * y, lambda * z, inverse_mass]);
    }
}
