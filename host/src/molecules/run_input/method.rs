//! How a run input moves its atoms.

use kernels_gpu::molecules::dynamics::barostats::{BarostatMethod, PressureCoupling, geometry};
use kernels_gpu::molecules::dynamics::thermostats::{TemperatureGroup, ThermostatMethod};

use super::refusals::Refusals;
use crate::formats::tpr::{
    self, CommMode, ConstraintAlgorithm, PressureCouplingType, RunInput, RunParameters,
};
use crate::molecules::dynamics::description::{
    Annealing, BarostatOptions, DescentOptions, DynamicsOptions, Integrator, LincsOptions, ListOptions,
    Method, ThermostatOptions,
};
use crate::molecules::system::topology::{InteractionKind, ParticleKind, Topology};

/// `None` if it cannot even be described.
pub fn describe<'a>(input: &'a RunInput, refused: &mut Refusals) -> Option<Method<'a>> {
    let parameters = &input.parameters;
    let integrator = match parameters.integrator {
        // A minimisation has no couplings, whatever the file says.
        tpr::Integrator::Steep => {
            refused.unless(parameters.emstep > 0.0, "emstep", parameters.emstep as f32);
            let options = DescentOptions { first_step_size: parameters.emstep, tolerance: parameters.emtol };
            return Some(Method::SteepestDescent(options));
        }
        tpr::Integrator::Md => Some(Integrator::Leapfrog),
        tpr::Integrator::Sd => Some(Integrator::Langevin),
        _ => None,
    };
    let integrator = refused.if_none(integrator, "integrator", parameters.integrator);
    refused.unless((1e-12..=1e12).contains(&parameters.dt), "dt", parameters.dt as f32);
    let comm_mode = parameters.comm_mode;
    refused.unless(matches!(comm_mode, CommMode::Linear | CommMode::None), "comm-mode", comm_mode);
    let thermostat = thermostat(parameters, refused);
    let barostat = barostat(input, refused);

    let groups = &parameters.thermostat.groups;
    let annealing = |group: &tpr::TemperatureGroup| {
        let tpr::Annealing { points, is_periodic } = group.annealing.clone()?;
        Some(Annealing { points, is_periodic })
    };
    if integrator == Some(Integrator::Langevin) && groups.iter().any(|group| group.annealing.is_some()) {
        refused.add(["annealing with integrator = sd".into()]);
    }
    let group = |group: &tpr::TemperatureGroup| TemperatureGroup {
        degrees_of_freedom: group.degrees_of_freedom,
        reference_temperature: annealing(group).map_or(group.ref_t, |schedule| schedule.at(parameters.tinit)),
        time_constant: group.tau_t,
    };
    Some(Method::Dynamics(Box::new(DynamicsOptions {
        integrator: integrator?,
        seed: parameters.ld_seed as u64,
        velocities: input.velocities.as_deref(),
        temperature_groups: groups.iter().map(group).collect(),
        annealing: groups.iter().map(annealing).collect(),
        // Langevin's friction and noise take a thermostat's place.
        thermostat: thermostat.filter(|_| integrator == Some(Integrator::Leapfrog)),
        barostat,
        com_removal_interval: every(parameters.nstcomm).filter(|_| comm_mode == CommMode::Linear),
        energy_interval: every(parameters.output.nstenergy),
        lists: ListOptions::of(input),
    })))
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
    let method = refused.if_none(ThermostatMethod::named(&tcoupl.to_string()), "tcoupl", tcoupl)?;
    Some(ThermostatOptions { method, interval: nsttcouple.max(1).into() })
}

fn barostat(input: &RunInput, refused: &mut Refusals) -> Option<BarostatOptions> {
    let parameters = &input.parameters;
    let tpr::Barostat { pcoupl, pcoupltype, nstpcouple, tau_p, ref_p, compressibility, .. } =
        parameters.barostat;
    if pcoupl == tpr::PressureCoupling::No {
        return None;
    }
    let method = refused.if_none(BarostatMethod::named(&pcoupl.to_string()), "pcoupl", pcoupl);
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
    // The box is only ever scaled along its axes.
    let is_diagonal = |matrix: [[f64; 3]; 3]| [matrix[1][0], matrix[2][0], matrix[2][1]] == [0.0; 3];
    if !is_diagonal(compressibility) {
        refused.add(["compressibility off the diagonal".into()]);
    }
    let has_inertia = method.is_some_and(|method| method.definition().inertia.is_some());
    let keeps_shape = matches!(geometry, geometry::ISOTROPIC | geometry::SEMIISOTROPIC);
    if has_inertia && !keeps_shape && !is_diagonal(input.box_vectors) {
        refused.add([format!("pcoupltype = {pcoupltype} under {pcoupl} in a triclinic box")]);
    }
    refused.unless(tau_p > 0.0, "tau-p", tau_p as f32);

    let along_axes = |matrix: [[f64; 3]; 3]| sources.map(|axis: usize| matrix[axis][axis]);
    let interval = nstpcouple.max(1);
    let coupling = PressureCoupling {
        reference_pressure: along_axes(ref_p),
        compressibility: along_axes(compressibility),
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

pub fn lincs(input: &RunInput, refused: &mut Refusals) -> LincsOptions {
    let RunParameters { constraint_algorithm, lincs_order, lincs_iter, lincs_warnangle, .. } =
        input.parameters;
    let topology = &input.topology;
    if topology.has(InteractionKind::Constraint) || topology.has(InteractionKind::UnconnectedConstraint) {
        let is_lincs = constraint_algorithm == ConstraintAlgorithm::Lincs;
        refused.unless(is_lincs, "constraint-algorithm", constraint_algorithm);
        refused.unless((0..=100).contains(&lincs_order), "lincs-order", lincs_order);
        refused.unless((0..=100).contains(&lincs_iter), "lincs-iter", lincs_iter);
    }
    LincsOptions { order: lincs_order as u32, iterations: lincs_iter as u32, warning_angle: lincs_warnangle }
}

/// Refuses what no integrator of mote's can move.
pub fn check_atoms(topology: &Topology, refused: &mut Refusals) {
    if topology.atoms().any(|atom| atom.kind == ParticleKind::Atom && atom.mass <= 0.0) {
        refused.add(["atoms without mass that are not virtual sites".into()]);
    }
    let mut constraints = topology.force_field.types.iter().filter(|parameters| {
        matches!(parameters.kind, InteractionKind::Constraint | InteractionKind::UnconnectedConstraint)
    });
    if constraints.any(|parameters| parameters.values[0] <= 0.0) {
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
