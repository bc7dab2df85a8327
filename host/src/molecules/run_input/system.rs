//! The atoms and forces of a run input.

use kernels_gpu::molecules::global_state::Clock;

use super::refusals::Refusals;
use super::short_range;
use crate::formats::tpr::{
    CoulombType, DispersionCorrection, EwaldGeometry, Feature, Integrator, RefcoordScaling, RunInput,
};
use crate::molecules::forces::{self, listed, pme};
use crate::molecules::system::{DispersionOptions, MolecularSystem, RestraintScaling};

/// `None` if some of its forces cannot even be described.
pub fn describe<'a>(input: &'a RunInput, refused: &mut Refusals) -> Option<MolecularSystem<'a>> {
    let parameters = &input.parameters;
    let pairs = short_range::settings(input).map_err(|options| refused.add(options)).ok();
    refused.add(listed::refusals(&input.topology));
    refuse_other_meshes(input, refused);
    refused.add(missing_features(input).filter(|feature| changes_forces(feature)).map(Feature::to_string));

    let time_step = if parameters.integrator == Integrator::Steep { 0.0 } else { parameters.dt };
    let corrected = |with_repulsion, with_pressure| Some(DispersionOptions { with_repulsion, with_pressure });
    Some(MolecularSystem {
        topology: &input.topology,
        box_vectors: input.box_vectors,
        positions: &input.positions,
        first_step: parameters.init_step,
        clock: Clock { start: parameters.tinit, time_step },
        pairs: pairs?,
        pme_grid: parameters.nonbonded.fourier_grid.map(|points| points as u32),
        pme_order: parameters.nonbonded.pme_order as u32,
        dispersion: match parameters.nonbonded.dispersion_correction {
            DispersionCorrection::No => None,
            DispersionCorrection::Ener => corrected(false, false),
            DispersionCorrection::EnerPres => corrected(false, true),
            DispersionCorrection::AllEner => corrected(true, false),
            DispersionCorrection::AllEnerPres => corrected(true, true),
        },
        restraint_scaling: match parameters.barostat.refcoord_scaling {
            RefcoordScaling::No => RestraintScaling::None,
            RefcoordScaling::All => RestraintScaling::All,
            RefcoordScaling::Com => RestraintScaling::Centres(&parameters.barostat.restraint_centres),
        },
        module_options: &parameters.module_options,
    })
}

/// The optional features that are switched on, and that neither the thermostats nor a force term implement.
pub fn missing_features(input: &RunInput) -> impl Iterator<Item = &Feature> {
    let is_implemented =
        |feature: &Feature| *feature == Feature::Annealing || forces::implements(&feature.to_string());
    input.parameters.features.iter().filter(move |feature| !is_implemented(feature))
}

fn changes_forces(feature: &Feature) -> bool {
    use Feature::*;
    matches!(
        feature,
        FreeEnergy | ExpandedEnsemble | Pull | Awh | Rotation | ElectricField | DensityGuided | Colvars
    )
}

fn refuse_other_meshes(input: &RunInput, refused: &mut Refusals) {
    let options = &input.parameters.nonbonded;
    let has_no_other_mesh = !matches!(options.coulombtype, CoulombType::Ewald | CoulombType::P3mAd);
    refused.unless(has_no_other_mesh, "coulombtype", options.coulombtype);
    if options.coulombtype != CoulombType::Pme {
        return;
    }
    if !input.topology.exclusion_group.is_empty() {
        refused.add(["PME with a group of atoms that all exclude each other".into()]);
    }
    refused.unless(pme::ORDERS.contains(&(options.pme_order as u32)), "pme-order", options.pme_order);
    refused.unless(options.ewald_geometry == EwaldGeometry::Bulk, "ewald-geometry", options.ewald_geometry);
    refused.unless(options.epsilon_surface == 0.0, "epsilon-surface", options.epsilon_surface as f32);
}
