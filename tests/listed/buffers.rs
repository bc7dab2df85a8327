//! The buffers of pair lists, against grompp's and against atoms in free flight.

use std::array;
use std::f64::consts::TAU;

use kernels_gpu::vector::{difference, dot, scale_add};
use mote::formats::tpr::{CoulombType, Integrator, RunInput};
use mote::md::description::ListOptions;
use mote::md::{DriftModel, MolecularSystem};
use mote::nonbonded::COULOMB_CONSTANT;

use super::{fixture, numbers, rows};

fn model(input: &RunInput, temperature: f64) -> DriftModel {
    DriftModel::new(&MolecularSystem::of(input).unwrap(), &ListOptions::of(input), temperature)
}

fn buffer(input: &RunInput, steps: u32) -> f64 {
    model(input, 300.0).buffer(steps)
}

#[test]
fn buffers_lie_between_grompp_s_for_single_atoms_and_for_clusters_on_both_sides() {
    let mut water = fixture("water");
    let rows = rows("buffers", 1);
    assert_eq!(rows.len(), 10);
    for (name, values) in rows {
        let [tolerance, pressure, steps, single, clustered] = values[..] else { panic!("{values:?}") };
        let options = &mut water.parameters.nonbonded;
        options.coulombtype = if name == "PME" { CoulombType::Pme } else { CoulombType::ReactionField };
        options.verlet_buffer_tolerance = tolerance;
        // grompp's estimate lacks the third that turns force times distance into pressure.
        options.verlet_buffer_pressure_tolerance = pressure / 3.0;
        let found = buffer(&water, steps as u32);
        println!("{name} {values:?}: {found:.3}");
        assert!(clustered < found && found < single);
    }
}

#[test]
fn the_buffer_follows_the_options() {
    let water = fixture("water");
    let with = |change: fn(&mut RunInput)| {
        let mut input = water.clone();
        change(&mut input);
        buffer(&input, 40)
    };
    let plain = buffer(&water, 40);
    assert_eq!([buffer(&water, 1), model(&water, 0.0).buffer(40)], [0.0; 2]);
    assert!((1..200).map(|steps| buffer(&water, steps)).is_sorted());
    assert_eq!(with(|input| input.parameters.nonbonded.verlet_buffer_pressure_tolerance = 100.0), plain);
    // A slab with a vacuum beside it is as dense as before.
    assert_eq!(with(|input| input.box_vectors[2][2] *= 2.0), plain);
    let damped = with(|input| {
        input.parameters.integrator = Integrator::Sd;
        input.parameters.thermostat.groups[0].tau_t = 0.02;
    });
    assert!(damped < plain);
    let by_hand = with(|input| {
        let options = &mut input.parameters.nonbonded;
        options.verlet_buffer_tolerance = -1.0;
        options.rlist = options.rcoulomb + 0.25;
    });
    assert!((by_hand - 0.25).abs() < 1e-12);
}

/// For an ideal gas in clusters of eight, after a flight: the sizes of the reaction-field energies that the list
/// lacks.
fn missed_energy(input: &RunInput, radius: f64, time: f64, number: &mut impl FnMut() -> f64) -> f64 {
    let side = input.box_vectors[0][0];
    let cutoff = input.parameters.nonbonded.rcoulomb;
    let atoms = input.topology.atoms().map(|atom| {
        let start: [f64; 3] = array::from_fn(|_| side * 0.5 * (number() + 1.0));
        let normal = array::from_fn(|_| (-2.0 * number().abs().ln()).sqrt() * (TAU * number()).cos());
        (start, scale_add(time * (0.008_314_46 * 300.0 / atom.mass).sqrt(), normal, start), atom.charge)
    });
    let mut atoms: Vec<_> = atoms.collect();
    let columns = (atoms.len() as f64 / 8.0).cbrt().round();
    let column = |start: [f64; 3]| [0, 1].map(|axis| (start[axis] / side * columns) as u32);
    atoms.sort_by(|a, b| column(a.0).cmp(&column(b.0)).then(a.0[2].total_cmp(&b.0[2])));
    let distance = |a, b| {
        let link = difference(a, b).map(|x: f64| x.abs().min(side - x.abs()));
        dot(link, link).sqrt()
    };

    let mut energy = 0.0;
    for cluster in atoms.chunk_by(|a, b| column(a.0) == column(b.0)).flat_map(|column| column.chunks(8)) {
        for other in
            atoms.iter().filter(|other| cluster.iter().all(|atom| distance(atom.0, other.0) > radius))
        {
            for atom in cluster {
                let r = distance(atom.1, other.1).min(cutoff);
                let potential = r.recip() + 0.5 * r * r / cutoff.powi(3) - 1.5 / cutoff;
                // Each pair is met from both ends, and listed from one.
                energy += 0.5 * (COULOMB_CONSTANT * atom.2 * other.2 * potential).abs();
            }
        }
    }
    energy
}

#[test]
fn free_atoms_meet_the_tolerance_and_not_by_far() {
    let mut gas = fixture("water");
    let mut number = numbers();
    gas.topology.molecule_types[0].interactions.clear();
    gas.parameters.nonbonded.coulombtype = CoulombType::ReactionField;
    for (tolerance, steps) in [(0.05, 10), (0.2, 30), (20.0, 20)] {
        gas.parameters.nonbonded.verlet_buffer_tolerance = tolerance;
        let radius = gas.parameters.nonbonded.rcoulomb + buffer(&gas, steps);
        let dt = gas.parameters.dt;
        let flights = (0..4).map(|_| missed_energy(&gas, radius, f64::from(steps - 1) * dt, &mut number));
        let drift = flights.sum::<f64>() / 4.0 / (gas.positions.len() as f64 * f64::from(steps) * dt);
        println!("{steps} steps, radius {radius:.3}: {drift:.3} of {tolerance}");
        assert!((0.3 * tolerance..=tolerance).contains(&drift));
    }
}
