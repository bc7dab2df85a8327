//! Closed forms, the stated error bounds, finite differences and repeatable bits.

use approx::assert_relative_eq;
use mote::Particles;
use mote::device::DeviceKind;
use mote::gravity::{Body, Gravity, Order, Precision, Settings, Sinks, oracle};
use proptest::prelude::*;

use super::{
    accelerated, assert_close, bare, check_all_pairs, check_every_candidate, load, precisions, schemes,
    sphere,
};
use crate::common::{devices, fresh_devices, particles, seeded};

/// The limits of the median error, written out so that the library cannot loosen them.
fn limit(precision: Precision) -> f64 {
    match precision {
        Precision::Single => 1e-6,
        Precision::DoubleSingle => 2e-7,
        Precision::Double => 1e-14,
    }
}

fn median_error(found: &[[f64; 3]], truth: &[[f64; 3]]) -> f64 {
    oracle::relative_errors(found, truth)[truth.len() / 2]
}

#[test]
fn a_circular_orbit_has_its_closed_form() {
    // Masses 3 and 1 at distance 2 with G = 8 turn at omega = 2. Each derivative is a quarter turn on.
    let binary = particles(&[[3.0, -0.5, 0.0, 0.0, 0.0, -1.0, 0.0], [1.0, 1.5, 0.0, 0.0, 0.0, 3.0, 0.0]]);
    let expected = [[-6.0, 0.0, 0.0], [0.0, -12.0, 0.0], [24.0, 0.0, 0.0], [0.0, 48.0, 0.0]];
    for (device, mut settings) in schemes() {
        settings.g = 8.0;
        let fields = Gravity::of_particles(device, settings, &binary).unwrap().fields().unwrap();
        let tolerance = 10.0 * limit(settings.precision);
        assert_relative_eq!(fields.potential[..], [-4.0, -12.0], max_relative = tolerance);
        for (level, (found, expected)) in fields.vectors().into_iter().zip(expected).enumerate() {
            let wanted = if 2 * level < settings.order.number() as usize { 2 } else { 0 };
            assert!(
                oracle::relative_errors(found, &[expected.map(|x| -x / 3.0), expected][..wanted])
                    .iter()
                    .all(|&e| e <= tolerance)
            );
        }
    }
}

#[test]
fn softening_has_its_closed_form() {
    let pair =
        bare(&particles(&[[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [125.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0]]));
    for (device, mut settings) in precisions(Order::Two) {
        settings.softening = 4.0;
        let fields = load(device, settings, &pair).fields().unwrap();
        let found = [fields.potential[0], fields.acceleration[0][2]];
        assert_relative_eq!(found[..], [-25.0, 3.0], max_relative = 5.0 * limit(settings.precision));
    }
}

#[test]
fn a_plummer_sphere_of_1024_meets_the_bounds_even_far_from_the_origin() {
    for shift in [0.0, 100.0] {
        let mut bodies = sphere(1024);
        bodies.iter_mut().for_each(|body| body.position[0] += shift);
        for (device, settings) in schemes() {
            let found = check_all_pairs(device, settings, &bodies);
            let truth = oracle::fields(&settings, &bodies, &bodies);
            let error = median_error(&found.acceleration, &truth.acceleration);
            assert!(error <= limit(settings.precision), "{error:e} with {settings:?}");
        }
    }
}

#[test]
fn masses_that_single_precision_rounds_leave_no_bias() {
    for (device, settings) in precisions(Order::Two) {
        for mass in [1.0 + 0.99 * f64::from(f32::EPSILON) / 2.0, 1e-3, 0.7] {
            let bodies: Vec<Body> = sphere(1024).into_iter().map(|body| Body { mass, ..body }).collect();
            let found = load(device, settings, &bodies).fields().unwrap();
            let truth = oracle::fields(&settings, &bodies, &bodies);
            assert!(median_error(&found.acceleration, &truth.acceleration) <= limit(settings.precision));
        }
    }
}

#[test]
fn a_plummer_sphere_of_131073_meets_the_bounds() {
    let mut bodies = bare(&Particles::plummer(131_073, 3));
    bodies.iter_mut().for_each(|body| body.position[0] += 100.0);
    let rows: Vec<u32> = (0..131_073).rev().step_by(4099).collect();
    let sample: Vec<Body> = rows.iter().map(|&row| bodies[row as usize]).collect();
    for (device, settings) in schemes() {
        let truth = oracle::fields(&settings, &sample, &bodies);
        let mut gravity = load(device, settings, &bodies);
        gravity.select(Sinks::Among(&rows)).unwrap();
        let found = gravity.fields().unwrap();
        assert_close(&found, &truth, device, settings);
        let mut accelerations = vec![found.acceleration];

        // All pairs take the emulator minutes, and the CPU seconds for each scheme.
        let kind = device.info().kind;
        if kind == DeviceKind::Gpu
            || kind == DeviceKind::Cpu && settings == Settings::new(Order::Two, Precision::DoubleSingle)
        {
            gravity.select(Sinks::Sources).unwrap();
            let all = gravity.fields().unwrap().acceleration;
            accelerations.push(rows.iter().map(|&row| all[row as usize]).collect());
        }
        for found in accelerations {
            let error = median_error(&found, &truth.acceleration);
            assert!(error <= limit(settings.precision), "{error:e} with {settings:?}");
        }
    }
}

#[test]
fn each_derivative_is_the_finite_difference_of_the_one_before() {
    const STEP: f64 = 1e-6;
    for device in devices() {
        let mut settings = Settings::new(Order::Eight, Precision::Double);
        settings.softening = 0.05;
        // Prediction moves the bodies along their own Taylor series.
        let mut gravity = load(device, settings, &accelerated(settings, bare(&Particles::plummer(70, 5))));
        let [before, now, after] = [-STEP, 0.0, STEP].map(|time| {
            gravity.predict(time).unwrap();
            gravity.fields().unwrap()
        });
        for level in 0..3 {
            let ends = before.vectors()[level].iter().zip(after.vectors()[level]);
            let slopes: Vec<[f64; 3]> =
                ends.map(|(a, b)| [0, 1, 2].map(|axis| (b[axis] - a[axis]) / (2.0 * STEP))).collect();
            let worst = oracle::relative_errors(now.vectors()[level + 1], &slopes).pop().unwrap();
            assert!(worst < 1e-7, "derivative {} is off by {worst:e}", level + 1);
        }
    }
}

#[test]
fn deterministic_bits_depend_on_neither_the_run_nor_the_candidate() {
    let mut bodies = sphere(391);
    bodies[5].mass = 0.0;
    bodies[300].position = bodies[2].position.map(|x| x + 1e-9);
    for (device, mut settings) in precisions(Order::Four) {
        settings.deterministic = true;
        for sinks in [Sinks::Sources, Sinks::Among(&[7, 300, 5])] {
            let mut first = None;
            let mut check = |name: &str, fields| {
                assert!(
                    first.get_or_insert_with(|| mote::gravity::Fields::clone(&fields)) == &fields,
                    "{name}"
                )
            };
            let mut gravity = load(device, settings, &bodies);
            gravity.select(sinks).unwrap();
            gravity.for_each_candidate(&mut check).unwrap();
            for threads in [1, 3] {
                let mut again = load(device, settings, &bodies);
                again.select(sinks).unwrap();
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                check("another run", pool.install(|| again.fields().unwrap()));
            }
        }
        check_all_pairs(device, settings, &bodies);
    }
}

#[test]
fn order_four_takes_at_most_512_bytes_a_body() {
    for device in fresh_devices() {
        let count = if device.info().kind == DeviceKind::Gpu { 131_072 } else { 1100 };
        for precision in Precision::ALL {
            let mut gravity =
                load(&device, Settings::new(Order::Four, precision), &bare(&Particles::plummer(count, 1)));
            gravity.fields().unwrap();
            assert!(device.bytes_in_use() <= 512 * count as u64, "{} bytes", device.bytes_in_use());
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_candidate_copes_with_any_ids_masses_and_count(
        kinds in prop::collection::vec((0_u32..400, prop_oneof![Just(0.0), 0.5..2.0, 1e-6..1e3]), 1..280),
        order in 0_usize..4,
        precision in 0_usize..3,
    ) {
        let settings = Settings::new(Order::ALL[order], Precision::ALL[precision]);
        let mut bodies = sphere(kinds.len());
        for (body, (id, mass)) in bodies.iter_mut().zip(kinds) {
            body.id = id.wrapping_sub(100);
            body.mass = mass;
        }
        for device in devices() {
            check_every_candidate(device, settings, &bodies);
        }
    }
}
