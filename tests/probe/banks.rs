//! The banks of shared memory, against simulated ones.

use approx::assert_relative_eq;
use mote::probe::inside::banks_of;

/// A warp's load at each stride, when `bank_of` places the words, and each bank serves one lane in `turn` cycles.
fn cycles(bank_of: impl Fn(usize) -> usize, turn: f64) -> Vec<f64> {
    let at_stride = |stride: usize| {
        let mut lanes = [0; 64];
        (0..32).for_each(|lane| lanes[bank_of(lane * stride)] += 1);
        let jitter = 0.02 * (stride % 3) as f64;
        21.0 + turn * f64::from(*lanes.iter().max().unwrap()) + jitter
    };
    (1..=64).map(at_stride).collect()
}

#[test]
fn the_number_of_banks_and_the_cost_of_a_conflict_are_found() {
    for count in [8, 16, 24, 32, 64] {
        for turn in [1.0, 2.0, 7.5] {
            let found = banks_of(&cycles(|word| word % count, turn)).unwrap();
            assert_eq!(found.count, count as u64);
            assert_relative_eq!(found.conflict_cycles.value, turn, max_relative = 0.03);
        }
    }
}

#[test]
fn hashed_banks_and_free_conflicts_are_undetermined() {
    assert!(banks_of(&cycles(|word| (word ^ (word >> 5)) % 32, 2.0)).is_none());
    assert!(banks_of(&cycles(|word| word % 32, 0.0)).is_none());
    assert!(banks_of(&[]).is_none());
}
