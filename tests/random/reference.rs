//! Every outside vector. `MOTE_REFERENCE_DIR` names their folder, and `cargo test -- --ignored` runs these.

use std::fs;

use approx::assert_abs_diff_eq;
use mote::random::oracle::Oracle;
use mote::random::{Bits, Generator, JaxKey, Normal, Stream, Uniform};
use serde_json::Value;

use super::{values, words};
use crate::common::reference;

fn read(name: &str) -> String {
    fs::read_to_string(reference("rng").join(name)).unwrap()
}

fn cases(name: &str, count: usize) -> Vec<Value> {
    let cases = serde_json::from_str::<Value>(&read(name)).unwrap()["cases"].as_array().unwrap().clone();
    assert_eq!(cases.len(), count);
    cases
}

/// A hexadecimal number as `N` words of 64 bits, least significant first.
fn split<const N: usize>(number: &Value) -> [u64; N] {
    let digits = format!("{:0>1$}", number.as_str().unwrap().trim_start_matches("0x"), 16 * N);
    std::array::from_fn(|place| u64::from_str_radix(&digits[16 * (N - 1 - place)..][..16], 16).unwrap())
}

fn list<T>(list: &Value, item: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().unwrap().iter().map(item).collect()
}

fn narrow(word: &Value) -> u32 {
    split::<1>(word)[0].try_into().unwrap()
}

fn single(bits: &Value) -> f32 {
    f32::from_bits(narrow(bits))
}

/// Numbers as the JSON parser reads them, which may be an ulp out, so that they compare exactly with a file's.
fn through_json(numbers: Vec<f64>) -> Value {
    serde_json::from_str(&format!("{numbers:?}")).unwrap()
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_random123_vector() {
    for (name, count) in
        [("kat_vectors.txt", 60), ("timing_harness_vectors.txt", 13), ("float_edge_vectors.txt", 3)]
    {
        let text = read(name);
        let lines: Vec<&str> =
            text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty()).collect();
        assert_eq!(lines.len(), count);
        for line in lines {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let generator: Generator = fields[..2].join("-").parse().unwrap();
            let numbers: Vec<u64> =
                fields[2..].iter().map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
            let (counter, rest) = numbers.split_at(generator.words());
            let (key, expected) = rest.split_at(generator.key_words());
            let stream = Stream::new(generator, key, counter).unwrap();
            assert_eq!(words(generator, &stream, generator.words()), expected, "{line}");

            let padded = |words: &[u64]| std::array::from_fn(|place| words.get(place).copied().unwrap_or(0));
            let oracle = Oracle { generator, key: padded(key), counter: padded(counter) };
            assert_eq!(oracle.block(0), expected, "the oracle: {line}");
            super::floats::assert_normals_are_accurate(&oracle, &stream, 0, 4);
            assert!(values::<f32>(&stream, Uniform, 0, 4).iter().all(|value| (0.0..1.0).contains(value)));
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_numpy_case() {
    for case in cases("numpy_philox.json", 3) {
        let stream = Stream::numpy(split(&case["key"]), split(&case["counter"]));
        assert_eq!(
            values::<u64>(&stream, Bits, 0, 64),
            list(&case["random_raw"], |word| split::<1>(word)[0])
        );
        assert_eq!(through_json(values(&stream, Uniform, 0, 64)), case["random_f64"]);
        assert_eq!(values::<f32>(&stream, Uniform, 0, 64), list(&case["random_f32_bits"], single));
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_curand_case() {
    for case in cases("curand_philox4x32_10.json", 4) {
        let [[seed], [subsequence], [offset]] =
            ["seed", "subsequence", "offset"].map(|name| split(&case[name]));
        let stream = Stream::curand(seed, subsequence, offset);
        assert_eq!(values::<u32>(&stream, Bits, 0, 64), list(&case["curand4"], narrow));
        assert_eq!(values::<f32>(&stream, Uniform, 0, 64), list(&case["curand_uniform_bits"], single));
        assert_eq!(through_json(values(&stream, Uniform, 0, 64)), case["curand_uniform_double"]);
        // cuRAND's fast sine alone is up to 8.2e-7 out in this file.
        let normals = list(&case["curand_normal"], |value| value.as_f64().unwrap() as f32);
        assert_abs_diff_eq!(values::<f32>(&stream, Normal, 0, 64)[..], normals[..], epsilon = 2e-6);
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_jax_case() {
    let key_of = |words: &Value| JaxKey(list(words, narrow).try_into().unwrap());
    for case in cases("jax_threefry2x32.json", 2) {
        let key = JaxKey::seeded(case["seed"].as_u64().unwrap() as u32);
        assert_eq!(key, key_of(&case["key"]));
        assert_eq!(values::<u32>(&Stream::jax(key), Bits, 0, 64), list(&case["bits"], narrow));
        assert_eq!(values::<f32>(&Stream::jax(key), Uniform, 0, 64), list(&case["uniform_f32_bits"], single));
        assert_eq!(key.split(4).collect::<Vec<_>>(), list(&case["split_4"], key_of));
        assert_eq!(key.fold_in(7), key_of(&case["fold_in_7"]));
    }
}
