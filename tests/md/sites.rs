//! The velocities of virtual sites.

use approx::assert_abs_diff_eq;
use kernels_gpu::molecules::periodic::shortest_image;
use kernels_gpu::vector::{difference, scale_add};
use mote::formats::tpr::{self, Integrator, ParticleKind};
use mote::md::Simulation;

use super::{EVERYTHING, awkward, observe_at};
use crate::common::{Scratch, devices, in_checkout};

#[test]
fn a_site_between_two_atoms_has_their_mean_velocity_in_every_frame() {
    for device in devices() {
        let mut simulation = Simulation::new(device, &awkward("site_velocity"), false).unwrap();
        for step in [0, 1, 20] {
            assert_abs_diff_eq!(
                observe_at(&mut simulation, step, EVERYTHING).velocities[2][..],
                [0.0, 1.0, 0.0],
                epsilon = 1e-6
            );
        }
    }
    let scratch = Scratch::new();
    scratch.write("in.tpr", include_bytes!("fixtures/awkward/site_velocity.tpr"));
    scratch.json("md in.tpr -o run");
    let last = std::fs::read_to_string(scratch.path("run/final.gro")).unwrap();
    assert!(last.lines().nth(4).unwrap().ends_with("  0.0000  1.0000  0.0000"), "{last}");
}

#[test]
fn every_kind_of_site_has_the_derivative_of_its_position() {
    const TIME: f64 = 1e-3;
    let mut input = tpr::read(in_checkout("tests/listed/fixtures/fixed.tpr")).unwrap();
    input.parameters.integrator = Integrator::Md;
    input.parameters.continuation = true;
    input.parameters.dt = 1e-6;
    let velocity = |atom: usize| [1.0, 2.0, 3.0].map(|rate| (rate * atom as f64 + rate).sin());
    input.velocities = Some((0..input.positions.len()).map(velocity).collect());
    let wanted = mote::md::Wanted { positions: true, velocities: true, ..Default::default() };
    let kinds = input.topology.atoms().map(|atom| atom.kind).enumerate();
    let sites: Vec<usize> =
        kinds.filter(|(_, kind)| *kind == ParticleKind::VirtualSite).map(|site| site.0).collect();
    assert!(sites.len() >= 10);
    for device in devices() {
        let [before, now, after] = [-TIME, 0.0, TIME].map(|time| {
            let mut input = input.clone();
            for (atom, position) in input.positions.iter_mut().enumerate() {
                *position = scale_add(time, velocity(atom), *position);
            }
            Simulation::new(device, &input, false).unwrap().observe(wanted).unwrap()
        });
        for &site in &sites {
            let [from, to] = [&before, &after].map(|frame| frame.positions[site].map(f64::from));
            let truth =
                shortest_image(&input.box_vectors, difference(to, from)).map(|part| part / (2.0 * TIME));
            assert_abs_diff_eq!(now.velocities[site].map(f64::from)[..], truth, epsilon = 3e-3);
        }
    }
}
