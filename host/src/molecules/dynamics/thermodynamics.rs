//! The columns of a run's energies: GROMACS's names, and their values from the sums of a step.

use std::array;

use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN};
use kernels_gpu::molecules::global_state::GlobalState;

use super::Term;
use super::classes::HalfStep;
use super::coupling::Coupling;
use super::stepper::Stepper;
use crate::Result;
use crate::molecules::forces::Potentials;
use crate::molecules::forces::nonbonded::tensor;
use crate::molecules::system::topology::Topology;
use crate::molecules::system::volume_of;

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
    group_names: Vec<String>,
}

/// The sums of a step.
struct Sums<'a> {
    potentials: &'a Potentials,
    constraint_virial: Tensor,
    /// By temperature group: the mean of the two half steps.
    kinetic: Vec<Tensor>,
    /// As the step found it.
    globals: &'a GlobalState,
    /// As the step has left it.
    barostat_state: &'a [f64],
    /// The box that the step has left.
    next_box: &'a Tensor,
}

impl Thermodynamics {
    pub fn new(topology: &Topology, Stepper { field, coupling, .. }: &Stepper) -> Result<Self> {
        let group_names = topology.groups.temperature.names.iter().map(ToString::to_string).collect();
        let mut thermodynamics = Self { terms: Vec::new(), group_names };
        let blank = Sums {
            potentials: &field.blank_potentials(),
            constraint_virial: Tensor::default(),
            kinetic: vec![Tensor::default(); thermodynamics.group_names.len()],
            globals: &field.globals.read()?,
            barostat_state: &vec![0.0; coupling.barostat.as_ref().map_or(0, |barostat| barostat.state.len())],
            next_box: &Tensor::default(),
        };
        let mut terms = Vec::new();
        thermodynamics
            .list(coupling, &blank, &mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        thermodynamics.terms = terms;
        Ok(thermodynamics)
    }

    /// One for each term, of the step that was last measured. `globals` are as it found them.
    pub fn values(
        &self,
        Stepper { updater, coupling, .. }: &Stepper,
        potentials: &Potentials,
        globals: &GlobalState,
        next_box: &Tensor,
    ) -> Result<Vec<f64>> {
        let state =
            coupling.barostat.as_ref().map(|barostat| &barostat.state).filter(|state| !state.is_empty());
        let barostat_state = &state.map_or(Ok(Vec::new()), |state| state.read(state.len()))?;
        let virial = updater.virial.read(6)?;
        let sums = Sums {
            potentials,
            constraint_virial: tensor(|element| virial[element]),
            kinetic: coupling.classes.kinetic_tensors(&[HalfStep::Before, HalfStep::After])?,
            globals,
            barostat_state,
            next_box,
        };
        let mut values = Vec::new();
        self.list(coupling, &sums, &mut |_, _, value| values.push(value));
        Ok(values)
    }

    /// Calls `put` with each term's name, unit and value.
    fn list(&self, coupling: &Coupling, sums: &Sums, put: Put) {
        let Sums { potentials, constraint_virial, kinetic: by_group, globals, barostat_state, next_box } =
            sums;
        let vectors = &globals.box_vectors;
        let groups = coupling.temperature.groups();
        let kinetic = elements(|row, column| by_group.iter().map(|group| group[row][column]).sum());
        let pressure = Pressure::new(potentials, constraint_virial, &kinetic, vectors);
        let total = potentials.total() + trace(&kinetic);

        potentials.energies.iter().for_each(|&(name, energy)| put(name, ENERGY, energy));
        put("Kinetic En.", ENERGY, trace(&kinetic));
        put("Total Energy", ENERGY, total);
        // Langevin's friction and noise are not counted.
        if coupling.temperature.frictions().is_none() {
            let of_box = coupling.barostat.as_ref().and_then(|barostat| {
                let lengths = array::from_fn(|axis| next_box[axis][axis]);
                Some((barostat.definition.inertia.as_ref()?.energy)(
                    barostat_state,
                    &barostat.coupling(),
                    lengths,
                ))
            });
            put("Conserved En.", ENERGY, total + globals.coupling_energy + of_box.unwrap_or(0.0));
        }
        put(
            "Temperature",
            "K",
            temperature(&kinetic, groups.iter().map(|group| group.degrees_of_freedom).sum()),
        );
        pressure.list_scalars(put);
        if let Some(barostat) = &coupling.barostat {
            let volume = volume_of(vectors);
            let mass: f64 = coupling.classes.list.iter().map(|class| class.mass).sum();
            let work = barostat.coupling().reference_pressure.iter().sum::<f64>() / 3.0 * volume / BAR;
            for (axis, name) in ["Box-X", "Box-Y", "Box-Z"].into_iter().enumerate() {
                put(name, "nm", vectors[axis][axis]);
            }
            put("Volume", "nm^3", volume);
            put("Density", "kg/m^3", DENSITY * mass / volume);
            put("pV", ENERGY, work);
            put("Enthalpy", ENERGY, total + work);
        }
        pressure.list_tensors(put);
        let state_terms = coupling.barostat.iter().flat_map(|barostat| barostat.definition.state_terms);
        for (&(name, unit), &value) in state_terms.zip(*barostat_state) {
            put(name, unit, value);
        }
        for ((name, group), kinetic) in self.group_names.iter().zip(groups).zip(by_group) {
            put(&format!("T-{name}"), "K", temperature(kinetic, group.degrees_of_freedom));
        }
    }
}

fn elements(element: impl Fn(usize, usize) -> f64) -> Tensor {
    array::from_fn(|row| array::from_fn(|column| element(row, column)))
}

pub fn trace(tensor: &Tensor) -> f64 {
    tensor[0][0] + tensor[1][1] + tensor[2][2]
}

fn temperature(kinetic: &Tensor, freedom: f64) -> f64 {
    if freedom > 0.0 { 2.0 * trace(kinetic) / (BOLTZMANN * freedom) } else { 0.0 }
}
