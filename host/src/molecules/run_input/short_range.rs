//! What a GROMACS run input file asks of the short-range forces.

use kernels_gpu::molecules::nonbonded::coulomb::Ewald;
use kernels_gpu::molecules::nonbonded::mesh_dispersion;

use crate::formats::tpr::{
    self, CoulombType, CutoffScheme, Feature, Integrator, MeshRule, Pbc, RunInput, VdwType,
};
use crate::molecules::forces::nonbonded::System;
use crate::molecules::system::dispersion_mesh::{DispersionMesh, short_range_part};
use crate::molecules::system::pair_settings::{
    COULOMB_CONSTANT, CUTOFFS, Coulomb, Modifier, Settings, ewald_beta, splitting,
};
use crate::molecules::system::topology::{InteractionKind, ParticleKind};
use crate::{Error, Result};

/// GROMACS 2019 had an older value of Coulomb's constant.
const COULOMB_CONSTANT_OF_2019: f64 = 138.935_457_839_08;
const TPX_VERSION_OF_2019: u32 = 116;

/// The settings and the atoms that give GROMACS's `LJ (SR)` and `Coulomb (SR)`.
///
/// Options that would change those in a way that mote lacks are refused with [`Error::Invalid`], all in one message,
/// by their names.
pub fn from_run_input(input: &RunInput) -> Result<(Settings, System)> {
    let mut settings = settings(input);
    let parameters = &input.parameters;
    // GROMACS counts these among the short-range terms, but only the whole force field computes them.
    let is_perturbed = input.topology.atoms().any(|atom| atom.perturbed);
    let of_whole_field = [
        (is_perturbed && parameters.rare.free_energy.is_some(), "free-energy"),
        (parameters.pbc == Pbc::Xy, "pbc = xy"),
        (parameters.rare.walls.is_some(), "nwall"),
        (parameters.rare.lj_pme.is_some(), "vdwtype = PME"),
        (
            input.topology.has(InteractionKind::NonbondedPair),
            "listed nonbonded pairs ([ pairs_nb ] function 1)",
        ),
    ];
    for (_, option) in of_whole_field.into_iter().filter(|(is_there, _)| *is_there) {
        settings = Err([settings.err().unwrap_or_default(), vec![option.into()]].concat());
    }
    let settings = settings.map_err(|options| Error::Unsupported { options }.without_detail())?;
    Ok((settings, System::of(&input.topology, input.box_vectors, &input.positions)?))
}

/// For callers that show the short-range terms by themselves.
#[doc(hidden)]
pub fn warn_of_sites(input: &RunInput) {
    let sites = input.topology.atoms().filter(|atom| atom.kind == ParticleKind::VirtualSite).count();
    if sites > 0 {
        log::warn!(
            "{sites} virtual sites stay where they are given and keep their forces, as only the whole force field places them"
        );
    }
}

/// The settings of the pair forces, or the options that stand in their way.
pub fn settings(input: &RunInput) -> std::result::Result<Settings, Vec<String>> {
    let options = &input.parameters.nonbonded;
    let mut refused = other_physics(input);
    let coulomb = electrostatics(options).map_err(|option| refused.push(option));
    let mesh = dispersion_mesh(&input.parameters).map_err(|option| refused.push(option));
    let modifier =
        modifier(options, input.parameters.rare.lj_pme.is_some()).map_err(|option| refused.push(option));
    refused.extend(other_repulsion(&input.topology.force_field));
    let (Ok(coulomb), Ok(mesh), Ok(modifier), true) = (coulomb, mesh, modifier, refused.is_empty()) else {
        return Err(refused);
    };

    let constant =
        if input.tpx_version > TPX_VERSION_OF_2019 { COULOMB_CONSTANT } else { COULOMB_CONSTANT_OF_2019 };
    let mut settings = Settings::new(options.rcoulomb, coulomb, modifier);
    settings.coulomb_constant = constant / zero_as_infinity(options.epsilon_r);
    settings.lennard_jones_cutoff = Some(options.rvdw);
    settings.dispersion_mesh = mesh;
    Ok(settings)
}

/// A part of the settings, or the option that stands in its way.
type Supported<T> = std::result::Result<T, String>;

fn zero_as_infinity(permittivity: f64) -> f64 {
    if permittivity == 0.0 { f64::INFINITY } else { permittivity }
}

fn other_physics(input: &RunInput) -> Vec<String> {
    use Feature::*;
    let parameters = &input.parameters;
    let mut refused = Vec::new();
    if !matches!(parameters.pbc, Pbc::Xyz | Pbc::Xy) {
        refused.push(format!("pbc = {}", parameters.pbc));
    }
    if parameters.nonbonded.cutoff_scheme != CutoffScheme::Verlet {
        refused.push(format!("cutoff-scheme = {}", parameters.nonbonded.cutoff_scheme));
    }
    if matches!(parameters.integrator, Integrator::Tpi | Integrator::Tpic | Integrator::Mimic) {
        refused.push(format!("integrator = {}", parameters.integrator));
    }
    for (name, cutoff) in [("rcoulomb", parameters.nonbonded.rcoulomb), ("rvdw", parameters.nonbonded.rvdw)] {
        if !CUTOFFS.contains(&cutoff) {
            let (least, most) = CUTOFFS.into_inner();
            refused.push(format!("{name} = {}, which is not from {least} to {most}", cutoff as f32));
        }
    }
    if parameters.nonbonded.rvdw > parameters.nonbonded.rcoulomb {
        refused.push("rvdw above rcoulomb".into());
    }
    let matters = |feature: &&Feature| match feature {
        EnergyGroupExclusions
        | EnergyGroupTables
        | Qmmm
        | Cp2k
        | NeuralNetwork
        | FastMultipole
        | OtherModule(_) => true,
        // These add terms of their own, or only steer the run.
        FreeEnergy | ExpandedEnsemble | MultipleTimeSteps | SimulatedTempering | Deformation
        | CosineAcceleration | Pull | Awh | Rotation | Interactive | Freezing | Acceleration | Annealing
        | IonSwapping | ElectricField | DensityGuided | Colvars | Walls => false,
    };
    refused.extend(parameters.features.iter().filter(matters).map(Feature::to_string));
    refused
}

fn electrostatics(options: &tpr::Nonbonded) -> Supported<Coulomb> {
    let shifted = match options.coulomb_modifier {
        tpr::Modifier::PotentialShift => true,
        tpr::Modifier::None | tpr::Modifier::ExactCutoff => false,
        other => return Err(format!("coulomb-modifier = {other}")),
    };
    match options.coulombtype {
        CoulombType::CutOff | CoulombType::ReactionField | CoulombType::ReactionFieldZero
            if options.epsilon_r == 0.0 =>
        {
            Ok(Coulomb::None)
        }
        CoulombType::CutOff => Ok(Coulomb::Cutoff { shifted }),
        CoulombType::ReactionField | CoulombType::ReactionFieldZero => Ok(Coulomb::ReactionField {
            permittivity: zero_as_infinity(options.epsilon_rf) / options.epsilon_r,
        }),
        CoulombType::Pme | CoulombType::PmeSwitch | CoulombType::Ewald | CoulombType::P3mAd => {
            let least = libm::erfc(Ewald::REACH);
            if options.ewald_rtol < least || options.ewald_rtol >= 1.0 {
                return Err(format!(
                    "ewald-rtol = {:e}, which is not from {least:.0e} to 1",
                    options.ewald_rtol as f32
                ));
            }
            Ok(Coulomb::Ewald { beta: ewald_beta(options.rcoulomb, options.ewald_rtol), shifted })
        }
        other => Err(format!("coulombtype = {other}")),
    }
}

fn dispersion_mesh(parameters: &tpr::RunParameters) -> Supported<Option<DispersionMesh>> {
    let Some((tolerance, rule)) = parameters.rare.lj_pme else { return Ok(None) };
    if parameters.nonbonded.rvdw != parameters.nonbonded.rcoulomb {
        return Err("vdwtype = PME with rvdw other than rcoulomb".into());
    }
    let least = short_range_part(mesh_dispersion::REACH);
    if tolerance < least || tolerance >= 1.0 {
        return Err(format!("ewald-rtol-lj = {:e}, which is not from {least:.0e} to 1", tolerance as f32));
    }
    let beta = splitting(short_range_part, parameters.nonbonded.rvdw, tolerance);
    Ok(Some(DispersionMesh { beta, averages_sigmas: rule == MeshRule::LorentzBerthelot }))
}

fn modifier(options: &tpr::Nonbonded, has_mesh: bool) -> Supported<Modifier> {
    let from = options.rvdw_switch;
    match (options.vdwtype, options.vdw_modifier) {
        (_, tpr::Modifier::None | tpr::Modifier::ExactCutoff) if has_mesh => Ok(Modifier::None),
        (_, tpr::Modifier::PotentialShift) if has_mesh => Ok(Modifier::PotentialShift),
        (_, other) if has_mesh => Err(format!("vdw-modifier = {other} with vdwtype = PME")),
        (VdwType::CutOff, tpr::Modifier::None | tpr::Modifier::ExactCutoff) => Ok(Modifier::None),
        (VdwType::CutOff, tpr::Modifier::PotentialShift) => Ok(Modifier::PotentialShift),
        (VdwType::CutOff, tpr::Modifier::ForceSwitch) => Ok(Modifier::ForceSwitch { from }),
        (VdwType::CutOff, tpr::Modifier::PotentialSwitch) => Ok(Modifier::PotentialSwitch { from }),
        (VdwType::CutOff, other) => Err(format!("vdw-modifier = {other}")),
        (other, _) => Err(format!("vdwtype = {other}")),
    }
}

fn other_repulsion(force_field: &tpr::ForceField) -> Option<String> {
    match force_field.pair_table {
        tpr::PairTable::Buckingham { .. } => Some("the Buckingham potential".into()),
        tpr::PairTable::LennardJones { .. } => (force_field.repulsion_power != 12.0)
            .then(|| format!("a repulsion power of {}", force_field.repulsion_power)),
    }
}
