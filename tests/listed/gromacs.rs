//! GROMACS's answers for a system with every term and site. `fixtures/make.sh` computes them.

use std::array;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use mote::formats::tpr::{self, ParticleKind, RunInput};
use mote::listed::Sites;
use mote::md::DispersionCorrection;
use mote::nonbonded::{Evaluation, from_run_input, oracle};

use super::rig::{LAYOUTS, Layout, Step, is_ours};
use super::{fixture, numbers, rows, system};
use crate::common::devices;

struct Case {
    input: RunInput,
    energies: Vec<(String, f64)>,
    virial: [[f64; 3]; 3],
    positions: Vec<[f64; 3]>,
    forces: Vec<[f64; 3]>,
    short_range: Evaluation,
}

impl Case {
    fn load(name: &str) -> Self {
        let input = fixture(name);
        let rows = rows(name, 0);
        let named = |start: &str| -> Vec<[f64; 3]> {
            let rows = rows.iter().filter(|row| row.0.starts_with(start));
            rows.flat_map(|row| row.1.clone()).collect::<Vec<_>>().as_chunks().0.into()
        };
        let (settings, mut system) = from_run_input(&input).unwrap();
        system.positions = named("positions");
        let energies = rows.iter().take_while(|row| row.0 != "Potential").filter(|row| is_ours(&row.0));
        Self {
            energies: energies.map(|(name, values)| (name.clone(), values[0])).collect(),
            virial: named("Vir-").try_into().unwrap(),
            positions: named("positions"),
            forces: named("forces"),
            short_range: oracle::evaluate(&settings, &system),
            input,
        }
    }

    /// The file has each site on the first atom of its molecule.
    fn step(&self) -> Step<'_> {
        let input = &self.input;
        let other_forces = &self.short_range.forces;
        Step { input, cell: input.box_vectors, positions: &input.positions, other_forces }
    }

    fn assert_is_given_by(&self, step: Step) {
        for (device, layout) in devices().iter().flat_map(|device| LAYOUTS.map(|layout| (device, layout))) {
            let [plain, mut found] = [false, true].map(|with_totals| step.run(device, layout, with_totals));
            let errors = [&plain, &found].map(|found| oracle::relative_error(&found.forces, &self.forces));
            let virial_error = found.virial_error(self.short_range.virial, self.virial);
            println!("{layout:?}: forces {:.1e}, virial {virial_error:.1e}", errors[0]);

            // The dispersion correction stands among the restraints.
            let place = self.energies.iter().position(|term| term.0 == "Disper. corr.").unwrap();
            found.energies[place..].rotate_right(1);
            assert_eq!(found.energies.len(), self.energies.len());
            for ((name, energy), (true_name, truth)) in found.energies.iter().zip(&self.energies) {
                assert_eq!(name, true_name);
                assert!((energy / truth - 1.0).abs() <= 5e-5, "{name} is {energy}, and not {truth}");
            }
            assert!(errors.iter().all(|&error| error <= 2e-5) && virial_error <= 5e-5);
        }
    }
}

const CASES: [&str; 4] = ["fixed", "scaled", "centred", "grouped"];

#[test]
fn every_term_site_scaling_and_modifier_gives_gromacs_s_answers() {
    for case in CASES.map(Case::load) {
        case.assert_is_given_by(case.step());
    }
}

fn moved(position: [f64; 3], cell: [[f64; 3]; 3], turns: [f64; 3]) -> [f64; 3] {
    array::from_fn(|axis| position[axis] + (0..3).map(|row| turns[row] * cell[row][axis]).sum::<f64>())
}

fn images(count: usize) -> Vec<[f64; 3]> {
    let mut number = numbers();
    (0..count).map(|_| array::from_fn(|_| -f64::from(number() < 0.0))).collect()
}

#[test]
fn molecules_may_be_broken_and_the_cell_may_have_other_vectors() {
    for case in CASES.map(Case::load) {
        let cell @ [a, b, c] = case.input.box_vectors;
        let whole = &case.input.positions;
        let broken = whole.iter().zip(images(whole.len())).map(|(&atom, turns)| moved(atom, cell, turns));
        let other = [a, moved(b, cell, [-1.0, 0.0, 0.0]), moved(c, cell, [-1.0, 1.0, 0.0])];
        case.assert_is_given_by(Step { cell: other, positions: &broken.collect::<Vec<_>>(), ..case.step() });
    }
}

#[test]
fn sites_stay_in_their_images_and_keep_their_charges_and_no_force() {
    let case = Case::load("fixed");
    let cell = case.input.box_vectors;
    let images = images(case.positions.len());
    let start: Vec<_> =
        case.input.positions.iter().zip(&images).map(|(&at, &turns)| moved(at, cell, turns)).collect();
    for device in devices() {
        assert!(!Sites::new(device, &system(&case.input)).unwrap().is_empty());
        assert!(Sites::new(device, &system(&fixture("water"))).unwrap().is_empty());
        let found = Step { positions: &start, ..case.step() }.run(device, Layout::Fixed, false);
        for (index, atom) in case.input.topology.atoms().enumerate() {
            let truth = moved(case.positions[index], cell, images[index]);
            let point = found.points[index];
            assert_abs_diff_eq!(point.map(f64::from)[..3], truth[..], epsilon = 3e-6);
            assert_relative_eq!(f64::from(point[3]), 9.624_117 * atom.charge, max_relative = 1e-6);
            assert_eq!(found.forces[index] == [0.0; 3], atom.kind == ParticleKind::VirtualSite);
        }
    }
}

#[test]
fn fixed_point_gives_the_same_bits_with_totals_or_without_and_for_any_number_of_copies() {
    let case = Case::load("centred");
    // Copies on top of each other, in many warps and blocks.
    let mut many = case.input.clone();
    let copies = 70;
    many.topology.intermolecular_interactions.clear();
    many.parameters.nonbonded.dispersion_correction = tpr::DispersionCorrection::No;
    let one = many.clone();
    many.topology.blocks = (0..copies).flat_map(|_| one.topology.blocks.clone()).collect();
    many.positions = one.positions.repeat(copies);
    for device in devices() {
        let run = |input: &RunInput, with_totals| {
            let step =
                Step { input, cell: input.box_vectors, positions: &input.positions, other_forces: &[] };
            step.run(device, Layout::Fixed, with_totals)
        };
        let single = run(&one, true);
        let first = run(&many, true);
        let second = run(&many, true);
        assert_eq!(run(&many, false).forces, single.forces.repeat(copies));
        assert_eq!(first.forces, single.forces.repeat(copies));
        assert_eq!((&first.energies, first.virial), (&second.energies, second.virial));
        for (all, one) in first.energies.iter().zip(&single.energies) {
            assert_relative_eq!(all.1, copies as f64 * one.1, max_relative = 1e-12);
        }
        assert!(
            first.virial_error([[0.0; 3]; 3], single.virial.map(|row| row.map(|v| copies as f64 * v)))
                < 1e-12
        );
    }
}

#[test]
fn the_correction_has_a_virial_only_if_asked_and_the_same_for_a_jump_as_for_a_shift() {
    use tpr::DispersionCorrection::*;
    let mut input = fixture("fixed");
    let mut of = |choice, modifier| {
        let options = &mut input.parameters.nonbonded;
        options.dispersion_correction = choice;
        options.vdw_modifier = modifier;
        DispersionCorrection::of(&system(&input))
    };
    assert_eq!(of(No, tpr::Modifier::PotentialShift), None);
    for (energy, both) in [(Ener, EnerPres), (AllEner, AllEnerPres)] {
        let full = of(both, tpr::Modifier::PotentialShift).unwrap();
        let expected = DispersionCorrection { virial_times_volume: 0.0, ..full };
        assert_eq!(of(energy, tpr::Modifier::PotentialShift), Some(expected));
        assert_eq!(of(both, tpr::Modifier::None).unwrap().virial_times_volume, full.virial_times_volume);
    }
}
