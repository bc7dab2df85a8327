//! The state of a run, from mote's sections to GROMACS's entries and back.

use std::array;

use kernels_gpu::molecules::dynamics::barostats::Measurement;
use kernels_gpu::molecules::dynamics::thermostats::nose_hoover::{Friction, NoseHoover};
use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::pull::Centre;

use crate::Result;
use crate::formats::Sections;
use crate::formats::cpt::{Cpt, Entry, Modular};
use crate::formats::tpr::{
    Integrator, PressureCoupling, PressureCouplingType, RunInput, RunParameters, TemperatureCoupling,
};
use crate::molecules::dynamics::state::{
    BAROSTAT, BOX, COUPLING_ENERGY, LAST_PRESSURE, POSITIONS, THERMOSTAT, VELOCITIES, WHOLE_STEP,
};
use crate::molecules::forces::{pull, section_of};
use crate::molecules::run_input::{is_modular, path_of};
use crate::molecules::system::alchemy::Path;

/// What GROMACS must find in a checkpoint of a run.
#[derive(Clone)]
pub struct Layout {
    pub atoms: usize,
    pub temperature_groups: usize,
    /// Zero without Nosé-Hoover's thermostat.
    pub chain_length: usize,
    pub integrator: i32,
    /// Ascending.
    pub entries: Vec<Entry>,
    /// The axes along which a barostat keeps the box's shape.
    shaped_axes: usize,
    thermostat_interval: i64,
    /// If GROMACS would run it in its modular simulator.
    modular: Option<Modular>,
    /// The lambda states of a free-energy run.
    path: Option<Path>,
    pub lambda_state: Option<usize>,
}

impl Layout {
    pub fn of(input: &RunInput) -> Self {
        let RunParameters { integrator, thermostat, barostat, rare, .. } = &input.parameters;
        let mut entries = vec![Entry::Box, Entry::Positions, Entry::Velocities];
        entries.extend_from_slice(match thermostat.tcoupl {
            TemperatureCoupling::NoseHoover => &[Entry::NoseHooverXi, Entry::NoseHooverRate],
            TemperatureCoupling::Berendsen | TemperatureCoupling::VRescale => &[Entry::ThermostatIntegral],
            _ => &[],
        });
        entries.extend_from_slice(match barostat.pcoupl {
            PressureCoupling::ParrinelloRahman if *integrator == Integrator::MdVv => &[Entry::BoxVelocity],
            PressureCoupling::ParrinelloRahman => &[Entry::BoxVelocity, Entry::LastPressure],
            PressureCoupling::Berendsen | PressureCoupling::CRescale => &[Entry::BarostatIntegral],
            _ => &[],
        });
        let shaped_axes = match barostat.pcoupltype {
            _ if barostat.pcoupl == PressureCoupling::No => 0,
            PressureCouplingType::Isotropic => 3,
            PressureCouplingType::Semiisotropic => 2,
            _ => 0,
        };
        entries.extend((shaped_axes > 0).then_some(Entry::BoxShape));
        entries
            .extend(rare.pull.as_ref().filter(|pull| pull.pbc_ref_prev_step_com).map(|_| Entry::PullCentres));
        let path = path_of(input);
        entries.extend(path.iter().flat_map(|_| [Entry::Lambdas, Entry::LambdaState]));
        entries.sort();
        Self {
            atoms: input.positions.len(),
            temperature_groups: thermostat.groups.len(),
            chain_length: match (thermostat.tcoupl, integrator) {
                (TemperatureCoupling::NoseHoover, Integrator::MdVv) => rare.nh_chain_length as usize,
                (tcoupl, _) => (tcoupl == TemperatureCoupling::NoseHoover).into(),
            },
            integrator: *integrator as i32,
            entries,
            shaped_axes,
            path,
            lambda_state: rare.free_energy.as_ref().and_then(|options| options.init_lambda_state),
            thermostat_interval: thermostat.nsttcouple.max(1).into(),
            modular: is_modular(input).then(|| Modular {
                barostat: barostat.pcoupl.to_string(),
                chain_time: 0.5 * f64::from(thermostat.nsttcouple) * input.parameters.dt,
                is_pulled: rare.pull.is_some(),
                is_double: input.double_precision,
            }),
        }
    }

    /// The checkpoint of a run whose `sections` are of the start of `step`, without its part, time, sums and outputs.
    pub fn cpt_of(&self, sections: &Sections, step: i64) -> Result<Cpt> {
        let Self { atoms, temperature_groups, chain_length, integrator, .. } = *self;
        let entries = self.entries.iter().map(|&entry| Ok((entry, self.entry_of(entry, sections, step)?)));
        // Before its first step, a run may have only the velocities of that step.
        let is_behind = sections.optional::<u8>(WHOLE_STEP)?.is_none();
        let mut modular = self.modular.clone().filter(|_| is_behind);
        if let Some(modular) = modular.as_mut().filter(|_| !self.has_just_coupled(step)) {
            modular.chain_time = 0.0;
        }
        Ok(Cpt {
            modular,
            atoms,
            temperature_groups,
            chain_length,
            integrator,
            step,
            state: entries.collect::<Result<_>>()?,
            ..Cpt::default()
        })
    }

    fn has_just_coupled(&self, step: i64) -> bool {
        step.wrapping_sub(1) % self.thermostat_interval == 0
    }

    fn is_verlet(&self) -> bool {
        self.integrator == Integrator::MdVv as i32
    }

    fn entry_of(&self, entry: Entry, sections: &Sections, step: i64) -> Result<Vec<f64>> {
        let vectors: Matrix = sections.value(BOX)?;
        let elements =
            |element: &dyn Fn(usize, usize) -> f64| (0..9).map(|at| element(at / 3, at % 3)).collect();
        let widened =
            |name| Ok::<_, crate::Error>(sections.array::<f32>(name)?.into_iter().map(f64::from).collect());
        let frictions = |part: fn(Friction) -> f64| -> Result<Vec<f64>> {
            if self.is_verlet() {
                return Ok(sections.array(THERMOSTAT)?.into_iter().map(part).collect());
            }
            // GROMACS couples at the start of the step that mote has already coupled for.
            let is_ahead = self.has_just_coupled(step);
            let states = sections.array::<NoseHoover>(THERMOSTAT)?.into_iter();
            Ok(states.map(|state| part(if is_ahead { state.earlier } else { state.friction })).collect())
        };
        Ok(match entry {
            Entry::Lambdas => self.path.iter().flat_map(|path| path.at_step(step)).collect(),
            Entry::LambdaState => vec![self.lambda_state.map_or(-1.0, |state| state as f64)],
            Entry::Box => vectors.as_flattened().to_vec(),
            Entry::BoxShape => elements(&|row, column| {
                if row > 0 && column < self.shaped_axes { vectors[row][column] / vectors[0][0] } else { 0.0 }
            }),
            Entry::BoxVelocity => match &sections.array(BAROSTAT)?[..] {
                &[xx, yy, zz, yx, zx, zy] => vec![xx, 0.0, 0.0, yx, yy, 0.0, zx, zy, zz],
                diagonal => {
                    elements(&|row, column| vectors[row][column] * diagonal[column] / vectors[column][column])
                }
            },
            Entry::LastPressure => {
                let Measurement { diagonal: [xx, yy, zz], off_diagonal: [xy, xz, yz], .. } =
                    sections.value(LAST_PRESSURE)?;
                vec![xx, xy, xz, xy, yy, yz, xz, yz, zz]
            }
            Entry::NoseHooverXi => frictions(|friction| friction.xi)?,
            Entry::NoseHooverRate => frictions(|friction| friction.rate)?,
            Entry::PullCentres => {
                let before = step.wrapping_sub(1);
                // Before the first step, the centres of that step itself must do.
                let latest = |pair: &[Centre; 2]| pair[usize::from(pair[1].step == before)].position;
                sections.array(&section_of(pull::NAME))?.iter().flat_map(latest).collect()
            }
            Entry::Positions => widened(POSITIONS)?,
            Entry::Velocities => widened(VELOCITIES)?,
            // Only the sum of the integrals is ever reported, and mote keeps no more.
            Entry::ThermostatIntegral => {
                let mut integrals = vec![0.0; self.temperature_groups];
                integrals[0] = sections.value(COUPLING_ENERGY)?;
                integrals
            }
            Entry::BarostatIntegral if self.entries.contains(&Entry::ThermostatIntegral) => vec![0.0],
            Entry::BarostatIntegral => vec![sections.value(COUPLING_ENERGY)?],
        })
    }

    /// Makes `input` start where a checkpoint with this layout stands, and returns the state of the couplings.
    pub fn take_over(&self, input: &mut RunInput, Cpt { step, state, modular, .. }: &Cpt) -> Sections {
        let matrix = |values: &[f64]| -> Matrix {
            array::from_fn(|row| array::from_fn(|column| values[3 * row + column]))
        };
        input.box_vectors = matrix(&state[&Entry::Box]);
        input.positions = state[&Entry::Positions].as_chunks().0.to_vec();
        input.velocities = Some(state[&Entry::Velocities].as_chunks().0.to_vec());
        input.parameters.init_step = *step;
        input.parameters.continuation = true;

        let mut sections = Sections::default();
        if modular.is_none() {
            sections.put::<u8>(WHOLE_STEP, &[]);
        }
        if let Some(velocity) = state.get(&Entry::BoxVelocity) {
            input.box_velocity = matrix(velocity);
        }
        if let Some(pressure) = state.get(&Entry::LastPressure) {
            let pressure = matrix(pressure);
            let measurement = Measurement {
                diagonal: array::from_fn(|axis| pressure[axis][axis]),
                off_diagonal: [pressure[1][0], pressure[2][0], pressure[2][1]],
                status: if pressure == Matrix::default() { Measurement::NONE } else { Measurement::KNOWN },
            };
            sections.put(LAST_PRESSURE, &[measurement]);
        }
        if let Some(xi) = state.get(&Entry::NoseHooverXi) {
            let frictions =
                xi.iter().zip(&state[&Entry::NoseHooverRate]).map(|(&xi, &rate)| Friction { xi, rate });
            if self.is_verlet() {
                sections.put(THERMOSTAT, &Vec::from_iter(frictions));
            } else {
                sections.put(
                    THERMOSTAT,
                    &Vec::from_iter(frictions.map(|friction| NoseHoover { friction, earlier: friction })),
                );
            }
        }
        if let Some(positions) = state.get(&Entry::PullCentres) {
            let known = |&position: &[f64; 3]| {
                let is_known = position.iter().all(|part| part.is_finite());
                [if is_known { Centre { step: step.wrapping_sub(1), position } } else { pull::UNKNOWN }; 2]
            };
            sections.put(&section_of(pull::NAME), &Vec::from_iter(positions.as_chunks().0.iter().map(known)));
        }
        let integrals = [Entry::ThermostatIntegral, Entry::BarostatIntegral].map(|entry| state.get(&entry));
        sections.put(COUPLING_ENERGY, &[integrals.into_iter().flatten().flatten().sum::<f64>()]);
        sections
    }
}
