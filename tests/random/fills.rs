//! A value depends on its stream and its index, and on nothing else.

use std::collections::HashSet;

use bytemuck::Pod;
use mote::device::DeviceKind;
use mote::random::{Bits, Distribution, Generator, Normal, Stream, Uniform};
use mote::tune::Cache;
use proptest::prelude::*;

use super::{COUNTER, KEY, buffer, judged, values};
use crate::common::{Scratch, devices, seeded};

fn generators() -> impl Strategy<Value = Generator> {
    let usual = Generator::all().collect::<Vec<_>>();
    let any_rounds = (prop::sample::select(usual.clone()), 7..=13_u32)
        .prop_map(|(usual, rounds)| usual.with_rounds(rounds).unwrap());
    prop_oneof![Just(Generator::PHILOX4X32), prop::sample::select(usual), any_rounds]
}

/// Near the start, near the indices at which 32 bits of values, words or blocks run out, and near the end.
fn indices() -> impl Strategy<Value = u64> {
    let landmarks = vec![40, 1 << 31, 1 << 32, 1 << 33, 1 << 34, 1 << 35, 1 << 63, u64::MAX];
    (prop::sample::select(landmarks), 0..=40_u64).prop_map(|(landmark, before)| landmark - before)
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_stretch_of_any_stream_matches_the_oracle(
        generator in generators(),
        key: [u64; 4],
        counter in prop_oneof![Just([0; 4]), Just([u64::MAX; 4]), any::<[u64; 4]>()],
        first in indices(),
        count in 0..70_usize,
    ) {
        let (oracle, stream) = judged(generator, key, counter);
        let indices = || (u128::from(first)..).take(count);
        let narrow = values::<u32>(&stream, Bits, first, count).into_iter().map(u64::from);
        prop_assert!(narrow.eq(indices().map(|index| oracle.bits(32, index))));
        prop_assert!(values::<u64>(&stream, Bits, first, count).into_iter().eq(indices().map(|index| oracle.bits(64, index))));
        let narrow = values::<f32>(&stream, Uniform, first, count).into_iter().map(f64::from);
        prop_assert!(narrow.eq(indices().map(|index| oracle.uniform(32, index))));
        prop_assert!(values::<f64>(&stream, Uniform, first, count).into_iter().eq(indices().map(|index| oracle.uniform(64, index))));
        super::floats::assert_normals_are_accurate(&oracle, &stream, first, count);
    }

    #[test]
    fn a_fill_may_be_split_anywhere(generator in generators(), first in 0..9_u64, split in 0..3000_usize) {
        let (_, stream) = judged(generator, KEY, COUNTER);
        let parts = [values::<f32>(&stream, Normal, first, split), values(&stream, Normal, first + split as u64, 77)];
        prop_assert_eq!(parts.concat(), values::<f32>(&stream, Normal, first, split + 77));
    }
}

/// Fills until the tuner has tried every launch shape, each time from a new place so that no old value passes.
fn sweep<T: Pod + PartialEq + std::fmt::Debug>(
    stream: &Stream,
    distribution: impl Distribution<T>,
    stride: u64,
) {
    // Enough for the largest block, and no whole number of quads.
    let count = (512 * 32 * 32 + 4000) / size_of::<T>() + 1;
    for device in devices() {
        let scratch = Scratch::new();
        let cache = Cache::at(scratch.path("cache"));
        let mut buffer = buffer(device, count);
        buffer.set_cache(Some(cache.clone()));
        let mut expected = vec![T::zeroed(); count];
        for first in (0..).map(|fill| fill * stride) {
            buffer.fill(stream, distribution, first).unwrap();
            stream.fill(distribution, first, &mut expected).unwrap();
            assert!(buffer.read(count).unwrap() == expected, "from {first} on {}", device.info().name);
            if buffer.is_tuned() {
                break;
            }
        }
        let tried: HashSet<_> =
            cache.entries().into_iter().flat_map(|entry| entry.scores).map(|(shape, _)| shape).collect();
        assert_eq!(tried.len(), if device.info().kind == DeviceKind::Cpu { 0 } else { 18 });
    }
}

#[test]
fn every_launch_shape_gives_the_same_values() {
    // The counter's first word overflows in the middle of each fill.
    let stream = Stream::new(Generator::PHILOX4X32, &[1, 2], &[0xffff_d001, 0xffff_ffff, 0, 0]).unwrap();
    sweep::<u32>(&stream, Bits, 1);
    sweep::<f32>(&stream, Normal, 4);
    sweep::<f64>(&stream, Normal, 2);
    sweep::<u64>(&Stream::seeded(Generator::THREEFRY2X32, 1).unwrap(), Bits, 1);
    sweep::<u32>(&Stream::numpy_seeded(1), Bits, 1);
}

#[test]
fn a_buffer_too_long_for_one_launch_is_filled_to_its_end() {
    for device in devices() {
        // A card with room gets more than 2^32 values. The emulator splits far shorter fills.
        let roomy = device.bytes_free().unwrap().is_some_and(|free| free > 20 << 30);
        let launch: usize = if roomy { 1 << 31 } else { 1 << 16 };
        let mut buffer = buffer::<u32>(device, 2 * launch + 7);
        let indices: Vec<usize> =
            (0..7).chain(launch - 7..launch + 7).chain(2 * launch - 7..buffer.len()).collect();
        for (generator, first) in
            [(Generator::PHILOX4X32, 0), (Generator::PHILOX4X64, 5), (Generator::PHILOX2X32, 3)]
        {
            let (oracle, stream) = judged(generator, KEY, COUNTER);
            buffer.fill(&stream, Bits, first).unwrap();
            let expected =
                indices.iter().map(|&index| oracle.bits(32, u128::from(first) + index as u128) as u32);
            assert_eq!(buffer.values_at(&indices).unwrap(), expected.collect::<Vec<_>>(), "{generator}");
        }
    }
}
