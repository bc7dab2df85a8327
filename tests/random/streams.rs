//! `rand_core`, and the streams of simulations.

use std::collections::HashSet;

use kernels_gpu::random::{NOISE_EXAMPLE, NoiseArgs};
use mote::device::Shape;
use mote::random::{Bits, Generator, JaxKey, NamedStream, Normal, Purpose, Stream, StreamRng, Uniform};
use rand_core::{Rng, SeedableRng};

use super::{COUNTER, KEY, judged, values};
use crate::common::devices;

#[test]
fn an_rng_reads_its_stream_in_order_whatever_is_asked_for() {
    let own = Generator::all().map(|generator| judged(generator, KEY, COUNTER).1);
    for stream in own.chain([Stream::curand(1, 2, 3), Stream::jax(JaxKey::seeded(4))]) {
        let mut rng = stream.rng();
        let words = values::<u32>(&stream, Bits, 0, 350);
        for seven in words.chunks(7) {
            let mut bytes = [0; 13];
            assert_eq!(rng.next_u32(), seven[0]);
            assert_eq!(rng.next_u64(), u64::from(seven[2]) << 32 | u64::from(seven[1]));
            rng.fill_bytes(&mut bytes);
            assert_eq!(bytes, bytemuck::cast_slice::<_, u8>(&seven[3..])[..13]);
        }
        assert_eq!(rng.position(), 350);
    }
}

#[test]
fn an_rng_seeks_anywhere_forwards_and_backwards() {
    for generator in Generator::all() {
        let (oracle, stream) = judged(generator, KEY, COUNTER);
        let mut rng = stream.rng();
        for position in [63, u128::MAX - 2, (1 << 32) - 1, 5, (1 << 66) - 1, (1 << 100) + 7, 0] {
            rng.seek(position);
            let found = [rng.next_u32(), rng.clone().next_u32()].map(u64::from);
            assert_eq!(found, [position, position + 1].map(|index| oracle.bits(32, index)), "{generator}");
            assert_eq!(rng.position(), position + 1);
        }
    }
}

#[test]
fn a_seed_is_the_key() {
    let seed = 0x0123_4567_89ab_cdef;
    let philox = Generator::PHILOX4X32;
    let stream = Stream::new(philox, &[0x89ab_cdef, 0x0123_4567], &[0; 4]).unwrap();
    assert_eq!(Stream::seeded(philox, seed).unwrap(), stream);
    for mut rng in [StreamRng::seed_from_u64(seed), StreamRng::from_seed(seed.to_le_bytes())] {
        assert_eq!([rng.next_u64()], values::<u64>(&stream, Bits, 0, 1)[..]);
    }
}

#[test]
fn a_named_streams_draws_are_its_fills() {
    let named = NamedStream::new(7, Purpose::Thermostat, 1 << 40, 12345);
    let stream = Stream::from(named);
    for draw in [0, 1, u32::MAX] {
        let first = u64::from(draw);
        assert_eq!(named.bits(draw)[..], values::<u32>(&stream, Bits, 4 * first, 4));
        assert_eq!(named.uniform_f32(draw)[..], values::<f32>(&stream, Uniform, 4 * first, 4));
        assert_eq!(named.uniform_f64(draw)[..], values::<f64>(&stream, Uniform, 2 * first, 2));
        assert_eq!(named.normal_f32(draw)[..], values::<f32>(&stream, Normal, 4 * first, 4));
        assert_eq!(named.normal_f64(draw)[..], values::<f64>(&stream, Normal, 2 * first, 2));
    }
}

#[test]
fn names_map_to_the_documented_keys_and_counters_and_share_no_draw() {
    use Purpose::*;
    let purposes = [
        (Masses, 1),
        (Positions, 2),
        (Velocities, 3),
        (Thermostat, 4),
        (Barostat, 5),
        (Binaries, 6),
        (User(0), 1 << 32),
        (User(1), (1 << 32) + 1),
    ];
    let mut seen = HashSet::new();
    for (purpose, number) in purposes {
        for (seed, step) in (0..3).flat_map(|seed| [0, 1, 1 << 32].map(|step| (seed, step))) {
            let key = 0x6a09_e667_f3bc_c909_u64.wrapping_mul(number) + seed;
            for particle in [0, 1, u32::MAX] {
                let named = NamedStream::new(seed, purpose, step, particle);
                let counter = [0, particle.into(), step & 0xffff_ffff, step >> 32];
                let documented =
                    Stream::new(Generator::PHILOX4X32, &[key & 0xffff_ffff, key >> 32], &counter);
                assert_eq!(Stream::from(named), documented.unwrap());
                assert!((0..3).all(|draw| seen.insert(named.bits(draw))));
            }
        }
    }
}

#[test]
fn a_kernel_draws_from_named_streams_what_the_host_does() {
    let seed = u64::MAX - 1;
    let step = (1 << 32) + 5;
    let particles = 300;
    let draw = |particle| NamedStream::new(seed, Purpose::Thermostat, step, particle).normal_f32(0);
    for device in devices() {
        let noise = device.buffer(particles as usize).unwrap();
        let args = NoiseArgs { noise: noise.span(), seed, step };
        // SAFETY: each thread writes its own element, if there is one.
        unsafe { device.launch(&NOISE_EXAMPLE, Shape::covering(particles, 128), args) }.unwrap();
        assert_eq!(noise.read(noise.len()).unwrap(), (0..particles).map(draw).collect::<Vec<_>>());
    }
}
