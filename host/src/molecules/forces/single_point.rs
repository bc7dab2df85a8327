//! Energies and forces of one state, and what to say of a force that is not finite.

use kernels_gpu::molecules::global_state::{Clock, GlobalState, Matrix};

use super::{ForceField, Potentials};
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::system::{MolecularSystem, volume_of};
use crate::{Device, Error, Result};

/// Every term of the force field, and the force on each atom. That on a virtual site has gone to its atoms.
pub fn single_point(
    device: &Device,
    system: &MolecularSystem,
    deterministic: bool,
) -> Result<(Potentials, Vec<[f64; 3]>)> {
    let mut field = ForceField::new(device, system, deterministic, Vec::new())?;
    field.search(ListBuffers::default())?;
    field.evaluate(0, volume_of(&system.box_vectors))
}

impl ForceField {
    /// The potentials and the forces of other coordinates. Virtual sites stay as they are given, unless it `places_sites`.
    pub fn evaluate_at(
        &mut self,
        step: i64,
        time: f64,
        box_vectors: Matrix,
        positions: &[[f32; 3]],
        places_sites: bool,
    ) -> Result<(Potentials, Vec<[f64; 3]>)> {
        let earlier = self.globals.read()?;
        self.replace_box(box_vectors, positions, earlier.box_vectors)?;
        let clock = Clock { start: time, time_step: 0.0 };
        self.globals.restart(step, GlobalState { box_vectors, clock, ..earlier })?;
        let charges = self.nonbonded.charges();
        let points =
            Vec::from_iter(positions.iter().zip(charges).map(|(&[x, y, z], &charge)| [x, y, z, charge]));
        self.nonbonded.points().write(0, &points)?;
        self.search(ListBuffers::default())?;
        if places_sites {
            self.place_sites()?;
            self.nonbonded.unsort_points()?;
            self.search(ListBuffers::default())?;
        }
        self.evaluate(0, volume_of(&box_vectors))
    }

    /// The potentials and the forces of the step of that age, in a box of this volume.
    pub fn evaluate(&mut self, age: u32, volume: f64) -> Result<(Potentials, Vec<[f64; 3]>)> {
        let forces = self.forces(age)?;
        if let Some(atom) = forces.iter().position(|force| !force.iter().all(|part| part.is_finite())) {
            return Err(self.infinite_force(atom)?);
        }
        Ok((self.potentials(volume)?, forces))
    }

    /// The error for an atom whose force is not finite.
    pub fn infinite_force(&self, atom: usize) -> Result<Error> {
        self.nonbonded.unsort_points()?;
        let (neighbour, _) = self.nearest_neighbour(atom)?;
        let name = self.names.of(atom);
        Ok(Error::Invalid(format!(
            "the force on {name} is not finite{neighbour}: move atoms that overlap apart{}",
            self.limits()
        )))
    }

    /// A clause that names the nearest atom that one interacts with, and their distance.
    pub fn nearest_neighbour(&self, atom: usize) -> Result<(String, f64)> {
        Ok(self.nonbonded.nearest_partner(atom)?.map_or(
            (String::new(), f64::INFINITY),
            |(other, distance)| {
                (format!(", and {} is {distance:.3} nm away", self.names.of(other)), distance)
            },
        ))
    }
}
