//! The eight generators as plain functions.

use super::{Cipher, Long, Philox, Threefry};

macro_rules! block_functions {
    ($($name:ident: $cipher:ident<$word:ty, $words:literal>, $key_words:literal, $rounds:literal;)*) => {$(
        #[doc = concat!("The block at `counter`, after ", $rounds, ". Other counts do not compile.")]
        #[inline(always)]
        pub fn $name<const ROUNDS: u32>(key: [$word; $key_words], counter: [$word; $words]) -> [$word; $words] {
            const { assert!(1 <= ROUNDS && ROUNDS <= $cipher::<$word, $words>::MAX_ROUNDS) };
            $cipher::<$word, $words>::block::<ROUNDS>(Long::from_words(key), Long::from_words(counter)).words()
        }
    )*};
}

block_functions! {
    philox2x32: Philox<u32, 2>, 1, "1 to 16 rounds, usually 10";
    philox4x32: Philox<u32, 4>, 2, "1 to 16 rounds, usually 10";
    philox2x64: Philox<u64, 2>, 1, "1 to 16 rounds, usually 10";
    philox4x64: Philox<u64, 4>, 2, "1 to 16 rounds, usually 10";
    threefry2x32: Threefry<u32, 2>, 2, "1 to 32 rounds, usually 20";
    threefry4x32: Threefry<u32, 4>, 4, "1 to 72 rounds, usually 20";
    threefry2x64: Threefry<u64, 2>, 2, "1 to 32 rounds, usually 20";
    threefry4x64: Threefry<u64, 4>, 4, "1 to 72 rounds, usually 20";
}
