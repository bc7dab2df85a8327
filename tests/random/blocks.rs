//! The generators themselves.

use mote::random::{self, Generator, Stream};

use super::{COUNTER, KEY, judged, words};
use crate::common::{assert_mentions, message};

#[test]
fn a_zero_key_and_counter_give_the_published_blocks() {
    let first_and_last = [
        ("philox2x32", 0xff1dae59, 0x6cd10df2),
        ("philox4x32", 0x6627e8d5, 0x9b00dbd8),
        ("philox2x64", 0xca00a0459843d731, 0x66c24222c9a845b5),
        ("philox4x64", 0x16554d9eca36314c, 0x7e68b68aec7ba23b),
        ("threefry2x32", 0x6b200159, 0x99ba4efe),
        ("threefry4x32", 0x9c6ca96a, 0x5256a7d8),
        ("threefry2x64", 0xc2b6e3a8c2c69865, 0x6f81ed42f350084d),
        ("threefry4x64", 0x09218ebde6c85537, 0xee29ec846bd2e40b),
    ];
    assert_eq!(Generator::all().count(), first_and_last.len());
    for (name, first, last) in first_and_last {
        let generator: Generator = name.parse().unwrap();
        let block = words(generator, &Stream::seeded(generator, 0).unwrap(), generator.words());
        assert_eq!((block[0], block[block.len() - 1]), (first, last), "{name}");
    }
}

#[test]
fn every_generator_matches_the_oracle_at_every_number_of_rounds() {
    for usual in Generator::all() {
        for rounds in 1..=usual.max_rounds() {
            let generator = usual.with_rounds(rounds).unwrap();
            let (oracle, stream) = judged(generator, KEY, COUNTER);
            let expected: Vec<u64> = (0..5).flat_map(|index| oracle.block(index)).collect();
            assert_eq!(words(generator, &stream, expected.len()), expected, "{generator}");
        }
    }
}

#[test]
fn the_plain_functions_match_the_oracle() {
    macro_rules! check {
        ($($function:ident: $($rounds:literal)*;)*) => {$($(
            let generator = concat!(stringify!($function), "-", $rounds).parse().unwrap();
            let (oracle, _) = judged(generator, KEY, COUNTER);
            let key = std::array::from_fn(|place| oracle.key[place] as _);
            let counter = std::array::from_fn(|place| oracle.counter[place] as _);
            assert_eq!(random::$function::<$rounds>(key, counter).map(u64::from)[..], oracle.block(0), "{generator}");
        )*)*};
    }
    check! {
        philox2x32: 1 10 16;
        philox4x32: 1 10 16;
        philox2x64: 1 10 16;
        philox4x64: 1 10 16;
        threefry2x32: 1 13 20 32;
        threefry4x32: 1 13 20 72;
        threefry2x64: 1 13 20 32;
        threefry4x64: 1 13 20 72;
    }
}

#[test]
fn a_counter_carries_through_every_word_and_then_wraps() {
    for usual in Generator::all() {
        for generator in [usual, usual.with_rounds(11).unwrap()] {
            let len = generator.words();
            let top = u64::MAX >> (64 - generator.word_bits());
            let from = |counter: &[u64], blocks| {
                let stream = Stream::new(generator, &[7; 4][..generator.key_words()], counter).unwrap();
                words(generator, &stream, blocks * len)
            };
            for full in 1..=len {
                let mut before: Vec<u64> = (0..len).map(|place| if place < full { top } else { 0 }).collect();
                let after: Vec<u64> = (0..len).map(|place| u64::from(place == full)).collect();
                before[0] -= 2;
                assert_eq!(from(&before, 9)[3 * len..], from(&after, 6), "{generator}, {full} words");
            }
        }
    }
}

#[test]
fn a_64_bit_counter_word_carries_across_its_middle() {
    for generator in Generator::all().filter(|generator| generator.word_bits() == 64) {
        let (oracle, stream) = judged(generator, KEY, [0xffff_fffe, 0, 0, 0]);
        let expected: Vec<u64> = (0..4).flat_map(|index| oracle.block(index)).collect();
        assert_eq!(words(generator, &stream, expected.len()), expected, "{generator}");
    }
}

#[test]
fn wrong_lengths_words_seeds_and_rounds_are_refused_with_the_right_ones() {
    let philox = Generator::PHILOX4X32;
    let refusals = [
        (message(Stream::new(philox, &[0; 4], &[0; 4])), ["key of 2 words", "not 4"]),
        (message(Stream::new(philox, &[0; 2], &[0; 3])), ["counter of 4 words", "not 3"]),
        (message(Stream::new(Generator::PHILOX2X64, &[], &[0; 2])), ["key of 1 word of 64 bits", "not 0"]),
        (message(Stream::new(philox, &[1 << 32, 0], &[0; 4])), ["100000000", "32 bits"]),
        (message(Stream::seeded(Generator::PHILOX2X32, 1 << 32)), ["4294967296", "32-bit key"]),
        (message(philox.with_rounds(17)), ["1 to 16", "17"]),
        (message(philox.with_rounds(0)), ["1 to 16", "not 0"]),
        (message(Generator::THREEFRY2X64.with_rounds(33)), ["1 to 32", "33"]),
        (message("threefry4x32-73".parse::<Generator>()), ["1 to 72", "73"]),
        (message("philox".parse::<Generator>()), ["philox2x32", "threefry4x64"]),
    ];
    for (refusal, parts) in refusals {
        assert_mentions(&refusal, &parts);
    }
}

#[test]
fn the_constants_are_the_generators_that_they_name() {
    let constants = [
        (Generator::PHILOX2X32, "philox2x32-10"),
        (Generator::PHILOX4X32, "philox4x32-10"),
        (Generator::PHILOX2X64, "philox2x64-10"),
        (Generator::PHILOX4X64, "philox4x64-10"),
        (Generator::THREEFRY2X32, "threefry2x32-20"),
        (Generator::THREEFRY4X32, "threefry4x32-20"),
        (Generator::THREEFRY2X64, "threefry2x64-20"),
        (Generator::THREEFRY4X64, "threefry4x64-20"),
    ];
    for (generator, name) in constants {
        assert_eq!((generator.to_string(), name.parse().ok()), (name.into(), Some(generator)));
    }
}
