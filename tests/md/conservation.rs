//! What a run must keep: energy, momentum and the constraints.

use std::time::Duration;

use mote::formats::tpr::{Integrator, PressureCoupling, PressureCouplingType, RunInput, TemperatureCoupling};
use mote::md::Simulation;

use super::{
    EVERYTHING, Series, couple_pressure, couple_temperature, distance, input, observe_at, quickest_device,
};
use crate::common::{Scratch, devices};

/// With its usual single correction, LINCS drains a chain of constraints of energy, in GROMACS too.
fn with_exact_constraints(name: &str) -> RunInput {
    let mut input = input(name);
    input.parameters.lincs_order = 8;
    input.parameters.lincs_iter = 3;
    input
}

#[test]
fn energy_is_kept_across_searches() {
    for name in ["rods", "sites"] {
        let series = Series::of(&with_exact_constraints(name), 12, 25);
        let total = series.range("Conserved En.");
        let kinetic = series.range("Kinetic En.");
        assert!(
            total < 0.03 * kinetic,
            "{name}: the total varies by {total}, and the kinetic energy by {kinetic}"
        );
    }
}

#[test]
fn all_that_the_couplings_exchange_is_accounted_for() {
    for (method, kind) in [
        (PressureCoupling::CRescale, PressureCouplingType::Semiisotropic),
        (PressureCoupling::ParrinelloRahman, PressureCouplingType::Isotropic),
    ] {
        let mut input = with_exact_constraints("rods");
        couple_temperature(&mut input, 380.0, 0.1);
        couple_pressure(&mut input, method, 4000.0, 4.5e-5, 2.0);
        input.parameters.barostat.pcoupltype = kind;
        let series = Series::of(&input, 20, 20);
        let [conserved, total, volume] =
            ["Conserved En.", "Total Energy", "Volume"].map(|name| series.range(name));
        println!("{method}: {conserved} of {total}, as the volume changes by {volume}");
        assert!(
            volume > 0.1 && conserved < 0.02 * total,
            "{method}: {conserved} of {total}, with {volume} nm^3"
        );
    }
}

#[test]
fn langevin_dynamics_keeps_the_constraints_and_has_the_same_noise_everywhere() {
    let mut input = input("rods");
    couple_temperature(&mut input, 300.0, 0.02);
    input.parameters.integrator = Integrator::Sd;
    let truth = observe_at(&mut Simulation::new(quickest_device(), &input, true).unwrap(), 8, EVERYTHING);
    for device in devices() {
        let found = observe_at(&mut Simulation::new(device, &input, false).unwrap(), 8, EVERYTHING);
        let apart = |a: usize, b: usize| distance(&found.box_vectors, found.positions[a], found.positions[b]);
        for (a, b, length) in
            [(0, 1, 0.148), (2, 3, 0.153), (22, 23, 0.14), (24, 25, 0.099), (526, 527, 0.16)]
        {
            assert!((apart(a, b) / length - 1.0).abs() < 1e-4, "atoms {a} and {b} are {} apart", apart(a, b));
        }
        let mut pairs = found.positions.iter().zip(&truth.positions);
        assert!(pairs.all(|(&a, &b)| distance(&found.box_vectors, a, b) < 1e-5));
    }
}

#[test]
fn each_group_s_centre_of_mass_is_held() {
    let mut input = input("rods");
    input.parameters.continuation = true;
    input.velocities.iter_mut().flatten().for_each(|velocity| velocity[1] += 2.0);
    let masses: Vec<f64> = input.topology.atoms().map(|atom| atom.mass).collect();
    for device in devices() {
        let found = observe_at(&mut Simulation::new(device, &input, false).unwrap(), 1, EVERYTHING);
        for group in [0..6, 6..masses.len()] {
            let momentum: f64 = group.map(|atom| masses[atom] * f64::from(found.velocities[atom][1])).sum();
            assert!(momentum.abs() < 2e-3, "{momentum}");
        }
    }
}

#[test]
fn a_minimisation_ends_at_its_tolerance() {
    let mut input = input("descent");
    input.parameters.emtol = 300.0;
    let mut simulation = Simulation::new(quickest_device(), &input, false).unwrap();
    assert!(!simulation.minimum().unwrap().has_ended && simulation.advance(1000, Duration::MAX).unwrap());
    let minimum = simulation.minimum().unwrap();
    assert!(minimum.converged && minimum.largest_force < 300.0 && simulation.step() < 1000);
    let [x, y, z] = simulation.observe(EVERYTHING).unwrap().forces[minimum.atom].map(f64::from);
    approx::assert_relative_eq!(x.hypot(y).hypot(z), minimum.largest_force, max_relative = 1e-6);
}

fn argon(density: f64, temperature: f64) -> RunInput {
    let scratch = Scratch::new();
    scratch.json(&format!("init lj-fluid -n 500 --density {density} --temperature {temperature} -o in.toml"));
    let mut input = mote::formats::read_run_input(scratch.path("in.toml")).unwrap();
    input.parameters.dt = 0.004;
    input.parameters.nonbonded.verlet_buffer_tolerance = 2e-4;
    input
}

#[test]
fn lists_follow_a_system_that_is_hotter_than_its_input_says() {
    // Strain that turns into heat.
    let mut warming = argon(0.8, 0.1);
    warming.parameters.thermostat.tcoupl = TemperatureCoupling::No;
    for (atom, position) in warming.positions.iter_mut().enumerate() {
        position[atom % 3] += 0.07 * (atom as f64).sin();
    }
    let mut quenched = argon(0.6, 300.0);
    couple_temperature(&mut quenched, 1.0, 2.0);

    for input in [warming, quenched] {
        let series = Series::of(&input, 10, 100);
        let drift = series.range("Conserved En.") / (500.0 * 4.0);
        let [temperature, _] = series.moments("Temperature");
        assert!(temperature > 10.0 && drift < 2e-4, "{drift} kJ/mol/ps an atom at {temperature} K");
    }
}
