//! Steepest descent, with GROMACS's rule for the length of a step.

use std::time::{Duration, Instant};

use kernels_gpu::molecules::dynamics::books::{Alarm, Bath};
use kernels_gpu::vector::dot;

use super::constraints::Effort;
use super::force_field::{ForceField, Potentials, volume_of};
use super::mover::{Move, Mover};
use super::state::State;
use super::thermodynamics::{ENERGY, Pressure, Put};
use super::{Minimum, Observation, Term, Wanted, blow_up, inverse_masses};
use crate::formats::tpr::RunInput;
use crate::molecules::forces::nonbonded::tensor;
use crate::{Device, Error, Result};

/// What the reach is multiplied by after a move that lowered the energy, and after one that did not.
const BOLDER: f64 = 1.2;
const WARIER: f64 = 0.5;

/// A shorter move than this, in nm, is lost in the rounding of the positions.
const LEAST_REACH: f64 = 1e-6;

/// Waters are triangles of LINCS here, since forces must be projected. They need a long series.
const EFFORT: Effort = Effort { order: 16, rounds: 3, settles: false };

/// A state that has been evaluated.
struct Place {
    positions: Vec<[f32; 3]>,
    /// Less what lies along constraints.
    forces: Vec<[f64; 3]>,
    potentials: Potentials,
    pressure: Pressure,
    /// The greatest force, and its atom.
    steepest: (f64, usize),
}

struct Surveyor {
    field: ForceField,
    mover: Mover,
    bath: Bath,
}

pub struct Descent {
    surveyor: Surveyor,
    best: Place,
    /// How far the atom with the greatest force moves next.
    reach: f64,
    tolerance: f64,
    pub step: i64,
    pub terms: Vec<Term>,
}

impl Descent {
    pub fn new(device: &Device, input: &RunInput, deterministic: bool, saved: Option<State>) -> Result<Self> {
        let parameters = &input.parameters;
        let field = ForceField::new(device, input, deterministic)?;
        let classes = vec![0; input.positions.len()];
        let mover = Mover::new(&field, input, inverse_masses(input, |_| 1.0), &classes, EFFORT)?;
        let bath = Bath { vectors: input.box_vectors, growth: [0.0; 3], energy: 0.0 };
        let mut surveyor = Surveyor { field, mover, bath };
        let step = saved.as_ref().map_or(parameters.init_step, |saved| saved.step);
        if let Some(saved) = &saved {
            surveyor.mover.set_positions(&mut surveyor.field, &saved.positions)?;
        } else if !parameters.continuation && surveyor.mover.is_constrained() {
            surveyor.shift(step, 1.0)?;
            blow_up::check(&surveyor.field, &surveyor.mover)?;
        }
        let best = match surveyor.survey(step)? {
            Ok(place) => place,
            Err(atom) => return Err(Error::Invalid(blow_up::infinite_force(&surveyor.field, atom)?)),
        };
        let mut terms = Vec::new();
        best.list(&mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        let reach = saved.map_or(parameters.emstep, |saved| saved.reach);
        Ok(Self { surveyor, best, reach, tolerance: parameters.emtol, step, terms })
    }

    pub fn minimum(&self) -> Minimum {
        let (largest_force, atom) = self.best.steepest;
        let converged = largest_force < self.tolerance || largest_force == 0.0;
        let has_ended = converged || self.reach < LEAST_REACH;
        Minimum { has_ended, converged, potential: self.best.potentials.total(), largest_force, atom }
    }

    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.step < until && !self.minimum().has_ended {
            self.try_a_move()?;
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.step >= until || self.minimum().has_ended)
    }

    fn try_a_move(&mut self) -> Result<()> {
        let surveyor = &mut self.surveyor;
        let best = &self.best;
        surveyor.mover.set_positions(&mut surveyor.field, &best.positions)?;
        surveyor.mover.set_velocities(&mut surveyor.field, &divided(&best.forces, best.steepest.0))?;
        surveyor.shift(self.step, self.reach)?;
        let held = surveyor.mover.books()?.alarms[..Alarm::Turned as usize] == [0; 4];
        let reached = if held { surveyor.survey(self.step)?.ok() } else { None };
        match reached.filter(|place| place.potentials.total() < best.potentials.total()) {
            Some(place) => (self.best, self.reach) = (place, self.reach * BOLDER),
            None => self.reach *= WARIER,
        }
        self.step += 1;
        Ok(())
    }

    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let mut energies = Vec::new();
        if wanted.energies {
            self.best.list(&mut |_, _, value| energies.push(value));
        }
        let observation = Observation {
            step: self.step,
            time: self.step as f64,
            box_vectors: self.surveyor.bath.vectors,
            energies,
            positions: if wanted.positions { self.best.positions.clone() } else { Vec::new() },
            velocities: Vec::new(),
            forces: if wanted.forces { divided(&self.best.forces, 1.0) } else { Vec::new() },
        };
        if self.minimum().has_ended {
            self.step += 1;
        } else {
            self.try_a_move()?;
        }
        Ok(observation)
    }

    pub fn state(&self) -> State {
        let step = self.step;
        let positions = self.best.positions.clone();
        let velocities = vec![[0.0; 3]; positions.len()];
        State {
            step,
            arrays_step: step,
            bath: self.surveyor.bath,
            climate: Default::default(),
            reach: self.reach,
            positions,
            velocities,
        }
    }
}

impl Surveyor {
    fn search(&mut self, step: i64) -> Result<()> {
        self.mover.open_books(step, self.bath)?;
        self.mover.search(&mut self.field, [0.0; 2], None).map(drop)
    }

    /// Moves the atoms by their velocities times `factor`, under the constraints.
    fn shift(&mut self, step: i64, factor: f64) -> Result<()> {
        self.search(step)?;
        self.mover.queue(&self.field, Move::new(0.0, factor, self.field.cutoff))?;
        self.field.place_sites()
    }

    /// Evaluates the present positions, or finds an atom whose force is not finite.
    fn survey(&mut self, step: i64) -> Result<std::result::Result<Place, usize>> {
        self.search(step)?;
        let mut forces = self.field.forces()?;
        if let Some(atom) = forces.iter().position(|force| !force.iter().all(|part| part.is_finite())) {
            return Ok(Err(atom));
        }
        let potentials = self.field.potentials(volume_of(&self.bath.vectors))?;
        let constraint_virial =
            if self.mover.is_constrained() { self.project(&mut forces)? } else { [[0.0; 3]; 3] };
        let sizes = forces.iter().map(|&force| dot(force, force).sqrt());
        Ok(Ok(Place {
            positions: self.mover.positions(&mut self.field)?,
            steepest: sizes.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default(),
            pressure: Pressure::new(&potentials, &constraint_virial, &[[0.0; 3]; 3], &self.bath.vectors),
            forces,
            potentials,
        }))
    }

    /// Takes from the forces what lies along constraints, and returns the virial of what that takes.
    fn project(&mut self, forces: &mut [[f64; 3]]) -> Result<[[f64; 3]; 3]> {
        // At unit masses forces project as velocities do. In this unit none is too large for `f32` to square.
        let largest = forces.as_flattened().iter().fold(1.0, |most, part| part.abs().max(most));
        let unit = largest.log2().ceil().exp2();
        self.mover.set_velocities(&mut self.field, &divided(forces, unit))?;
        let projection =
            Move { projects: true, measures: true, ..Move::new(0.0, 1.0, f64::INFINITY).in_place() };
        self.mover.queue(&self.field, projection)?;
        blow_up::check(&self.field, &self.mover)?;
        for (force, projected) in forces.iter_mut().zip(self.mover.velocities(&self.field)?) {
            *force = projected.map(|part| unit * f64::from(part));
        }
        let virial = self.mover.virial.read(6)?;
        Ok(tensor(|element| unit * virial[element]))
    }
}

impl Place {
    /// Calls `put` with each term's name, unit and value.
    fn list(&self, put: Put) {
        self.potentials.energies.iter().for_each(|&(name, energy)| put(name, ENERGY, energy));
        self.pressure.list_scalars(put);
        self.pressure.list_tensors(put);
    }
}

fn divided(forces: &[[f64; 3]], unit: f64) -> Vec<[f32; 3]> {
    forces.iter().map(|force| force.map(|part| (part / unit) as f32)).collect()
}
