//! PME's correction of excluded pairs, inside and beyond the cutoff.

use std::f64::consts::FRAC_2_SQRT_PI;

use approx::assert_abs_diff_eq;
use kernels_gpu::molecules::periodic::shortest_image;
use kernels_gpu::vector::{difference, dot, scale_add};
use mote::Device;
use mote::formats::tpr::{self, DispersionCorrection, PairTable, RunInput};
use mote::md::{self, Simulation};
use mote::nonbonded::{COULOMB_CONSTANT, Nonbonded, from_run_input};

use super::{ENERGIES, Series, awkward, input, observe_at, quickest_device, term};
use crate::common::{devices, reference};

const BETA: f64 = 4.0;

/// What is left of the whole force field without the short-range terms and the distant exclusions' closed form.
struct Remainder {
    energy: f64,
    forces: Vec<[f64; 3]>,
    virial: [[f64; 3]; 3],
    distant_pairs: usize,
}

fn remainder(device: &Device, input: &RunInput, cutoff: f64, deterministic: bool) -> Remainder {
    let mut input = input.clone();
    let options = &mut input.parameters.nonbonded;
    options.rcoulomb = cutoff;
    options.rvdw = cutoff;
    options.ewald_rtol = libm::erfc(BETA * cutoff);
    options.dispersion_correction = DispersionCorrection::No;
    // A moved chain may overlap other atoms, and the rounding of such repulsions would drown the remainder.
    let PairTable::LennardJones { c6, c12 } = &mut input.topology.force_field.pair_table else { panic!() };
    c6.fill(0.0);
    c12.fill(0.0);
    let (whole, forces) = md::evaluate(device, &input, deterministic).unwrap();
    let (settings, system) = from_run_input(&input).unwrap();
    let near = Nonbonded::new(device, settings, &system).unwrap().evaluate().unwrap();
    let mut rest = Remainder {
        energy: whole.total() - near.coulomb - near.lennard_jones,
        forces: forces.into_iter().zip(near.forces).map(|(all, near)| difference(all, near)).collect(),
        virial: [0, 1, 2].map(|row| difference(whole.virial[row], near.virial[row])),
        distant_pairs: 0,
    };
    for [a, b] in system.exclusions.iter().map(|pair| pair.map(|atom| atom as usize)) {
        let link = shortest_image(&system.cell, difference(system.positions[b], system.positions[a]));
        let r = dot(link, link).sqrt();
        if r >= cutoff {
            let charges = COULOMB_CONSTANT * system.charges[a] * system.charges[b];
            let energy = -charges * libm::erf(BETA * r) / r;
            let repulsion =
                (energy + charges * FRAC_2_SQRT_PI * BETA * (-(BETA * r).powi(2)).exp()) / (r * r);
            rest.energy -= energy;
            rest.forces[b] = scale_add(-repulsion, link, rest.forces[b]);
            rest.forces[a] = scale_add(repulsion, link, rest.forces[a]);
            rest.virial = [0, 1, 2].map(|row| scale_add(0.5 * repulsion * link[row], link, rest.virial[row]));
            rest.distant_pairs += 1;
        }
    }
    rest
}

#[test]
fn the_correction_does_not_depend_on_the_cutoff() {
    // Chains with constraints and with bonds, each also with a gap of over a nanometre.
    for (name, gap) in [("rods", 0.0), ("swinging", 0.0), ("rods", 0.7), ("swinging", 0.7)] {
        let mut input = input(name);
        for position in &mut input.positions[3..6] {
            *position = position.map(|part| part + gap);
        }
        for (device, deterministic) in devices().iter().flat_map(|device| [(device, false), (device, true)]) {
            let long = remainder(device, &input, 0.75, deterministic);
            assert_eq!(long.distant_pairs > 0, gap > 0.0);
            for cutoff in [0.13, 0.28] {
                let short = remainder(device, &input, cutoff, deterministic);
                assert!(short.distant_pairs > long.distant_pairs);
                assert_abs_diff_eq!(short.energy, long.energy, epsilon = 0.03);
                let forces = [&short, &long].map(|rest| rest.forces.as_flattened());
                approx::assert_relative_eq!(forces[0], forces[1], epsilon = 0.05, max_relative = 1e-4);
                let virials = [&short, &long].map(|rest| rest.virial.as_flattened());
                approx::assert_relative_eq!(virials[0], virials[1], epsilon = 0.5, max_relative = 1e-5);
            }
        }
    }
}

#[test]
fn an_uncharged_pair_swings_past_the_cutoff_as_in_gromacs() {
    for device in devices() {
        let mut input = awkward("far_exclusion");
        // Without charges the mesh adds nothing, and only takes time.
        input.parameters.nonbonded.fourier_grid = [8; 3];
        let mut simulation = Simulation::new(device, &input, false).unwrap();
        let last = observe_at(&mut simulation, 150, ENERGIES);
        assert_abs_diff_eq!(term(&simulation, &last, "Potential"), 8.7901, epsilon = 1e-3);
    }
}

#[test]
fn a_charged_pair_swings_past_the_cutoff_without_a_jump_in_the_energy() {
    let mut input = awkward("far_exclusion");
    let atoms = &mut input.topology.molecule_types[0].atoms;
    atoms[0].charge = 1.0;
    atoms[1].charge = -1.0;
    let series = Series::of(&input, 60, 7);
    // The spring holds 1.25 kJ/mol at the cutoff.
    assert!(series.range("Bond") > 10.0);
    // Without the correction it would jump by over 100 kJ/mol. What is left is the error of the mesh.
    let mesh_error = series.range("Total Energy");
    input.parameters.nonbonded.fourier_grid =
        input.parameters.nonbonded.fourier_grid.map(|points| 2 * points);
    let on_a_finer_mesh = Series::of(&input, 60, 7).range("Total Energy");
    assert!(on_a_finer_mesh < 0.05 && on_a_finer_mesh < mesh_error, "{mesh_error}, {on_a_finer_mesh}");
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn a_protein_with_a_missing_loop_minimises() {
    let input = tpr::read(reference("../faults/md/missing_loop.tpr")).unwrap();
    let mut simulation = Simulation::new(quickest_device(), &input, false).unwrap();
    simulation.advance(400, std::time::Duration::MAX).unwrap();
    assert!(simulation.minimum().unwrap().converged);
}
