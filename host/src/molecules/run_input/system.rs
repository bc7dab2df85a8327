//! The atoms and forces of a run input.

use std::f64::consts::TAU;

use kernels_gpu::molecules::global_state::Clock;

use super::refusals::Refusals;
use super::{short_range, slab};
use crate::formats::tpr::{
    CoulombType, DispersionCorrection, EwaldGeometry, Feature, InteractionKind, InteractionList, Nonbonded,
    RefcoordScaling, RestraintWeighting, RunInput,
};
use crate::molecules::forces::{self, listed, pme};
use crate::molecules::system::{
    DipoleCorrection, DispersionOptions, DistanceRestraintOptions, MolecularSystem, RestraintScaling,
};

/// `None` if some of its forces cannot even be described.
pub fn describe<'a>(input: &'a RunInput, refused: &mut Refusals) -> Option<MolecularSystem<'a>> {
    let parameters = &input.parameters;
    let pairs = short_range::settings(input).map_err(|options| refused.add(options)).ok();
    refused.add(listed::refusals(&input.topology));
    refused.add(listed::missing_tables(&input.topology, &parameters.rare.bonded_tables));
    refuse_other_meshes(input, refused);
    let slab = slab::describe(input, refused);
    let distance_restraints = distance_restraints(input, refused);
    let alchemy = super::alchemy::describe(input, pairs.map_or(0.0, |pairs| pairs.coulomb_constant), refused);
    let pulling = super::pull::describe(input, refused);
    refused.add(missing_features(input).filter(|feature| changes_forces(feature)).map(Feature::to_string));

    let time_step = if parameters.integrator.is_minimiser() { 0.0 } else { parameters.dt };
    let corrected = |with_repulsion, with_pressure| Some(DispersionOptions { with_repulsion, with_pressure });
    Some(MolecularSystem {
        topology: &input.topology,
        box_vectors: input.box_vectors,
        positions: &input.positions,
        slab,
        first_step: parameters.init_step,
        clock: Clock { start: parameters.tinit, time_step },
        pairs: pairs?,
        dipole: dipole(&parameters.nonbonded, pairs?.coulomb_constant),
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
        distance_restraints,
        pulling,
        alchemy,
        tables: &parameters.rare.bonded_tables,
        module_options: &parameters.module_options,
    })
}

pub fn dipole(options: &Nonbonded, coulomb_constant: f64) -> Option<DipoleCorrection> {
    let in_medium = TAU * coulomb_constant;
    match options.ewald_geometry {
        _ if !options.coulombtype.is_pme() => None,
        EwaldGeometry::Slab => Some(DipoleCorrection::Sheet(in_medium)),
        EwaldGeometry::Bulk => (options.epsilon_surface != 0.0).then(|| {
            DipoleCorrection::Sphere(
                in_medium * options.epsilon_r / (2.0 * options.epsilon_surface + options.epsilon_r),
            )
        }),
    }
}

fn distance_restraints(
    RunInput { topology, parameters, .. }: &RunInput,
    refused: &mut Refusals,
) -> DistanceRestraintOptions {
    let is_restraint = |list: &InteractionList| list.kind() == InteractionKind::DistanceRestraint;
    let Some(options) = parameters.rare.disre.as_ref().filter(|_| topology.lists().any(is_restraint)) else {
        return DistanceRestraintOptions::default();
    };
    refused.unless(
        options.tau == 0.0 || parameters.integrator.is_minimiser(),
        "disre-tau",
        options.tau as f32,
    );
    let mut copies = vec![0; topology.molecule_types.len()];
    topology.blocks.iter().for_each(|block| copies[block.molecule_type] += block.count);
    let mut molecules = topology.molecule_types.iter().zip(copies);
    if molecules.any(|(molecule, copies)| copies > 1 && molecule.interactions.iter().any(is_restraint)) {
        refused.add(["distance restraints that are averaged over the copies of a molecule".into()]);
    }
    DistanceRestraintOptions {
        force_constant: options.fc,
        is_conservative: options.weighting == RestraintWeighting::Conservative,
    }
}

/// The optional features that are switched on, and that neither the dynamics nor a force term implement.
pub fn missing_features(input: &RunInput) -> impl Iterator<Item = &Feature> {
    let is_implemented = |feature: &Feature| {
        matches!(feature, Feature::Annealing | Feature::Freezing | Feature::Acceleration)
            || forces::implements(&feature.to_string())
    };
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
    if !options.coulombtype.is_pme() && input.parameters.rare.lj_pme.is_none() {
        return;
    }
    if !input.topology.exclusion_group.is_empty() {
        refused.add(["PME with a group of atoms that all exclude each other".into()]);
    }
    refused.unless(pme::ORDERS.contains(&(options.pme_order as u32)), "pme-order", options.pme_order);
    refused.unless(options.epsilon_surface >= 0.0, "epsilon-surface", options.epsilon_surface as f32);
}
