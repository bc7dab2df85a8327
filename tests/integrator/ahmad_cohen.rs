//! The neighbour scheme, against the oracle and against direct sums with shorter steps.

use std::time::Duration;

use mote::external::ExternalField;
use mote::gravity::{Order, bodies_of, oracle};
use mote::nbody::{Environment, Integrator, NeighbourScheme, Regularisation, Settings};
use mote::parallel::Ranks;
use mote::{Device, DeviceChoice, Particles};

use super::{at, energy, evolved, kepler, regularised};
use crate::common::{assert_mentions, kernel_device, message};

/// In no round number, so that the last leaf and the last warp are not full.
const STARS: usize = 501;

/// It is no multiple of any step.
const END: f64 = 0.3;

pub fn with_lists() -> Settings {
    let mut settings = regularised(Regularisation::WithSlowDown, 0.14);
    settings.neighbour_scheme = NeighbourScheme::On;
    settings
}

fn cluster() -> Particles {
    Particles::plummer(STARS, 3)
}

fn cpu() -> Device {
    Device::open(DeviceChoice::Cpu).unwrap()
}

fn distance(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

/// Also demands that most stars were not neighbours, and that the regular field was renewed.
#[track_caller]
fn assert_direct_course(
    settings: Settings,
    start: &Particles,
    environment: &Environment,
    end: f64,
) -> Particles {
    let begin = |device: &Device, settings| {
        Integrator::within(device, &Ranks::default(), settings, start, environment).unwrap()
    };
    let mut direct = settings;
    direct.neighbour_scheme = NeighbourScheme::Off;
    direct.eta = 0.07;
    let truth = at(&mut begin(&cpu(), direct), end);
    let mut integrator = begin(&kernel_device(), settings);
    let found = at(&mut integrator, end);

    let statistics = integrator.statistics().unwrap();
    assert!(statistics.regular_steps > 2 && statistics.neighbours < 0.2 * STARS as f64, "{statistics:?}");
    let sorted = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values
    };
    // What all stars gain alike in an external field must not make the misses look small.
    let gain = |star: usize| [0, 1, 2].map(|axis| truth.velocity[star][axis] - start.velocity[star][axis]);
    let usual =
        |axis: usize| sorted((0..start.len()).map(|star| gain(star)[axis]).collect())[start.len() / 2];
    let common_gain = [0, 1, 2].map(usual);
    let kick = |star: usize| distance(&gain(star), &common_gain);
    let usual_kick = sorted((0..start.len()).map(kick).collect())[start.len() / 2];
    let miss =
        |star: usize| distance(&found.velocity[star], &truth.velocity[star]) / kick(star).max(usual_kick);
    let misses = sorted((0..start.len()).map(miss).collect());
    let [median, worst] = [misses[start.len() / 2], misses[start.len() - 1]];
    // The tree's error is 1e-4. One neighbour that was missed or counted twice would make about a tenth.
    assert!(median < 2e-4 && worst < 1e-2, "{median:e} and {worst:e} of the change of velocity");
    found
}

#[track_caller]
fn assert_course_and_energy(settings: Settings, start: &Particles, end: f64) {
    let found = assert_direct_course(settings, start, &Environment::default(), end);
    let error = (energy(&cpu(), &settings, &found) - energy(&cpu(), &settings, start)).abs() / 0.25;
    assert!(error < 2e-5, "{error:e}");
}

#[test]
fn a_cluster_takes_the_course_of_direct_sums() {
    assert_course_and_energy(with_lists(), &cluster(), END);
}

#[test]
fn softening_holds_in_lists_and_cells() {
    for softening in [0.02, 0.5] {
        let mut settings = with_lists();
        settings.gravity.softening = softening;
        assert_course_and_energy(settings, &cluster(), 2.0 * END);
    }
}

#[test]
fn units_and_a_distant_moving_origin_change_nothing() {
    let [mass, length, speed] = [2e33, 3e18, 1e5];
    let mut start = cluster();
    start.mass.iter_mut().for_each(|each| *each *= mass);
    start.position.iter_mut().for_each(|each| *each = each.map(|part| length * (part + 1e5)));
    start.velocity.iter_mut().for_each(|each| *each = each.map(|part| speed * (part - 300.0)));
    let mut settings = with_lists();
    settings.gravity.g = speed * speed * length / mass;
    assert_direct_course(settings, &start, &Environment::default(), END * length / speed);
}

#[test]
fn a_heavy_star_spoils_nothing() {
    let mut start = cluster();
    // Of 25 times the mean mass.
    start.push(0.05, [0.1, 0.0, 0.0], [0.0, 0.1, 0.0]);
    assert_course_and_energy(with_lists(), &start, END);
}

#[test]
fn a_fast_intruder_is_felt_and_the_steps_grow_again_after_it() {
    let mut start = cluster();
    start.push(0.01, [-10.0, 0.05, 0.0], [100.0, 0.0, 0.0]);
    assert_direct_course(with_lists(), &start, &Environment::default(), END);
}

#[test]
fn far_stars_with_empty_lists_spoil_nothing() {
    let mut start = cluster();
    for (distance, speed) in [(1e3, 0.0), (-1e8, -50.0), (1e15, 0.0)] {
        start.push(0.002, [distance, 0.3, 0.3 * distance], [speed, 0.0, 0.0]);
    }
    assert_course_and_energy(with_lists(), &start, END);
}

#[test]
fn a_cold_start_and_a_dense_clump_get_steps_that_suit_them() {
    let mut cold = cluster();
    cold.velocity.fill([0.0; 3]);
    let mut settings = with_lists();
    settings.gravity.softening = 0.02;
    assert_course_and_energy(settings, &cold, END);

    let mut clumped = cluster();
    for star in 0..150 {
        clumped.position[star] = clumped.position[star].map(|part| 0.1 * part + 1.0);
        clumped.velocity[star] = clumped.velocity[star].map(|part| 1.7 * part);
    }
    assert_course_and_energy(settings, &clumped, 0.5 * END);
}

#[test]
fn massless_bodies_follow_and_pull_on_nothing() {
    let mut start = cluster();
    start.mass.iter_mut().step_by(3).for_each(|mass| *mass = 0.0);
    // Test particles may share a place.
    start.position[3] = start.position[0];
    assert_course_and_energy(with_lists(), &start, END);
}

/// For a cluster at a `distance` from the centre of a field, with a `speed` across that.
#[track_caller]
fn assert_course_in(field: &str, distance: f64, speed: f64) {
    let mut start = cluster();
    start.position.iter_mut().for_each(|position| position[0] += distance);
    start.velocity.iter_mut().for_each(|velocity| velocity[1] += speed);
    let field = ExternalField::parse(&[field.to_owned()], 1.0).unwrap();
    assert_direct_course(with_lists(), &start, &Environment { field, radii: Vec::new() }, END);
}

#[test]
fn an_external_field_acts_at_each_step() {
    assert_course_in("plummer:mass=40,a=0.5", 4.0, 3.0);
}

/// The field pulls 300 times as hard as the stars do, with next to no tide.
#[test]
fn a_cluster_that_falls_as_a_whole_keeps_its_course() {
    assert_course_in("point-mass:mass=3e10", 1e4, 0.0);
}

#[test]
fn a_fall_that_turns_quickly_shortens_the_regular_interval() {
    assert_course_in("point-mass:mass=2.5e17", 1e6, 5e5);
}

/// Some stars are replaced by pairs that pass very close at various times, and some by hard binaries.
pub fn with_encounters() -> Particles {
    let mut start = cluster();
    for star in 0..24 {
        let [position, velocity] = [start.position[star], start.velocity[star]];
        let mass = start.mass[star];
        let (pair, axis) = match star % 3 {
            0 => (kepler(0.5, 0.0), 1e-4),
            _ => (kepler(0.999, 2.0 + star as f64 / 24.0), 0.04),
        };
        let speed = (mass / axis).sqrt();
        let moved = |centre: [f64; 3], scale: f64, by: [f64; 3]| [0, 1, 2].map(|i| centre[i] + scale * by[i]);
        start.mass[star] = mass * pair.mass[0];
        start.position[star] = moved(position, axis, pair.position[0]);
        start.velocity[star] = moved(velocity, speed, pair.velocity[0]);
        start.push(
            mass * pair.mass[1],
            moved(position, axis, pair.position[1]),
            moved(velocity, speed, pair.velocity[1]),
        );
    }
    start
}

#[test]
fn groups_form_and_part_between_regular_steps() {
    let start = with_encounters();
    let settings = with_lists();
    let mut direct = settings;
    direct.neighbour_scheme = NeighbourScheme::Off;
    direct.eta = 0.07;
    let truth = evolved(&cpu(), direct, &start, END);
    let found = evolved(&kernel_device(), settings, &start, END);
    let misses = found.position.iter().zip(&truth.position).map(|(a, b)| distance(a, b));
    let worst = misses.fold(0.0, f64::max);
    let error = (energy(&cpu(), &settings, &found) - energy(&cpu(), &settings, &start)).abs() / 0.25;
    assert!(worst < 3e-4 && error < 2e-5, "{worst:e} {error:e}");
}

#[test]
fn the_error_of_the_tree_is_as_asked_and_as_measured() {
    const INSTANT: f64 = 1e-7;
    let start = Particles::plummer(3001, 4);
    let mut settings = with_lists();
    settings.regularisation = Regularisation::Off;
    let bodies = bodies_of(&cpu(), settings.gravity, &start).unwrap();
    let truth = oracle::fields(&settings.gravity, &bodies, &bodies);
    let errors = [1e-5, 1e-4].map(|allowed| {
        settings.tree_error = allowed;
        let mut integrator = Integrator::new(&kernel_device(), settings, &start).unwrap();
        let after = at(&mut integrator, INSTANT);
        let mut squares = 0.0;
        for star in 0..start.len() {
            for axis in 0..3 {
                let kick = after.velocity[star][axis] - start.velocity[star][axis];
                let mean = truth.acceleration[star][axis] + 0.5 * INSTANT * truth.jerk[star][axis];
                squares += (kick / INSTANT - mean).powi(2);
            }
        }
        // The root mean square of the smooth acceleration in a Plummer sphere.
        let error = (squares / start.len() as f64).sqrt() / 0.77;
        let measured = integrator.statistics().unwrap().tree_error;
        assert!(
            measured <= allowed && (0.5..1.5).contains(&(error / measured)),
            "{error:e}, measured as {measured:e}"
        );
        error
    });
    assert!(errors[0] < 0.5 * errors[1], "{errors:?}");
}

#[test]
fn outputs_and_a_watchdog_change_no_bit() {
    let start = with_encounters();
    let device = kernel_device();
    let whole = evolved(&device, with_lists(), &start, END);
    let mut asked = Integrator::new(&device, with_lists(), &start).unwrap();
    for time in [0.0, 0.01, 0.125, 0.2] {
        at(&mut asked, time);
    }
    assert_eq!(at(&mut asked, END), whole);
    let guarded = Device::open_as(device.info().choice, "watchdog").unwrap();
    assert_eq!(evolved(&guarded, with_lists(), &start, END), whole);
}

#[test]
fn small_steps_are_replayed_and_a_star_takes_less_than_two_kilobytes() {
    let device = Device::open(kernel_device().info().choice).unwrap();
    let start = Particles::plummer(2049, 1);
    let mut integrator = Integrator::new(&device, with_lists(), &start).unwrap();
    integrator.advance(0.07, Duration::MAX).unwrap();
    assert!(device.replays() > 0);
    assert!(device.bytes_in_use() < 2000 * start.len() as u64, "{}", device.bytes_in_use());
}

#[test]
fn what_the_scheme_cannot_do_is_refused() {
    let start = cluster();
    assert_mentions(&message(Integrator::new(&cpu(), with_lists(), &start)), &["needs a GPU"]);
    let mut settings = with_lists();
    settings.gravity.order = Order::Six;
    assert_mentions(&message(Integrator::new(&kernel_device(), settings, &start)), &["order 4, not 6"]);
    let mut settings = with_lists();
    settings.tree_error = 1e-6;
    assert_mentions(&message(Integrator::new(&kernel_device(), settings, &start)), &["from 1e-5 to 1e-2"]);
    let mut coincident = start;
    coincident.position[9] = coincident.position[4];
    assert_mentions(
        &message(Integrator::new(&kernel_device(), with_lists(), &coincident)),
        &["same position"],
    );
}
