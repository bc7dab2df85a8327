//! The shorter formula that kernels take for Ewald's force between far atoms.

use std::f64::consts::FRAC_2_SQRT_PI;

use kernels_gpu::molecules::nonbonded::coulomb::EwaldTail;
use kernels_gpu::molecules::nonbonded::term::Distance;
use mote::nonbonded::{Modifier, Settings, oracle};
use rand::RngExt;

use super::{assert_forces, brick, clear_truth, coarse, ewald, fluid, load, random};
use crate::common::{devices, kernel_device};

#[test]
fn it_is_within_a_millionth_of_the_unscreened_force() {
    for beta in [0.03, 2.6, 3.47, 300.0] {
        let tail = EwaldTail::new(beta).times(-0.5);
        for step in 0..1000 {
            let squared = ((EwaldTail::START + 0.003 * f64::from(step)) / beta).powi(2) as f32;
            let r = f64::from(squared).sqrt();
            let x = beta * r;
            let screened_part = libm::erfc(x) + FRAC_2_SQRT_PI * x * (-x * x).exp();
            let distance = Distance { squared, inverse: f32::NAN, inverse_squared: squared.recip() };
            let error = f64::from(tail.force(-2.0, &distance)) * r.powi(3) - screened_part;
            assert!(error.abs() < 1e-6, "off by {error:e} at beta r = {x}");
        }
    }
}

#[test]
fn pairs_that_close_in_on_kept_lists_stay_out_of_it() {
    let random = &mut random(4);
    let mut system = fluid(brick([3.5; 3]), [1.0; 3], 4000, random);
    // Without Lennard-Jones terms, which would drown the error.
    system.types.fill(2);
    let before = system.clone();
    for part in system.positions.as_flattened_mut() {
        *part += coarse(if random.random() { 0.055 } else { -0.055 });
    }
    let mut settings = Settings::new(1.2, ewald(1.2, 1e-5), Modifier::None);
    settings.search_buffer = 0.2;
    settings.prune_buffer = 0.2;
    let truth = clear_truth(&mut settings, &system);
    for device in devices() {
        let mut nonbonded = load(device, settings, &before);
        nonbonded.forces().unwrap();
        nonbonded.set_positions(&system.positions).unwrap();
        let error = oracle::relative_error(&nonbonded.forces().unwrap(), &truth.forces);
        assert_eq!(nonbonded.list_builds(), [1, 1]);
        assert!(error < 1e-6, "the forces are off by {error:e}");
    }
}

#[test]
fn a_list_may_have_a_thousand_entries_in_it() {
    let system = fluid(brick([4.25; 3]), [1.0; 3], 8000, &mut random(5));
    // Forces are too weak at this cutoff for a pair that rounds across it to count.
    let settings = Settings::new(2.1, ewald(2.1, 1e-5), Modifier::PotentialShift);
    let truth = oracle::evaluate(&settings, &system);
    assert_forces(&load(&kernel_device(), settings, &system).forces().unwrap(), &truth);
}
