//! NumPy's `SeedSequence`, as far as its `Philox(seed)` needs it.

use kernels_gpu::random::Long;

/// A hash whose multiplier moves on with every word.
fn hasher(mut multiplier: u32, step: u32) -> impl FnMut(u32) -> u32 {
    move |word| {
        let salted = word ^ multiplier;
        multiplier = multiplier.wrapping_mul(step);
        fold(salted.wrapping_mul(multiplier))
    }
}

fn fold(word: u32) -> u32 {
    word ^ word >> 16
}

/// `SeedSequence(seed).generate_state(2, uint64)`.
pub fn numpy_key(seed: u128) -> [u64; 2] {
    let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
    let mut pool = Long::default().plus(seed).words::<u32, 4>().map(&mut hash);
    for from in 0..4 {
        for to in (0..4).filter(|&to| to != from) {
            let kept = pool[to].wrapping_mul(0xca01_f9dd);
            let added = hash(pool[from]).wrapping_mul(0x4973_f715);
            pool[to] = fold(kept.wrapping_sub(added));
        }
    }
    Long::from_words(pool.map(hasher(0x8b51_f9dd, 0x58f3_8ded))).words()
}
