//! Outside integrations, from `MOTE_REFERENCE_DIR`.

use std::fs;

use mote::device::DeviceKind;
use mote::formats::read_particles;
use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;
use mote::{Device, DeviceChoice, Particles};

use super::{at, energy, evolved, miss, settings};
use crate::common::{device_unless, reference};

/// These runs are too long for the emulator.
fn fast_device() -> Device {
    device_unless(DeviceKind::Emulator, DeviceChoice::Cpu)
}

fn start(name: &str) -> Particles {
    read_particles(reference("gravity").join(name)).unwrap()
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn chaotic_systems_end_where_better_integrators_put_them() {
    for (name, time, tolerance) in [("pythagorean", 30.0, 1e-5), ("nbabel-input128", 0.25, 1e-10)] {
        let table = fs::read_to_string(reference(&format!("gravity/{name}.expected.txt"))).unwrap();
        let rows = table.lines().filter(|row| !row.starts_with('#'));
        let rows =
            rows.map(|row| row.split_whitespace().map(|field| field.parse().unwrap()).collect::<Vec<f64>>());
        let truth: Vec<[f64; 3]> =
            rows.filter(|row| row[0] == time).map(|row| [row[2], row[3], row[4]]).collect();
        let device = &fast_device();
        let end = evolved(
            device,
            settings(Order::Four, Precision::Double, 0.01),
            &start(&format!("{name}.txt")),
            time,
        );
        let error = miss(&end.position, &truth);
        println!("{name} on {}: {error:.1e}", device.info().name);
        assert!(error <= tolerance);
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn a_plummer_sphere_takes_as_many_steps_as_in_ph4() {
    let start = start("plummer1k.in");
    let mut settings = settings(Order::Four, Precision::DoubleSingle, 0.14);
    settings.gravity.softening = 0.01;
    let device = &fast_device();
    let mut integrator = Integrator::new(device, settings, &start).unwrap();
    let error = energy(device, &settings, &at(&mut integrator, 1.0)) - energy(device, &settings, &start);
    println!(
        "{} particle steps, {} block steps, {error:.1e}",
        integrator.particle_steps(),
        integrator.block_steps()
    );
    assert!(integrator.particle_steps().abs_diff(163_200) < 8000);
    // ph4's is 2.2e-9. A few encounters make up such an error, which scatters by 5e-9 with how the steps fall.
    assert!(error.abs() < 1e-8);
}
