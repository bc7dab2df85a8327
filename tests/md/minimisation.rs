//! Minimisations from violent starts, and their pressure.

use std::time::Duration;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use mote::formats::tpr::Integrator;
use mote::md::{self, Simulation};

use super::{ENERGIES, EVERYTHING, awkward, input, observe_at, quickest_device, term};
use crate::common::devices;

#[test]
fn a_clash_comes_to_the_same_minimum_in_fixed_point() {
    for (device, deterministic) in devices().iter().flat_map(|device| [(device, false), (device, true)]) {
        let mut simulation = Simulation::new(device, &awkward("clash"), deterministic).unwrap();
        simulation.advance(200, Duration::MAX).unwrap();
        let minimum = simulation.minimum().unwrap();
        assert!(minimum.converged);
        assert_abs_diff_eq!(minimum.potential, -0.97587, epsilon = 1e-4);
    }
}

#[test]
fn fixed_point_takes_any_force_that_floating_point_does_and_keeps_the_small_ones() {
    for gap in [2e-2, 5e-3, 1e-3] {
        let mut input = input("descent");
        input.positions[535] = input.positions[528].map(|part| part + gap);
        for device in devices() {
            let [floating, fixed] = [false, true].map(|mode| md::evaluate(device, &input, mode).unwrap().1);
            assert_relative_eq!(
                fixed.as_flattened(),
                floating.as_flattened(),
                epsilon = 0.05,
                max_relative = 1e-4
            );
        }
        for deterministic in [false, true] {
            let mut simulation = Simulation::new(quickest_device(), &input, deterministic).unwrap();
            simulation.advance(80, Duration::MAX).unwrap();
            assert!(simulation.minimum().unwrap().potential < -5000.0);
        }
    }
}

#[test]
fn the_pressure_and_its_dispersion_correction_are_gromacs_s() {
    for device in devices() {
        let mut simulation = Simulation::new(device, &awkward("minimisation_terms"), false).unwrap();
        let first = simulation.observe(ENERGIES).unwrap();
        assert_abs_diff_eq!(term(&simulation, &first, "Pres. DC"), -17.993, epsilon = 1e-3);
        assert_abs_diff_eq!(term(&simulation, &first, "Pressure"), -79.878, epsilon = 1e-3);
    }
}

/// The values are those of GROMACS 2026.3.
#[test]
fn the_pressure_counts_the_forces_of_constraints() {
    for device in devices() {
        let mut simulation = Simulation::new(device, &input("descent"), false).unwrap();
        let first = simulation.observe(ENERGIES).unwrap();
        for (name, truth) in
            [("Pressure", 415.22), ("Vir-XX", -56.958), ("Vir-XY", 52.912), ("Vir-ZZ", -315.93)]
        {
            assert_relative_eq!(term(&simulation, &first, name), truth, max_relative = 2e-3);
        }
    }
}

#[test]
fn every_minimiser_goes_on_with_the_same_bits() {
    for integrator in [Integrator::Steep, Integrator::Cg, Integrator::LBfgs] {
        let mut input = input("descent");
        input.parameters.integrator = integrator;
        input.parameters.rare.nbfgscorr = 3;
        let start = || Simulation::new(quickest_device(), &input, true).unwrap();
        let first = start().minimum().unwrap().potential;
        let truth = observe_at(&mut start(), 12, EVERYTHING);
        let mut simulation = start();
        for stop in [1, 5, 9] {
            simulation.advance(stop, Duration::MAX).unwrap();
            simulation =
                Simulation::resume(quickest_device(), &input, true, &simulation.state().unwrap()).unwrap();
        }
        assert!(observe_at(&mut simulation, 12, EVERYTHING) == truth, "{integrator}");
        assert!(term(&simulation, &truth, "Potential") < first - 100.0, "{integrator}");
    }
}
