//! How a run input moves its atoms.

use kernels_gpu::molecules::dynamics::barostats::{BarostatMethod, PressureCoupling, geometry};
use kernels_gpu::molecules::dynamics::thermostats::{TemperatureGroup, ThermostatMethod};

use super::refusals::Refusals;
use crate::formats::tpr::{
    self, CommMode, ConstraintAlgorithm, Feature, PressureCouplingType, RunInput, RunParameters,
};
use crate::intervals::greatest_common_divisor;
use crate::molecules::dynamics::description::{
    Annealing, BarostatOptions, ComRemoval, ConstraintOptions, DynamicsOptions, Integrator, ListOptions,
    Method, MinimisationMethod, MinimisationOptions, ThermostatOptions,
};
use crate::molecules::system::topology::{Grouping, InteractionKind, ParticleKind};

/// Limits on what takes memory or time in proportion: `nbfgscorr` and `nh-chain-length`.
const MOST_CORRECTIONS: i32 = 100;
const LONGEST_CHAIN: i32 = 100;

/// `None` if it cannot even be described.
pub fn describe<'a>(input: &'a RunInput, refused: &mut Refusals) -> Option<Method<'a>> {
    let parameters = &input.parameters;
    let integrator = match parameters.integrator {
        // A minimisation has no couplings, whatever the file says.
        minimiser if minimiser.is_minimiser() => {
            return Some(Method::Minimisation(minimisation(parameters, refused)));
        }
        tpr::Integrator::Md => Some(Integrator::Leapfrog),
        tpr::Integrator::MdVv => Some(Integrator::VelocityVerlet),
        tpr::Integrator::Sd => Some(Integrator::Langevin),
        _ => None,
    };
    let integrator = refused.if_none(integrator, "integrator", parameters.integrator);
    refused.unless((1e-12..=1e12).contains(&parameters.dt), "dt", parameters.dt as f32);
    let com_removal = com_removal(parameters, refused);
    let thermostat = thermostat(parameters, refused);
    let barostat = barostat(input, refused);

    let groups = &parameters.thermostat.groups;
    let annealing = |group: &tpr::TemperatureGroup| {
        let tpr::Annealing { points, is_periodic } = group.annealing.clone()?;
        Some(Annealing { points, is_periodic })
    };
    let group = |group: &tpr::TemperatureGroup| TemperatureGroup {
        degrees_of_freedom: group.degrees_of_freedom,
        reference_temperature: annealing(group).map_or(group.ref_t, |schedule| schedule.at(parameters.tinit)),
        time_constant: group.tau_t,
    };
    let dhdl_interval = parameters.rare.free_energy.as_ref().map_or(0, |options| options.nstdhdl);
    Some(Method::Dynamics(Box::new(DynamicsOptions {
        integrator: integrator?,
        seed: parameters.ld_seed as u64,
        velocities: input.velocities.as_deref(),
        velocities_are_behind: parameters.continuation && is_modular(input),
        temperature_groups: groups.iter().map(group).collect(),
        annealing: groups.iter().map(annealing).collect(),
        // Langevin's friction and noise take a thermostat's place.
        thermostat: thermostat.filter(|_| integrator != Some(Integrator::Langevin)),
        barostat,
        com_removal,
        accelerations: by_atom(input, &input.topology.groups.acceleration, &parameters.rare.accelerate),
        energy_interval: [parameters.output.nstenergy, dhdl_interval]
            .into_iter()
            .filter_map(every)
            .reduce(greatest_common_divisor),
        lists: ListOptions::of(input),
    })))
}

/// Whether GROMACS would run this in its modular simulator. That keeps the velocities of `md-vv` half a step behind, in
/// checkpoints and so in the input of a continuation.
pub fn is_modular(RunInput { parameters, topology, .. }: &RunInput) -> bool {
    let is_beyond_it =
        |feature: &Feature| matches!(feature, Feature::Acceleration | Feature::Freezing | Feature::Annealing);
    parameters.integrator == tpr::Integrator::MdVv
        && !parameters.features.iter().any(is_beyond_it)
        && !topology.has(InteractionKind::DistanceRestraint)
        && topology.atoms().all(|atom| atom.kind != ParticleKind::VirtualSite)
}

/// Each frozen atom, ascending, with the axes along which it is frozen.
pub fn frozen_atoms(input: &RunInput) -> Vec<(u32, [bool; 3])> {
    by_atom(input, &input.topology.groups.freeze, &input.parameters.rare.freezedim)
}

/// Each atom with a mass whose group has a value other than the default, and that value.
fn by_atom<T: Copy + Default + PartialEq>(
    input: &RunInput,
    groups: &Grouping,
    values: &[T],
) -> Vec<(u32, T)> {
    if values.is_empty() {
        return Vec::new();
    }
    let atoms = (0..).zip(input.topology.atoms()).filter(|(_, atom)| atom.kind == ParticleKind::Atom);
    let all = atoms.filter_map(|(index, _)| Some((index, *values.get(groups.group_of(index as usize)?)?)));
    all.filter(|(_, value)| *value != T::default()).collect()
}

fn minimisation(parameters: &RunParameters, refused: &mut Refusals) -> MinimisationOptions {
    refused.unless(parameters.emstep > 0.0, "emstep", parameters.emstep as f32);
    let rare = &parameters.rare;
    let method = match parameters.integrator {
        tpr::Integrator::Cg => {
            MinimisationMethod::ConjugateGradients { restart_interval: every(rare.nstcgsteep) }
        }
        tpr::Integrator::LBfgs => {
            refused.unless((1..=MOST_CORRECTIONS).contains(&rare.nbfgscorr), "nbfgscorr", rare.nbfgscorr);
            MinimisationMethod::Lbfgs { corrections: rare.nbfgscorr as usize }
        }
        _ => MinimisationMethod::SteepestDescent,
    };
    MinimisationOptions { method, step_size: parameters.emstep, tolerance: parameters.emtol }
}

fn com_removal(parameters: &RunParameters, refused: &mut Refusals) -> Option<ComRemoval> {
    let mode = parameters.comm_mode;
    // Walls push the centre of mass along z.
    let has_walls = parameters.rare.walls.is_some();
    let is_angular = mode == CommMode::Angular;
    refused.unless(mode != CommMode::LinearAccelerationCorrection, "comm-mode", mode);
    refused.add((is_angular && has_walls).then(|| format!("comm-mode = {mode} with walls")));
    let interval = every(parameters.nstcomm).filter(|_| mode != CommMode::None)?;
    Some(ComRemoval { interval, axes: if has_walls { 2 } else { 3 }, is_angular })
}

/// An interval of steps, of which zero means never.
fn every(steps: i32) -> Option<i64> {
    (steps > 0).then_some(steps.into())
}

fn thermostat(parameters: &RunParameters, refused: &mut Refusals) -> Option<ThermostatOptions> {
    let tpr::Thermostat { tcoupl, nsttcouple, .. } = parameters.thermostat;
    if tcoupl == tpr::TemperatureCoupling::No {
        return None;
    }
    let mut method = refused.if_none(ThermostatMethod::named(&tcoupl.to_string()), "tcoupl", tcoupl)?;
    let mut chain_length = 1;
    if method == ThermostatMethod::NoseHoover && parameters.integrator == tpr::Integrator::MdVv {
        method = ThermostatMethod::NoseHooverChains;
        chain_length = parameters.rare.nh_chain_length;
        refused.unless((1..=LONGEST_CHAIN).contains(&chain_length), "nh-chain-length", chain_length);
    }
    // So `dhdl.xvg` can be compared with GROMACS's row by row. Other runs keep the numbers that their seeds have given.
    if method == ThermostatMethod::VRescale && parameters.rare.free_energy.is_some() {
        method = ThermostatMethod::VRescaleMatched;
    }
    let has_frictions = tcoupl == tpr::TemperatureCoupling::NoseHoover;
    Some(ThermostatOptions {
        method,
        interval: nsttcouple.max(1).into(),
        chain_length: chain_length as usize,
        reports_frictions: has_frictions && parameters.rare.print_nose_hoover_chain_variables,
    })
}

fn barostat(input: &RunInput, refused: &mut Refusals) -> Option<BarostatOptions> {
    let parameters = &input.parameters;
    let tpr::Barostat { pcoupl, pcoupltype, nstpcouple, tau_p, ref_p, compressibility, .. } =
        parameters.barostat;
    if pcoupl == tpr::PressureCoupling::No {
        return None;
    }
    let mut method = refused.if_none(BarostatMethod::named(&pcoupl.to_string()), "pcoupl", pcoupl);
    // GROMACS accepts this, and then leaves the box as it is.
    if parameters.integrator == tpr::Integrator::MdVv
        && parameters.thermostat.tcoupl == tpr::TemperatureCoupling::NoseHoover
        && method.is_some()
    {
        refused.add([format!("pcoupl = {pcoupl} with md-vv and Nose-Hoover")]);
    }
    let temperature = parameters.thermostat.ensemble_temperature;
    if temperature.is_none() && method.is_some_and(|method| method.definition().needs_temperature) {
        refused.add([format!("pcoupl = {pcoupl} without one ensemble temperature")]);
    }
    let (geometry, sources) = match pcoupltype {
        PressureCouplingType::Isotropic => (geometry::ISOTROPIC, [0, 0, 0]),
        PressureCouplingType::Semiisotropic => (geometry::SEMIISOTROPIC, [0, 0, 2]),
        PressureCouplingType::Anisotropic => (geometry::ANISOTROPIC, [0, 1, 2]),
        PressureCouplingType::SurfaceTension => (geometry::SURFACE_TENSION, [0, 0, 2]),
    };
    let below_diagonal = |matrix: [[f64; 3]; 3]| [matrix[1][0], matrix[2][0], matrix[2][1]];
    let is_compressed_by_shear = below_diagonal(compressibility) != [0.0; 3];
    let keeps_shape = matches!(geometry, geometry::ISOTROPIC | geometry::SEMIISOTROPIC);
    if is_compressed_by_shear
        && (geometry != geometry::ANISOTROPIC || method == Some(BarostatMethod::CRescale))
    {
        refused.add([format!(
            "compressibility off the diagonal with pcoupl = {pcoupl} and pcoupltype = {pcoupltype}"
        )]);
    }
    let changes_angles =
        is_compressed_by_shear || (!keeps_shape && below_diagonal(input.box_vectors) != [0.0; 3]);
    if method == Some(BarostatMethod::ParrinelloRahman) && changes_angles {
        method = Some(BarostatMethod::ParrinelloRahmanShear);
    }
    if parameters.rare.walls.is_some() && below_diagonal(compressibility)[1..] != [0.0; 2] {
        refused.add(["a shear of the third vector between walls".into()]);
    }
    refused.unless(tau_p > 0.0, "tau-p", tau_p as f32);

    let along_axes = |matrix: [[f64; 3]; 3]| sources.map(|axis: usize| matrix[axis][axis]);
    let interval = nstpcouple.max(1);
    let coupling = PressureCoupling {
        reference_pressure: along_axes(ref_p),
        compressibility: along_axes(compressibility),
        reference_shear: below_diagonal(ref_p),
        shear_compressibility: below_diagonal(compressibility),
        time_constant: tau_p,
        interval: parameters.dt * f64::from(interval),
        temperature: temperature.unwrap_or(0.0),
        geometry,
    };
    Some(BarostatOptions {
        method: method?,
        interval: interval.into(),
        coupling,
        box_velocity: input.box_velocity,
    })
}

pub fn constraints(input: &RunInput, refused: &mut Refusals) -> ConstraintOptions {
    let RunParameters { constraint_algorithm, lincs_order, lincs_iter, lincs_warnangle, .. } =
        input.parameters;
    let topology = &input.topology;
    if topology.has(InteractionKind::Constraint) || topology.has(InteractionKind::UnconnectedConstraint) {
        if constraint_algorithm == ConstraintAlgorithm::Shake {
            return ConstraintOptions::to_tolerance(input.parameters.rare.shake_tol);
        }
        refused.unless((0..=100).contains(&lincs_order), "lincs-order", lincs_order);
        refused.unless((0..=100).contains(&lincs_iter), "lincs-iter", lincs_iter);
    }
    ConstraintOptions {
        order: lincs_order as u32,
        iterations: lincs_iter as u32,
        warning_angle: lincs_warnangle,
        tolerance: None,
    }
}

/// Refuses what no integrator of mote's can move.
pub fn check_atoms(RunInput { topology, parameters, .. }: &RunInput, refused: &mut Refusals) {
    let states = if parameters.rare.free_energy.is_some() { 2 } else { 1 };
    if topology.atoms().any(|atom| {
        atom.kind == ParticleKind::Atom && atom.states()[..states].iter().any(|state| state.mass <= 0.0)
    }) {
        refused.add(["atoms without mass that are not virtual sites".into()]);
    }
    let mut constraints = topology.force_field.types.iter().filter(|parameters| {
        matches!(parameters.kind, InteractionKind::Constraint | InteractionKind::UnconnectedConstraint)
    });
    if constraints.any(|parameters| parameters.values[..states].iter().any(|&length| length <= 0.0)) {
        refused.add(["flexible constraints, of length 0".into()]);
    }
}

impl ListOptions {
    /// What a run input asks of its pair lists.
    pub fn of(input: &RunInput) -> Self {
        let parameters = &input.parameters;
        let options = &parameters.nonbonded;
        let times = parameters.thermostat.groups.iter().map(|group| group.tau_t);
        let is_damped = parameters.integrator == tpr::Integrator::Sd && times.clone().all(|time| time > 0.0);
        Self {
            energy_tolerance: Some(options.verlet_buffer_tolerance).filter(|&drift| drift > 0.0),
            pressure_tolerance: Some(options.verlet_buffer_pressure_tolerance).filter(|&error| error > 0.0),
            stated_steps: options.nstlist.max(1) as u32,
            stated_buffer: (options.rlist - options.rcoulomb.max(options.rvdw)).max(0.0),
            friction_time: times.reduce(f64::max).filter(|_| is_damped),
        }
    }
}
