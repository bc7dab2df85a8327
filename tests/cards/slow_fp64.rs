//! `mote nbody` on a card whose FP64 is slow.

use mote::formats::read_particles;
use mote::gravity::{Order, Precision, Settings};
use mote::{EnergyAccount, Particles};

use super::{acting_as, mote_as, sized, with_input};
use crate::common::{assert_mentions, json_of, stderr_of};
use crate::integrator::miss;
use crate::long_run::{assert_same_files, cells};

/// Enough bodies for the start and the diagnostics to leave double.
fn cluster() -> Particles {
    Particles::plummer(sized(9000, 270), 3)
}

#[test]
fn a_resumed_run_keeps_its_precision() {
    let scratch = with_input(&Particles::plummer(20, 1));
    let run = |words, rest: &str| {
        mote_as(&scratch, words, &format!("nbody in.txt --deterministic --every 0.1 {rest}"))
    };
    let said = stderr_of(&mut run("slow-fp64", "--until 0.1 -o slow"), 0);
    assert_mentions(&said, &["1/64", "takes double-single", "--precision double overrides"]);
    assert_eq!(json_of(&mut run("", "--until 0.2 -o slow --resume"))["precision"], "double-single");
    json_of(&mut run("", "--until 0.2 -o whole --precision double-single"));
    assert_same_files(&scratch, "slow", "whole");

    json_of(&mut run("", "--until 0.1 -o exact --precision double"));
    assert_eq!(json_of(&mut run("slow-fp64", "--until 0.2 -o exact --resume"))["precision"], "double");
    let refusal = stderr_of(&mut run("slow-fp64", "--until 0.3 -o slow --resume --precision double"), 1);
    assert_mentions(&refusal, &["began with --precision double-single"]);
}

#[test]
fn the_energy_is_within_the_tolerance_of_double_single_even_far_from_the_origin() {
    let mut stars = cluster();
    stars.position.iter_mut().for_each(|position| position[0] += 1e4);
    let device = acting_as("slow-fp64");
    let [rounded, exact] = [Precision::Single, Precision::Double]
        .map(|precision| EnergyAccount::of(&device, Settings::new(Order::Four, precision), &stars).unwrap());
    let error = rounded.error_since(&exact);
    println!("the energy is off by {error:.1e}");
    assert!(error > 1e-13 && error < 2e-7);
}

#[test]
fn a_run_takes_the_course_and_reports_the_errors_of_one_that_is_measured_in_double() {
    let mut with_binary = cluster();
    let speed = (0.5 * with_binary.mass[0] / 1e-4).sqrt();
    for (body, side) in [(0, 1.0), (1, -1.0)] {
        with_binary.position[body] = [0.3 + 0.5e-4 * side, 0.0, 0.0];
        with_binary.velocity[body] = [0.0, speed * side, 0.0];
    }
    for (stars, order, until) in [(cluster(), 4, 0.03), (cluster(), 8, 0.03), (with_binary, 4, 1e-4)] {
        let scratch = with_input(&stars);
        let [slow, fast] = [("slow-fp64", "slow"), ("", "fast")].map(|(words, folder)| {
            let arguments = format!(
                "nbody in.txt --precision double-single --order {order} --until {until} --no-regularisation --deterministic -o {folder}"
            );
            let summary = json_of(&mut mote_as(&scratch, words, &arguments));
            let end = read_particles(scratch.path(&format!("{folder}/final.txt"))).unwrap();
            (summary, end, cells(&scratch, &format!("{folder}/diagnostics.csv"), "potential"))
        });
        let numbers = |name: &str| [&slow.0, &fast.0].map(|summary| summary[name].as_f64().unwrap());
        let [steps, exact_steps] = numbers("particle_steps");
        let [error, exact_error] = numbers("energy_error");
        let missed = miss(&slow.1.position, &fast.1.position);
        println!("order {order}: errors {error:.1e} and {exact_error:.1e}, positions {missed:.1e} apart");
        assert!(
            (steps / exact_steps - 1.0).abs() < 0.01 && (error - exact_error).abs() < 1e-7 && missed < 1e-6
        );
        for (found, exact) in slow.2.into_iter().flatten().zip(fast.2.into_iter().flatten()) {
            assert!(found != exact && (found / exact - 1.0).abs() < 2e-7, "{found} for {exact}");
        }
    }
}

#[test]
fn binaries_that_hold_most_of_the_energy_are_measured_in_double() {
    let mut stars = cluster();
    let speed = (0.5 * stars.mass[0] / 1e-10).sqrt();
    for (body, side) in [(0, 1.0), (1, -1.0)] {
        stars.position[body] = [0.3 + 0.5e-10 * side, 0.0, 0.0];
        stars.velocity[body] = [0.0, speed * side, 0.0];
    }
    let scratch = with_input(&stars);
    let [slow, fast] = ["slow-fp64", ""].map(|words| {
        let arguments = "nbody in.txt --precision double-single --until 0 --force -o run";
        json_of(&mut mote_as(&scratch, words, arguments))
    });
    for name in ["starting_energy", "energy", "cluster_energy"] {
        let [found, exact] = [&slow, &fast].map(|summary| summary[name].as_f64().unwrap());
        assert!((found - exact).abs() < 1e-9, "{name} is {found}, not {exact}");
    }
}
