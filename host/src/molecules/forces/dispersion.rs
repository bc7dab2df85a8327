//! What the cutoff and the modifier take from the Lennard-Jones energy and virial of a uniform fluid.

use std::f64::consts::PI;

use kernels_gpu::molecules::dynamics::BAR;

use super::power::Power;
use super::term::{Energies, EnergyKind, ForceStep, ForceTerm, Launches, Registration, VirialShare};
use crate::Result;
use crate::molecules::system::topology::{Atom, PairTable, Topology};
use crate::molecules::system::{DispersionOptions, MolecularSystem};

/// Intervals of Simpson's rule over the switching region.
const INTERVALS: u32 = 512;

pub const TERM: Registration = Registration {
    feature: None,
    new: |setup| Ok(DispersionCorrection::of(setup.system).map(|term| Box::new(term) as _)),
};

/// GROMACS's `Disper. corr.`, for any volume V.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DispersionCorrection {
    /// The energy is this, plus `energy_times_volume / V`.
    pub energy: f64,
    /// See `energy`.
    pub energy_times_volume: f64,
    /// Each diagonal element of the virial gains this over V.
    pub virial_times_volume: f64,
}

impl DispersionCorrection {
    /// The correction that a system asks for, if any.
    pub fn of(system: &MolecularSystem) -> Option<Self> {
        Self::of_state(system, 0)
    }

    /// The correction of state A, which is 0, or of state B.
    pub(super) fn of_state(system: &MolecularSystem, state: usize) -> Option<Self> {
        let DispersionOptions { with_repulsion, with_pressure } = system.dispersion?;
        let topology = system.topology;
        let powers = if with_repulsion { 2 } else { 1 };
        let PairTable::LennardJones { c6, c12 } = &topology.force_field.pair_table else { return None };
        let mut c6 = c6.clone();
        if let Some(mesh) = system.pairs.dispersion_mesh {
            c6.iter_mut().zip(mesh.table(&topology.force_field)).for_each(|(c6, on_mesh)| *c6 -= on_mesh);
        }
        let atoms = system.positions.len() as f64;
        let mut correction = Self::default();
        for (n, sign, table) in [(6, -1.0, &c6), (12, 1.0, c12)].into_iter().take(powers) {
            let power = Power::new(n, &system.pairs);
            let strength = 0.5 * atoms * sign * pair_mean(topology, state, table);
            let tail = 4.0 * PI * power.cutoff.powi(3 - n) / f64::from(n - 3);
            let everywhere = tail + removed_inside(&power);
            if power.jumps() {
                correction.energy_times_volume += strength * atoms * tail;
            } else {
                correction.energy_times_volume += strength * atoms * everywhere;
                // The integral counts each atom as a neighbour of itself.
                correction.energy -= strength * power.removed(power.start);
            }
            if with_pressure {
                // The integral of the missing force, by parts. A jump exerts no force, so it is as a shift.
                correction.virial_times_volume -= 0.5 * strength * atoms * everywhere;
            }
        }
        Some(correction)
    }

    /// GROMACS's `Pres. DC`, in bar.
    pub fn pressure(&self, volume: f64) -> f64 {
        0.0 - 2.0 * BAR * self.virial_times_volume / (volume * volume)
    }
}

impl ForceTerm for DispersionCorrection {
    fn name(&self) -> &'static str {
        "dispersion"
    }

    fn launches(&self) -> Launches {
        Launches::None
    }

    fn virial(&self) -> VirialShare {
        VirialShare::TimesVolume(self.virial_times_volume)
    }

    /// A uniform fluid pulls on no atom.
    unsafe fn add_forces(&mut self, _: &mut ForceStep) -> Result<()> {
        Ok(())
    }

    fn report(&self, _: &[f64], volume: f64, energies: &mut Energies) {
        energies.add(
            EnergyKind::VanDerWaals,
            "Disper. corr.",
            self.energy + self.energy_times_volume / volume,
        );
        energies.dispersion_pressure = Some(self.pressure(volume));
    }
}

/// The integral of what the modifier removes, over the sphere of the cutoff.
fn removed_inside(power: &Power) -> f64 {
    let step = (power.cutoff - power.start) / f64::from(INTERVALS);
    let shell = |r: f64| r * r * power.removed(r);
    let simpson = |r: f64| (shell(r) + 4.0 * shell(r + 0.5 * step) + shell(r + step)) * step / 6.0;
    let switched: f64 = (0..INTERVALS).map(|index| simpson(power.start + f64::from(index) * step)).sum();
    4.0 * PI * (switched + shell(power.start) * power.start / 3.0)
}

/// The mean of a table over the pairs of atoms that are not excluded.
fn pair_mean(topology: &Topology, state: usize, table: &[f64]) -> f64 {
    let type_of = |atom: &Atom| atom.states()[state].type_index as usize;
    let types = topology.force_field.atom_type_count;
    let mut counts = vec![0.0; types];
    let mut sum = 0.0;
    let mut pairs = 0.0;
    for block in &topology.blocks {
        let molecule = &topology.molecule_types[block.molecule_type];
        let copies = block.count as f64;
        molecule.atoms.iter().for_each(|atom| counts[type_of(atom)] += copies);
        for pair in &molecule.exclusions {
            let [a, b] = pair.map(|atom| type_of(&molecule.atoms[atom as usize]));
            sum -= copies * table[a * types + b];
            pairs -= copies;
        }
    }
    for (a, b) in (0..types).flat_map(|a| (a..types).map(move |b| (a, b))) {
        let count = if a == b { 0.5 * counts[a] * (counts[a] - 1.0) } else { counts[a] * counts[b] };
        sum += count * table[a * types + b];
        pairs += count;
    }
    if pairs > 0.0 { sum / pairs } else { 0.0 }
}
