//! The columns of a run's energies: GROMACS's names, and their values from the sums of a step.

use std::array;

use kernels_gpu::molecules::dynamics::books::Bath;
use kernels_gpu::molecules::dynamics::couple::duty;
use kernels_gpu::molecules::dynamics::motion::SUMS;
use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN};

use super::Term;
use super::force_field::{Potentials, volume_of};
use super::stepper::Stepper;
use crate::Result;
use crate::formats::tpr::{PressureCoupling, RunInput};
use crate::molecules::forces::nonbonded::tensor;

pub const ENERGY: &str = "kJ/mol";

/// One u/nm^3, in kg/m^3.
const DENSITY: f64 = 1.660_539_066_6;

type Tensor = [[f64; 3]; 3];

/// Takes a term's name, unit and value.
pub type Put<'a> = &'a mut dyn FnMut(&str, &'static str, f64);

/// The virial and the pressure of a state.
pub struct Pressure {
    virial: Tensor,
    tensor: Tensor,
    /// The dispersion correction's part.
    dispersion: Option<f64>,
    /// The box's length along z.
    height: f64,
}

impl Pressure {
    pub fn new(
        potentials: &Potentials,
        constraint_virial: &Tensor,
        kinetic: &Tensor,
        vectors: &Tensor,
    ) -> Self {
        let volume = volume_of(vectors);
        let virial = elements(|row, column| potentials.virial[row][column] + constraint_virial[row][column]);
        let tensor =
            elements(|row, column| 2.0 * BAR * (kinetic[row][column] - virial[row][column]) / volume);
        Self { virial, tensor, dispersion: potentials.dispersion_pressure, height: vectors[2][2] }
    }

    pub fn list_scalars(&self, put: Put) {
        if let Some(pressure) = self.dispersion {
            put("Pres. DC", "bar", pressure);
        }
        put("Pressure", "bar", trace(&self.tensor) / 3.0);
    }

    pub fn list_tensors(&self, put: Put) {
        for (prefix, unit, tensor) in [("Vir", ENERGY, self.virial), ("Pres", "bar", self.tensor)] {
            for (row, first) in tensor.into_iter().zip(["X", "Y", "Z"]) {
                for (value, second) in row.into_iter().zip(["X", "Y", "Z"]) {
                    put(&format!("{prefix}-{first}{second}"), unit, value);
                }
            }
        }
        let lateral = 0.5 * (self.tensor[0][0] + self.tensor[1][1]);
        put("#Surf*SurfTen", "bar nm", (self.tensor[2][2] - lateral) * self.height);
    }
}

pub struct Thermodynamics {
    pub terms: Vec<Term>,
    /// Each temperature group's name and degrees of freedom.
    groups: Vec<(String, f64)>,
    mass: f64,
    /// Langevin's friction and noise are not counted.
    conserves: bool,
    /// The pressure that a barostat holds.
    held_pressure: Option<f64>,
    /// Under Parrinello-Rahman the box has a velocity, which `grompp -e` takes from the energies.
    box_swings: bool,
}

/// The sums of a step.
struct Sums<'a> {
    potentials: &'a Potentials,
    constraint_virial: Tensor,
    /// By temperature group: the mean of the two half steps.
    kinetic: Vec<Tensor>,
    bath: &'a Bath,
}

impl Thermodynamics {
    pub fn new(input: &RunInput, Stepper { field, coupling, .. }: &Stepper) -> Self {
        let groups = input.topology.groups.temperature.names.iter().zip(&input.parameters.thermostat.groups);
        let mut thermodynamics = Self {
            terms: Vec::new(),
            groups: groups.map(|(name, group)| (name.to_string(), group.degrees_of_freedom)).collect(),
            mass: coupling.classes.iter().map(|class| class.mass).sum(),
            box_swings: input.parameters.barostat.pcoupl == PressureCoupling::ParrinelloRahman,
            conserves: coupling.frictions().is_none(),
            held_pressure: coupling
                .has(duty::BAROSTAT)
                .then(|| trace(&input.parameters.barostat.ref_p) / 3.0),
        };
        let zero = [[0.0; 3]; 3];
        let sums = Sums {
            potentials: &field.blank_potentials(),
            constraint_virial: zero,
            kinetic: vec![zero; thermodynamics.groups.len()],
            bath: &Bath { vectors: input.box_vectors, growth: [0.0; 3], energy: 0.0 },
        };
        let mut terms = Vec::new();
        thermodynamics.list(&sums, &mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        thermodynamics.terms = terms;
        thermodynamics
    }

    /// One for each term, of the step that was last measured. `bath` is as that step found it.
    pub fn values(
        &self,
        Stepper { mover, coupling, .. }: &Stepper,
        potentials: &Potentials,
        bath: &Bath,
    ) -> Result<Vec<f64>> {
        let motion = coupling.sums()?;
        let virial = mover.virial.read(6)?;
        let of_group = |group: usize| {
            let rows = motion.chunks(SUMS).zip(coupling.classes.iter().cycle());
            let rows = rows.filter(move |(_, class)| class.thermal_group as usize == group);
            tensor(|element| rows.clone().map(|(row, _)| 0.5 * row[element]).sum())
        };
        let kinetic = (0..self.groups.len()).map(of_group).collect();
        let sums = Sums { potentials, constraint_virial: tensor(|element| virial[element]), kinetic, bath };
        let mut values = Vec::new();
        self.list(&sums, &mut |_, _, value| values.push(value));
        Ok(values)
    }

    /// Calls `put` with each term's name, unit and value.
    fn list(&self, sums: &Sums, put: Put) {
        let Sums { potentials, constraint_virial, kinetic: by_group, bath } = sums;
        let volume = volume_of(&bath.vectors);
        let kinetic = elements(|row, column| by_group.iter().map(|group| group[row][column]).sum());
        let pressure = Pressure::new(potentials, constraint_virial, &kinetic, &bath.vectors);
        let total = potentials.total() + trace(&kinetic);

        potentials.energies.iter().for_each(|&(name, energy)| put(name, ENERGY, energy));
        put("Kinetic En.", ENERGY, trace(&kinetic));
        put("Total Energy", ENERGY, total);
        if self.conserves {
            put("Conserved En.", ENERGY, total + bath.energy);
        }
        put("Temperature", "K", temperature(&kinetic, self.groups.iter().map(|group| group.1).sum()));
        pressure.list_scalars(put);
        if let Some(held) = self.held_pressure {
            for (axis, name) in ["Box-X", "Box-Y", "Box-Z"].into_iter().enumerate() {
                put(name, "nm", bath.vectors[axis][axis]);
            }
            put("Volume", "nm^3", volume);
            put("Density", "kg/m^3", DENSITY * self.mass / volume);
            put("pV", ENERGY, held * volume / BAR);
            put("Enthalpy", ENERGY, total + held * volume / BAR);
        }
        pressure.list_tensors(put);
        for (name, rate) in ["Box-Vel-XX", "Box-Vel-YY", "Box-Vel-ZZ"]
            .into_iter()
            .zip(bath.growth)
            .filter(|_| self.box_swings)
        {
            put(name, "nm/ps", rate);
        }
        for ((name, freedom), kinetic) in self.groups.iter().zip(by_group) {
            put(&format!("T-{name}"), "K", temperature(kinetic, *freedom));
        }
    }
}

fn elements(element: impl Fn(usize, usize) -> f64) -> Tensor {
    array::from_fn(|row| array::from_fn(|column| element(row, column)))
}

fn trace(tensor: &Tensor) -> f64 {
    tensor[0][0] + tensor[1][1] + tensor[2][2]
}

fn temperature(kinetic: &Tensor, freedom: f64) -> f64 {
    if freedom > 0.0 { 2.0 * trace(kinetic) / (BOLTZMANN * freedom) } else { 0.0 }
}
