//! Counter-based random numbers.

mod blocks;
mod cli;
mod fills;
mod floats;
mod foreign;
mod reference;
mod streams;

use std::fmt::Debug;

use bytemuck::Pod;
use mote::Device;
use mote::random::oracle::Oracle;
use mote::random::{Bits, Distribution, Generator, RandomBuffer, Stream};

use crate::common::devices;

/// A buffer that leaves the user's tuning cache alone.
fn buffer<T: Pod>(device: &Device, len: usize) -> RandomBuffer<T> {
    let mut buffer = RandomBuffer::new(device, len).unwrap();
    buffer.set_cache(None);
    buffer
}

/// Values of a stream, which must have the same bits on the host and on every device.
#[track_caller]
fn values<T: Pod + Debug>(
    stream: &Stream,
    distribution: impl Distribution<T>,
    first: u64,
    count: usize,
) -> Vec<T> {
    let mut on_host = vec![T::zeroed(); count];
    stream.fill(distribution, first, &mut on_host).unwrap();
    for device in devices() {
        let mut buffer = buffer(device, count);
        buffer.fill(stream, distribution, first).unwrap();
        let found = buffer.read(count).unwrap();
        let differs =
            |&index: &usize| bytemuck::bytes_of(&found[index]) != bytemuck::bytes_of(&on_host[index]);
        if let Some(index) = (0..count).find(differs) {
            let name = &device.info().name;
            let found = found[index];
            let expected = on_host[index];
            panic!("{name} has {found:?}, not {expected:?}, at {first} + {index} of {stream:?}");
        }
    }
    on_host
}

/// An oracle, with its words cut to the generator's, and the stream that it judges.
fn judged(generator: Generator, key: [u64; 4], counter: [u64; 4]) -> (Oracle, Stream) {
    let [key, counter] = [key, counter].map(|words| words.map(|word| word >> (64 - generator.word_bits())));
    let stream = Stream::new(generator, &key[..generator.key_words()], &counter[..generator.words()]);
    (Oracle { generator, key, counter }, stream.unwrap())
}

/// The first `count` words of a stream, in its generator's width.
#[track_caller]
fn words(generator: Generator, stream: &Stream, count: usize) -> Vec<u64> {
    match generator.word_bits() {
        32 => values::<u32>(stream, Bits, 0, count).into_iter().map(u64::from).collect(),
        _ => values(stream, Bits, 0, count),
    }
}

/// Digits of pi and of e.
const KEY: [u64; 4] =
    [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344, 0xa409_3822_299f_31d0, 0x082e_fa98_ec4e_6c89];
const COUNTER: [u64; 4] =
    [0xb7e1_5162_8aed_2a6a, 0xbf71_5880_9cf4_f3c7, 0x62e7_160f_38b4_da56, 0xa784_d904_5190_cfef];
