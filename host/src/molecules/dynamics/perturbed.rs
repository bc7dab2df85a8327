//! The masses and the constraints that depend on lambda.

use std::collections::HashMap;

use kernels_gpu::molecules::dynamics::frozen::IMMOBILE;
use kernels_gpu::molecules::dynamics::perturbed::{
    FOLLOW, FollowArgs, KINETIC_SLOPE, PerturbedConstraint, PerturbedMass, SlopeArgs,
};
use kernels_gpu::molecules::dynamics::{Atoms, THREADS};

use super::classes::HalfStep;
use super::constraints::Constraints;
use super::description::{Method, RunDescription};
use crate::Result;
use crate::device::{Buffer, Shape, Tallies};
use crate::molecules::forces::ForceField;
use crate::molecules::system::topology::{InteractionKind, Topology};

pub struct Perturbed {
    masses: Buffer<PerturbedMass>,
    constraints: Buffer<PerturbedConstraint>,
    ends: Buffer<[f32; 4]>,
    tallies: Tallies,
    /// By [`HalfStep`]: the derivative of the kinetic energy.
    slopes: Buffer<f64>,
    /// What all atoms' mass gains from state A to state B.
    pub mass_gain: f64,
}

/// By pair of atoms: the lengths of a constraint whose two states differ.
fn perturbed_lengths(topology: &Topology) -> HashMap<[u32; 2], [f32; 2]> {
    let mut lengths = HashMap::new();
    for (first, list) in topology.all_lists() {
        if matches!(list.kind(), InteractionKind::Constraint | InteractionKind::UnconnectedConstraint) {
            for (set, atoms) in list.iter() {
                let values = &topology.force_field.types[set].values;
                if values[0] != values[1] {
                    lengths
                        .insert([first + atoms[0], first + atoms[1]], [values[0] as f32, values[1] as f32]);
                }
            }
        }
    }
    lengths
}

impl Perturbed {
    /// `None` if the run has neither. It gives `constraints` the derivatives of their lengths.
    pub fn new(
        field: &ForceField,
        run: &RunDescription,
        inverse_masses: &[f32],
        constraints: &mut Constraints,
    ) -> Result<Option<Self>> {
        if run.system.alchemy.is_none() {
            return Ok(None);
        }
        let device = &field.device;
        let topology = run.system.topology;
        let has_masses = matches!(run.method, Method::Dynamics(_));
        let by_atom = Vec::from_iter(topology.atoms().zip(inverse_masses).map(|(atom, &inverse)| {
            let moves = has_masses && inverse > 0.0 && inverse != IMMOBILE;
            if moves { atom.states().map(|state| state.mass as f32) } else { [inverse.recip(); 2] }
        }));
        let changing = (0..).zip(&by_atom).filter(|(_, [a, b])| a != b);
        let masses =
            Vec::from_iter(changing.map(|(atom, &masses)| PerturbedMass { masses, atom, padding: 0 }));
        let lengths = perturbed_lengths(topology);
        let mut perturbed = Vec::new();
        let mut ends = Vec::new();
        let mut slopes = Vec::new();
        for (number, (atoms, constraint)) in (0..).zip(constraints.coupled()?) {
            let lengths @ [from, to] = lengths.get(&atoms).copied().unwrap_or([constraint.length; 2]);
            let [[a, b], [c, d]] = atoms.map(|atom| by_atom[atom as usize]);
            slopes.push(to - from);
            if from != to || a != b || c != d {
                let share =
                    constraint.mass * atoms.iter().map(|&atom| inverse_masses[atom as usize]).sum::<f32>();
                perturbed.push(PerturbedConstraint { lengths, number, share });
                ends.push([a, b, c, d]);
            }
        }
        if !lengths.is_empty() {
            constraints.length_slopes = device.upload(&slopes)?;
        }
        if masses.is_empty() && perturbed.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            mass_gain: masses.iter().map(|each| f64::from(each.masses[1] - each.masses[0])).sum(),
            tallies: Tallies::new(device, masses.len(), THREADS, 1, 1)?,
            masses: device.upload(&masses)?,
            constraints: device.upload(&perturbed)?,
            ends: device.upload(&ends)?,
            slopes: device.upload(&[0.0; 2])?,
        }))
    }

    /// Queues the change to the lambdas of the step of that age. `atoms` and `constraints` must be this system's.
    pub fn follow(
        &self,
        field: &ForceField,
        atoms: Atoms,
        constraints: &Constraints,
        age: u32,
        steps_ahead: i32,
    ) -> Result<()> {
        let args = FollowArgs {
            context: field.globals.context(age),
            path: field.globals.path_spans(),
            atoms,
            masses: self.masses.span(),
            constraints: constraints.lincs(false).constraints,
            perturbed: self.constraints.span(),
            ends: self.ends.span(),
            steps_ahead: steps_ahead.into(),
        };
        let shape = Shape::covering(self.masses.len().max(self.constraints.len()) as u32, THREADS);
        // SAFETY: a thread writes its own atom and its own constraint.
        unsafe { field.device.launch(&FOLLOW, shape, args) }
    }

    /// Queues the derivative of the kinetic energy, at the velocities as they are. `atoms` must be this system's.
    pub fn measure(&mut self, field: &ForceField, atoms: Atoms, half: HalfStep) -> Result<()> {
        if self.masses.is_empty() {
            return Ok(());
        }
        let args = SlopeArgs { atoms, masses: self.masses.span(), tallies: self.tallies.rows.span() };
        // SAFETY: each warp has its tally.
        unsafe { field.device.launch(&KINETIC_SLOPE, self.tallies.shape, args) }?;
        field.device.sum_rows(&self.tallies.rows, &mut self.slopes, half as usize..half as usize + 1)
    }

    /// Waits for the device, and returns the mean of that over two half steps.
    pub fn kinetic_slope(&self, halves: [HalfStep; 2]) -> Result<f64> {
        let slopes = self.slopes.read(2)?;
        Ok(halves.into_iter().map(|half| 0.5 * slopes[half as usize]).sum())
    }
}
