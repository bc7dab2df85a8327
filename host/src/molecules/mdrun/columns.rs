//! The terms of an energy file: the engine's, and those that GROMACS has besides, in its order.

use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::periodic::shortest_image;
use kernels_gpu::vector::{length, vector};

use crate::formats::tpr::{
    ConstraintAlgorithm, Integrator, InteractionKind, PressureCoupling, RunInput, TemperatureCoupling,
};
use crate::molecules::dynamics::{Observation, Term};

const RMSD: &str = "Constr. rmsd";

/// What releases of GROMACS before 2023 call some terms, and what later ones and mote do.
const OLDER_NAMES: [[&str; 2]; 3] = [
    ["Improper Dih.", "Per. Imp. Dih."],
    ["Flat-bottom posres", "Flat-b. P-R."],
    ["Restricted Angles", "Restr. Angles"],
];

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Engine(usize),
    ConstraintDeviation,
    ThermostatFactor(usize),
}

pub struct Columns {
    pub terms: Vec<Term>,
    /// The terms that an observation has.
    pub of_engine: Vec<Term>,
    sources: Vec<Source>,
    /// The atoms of each constraint that is not of a rigid water, and its length in both states.
    constraints: Vec<([u32; 2], [f64; 2])>,
    /// As in GROMACS, it is measured only for frames, and stands until the next.
    pub deviation: f64,
}

impl Columns {
    /// The terms as they are.
    pub fn plain(terms: Vec<Term>) -> Self {
        let sources = (0..terms.len()).map(Source::Engine).collect();
        Self { of_engine: terms.clone(), terms, sources, constraints: Vec::new(), deviation: 0.0 }
    }

    pub fn of(input: &RunInput, terms: &[Term]) -> Self {
        let mut columns = Self { constraints: constraints_of(input), ..Self::plain(terms.to_vec()) };
        if !columns.constraints.is_empty()
            && input.parameters.constraint_algorithm == ConstraintAlgorithm::Lincs
        {
            let pressure =
                terms.iter().position(|term| term.name == "Pressure").expect("every run has a pressure");
            let slopes = terms[pressure + 1..].iter().take_while(|term| term.name.ends_with("/dl")).count();
            columns.insert(pressure + slopes + 1, RMSD.into(), Source::ConstraintDeviation);
        }
        let parameters = &input.parameters;
        let is_coupled = parameters.thermostat.tcoupl != TemperatureCoupling::No
            || parameters.barostat.pcoupl != PressureCoupling::No;
        if let Some(place) = columns.terms.iter().position(|term| term.name == "Conserved En." && !is_coupled)
        {
            columns.terms.remove(place);
            columns.sources.remove(place);
        }
        let scales = matches!(
            parameters.thermostat.tcoupl,
            TemperatureCoupling::Berendsen | TemperatureCoupling::VRescale
        );
        if scales && matches!(parameters.integrator, Integrator::Md | Integrator::MdVv) {
            for (group, name) in input.topology.groups.temperature.names.iter().enumerate() {
                columns.insert(columns.terms.len(), format!("Lamb-{name}"), Source::ThermostatFactor(group));
            }
        }
        columns
    }

    fn insert(&mut self, place: usize, name: String, source: Source) {
        self.terms.insert(place, Term { name, unit: "" });
        self.sources.insert(place, source);
    }

    /// Takes the columns of a file that is to be appended to. Fails with a name that the run has no value for.
    pub fn follow(&mut self, names: &[String]) -> Result<(), String> {
        let mut terms = Vec::new();
        let mut sources = Vec::new();
        for name in names {
            let newer = OLDER_NAMES.iter().filter(|[older, _]| older == name).map(|&[_, newer]| newer);
            let place_of = |name: &str| {
                let mut places = 0..self.terms.len();
                places
                    .find(|&place| self.terms[place].name == name && !sources.contains(&self.sources[place]))
            };
            let place =
                [name.as_str()].into_iter().chain(newer).find_map(place_of).ok_or_else(|| name.clone())?;
            terms.push(self.terms[place].clone());
            sources.push(self.sources[place]);
        }
        self.terms = terms;
        self.sources = sources;
        Ok(())
    }

    /// Whether a frame's terms need its positions.
    pub fn need_positions(&self) -> bool {
        self.sources.contains(&Source::ConstraintDeviation)
    }

    /// Measures the constraints' relative RMS deviation, if there are any.
    pub fn measure_constraints(
        &mut self,
        Observation { positions, box_vectors, free_energy, .. }: &Observation,
    ) {
        if !self.need_positions() {
            return;
        }
        let lambda = free_energy.as_ref().map_or(0.0, |report| report.lambdas[Component::Bonded as usize]);
        let squared_miss = |&(atoms, [a, b]): &([u32; 2], [f64; 2])| {
            let wanted = a + lambda * (b - a);
            let [from, to] = atoms.map(|atom| positions[atom as usize].map(f64::from));
            (length(shortest_image(box_vectors, vector(|axis| to[axis] - from[axis]))) / wanted - 1.0).powi(2)
        };
        self.deviation =
            (self.constraints.iter().map(squared_miss).sum::<f64>() / self.constraints.len() as f64).sqrt();
    }

    pub fn values(&self, observation: &Observation) -> Vec<f64> {
        let value = |source: &Source| match *source {
            Source::Engine(term) => observation.energies[term],
            Source::ConstraintDeviation => self.deviation,
            Source::ThermostatFactor(group) => observation.thermostat_factors[group],
        };
        self.sources.iter().map(value).collect()
    }
}

fn constraints_of(RunInput { topology, .. }: &RunInput) -> Vec<([u32; 2], [f64; 2])> {
    let mut constraints = Vec::new();
    for (first, molecule) in topology.molecules() {
        let is_constraint =
            |kind| matches!(kind, InteractionKind::Constraint | InteractionKind::UnconnectedConstraint);
        for list in molecule.interactions.iter().filter(|list| is_constraint(list.kind())) {
            let length =
                |parameters: usize| [0, 1].map(|state| topology.force_field.types[parameters].values[state]);
            constraints
                .extend(list.iter().map(|(set, atoms)| ([first + atoms[0], first + atoms[1]], length(set))));
        }
    }
    constraints
}
