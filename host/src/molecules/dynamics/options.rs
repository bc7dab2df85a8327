//! What a run input may ask for. Whatever else would change the physics is refused, by its mdp name.

use crate::Result;
use crate::error::require;
use crate::formats::tpr::{
    CommMode, ConstraintAlgorithm, CoulombType, EwaldGeometry, Feature, Integrator, InteractionKind,
    ParticleKind, PressureCoupling, PressureCouplingType, RunInput, TemperatureCoupling,
};
use crate::molecules::forces::{listed, nonbonded};

/// For energies and forces.
pub fn check_force_field(input: &RunInput) -> Result<()> {
    refuse(of_force_field(input))
}

/// For a run.
pub fn check_run(input: &RunInput) -> Result<()> {
    let features = input.parameters.features.iter().map(Feature::to_string);
    refuse([of_force_field(input), features.collect(), of_run(input), of_atoms(input)].concat())
}

fn refuse(options: Vec<String>) -> Result<()> {
    let firsts = options.iter().enumerate().filter(|&(place, option)| !options[..place].contains(option));
    let names: Vec<&str> = firsts.map(|(_, option)| option.as_str()).collect();
    require!(names.is_empty(), "mote does not support {}", names.join("; "));
    Ok(())
}

/// Gathers the options that are refused.
#[derive(Default)]
struct Refused(Vec<String>);

impl Refused {
    fn unless(&mut self, is_supported: bool, name: &str, value: impl std::fmt::Display) {
        self.0.extend((!is_supported).then(|| format!("{name} = {value}")));
    }
}

fn of_force_field(input: &RunInput) -> Vec<String> {
    use Feature::*;
    let options = &input.parameters.nonbonded;
    let mut refused = Refused([nonbonded::refusals(input), listed::refusals(input)].concat());
    let has_no_other_mesh = !matches!(options.coulombtype, CoulombType::Ewald | CoulombType::P3mAd);
    refused.unless(has_no_other_mesh, "coulombtype", options.coulombtype);
    if options.coulombtype == CoulombType::Pme {
        if !input.topology.exclusion_group.is_empty() {
            refused.0.push("PME with a group of atoms that all exclude each other".into());
        }
        refused.unless(options.pme_order == 4, "pme-order", options.pme_order);
        refused.unless(
            options.ewald_geometry == EwaldGeometry::Bulk,
            "ewald-geometry",
            options.ewald_geometry,
        );
        refused.unless(options.epsilon_surface == 0.0, "epsilon-surface", options.epsilon_surface as f32);
    }
    let changes_energy = |feature: &&Feature| {
        matches!(
            feature,
            FreeEnergy | ExpandedEnsemble | Pull | Awh | Rotation | ElectricField | DensityGuided | Colvars
        )
    };
    refused.0.extend(input.parameters.features.iter().filter(changes_energy).map(Feature::to_string));
    refused.0
}

fn of_run(input: &RunInput) -> Vec<String> {
    let parameters = &input.parameters;
    let mut refused = Refused::default();
    let integrator = parameters.integrator;
    let thermostat = &parameters.thermostat;
    let barostat = &parameters.barostat;
    refused.unless(
        matches!(integrator, Integrator::Md | Integrator::Sd | Integrator::Steep),
        "integrator",
        integrator,
    );
    let is_constrained = input.topology.has(InteractionKind::Constraint)
        || input.topology.has(InteractionKind::UnconnectedConstraint);
    if is_constrained {
        let algorithm = parameters.constraint_algorithm;
        refused.unless(algorithm == ConstraintAlgorithm::Lincs, "constraint-algorithm", algorithm);
        refused.unless((0..=100).contains(&parameters.lincs_order), "lincs-order", parameters.lincs_order);
        refused.unless((0..=100).contains(&parameters.lincs_iter), "lincs-iter", parameters.lincs_iter);
    }
    // A minimisation has no couplings, whatever the file says.
    if integrator == Integrator::Steep {
        refused.unless(parameters.emstep > 0.0, "emstep", parameters.emstep as f32);
        return refused.0;
    }
    refused.unless((1e-12..=1e12).contains(&parameters.dt), "dt", parameters.dt as f32);
    refused.unless(
        matches!(parameters.comm_mode, CommMode::Linear | CommMode::None),
        "comm-mode",
        parameters.comm_mode,
    );
    let tcoupl = thermostat.tcoupl;
    refused.unless(
        matches!(tcoupl, TemperatureCoupling::No | TemperatureCoupling::VRescale),
        "tcoupl",
        tcoupl,
    );
    match barostat.pcoupl {
        PressureCoupling::No => return refused.0,
        PressureCoupling::CRescale if thermostat.ensemble_temperature.is_none() => {
            refused.0.push("pcoupl = C-rescale without one ensemble temperature".into());
        }
        PressureCoupling::CRescale | PressureCoupling::ParrinelloRahman => {}
        other => refused.0.push(format!("pcoupl = {other}")),
    }
    let kind = barostat.pcoupltype;
    let keeps_angles = matches!(kind, PressureCouplingType::Isotropic | PressureCouplingType::Semiisotropic);
    refused.unless(keeps_angles, "pcoupltype", kind);
    refused.unless(barostat.tau_p > 0.0, "tau-p", barostat.tau_p as f32);
    refused.0
}

fn of_atoms(input: &RunInput) -> Vec<String> {
    let topology = &input.topology;
    let mut refused = Vec::new();
    if topology.atoms().any(|atom| atom.kind == ParticleKind::Atom && atom.mass <= 0.0) {
        refused.push("atoms without mass that are not virtual sites".into());
    }
    let mut constraints = topology.force_field.types.iter().filter(|parameters| {
        matches!(parameters.kind, InteractionKind::Constraint | InteractionKind::UnconnectedConstraint)
    });
    if constraints.any(|parameters| parameters.values[0] <= 0.0) {
        refused.push("flexible constraints, of length 0".into());
    }
    refused
}
