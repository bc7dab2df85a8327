//! `dhdl.xvg`: the derivatives of the energy by lambda, and its differences to the foreign states.

use std::ops::Range;

use kernels_gpu::molecules::alchemy::lambdas::COMPONENTS;
use kernels_gpu::molecules::dynamics::BAR;

use crate::formats::tpr::{FreeEnergy, PressureCoupling, PrintedEnergy, RunInput, RunParameters};
use crate::formats::xvg;
use crate::molecules::dynamics::{Observation, Term};
use crate::molecules::system::volume_of;

const COMPONENT_NAMES: [&str; COMPONENTS] =
    ["fep", "mass", "coul", "vdw", "bonded", "restraint", "temperature"];
/// A lambda and a delta, as Grace spells them.
const LAMBDA: &str = r"\xl\f{}";
const DELTA: &str = r"\xD\f{}";

/// A column.
#[derive(Clone, Copy)]
pub enum Series {
    Energy,
    /// The derivative by a component.
    Slope(usize),
    /// The difference to a state.
    Difference(usize),
    /// The reference pressure times the volume.
    Work,
}

/// Turns a run's observations into rows.
pub struct DhdlTable {
    pub options: FreeEnergy,
    pub series: Vec<Series>,
    pub temperature: f64,
    /// Which of the run's terms is the energy.
    energy: usize,
    pressure: f64,
}

impl DhdlTable {
    /// For observations with these `terms`. `None` if the run has no such table, as a minimisation has not.
    pub fn of(input: &RunInput, terms: &[Term]) -> Option<Self> {
        let parameters = &input.parameters;
        let options = parameters.rare.free_energy.clone().filter(|_| interval_of(parameters) > 0)?;
        let place_of = |name: &str| terms.iter().position(|term| term.name == name);
        let total =
            place_of("Total Energy").filter(|_| options.dhdl_print_energy != PrintedEnergy::Potential);
        let has_work = parameters.barostat.pcoupl != PressureCoupling::No && options.init_lambda < 0.0;
        let mut series =
            Vec::from_iter((options.dhdl_print_energy != PrintedEnergy::No).then_some(Series::Energy));
        series.extend(components_of(&options).filter(|_| options.dhdl_derivatives).map(Series::Slope));
        series.extend(neighbours(&options).map(Series::Difference));
        series.extend(has_work.then_some(Series::Work));
        let has_masses = input.topology.perturbs(|state| state.mass);
        if has_masses && !options.states.is_empty() && input.is_older_than(2024, 4) {
            log::warn!(
                "as under the GROMACS that wrote this input, perturbed masses count in dH/dlambda but not in the differences \
                 to other states: from 2024.4 on they count in both"
            );
        }
        Some(Self {
            options,
            series,
            temperature: parameters.thermostat.groups.first().map_or(0.0, |group| group.ref_t),
            energy: total.or(place_of("Potential"))?,
            pressure: (0..3).map(|axis| parameters.barostat.ref_p[axis][axis]).sum::<f64>() / 3.0,
        })
    }

    /// The components of lambda that have derivatives of their own.
    pub fn components(&self) -> impl Iterator<Item = usize> {
        components_of(&self.options)
    }

    /// A component of the state that the run starts in.
    pub fn own_lambda(&self, component: usize) -> f64 {
        let state = self.options.init_lambda_state.filter(|_| self.options.init_lambda < 0.0);
        state.map_or(self.options.init_lambda, |state| self.options.states[state][component])
    }

    /// Something for each component, in brackets if there are several.
    fn vector(&self, part: impl Fn(usize) -> String) -> String {
        let parts = Vec::from_iter(self.components().map(part));
        if parts.len() > 1 { format!("({})", parts.join(", ")) } else { parts.concat() }
    }

    /// With the subtitle and the legends from which `gmx bar` and alchemlyb learn the temperature and the states.
    pub fn header(&self) -> String {
        let options = &self.options;
        let is_scalar = options.init_lambda >= 0.0 && self.components().count() == 1;
        let name_of = |component: usize| format!("{}-lambda", COMPONENT_NAMES[component]);
        let mut subtitle = format!("T = {} (K) ", self.temperature as f32);
        if options.delta_lambda != 0.0 {
            // A run that moves has no one state.
        } else if is_scalar {
            subtitle += &format!("{LAMBDA} = {:.4}", options.init_lambda);
        } else {
            let state = options.init_lambda_state.map_or(-1, |state| state as i64);
            let own = self.vector(|component| format!("{:.4}", self.own_lambda(component)));
            subtitle += &format!("{LAMBDA} state {state}: {} = {own}", self.vector(name_of));
        }
        let legend = |series: &Series| match *series {
            Series::Energy if options.dhdl_print_energy == PrintedEnergy::Potential => {
                "Potential Energy (kJ/mol)".into()
            }
            Series::Energy => "Total Energy (kJ/mol)".into(),
            Series::Slope(_) if is_scalar => format!("dH/d{LAMBDA} {LAMBDA} {:.4}", options.init_lambda),
            Series::Slope(component) => {
                format!("dH/d{LAMBDA} {} = {:.4}", name_of(component), self.own_lambda(component))
            }
            Series::Difference(state) => {
                let lambdas = self.vector(|component| format!("{:.4}", options.states[state][component]));
                format!("{DELTA}H {LAMBDA} {}{lambdas}", if is_scalar { "" } else { "to " })
            }
            Series::Work => "pV (kJ/mol)".into(),
        };
        let has_states = !options.states.is_empty();
        let title = if has_states { format!("dH/d{LAMBDA} and {DELTA}H") } else { format!("dH/d{LAMBDA}") };
        let mut text = xvg::header(&title, &format!(r"{title} (kJ/mol [{LAMBDA}]\S-1\N)"));
        text += &format!("@ subtitle \"{subtitle}\"\n");
        // Without states GROMACS writes no legends, and `gmx bar` then reads the subtitle.
        if has_states {
            text += &xvg::legends(self.series.iter().map(legend));
        }
        text
    }

    /// One for each series, from an observation with energies.
    pub fn values(&self, observation: &Observation) -> Vec<f64> {
        let report = observation.free_energy.as_ref().expect("a free-energy run reports with its energies");
        let value = |series: &Series| match *series {
            Series::Energy => observation.energies[self.energy],
            Series::Slope(component) => report.slope(component),
            Series::Difference(state) => report.differences[state],
            Series::Work => self.pressure * volume_of(&observation.box_vectors) / BAR,
        };
        self.series.iter().map(value).collect()
    }

    pub fn row(&self, observation: &Observation) -> String {
        xvg::row(observation.time, ' ', &self.values(observation))
    }
}

/// The steps between rows, or zero.
pub fn interval_of(parameters: &RunParameters) -> i32 {
    let options = parameters.rare.free_energy.as_ref().filter(|_| !parameters.integrator.is_minimiser());
    options.map_or(0, |options| options.nstdhdl.max(0))
}

fn components_of(options: &FreeEnergy) -> impl Iterator<Item = usize> {
    (0..COMPONENTS).filter(|&component| options.separate[component])
}

/// The states that `calc-lambda-neighbors` asks for.
fn neighbours(options: &FreeEnergy) -> Range<usize> {
    let count = options.states.len();
    let own = options.init_lambda_state.filter(|_| options.init_lambda < 0.0);
    match own.zip(usize::try_from(options.calc_lambda_neighbors).ok()) {
        Some((own, reach)) => own.saturating_sub(reach)..count.min(own + reach + 1),
        None => 0..count,
    }
}
