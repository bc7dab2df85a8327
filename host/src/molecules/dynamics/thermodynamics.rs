//! The columns of a run's energies: GROMACS's names, and their values from the sums of a step.

use std::array;

use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::dynamics::{BAR, BOLTZMANN, CONSTRAINT_TOTALS};
use kernels_gpu::molecules::global_state::GlobalState;
use kernels_gpu::molecules::virial::VIRIALS;

use super::Term;
use super::coupling::Coupling;
use super::pressure::Barostat;
use super::stepper::Stepper;
use crate::Result;
use crate::molecules::forces::nonbonded::tensor;
use crate::molecules::forces::{ENERGY, Potentials, Put};
use crate::molecules::system::{MolecularSystem, volume_of};

/// One u/nm^3, in kg/m^3.
const DENSITY: f64 = 1.660_539_066_6;

type Tensor = [[f64; 3]; 3];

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
    /// The lambda that the classes have their masses at, and what those gain from state A to state B.
    first_mass_lambda: f64,
    mass_gain: f64,
}

/// How things stood when a step's velocities were taken.
pub struct Found {
    pub globals: GlobalState,
    pub time: f64,
    /// The thermostat's states that have a part in the energies.
    pub thermostat_states: Vec<f64>,
}

/// The sums of a step.
struct Sums<'a> {
    potentials: &'a Potentials,
    constraint_virial: Tensor,
    /// By temperature group: the mean of the two half steps.
    kinetic: Vec<Tensor>,
    found: &'a Found,
    /// The thermostat's, once it has acted on the step's move.
    frictions: &'a [f64],
    /// As the step has left it.
    barostat_state: &'a [f64],
    /// The box that the step has left.
    next_box: &'a Tensor,
}

impl Thermodynamics {
    pub fn new(system: &MolecularSystem, Stepper { field, updater, coupling, .. }: &Stepper) -> Result<Self> {
        let group_names = system.topology.groups.temperature.names.iter().map(ToString::to_string).collect();
        let mut thermodynamics = Self {
            terms: Vec::new(),
            group_names,
            first_mass_lambda: system
                .alchemy
                .as_ref()
                .map_or(0.0, |alchemy| alchemy.path.at_step(system.first_step)[Component::Mass as usize]),
            mass_gain: updater.perturbed.as_ref().map_or(0.0, |perturbed| perturbed.mass_gain),
        };
        let blank = Sums {
            potentials: &field.blank_potentials(),
            constraint_virial: Tensor::default(),
            kinetic: vec![Tensor::default(); thermodynamics.group_names.len()],
            found: &Found {
                globals: field.globals.read()?,
                time: 0.0,
                thermostat_states: coupling.temperature.reported_states()?,
            },
            frictions: &coupling.temperature.reported_states()?,
            barostat_state: &vec![0.0; coupling.barostat.as_ref().map_or(0, |barostat| barostat.state.len())],
            next_box: &Tensor::default(),
        };
        let mut terms = Vec::new();
        thermodynamics
            .list(coupling, &blank, &mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        thermodynamics.terms = terms;
        Ok(thermodynamics)
    }

    /// One for each term, of the step that was last measured. It completes the derivatives by lambda in `potentials`.
    pub fn values(
        &self,
        Stepper { updater, coupling, .. }: &Stepper,
        potentials: &mut Potentials,
        found: &Found,
        next_box: &Tensor,
    ) -> Result<Vec<f64>> {
        let state =
            coupling.barostat.as_ref().map(|barostat| &barostat.state).filter(|state| !state.is_empty());
        let barostat_state = &state.map_or(Ok(Vec::new()), |state| state.read(state.len()))?;
        let virial = updater.virial.read(CONSTRAINT_TOTALS)?;
        if let Some((report, perturbed)) = potentials.free_energy.as_mut().zip(updater.perturbed.as_ref()) {
            report.add_linear(Component::Bonded, virial[VIRIALS]);
            report.add_linear(Component::Mass, perturbed.kinetic_slope(coupling.halves())?);
        }
        let sums = Sums {
            potentials,
            constraint_virial: tensor(|element| virial[element]),
            kinetic: coupling.classes.kinetic_tensors(&coupling.halves())?,
            found,
            frictions: &if coupling.is_at_whole_steps {
                coupling.temperature.reported_states()?
            } else {
                found.thermostat_states.clone()
            },
            barostat_state,
            next_box,
        };
        let mut values = Vec::new();
        self.list(coupling, &sums, &mut |_, _, value| values.push(value));
        Ok(values)
    }

    /// Calls `put` with each term's name, unit and value.
    fn list(&self, coupling: &Coupling, sums: &Sums, put: Put) {
        let Sums {
            potentials,
            constraint_virial,
            kinetic: by_group,
            found,
            frictions,
            barostat_state,
            next_box,
        } = sums;
        let Found { globals, time, thermostat_states } = found;
        let vectors = &globals.box_vectors;
        let groups = coupling.temperature.groups();
        let kinetic = elements(|row, column| by_group.iter().map(|group| group[row][column]).sum());
        let pressure = Pressure::new(potentials, constraint_virial, &kinetic, vectors);
        let total = potentials.total() + trace(&kinetic);

        potentials.list_energies(put);
        put("Kinetic En.", ENERGY, trace(&kinetic));
        put("Total Energy", ENERGY, total);
        // Langevin's friction and noise are not counted, and neither is the work of a shear stress on a box with inertia.
        let is_stressed =
            |barostat: &Barostat| barostat.definition.inertia.is_some() && barostat.has_shear_stress();
        if coupling.temperature.frictions().is_none() && !coupling.barostat.as_ref().is_some_and(is_stressed)
        {
            let of_box = coupling.barostat.as_ref().and_then(|barostat| {
                let lengths = array::from_fn(|axis| next_box[axis][axis]);
                Some((barostat.definition.inertia.as_ref()?.energy)(
                    barostat_state,
                    &barostat.coupling(),
                    lengths,
                ))
            });
            let of_thermostat = coupling.temperature.own_energy(thermostat_states, *time);
            put(
                "Conserved En.",
                ENERGY,
                total + (globals.coupling_energy + of_thermostat) + of_box.unwrap_or(0.0),
            );
        }
        put(
            "Temperature",
            "K",
            temperature(&kinetic, groups.iter().map(|group| group.degrees_of_freedom).sum()),
        );
        pressure.list_scalars(put);
        potentials.list_slopes(put);
        if let Some(barostat) = &coupling.barostat {
            let lambda = potentials
                .free_energy
                .as_ref()
                .map_or(0.0, |report| report.lambdas[Component::Mass as usize]);
            let gained = (lambda - self.first_mass_lambda) * self.mass_gain;
            list_box(
                barostat,
                vectors,
                coupling.classes.list.iter().map(|class| class.mass).sum::<f64>() + gained,
                total,
                put,
            );
        }
        pressure.list_tensors(put);
        if let Some(barostat) = &coupling.barostat {
            let terms = barostat.definition.state_terms.iter().take(if barostat.shears() { 6 } else { 3 });
            terms.zip(*barostat_state).for_each(|(&(name, unit), &value)| put(name, unit, value));
        }
        potentials.list_observables(put);
        for ((name, group), kinetic) in self.group_names.iter().zip(groups).zip(by_group) {
            put(&format!("T-{name}"), "K", temperature(kinetic, group.degrees_of_freedom));
        }
        if let Some(thermostat) =
            coupling.temperature.thermostat().filter(|thermostat| thermostat.reported_links > 0)
        {
            for (name, state) in self.group_names.iter().zip(frictions.chunks(frictions.len() / groups.len()))
            {
                for (link, friction) in state.chunks(2).take(thermostat.reported_links).enumerate() {
                    let label =
                        if thermostat.definition.is_split { format!("{link}-{name}") } else { name.clone() };
                    put(&format!("Xi-{label}"), "1/ps", friction[0]);
                    put(&format!("vXi-{label}"), "1/ps", friction[1]);
                }
            }
        }
    }
}

/// The terms of a box that holds this `mass` and `total` energy.
fn list_box(barostat: &Barostat, vectors: &Tensor, mass: f64, total: f64, put: Put) {
    let [a, b, c] = vectors;
    let names: &[&str] = match barostat.shears() {
        true => &["Box-XX", "Box-YY", "Box-ZZ", "Box-YX", "Box-ZX", "Box-ZY"],
        false => &["Box-X", "Box-Y", "Box-Z"],
    };
    names.iter().zip([a[0], b[1], c[2], b[0], c[0], c[1]]).for_each(|(name, value)| put(name, "nm", value));
    let volume = volume_of(vectors);
    put("Volume", "nm^3", volume);
    put("Density", "kg/m^3", DENSITY * mass / volume);
    // Under a shear stress the work depends on the way that the box has taken.
    if !barostat.has_shear_stress() {
        let work = barostat.coupling().reference_pressure.iter().sum::<f64>() / 3.0 * volume / BAR;
        put("pV", ENERGY, work);
        put("Enthalpy", ENERGY, total + work);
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
