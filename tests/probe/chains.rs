//! The order in which chains visit memory.

use std::collections::BTreeSet;

use mote::probe::inside::Chain;
use proptest::prelude::*;

use crate::common::seeded;

fn offsets(chain: Chain) -> Vec<u64> {
    (0..chain.nodes()).map(|position| 4 * u64::from(chain.index(position))).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_random_chain_has_one_node_in_every_slot(slots in 1..600_u64, power in 3..10, seed: u32) {
        let stride = 1_u64 << power;
        let offsets = offsets(Chain::rising(slots * stride, stride).shuffled(seed).scattered());
        let mut visited: Vec<u64> = offsets.iter().map(|offset| offset / stride).collect();
        visited.sort();
        prop_assert_eq!(visited, Vec::from_iter(0..slots));
        prop_assert!(offsets.iter().all(|offset| offset.is_multiple_of(8)));
    }

    #[test]
    fn every_second_node_of_a_revisited_chain_is_in_a_hot_slot(hot in 1..100_u64, seed: u32) {
        let offsets = offsets(Chain::rising(5 * hot * 32, 32).shuffled(seed).scattered().revisited());
        prop_assert_eq!(BTreeSet::from_iter(&offsets).len() as u64, 8 * hot);
        let slots = |first| offsets.iter().skip(first).step_by(2).map(|offset| offset / 32).collect::<BTreeSet<_>>();
        prop_assert_eq!(slots(0), BTreeSet::from_iter(0..hot));
        prop_assert_eq!(slots(1), BTreeSet::from_iter(hot..5 * hot));
    }

    #[test]
    fn pairs_differ_in_one_bit_and_touch_every_slot(blocks in 1..40_u64, stride in 3..9, bit in 3..10, seed: u32) {
        let bytes = blocks << 10;
        let stride = 1_u64 << stride;
        let distance = 1_u64 << bit;
        let offsets = offsets(Chain::rising(bytes, stride).shuffled(seed).scattered().paired(distance));
        prop_assert!(offsets.chunks(2).all(|pair| pair[0] ^ pair[1] == distance));
        prop_assert_eq!(BTreeSet::from_iter(&offsets).len(), offsets.len());
        let slots: BTreeSet<u64> = offsets.iter().map(|offset| offset / stride).collect();
        prop_assert_eq!(slots, BTreeSet::from_iter(0..bytes / stride));
    }
}

#[test]
fn a_random_chain_has_no_step_for_a_prefetcher_to_learn() {
    for slots in [512, 3000, 1 << 15] {
        let offsets = offsets(Chain::rising(slots * 64, 64).shuffled(1));
        let steps: BTreeSet<u64> = offsets.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        // Truly random steps take 0.74 as many values as there are slots.
        assert!(steps.len() as f64 > 0.65 * slots as f64, "{} of {slots}", steps.len());
    }
}

#[test]
fn the_longest_chain_wraps_round() {
    let chain = Chain::rising(Chain::MAX_BYTES, 4);
    let last = chain.nodes() - 1;
    assert_eq!(
        (chain.index(last), chain.after(last, 1), chain.after(last, last)),
        ((1 << 31) - 1, 0, last - 1)
    );
    assert!(chain.shuffled(7).index(last) <= last);
}
