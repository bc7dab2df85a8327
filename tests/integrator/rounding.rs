//! Where `f32` terms fall short, a run makes up for it or says so.

use std::fs;

use mote::Particles;
use mote::gravity::{Order, Precision};

use super::{evolved, kepler, miss, settings};
use crate::cards::{acting_as, mote_as, with_input};
use crate::common::{assert_mentions, json_of, stderr_of};
use crate::gravity::with_tight_binary;

fn moving(mut system: Particles, speed: f64) -> Particles {
    system.velocity.iter_mut().for_each(|velocity| velocity[0] += speed);
    system
}

#[test]
fn the_frame_follows_a_system_that_travels_far() {
    // The pair goes 400 times its size. The far body keeps it within the range of a frame that stayed behind.
    let mut start = kepler(0.1, 0.0);
    start.push(0.0, [0.0, 1e3, 0.0], [0.0; 3]);
    let start = moving(start, 2.0);
    let [rounded, exact] = [Precision::Single, Precision::Double]
        .map(|precision| evolved(&acting_as(""), settings(Order::Four, precision, 0.1), &start, 200.0));
    let missed = miss(&rounded.position, &exact.position);
    println!("single precision misses by {missed:.1e}");
    assert!(missed < 1e-3);
}

#[test]
fn a_run_whose_frame_moves_depends_neither_on_outputs_nor_on_being_resumed() {
    let scratch = with_input(&moving(kepler(0.1, 0.0), 2.0));
    for rest in ["40 --every 8 -o whole", "13 --every 0.7 -o broken", "40 -o broken --resume"] {
        json_of(&mut mote_as(
            &scratch,
            "",
            &format!("nbody in.txt --precision single --deterministic --until {rest}"),
        ));
    }
    let [whole, broken] =
        ["whole", "broken"].map(|run| fs::read(scratch.path(run).join("final.txt")).unwrap());
    assert!(whole == broken);
}

fn warnings(system: &Particles, options: &str) -> String {
    let scratch = with_input(system);
    stderr_of(&mut mote_as(&scratch, "", &format!("nbody in.txt -o run --no-regularisation {options}")), 0)
}

#[test]
fn each_limit_of_f32_is_warned_of_and_none_in_double() {
    let plain = Particles::plummer(100, 4);
    for (system, options, warning) in [
        (&with_tight_binary(1e-9), "--order 4", "jerk at body"),
        (&with_tight_binary(1e-4), "--order 6", "snap at body"),
        (&with_tight_binary(1e-4), "--order 8", "crackle at body"),
        (&plain, "--eta 0.02", "little to gain below 0.04"),
        (&moving(plain.clone(), 1e3), "", "too fast for single precision"),
    ] {
        assert_mentions(&warnings(system, &format!("--until 0 --precision single {options}")), &[warning]);
        assert!(!warnings(system, &format!("--until 0 --precision double {options}")).contains(warning));
    }
    for order in [4, 6, 8] {
        let said =
            warnings(&plain, &format!("--until 0 --precision single --order {order} --softening 0.05"));
        assert!(!said.contains("warning"), "{said}");
    }
}

#[test]
fn cancellation_that_sets_in_later_is_warned_of() {
    // A pair falls from a wide apocentre to a close pericentre, again and again, beside a third body.
    let mut system = kepler(0.9999, 0.0);
    system.push(1e-3, [0.0, 30.0, 0.0], [0.18, 0.0, 0.0]);
    let said = |until| warnings(&system, &format!("--precision double-single --order 8 --until {until}"));
    assert!(!said(0).contains("cancel"));
    assert_mentions(&said(60), &["at body 2", "cancel"]);
}
