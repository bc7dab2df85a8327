//! Which runs are regularised, and what a resumed one keeps.

use super::{CIRCLE, contents, nbody, with_file};
use crate::common::assert_mentions;

#[test]
fn a_run_is_regularised_unless_it_is_softened_of_order_2_or_told_not_to_be() {
    let scratch = with_file(CIRCLE);
    for (flags, opening, expected) in [
        ("", "bodies, regularised, ", [true, true]),
        ("--no-slow-down", "regularised without slow-down", [true, false]),
        ("--no-regularisation", "not regularised", [false, false]),
        ("--softening 0.01", "not regularised", [false, false]),
        ("--order 2", "not regularised", [false, false]),
    ] {
        assert_mentions(&nbody(&scratch, &format!("--until 0.1 {flags} --force -o run"), 0), &[opening]);
        let kept = flags.replace("--no-slow-down", "").replace("--no-regularisation", "");
        let summary = scratch.json(&format!("nbody in.txt --until 0.2 {kept} --resume -o run"));
        assert_eq!(["regularised", "slow_down"].map(|name| summary[name].as_bool()), expected.map(Some));
    }
}

#[test]
fn a_resumed_run_refuses_a_flag_that_contradicts_it() {
    let scratch = with_file(CIRCLE);
    for (first, second, part) in [
        ("", "--no-regularisation", "began with regularisation, and now has no regularisation"),
        ("", "--no-slow-down", "now has --no-slow-down"),
        ("--no-regularisation", "--no-slow-down", "no regularisation, and now has"),
    ] {
        nbody(&scratch, &format!("--until 0.1 {first} --force -o run"), 0);
        let before = contents(&scratch, "run");
        assert_mentions(&nbody(&scratch, &format!("--until 0.2 {second} --resume -o run"), 1), &[part]);
        assert_eq!(contents(&scratch, "run"), before);
    }
}
