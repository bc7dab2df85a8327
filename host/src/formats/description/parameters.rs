//! The `.mdp` options that a description stands for. Those that it has no key for have GROMACS's defaults.

use std::array;

use kernels_gpu::vector::length;

use super::schema::{BarostatMethod, Description, Electrostatics, Forces, Integrator};
use crate::formats::grid::{self, PME_ORDER};
use crate::formats::tpr::{
    self, Barostat, CommMode, ConstraintAlgorithm, CoulombType, CutoffScheme, DispersionCorrection,
    EwaldGeometry, Modifier, Nonbonded, Output, Pbc, PressureCoupling, PressureCouplingType, RareOptions,
    RefcoordScaling, RunParameters, TemperatureCoupling, TemperatureGroup, Thermostat, VdwType,
};
use crate::formats::{Parsed, fault};

/// Steps between sums over all atoms, unless a coupling needs them sooner.
const USUAL_INTERVAL: i32 = 100;

pub fn build(description: &Description, box_vectors: [[f64; 3]; 3], freedom: f64) -> Parsed<RunParameters> {
    let Description { run, output, .. } = description;
    let dt = run.dt.unwrap_or(0.001);
    let is_steep = run.integrator == Integrator::Steep;
    Ok(RunParameters {
        integrator: match run.integrator {
            Integrator::Md => tpr::Integrator::Md,
            Integrator::Sd => tpr::Integrator::Sd,
            Integrator::Steep => tpr::Integrator::Steep,
        },
        nsteps: run.steps,
        init_step: 0,
        tinit: 0.0,
        dt,
        ld_seed: run.seed,
        pbc: Pbc::Xyz,
        periodic_molecules: false,
        comm_mode: CommMode::Linear,
        nstcomm: USUAL_INTERVAL,
        emstep: 0.01,
        emtol: run.force_tolerance.unwrap_or(10.0),
        // A .gro file has too few digits to keep the constraints.
        continuation: false,
        constraint_algorithm: ConstraintAlgorithm::Lincs,
        lincs_order: 4,
        lincs_iter: 1,
        lincs_warnangle: 30.0,
        nonbonded: nonbonded(&description.forces, box_vectors)?,
        thermostat: thermostat(description, dt, freedom),
        barostat: barostat(description, dt),
        output: Output {
            nstcalcenergy: if is_steep { 1 } else { USUAL_INTERVAL },
            nstlog: 0,
            nstxout: output.positions,
            nstvout: output.velocities,
            nstfout: output.forces,
            nstenergy: output.energies,
            nstxout_compressed: output.xtc,
            compressed_x_precision: output.xtc_precision,
        },
        features: Vec::new(),
        module_options: Default::default(),
        rare: RareOptions { nstcgsteep: 1000, nbfgscorr: 10, shake_tol: 1e-4, ..RareOptions::default() },
    })
}

fn nonbonded(forces: &Forces, box_vectors: [[f64; 3]; 3]) -> Parsed<Nonbonded> {
    let (coulombtype, fourier_grid) = match forces.electrostatics {
        None => (CoulombType::CutOff, [0; 3]),
        Some(Electrostatics::ReactionField) => (CoulombType::ReactionField, [0; 3]),
        Some(Electrostatics::Pme) => {
            let [x, y, z] =
                box_vectors.map(|vector| grid_points(vector, forces.grid_spacing.unwrap_or(0.12)));
            (CoulombType::Pme, [x?, y?, z?])
        }
    };
    Ok(Nonbonded {
        cutoff_scheme: CutoffScheme::Verlet,
        nstlist: 10,
        verlet_buffer_tolerance: forces.drift_tolerance.unwrap_or(0.005),
        verlet_buffer_pressure_tolerance: -1.0,
        // It counts only for a start at rest with no thermostat, which gives no temperature to size a buffer by.
        rlist: 1.1 * forces.cutoff,
        coulombtype,
        coulomb_modifier: Modifier::PotentialShift,
        rcoulomb_switch: 0.0,
        rcoulomb: forces.cutoff,
        vdwtype: VdwType::CutOff,
        vdw_modifier: Modifier::PotentialShift,
        rvdw_switch: 0.0,
        rvdw: forces.cutoff,
        dispersion_correction: match forces.dispersion_correction {
            true => DispersionCorrection::EnerPres,
            false => DispersionCorrection::No,
        },
        epsilon_r: 1.0,
        epsilon_rf: forces.permittivity.filter(|permittivity| permittivity.is_finite()).unwrap_or(0.0),
        fourier_grid,
        pme_order: PME_ORDER,
        ewald_rtol: 1e-5,
        ewald_geometry: EwaldGeometry::Bulk,
        epsilon_surface: 0.0,
    })
}

fn grid_points(vector: [f64; 3], spacing: f64) -> Parsed<i32> {
    let length = length(vector);
    match grid::points(length, spacing) {
        Some(points) => Ok(points),
        None => fault!(
            "a box of {length:?} nm needs more than {} grid points along it: raise forces.grid-spacing",
            grid::MOST_POINTS
        ),
    }
}

fn thermostat(description: &Description, dt: f64, degrees_of_freedom: f64) -> Thermostat {
    let given = description.thermostat.as_ref();
    let (ref_t, tau_t) = given.map_or((0.0, 0.0), |given| (given.temperature, given.tau));
    let rescales = given.is_some() && description.run.integrator == Integrator::Md;
    Thermostat {
        tcoupl: if rescales { TemperatureCoupling::VRescale } else { TemperatureCoupling::No },
        nsttcouple: if rescales { coupling_interval(tau_t / 5.0, dt) } else { -1 },
        groups: vec![TemperatureGroup { degrees_of_freedom, ref_t, tau_t, annealing: None }],
        ensemble_temperature: given.map(|given| given.temperature),
    }
}

fn barostat(description: &Description, dt: f64) -> Barostat {
    let given = description.barostat.as_ref();
    let (pcoupl, nstpcouple) = match given.map(|given| (given.method, given.tau)) {
        None => (PressureCoupling::No, -1),
        Some((BarostatMethod::CRescale, tau)) => {
            (PressureCoupling::CRescale, coupling_interval(tau / 25.0, dt))
        }
        // It oscillates, so it needs more steps in its time than one that only relaxes.
        Some((BarostatMethod::ParrinelloRahman, tau)) => {
            (PressureCoupling::ParrinelloRahman, coupling_interval(tau / 100.0, dt))
        }
    };
    let [tau_p, pressure, compressibility] =
        given.map_or([5.0, 0.0, 0.0], |given| [given.tau, given.pressure, given.compressibility]);
    let diagonal = |value| array::from_fn(|row| array::from_fn(|axis| if axis == row { value } else { 0.0 }));
    Barostat {
        pcoupl,
        pcoupltype: PressureCouplingType::Isotropic,
        nstpcouple,
        tau_p,
        ref_p: diagonal(pressure),
        compressibility: diagonal(compressibility),
        refcoord_scaling: RefcoordScaling::No,
        restraint_centres: Vec::new(),
    }
}

/// The largest divisor of the usual interval that takes no longer than `time`, so that the sums fall together.
fn coupling_interval(time: f64, dt: f64) -> i32 {
    let most = ((time / dt + 1e-6) as i32).min(USUAL_INTERVAL);
    (2..=most).rev().find(|steps| USUAL_INTERVAL % steps == 0).unwrap_or(1)
}
