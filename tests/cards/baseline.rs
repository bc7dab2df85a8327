//! The kernels of cards before Hopper.

use std::time::Duration;

use kernels_gpu::molecules::listed::HOPPER_FORCES;
use mote::device::Shape;
use mote::formats::tpr;
use mote::md::{Simulation, Wanted};
use mote::{Device, DeviceChoice};

use super::{acting_as, mote_as};
use crate::common::{Scratch, assert_mentions, in_checkout, json_of, message};

/// So whatever passes under `baseline` has run no such kernel.
#[test]
fn a_kernel_for_sm_90_is_refused() {
    // SAFETY: an empty grid runs nothing.
    let outcome = unsafe {
        acting_as("baseline").launch(&HOPPER_FORCES, Shape::row(0, 32), bytemuck::Zeroable::zeroed())
    };
    assert_mentions(&message(outcome), &["listed_forces_sm90", "needs sm_90"]);
}

#[test]
fn whole_steps_take_the_course_of_the_cpu() {
    let input = tpr::read(in_checkout("tests/md/fixtures/rods.tpr")).unwrap();
    let positions = |device: &Device| {
        let mut simulation = Simulation::new(device, &input, false).unwrap();
        assert!(simulation.advance(12, Duration::MAX).unwrap());
        let wanted = Wanted { energies: false, positions: true, velocities: false, forces: false };
        simulation.observe(wanted).unwrap().positions
    };
    let found = positions(&acting_as("baseline"));
    let expected = positions(&Device::open(DeviceChoice::Cpu).unwrap());
    assert_eq!(found.len(), input.positions.len());
    for (found, expected) in found.as_flattened().iter().zip(expected.as_flattened()) {
        assert!((found - expected).abs() < 2e-5, "{found} for {expected}");
    }
}

#[test]
fn its_winners_are_kept_apart_in_the_tuning_cache() {
    let scratch = Scratch::new();
    let entries = || {
        let listed = json_of(&mut scratch.mote("tune list"));
        listed["entries"].as_array().unwrap().len()
    };
    let tune =
        |words| json_of(&mut mote_as(&scratch, words, "tune run --bodies 40 --order 2 --precision single"));
    tune("");
    let plain = entries();
    tune("baseline");
    assert!(plain > 0);
    assert_eq!(entries(), 2 * plain);
}
