//! Lists that serve many steps.

use mote::nonbonded::{Coulomb, Modifier, Settings, System, oracle};
use rand::RngExt;

use super::{assert_forces, assert_same, brick, clear_truth, coarse, fluid, load, moved, random, weak_field};
use crate::common::{devices, fresh_devices};

/// The cutoff's square is an odd number of half steps, which no square of a coarse distance is near enough.
fn settings() -> Settings {
    weak_field((0.75 + 0.5 / 65536.0_f64).sqrt())
}

#[test]
fn lists_are_kept_pruned_and_rebuilt_and_never_miss_a_pair() {
    let cell = [[2.25, 0.0, 0.0], [-1.0, 2.25, 0.0], [0.5, -0.75, 2.25]];
    for device in devices() {
        let random = &mut random(1);
        let mut system = fluid(cell, [1.0; 3], 300, random);
        system.positions.iter_mut().flatten().for_each(|part| *part = (*part * 256.0).round() / 256.0);
        // Layers shear past each other at a steady speed, which is the worst for a list, and never collide.
        let speeds: Vec<f64> = system
            .positions
            .iter()
            .map(|[_, _, z]| if ((z / 0.28 + 0.1) as u32).is_multiple_of(2) { 1.0 } else { -1.0 })
            .collect();
        let mut nonbonded = load(device, settings(), &system);
        for step in 0..30 {
            let truth = oracle::evaluate(&settings(), &system);
            match step % 2 {
                0 => assert_same(&nonbonded.evaluate().unwrap(), &truth),
                _ => assert_forces(&nonbonded.forces().unwrap(), &truth),
            }
            for (position, speed) in system.positions.iter_mut().zip(&speeds) {
                position[0] += speed / 128.0;
                // A jump to another image is no move.
                *position = moved(*position, &cell, [(); 3].map(|()| random.random_range(-1..=1).into()));
            }
            nonbonded.set_positions(&system.positions).unwrap();
        }
        // Half the buffers are 11.1 and 2.5 steps, so there is a search every 12 and a pruning every 3.
        assert_eq!(nonbonded.list_builds()[0], 3);
        assert!((10..=12).contains(&nonbonded.list_builds()[1]), "{:?}", nonbonded.list_builds());
    }
}

#[test]
fn lists_grow_when_a_gas_condenses() {
    let random = &mut random(2);
    let mut liquid = fluid(brick([20.0; 3]), [0.1; 3], 1500, random);
    liquid.exclusions.extend((1..liquid.positions.len() as u32).map(|other| [0, other]));
    let positions =
        liquid.positions.iter().map(|position| position.map(|part| coarse(10.0 * part))).collect();
    let gas = System { positions, ..liquid.clone() };
    let mut settings = weak_field(1.2);
    let truth = clear_truth(&mut settings, &liquid);
    for device in fresh_devices() {
        let mut nonbonded = load(&device, settings, &gas);
        assert_eq!(nonbonded.evaluate().unwrap().pairs, 0);
        let before = device.bytes_in_use();
        nonbonded.set_positions(&liquid.positions).unwrap();
        assert_same(&nonbonded.evaluate().unwrap(), &truth);
        assert!(device.bytes_in_use() > before);
    }
}

#[test]
fn a_liquid_as_dense_as_water_takes_under_two_kilobytes_an_atom() {
    let sites = (0..16 * 16 * 16)
        .map(|site| [site / 256, site / 16 % 16, site % 16].map(|index| 0.215 * f64::from(index)));
    let random = &mut random(3);
    let positions = sites.map(|site| site.map(|part| part + random.random_range(0.0..0.05))).collect();
    let system = super::system_at(brick([16.0 * 0.215; 3]), positions, random);
    for device in fresh_devices() {
        let mut nonbonded = load(&device, Settings::new(1.0, Coulomb::None, Modifier::None), &system);
        nonbonded.forces().unwrap();
        assert!(device.bytes_in_use() < 2000 * 4096, "{} bytes an atom", device.bytes_in_use() / 4096);
    }
}
