//! A box of argon or of water that is ready to run: molecules on a lattice, at a temperature.

use std::array;
use std::f64::consts::FRAC_PI_4;

use kernels_gpu::molecules::dynamics::BOLTZMANN;
use kernels_gpu::vector::{difference, dot, weighted_mean};
use rayon::prelude::*;

use crate::Result;
use crate::formats::tpr::RunInput;
use crate::formats::{Electrostatics, describe_run};
use crate::molecules::forces::nonbonded::samples::{
    ARGON_DENSITY, ARGON_EPSILON, ARGON_SIGMA, WATER_ANGLE, argon_lattice, water_lattice,
};
use crate::random::{NamedStream, Purpose};

/// A cutoff of more than this share of the box would leave no room for the pair list's buffer.
const LONGEST_CUTOFF: f64 = 0.42;

/// Enough to take a water molecule's velocities to those of a rigid body within 1e-6.
const PROJECTIONS: usize = 20;

#[derive(Clone, Copy)]
pub enum Substance {
    /// The density is in atoms to a cube of side sigma.
    Argon {
        density: f64,
    },
    Water(Electrostatics),
}

#[derive(Clone, Copy)]
pub struct Liquid {
    pub substance: Substance,
    /// The lattice has about so many atoms, and at least [`Self::FEWEST_ARGON`] or [`Self::FEWEST_WATER`].
    pub atoms: usize,
    pub temperature: f64,
    pub seed: u32,
}

impl Liquid {
    pub const FEWEST_ARGON: usize = 256;
    pub const FEWEST_WATER: usize = 648;

    pub fn argon(atoms: usize) -> Self {
        Self { substance: Substance::Argon { density: ARGON_DENSITY }, atoms, temperature: 120.0, seed: 0 }
    }

    pub fn water(atoms: usize, electrostatics: Electrostatics) -> Self {
        Self { substance: Substance::Water(electrostatics), atoms, temperature: 300.0, seed: 0 }
    }

    /// The run that [`Self::description`] describes, with its atoms.
    pub fn run_input(&self) -> Result<RunInput> {
        let sides = self.sides();
        let lattice = match self.substance {
            Substance::Argon { density } => argon_lattice(sides, density, 0.0),
            Substance::Water(_) => water_lattice(sides, in_a_sheet),
        };
        let mut input = describe_run(&self.description("", lattice.cell), lattice.cell, lattice.positions)?;
        input.velocities = Some(self.velocities(&input));
        Ok(input)
    }

    /// The TOML text of a run whose atoms are in the file `coordinates`.
    pub fn description(&self, coordinates: &str, box_vectors: [[f64; 3]; 3]) -> String {
        let room = (100.0 * LONGEST_CUTOFF * box_vectors[2][2]).floor() / 100.0;
        let (molecules, cutoff, electrostatics, [dt, tau, compressibility]) = match self.substance {
            Substance::Argon { .. } => {
                let particle = format!(
                    "\"lennard-jones\"\n\n[particle]  # argon\nmass = 39.948\nsigma = {ARGON_SIGMA}\nepsilon = {ARGON_EPSILON}"
                );
                (particle, 0.85125, "", [0.01, 1.0, 1e-4])
            }
            Substance::Water(electrostatics) => {
                let line = match electrostatics {
                    Electrostatics::Pme => "electrostatics = \"pme\"  # or \"reaction-field\"\n",
                    Electrostatics::ReactionField => "electrostatics = \"reaction-field\"  # or \"pme\"\n",
                };
                ("\"spce-water\"".into(), room.min(1.0), line, [0.002, 0.1, 4.5e-5])
            }
        };
        // A string in JSON is one in TOML too.
        let coordinates = serde_json::Value::from(coordinates);
        let Self { temperature, seed, .. } = self;
        format!(
            "# A run for `mote md`, in nm, ps, u, kJ/mol, K and bar.\n\
             coordinates = {coordinates}\nmolecules = {molecules}\n\n\
             [forces]\ncutoff = {cutoff:?}\n{electrostatics}dispersion-correction = true\n\n\
             [run]\nintegrator = \"md\"  # or \"sd\" or \"steep\"\ndt = {dt}\nsteps = 10000\nseed = {seed}\n\n\
             [thermostat]\ntemperature = {temperature:?}\ntau = {tau:?}\n\n\
             # [barostat]\n# pressure = 1.0\n# tau = 5.0\n# compressibility = {compressibility:e}\n\n\
             [output]  # steps between frames\nenergies = 100\nxtc = 500\n"
        )
    }

    /// The cells along each side, as near to a cube and to the number of atoms as can be. The last is shortest.
    fn sides(&self) -> [usize; 3] {
        let (in_a_cell, fewest) = match self.substance {
            Substance::Argon { .. } => (4, Self::FEWEST_ARGON),
            Substance::Water(_) => (3, Self::FEWEST_WATER),
        };
        let atoms = self.atoms.max(fewest);
        let side = (atoms as f64 / in_a_cell as f64).cbrt() as usize;
        let shapes = (0..=3).map(|longer| array::from_fn(|axis| side + usize::from(axis < longer)));
        let miss = |sides: &[usize; 3]| (in_a_cell * sides.iter().product::<usize>()).abs_diff(atoms);
        shapes.min_by_key(miss).expect("four shapes")
    }

    /// Maxwell's, with rigid molecules, no momentum, and exactly the temperature.
    fn velocities(&self, input: &RunInput) -> Vec<[f64; 3]> {
        let masses: Vec<f64> = input.topology.atoms().map(|atom| atom.mass).collect();
        let draw = |(atom, mass): (usize, &f64)| {
            let stream = NamedStream::new(self.seed.into(), Purpose::Velocities, 0, atom as u32);
            let [x, y] = stream.normal_f64(0);
            let [z, _] = stream.normal_f64(1);
            [x, y, z].map(|normal| normal / mass.sqrt())
        };
        let mut velocities: Vec<[f64; 3]> = masses.par_iter().enumerate().map(draw).collect();
        if let Substance::Water(_) = self.substance {
            let molecules = velocities.par_chunks_mut(3).zip(input.positions.par_chunks(3));
            molecules.for_each(|(velocities, positions)| make_rigid(velocities, positions, &masses[..3]));
        }
        let drift = weighted_mean(&masses, &velocities);
        velocities.iter_mut().for_each(|velocity| *velocity = difference(*velocity, drift));
        let twice_kinetic: f64 = masses.iter().zip(&velocities).map(|(mass, &v)| mass * dot(v, v)).sum();
        let freedom = input.parameters.thermostat.groups[0].degrees_of_freedom;
        let scale = (freedom * BOLTZMANN * self.temperature / twice_kinetic).sqrt();
        velocities.as_flattened_mut().iter_mut().for_each(|component| *component *= scale);
        velocities
    }
}

/// Points a molecule's hydrogens at its neighbours along x and y, in directions that alternate from row to row. It
/// then has four hydrogen bonds, and the box next to no dipole. Molecules turned at random would heat it to 1100 K.
fn in_a_sheet([x, y, z]: [f64; 3]) -> [[f64; 3]; 3] {
    let [along_x, along_y] = [y + z, x + z].map(|row| if row % 2.0 == 0.0 { 1.0 } else { -1.0 });
    let (sin, cos) = libm::sincos(FRAC_PI_4 - WATER_ANGLE / 2.0);
    [[0.0; 3], [along_x * cos, along_y * sin, 0.0], [along_x * sin, along_y * cos, 0.0]]
}

/// Takes out the motion along each side of a triangle in turn, by equal and opposite impulses.
fn make_rigid(velocities: &mut [[f64; 3]], positions: &[[f64; 3]], masses: &[f64]) {
    for [a, b] in std::iter::repeat_n([[0, 1], [0, 2], [1, 2]], PROJECTIONS).flatten() {
        let side = difference(positions[a], positions[b]);
        let reduced_mass = masses[a] * masses[b] / (masses[a] + masses[b]);
        let impulse = reduced_mass * dot(difference(velocities[a], velocities[b]), side) / dot(side, side);
        for (atom, sign) in [(a, 1.0), (b, -1.0)] {
            velocities[atom] =
                difference(velocities[atom], side.map(|part| sign * impulse * part / masses[atom]));
        }
    }
}
