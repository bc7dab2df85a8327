//! `mote random` and `mote bench random`, as a user runs them.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use mote::random::{Bits, Generator, Normal, Stream, Uniform};
use serde_json::json;

use super::values;
use crate::common::{Scratch, assert_mentions, json_of, stderr_of};

#[track_caller]
fn output(arguments: &str) -> Vec<u8> {
    let output = Scratch::new().mote(&format!("random {arguments}")).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    output.stdout
}

#[track_caller]
fn text(arguments: &str) -> String {
    String::from_utf8(output(arguments)).unwrap()
}

fn seeded(seed: u64) -> Stream {
    Stream::seeded(Generator::PHILOX4X32, seed).unwrap()
}

#[test]
fn words_are_hexadecimal_with_word_zero_first() {
    assert_eq!(text(""), "6627e8d5 e169c58d bc57ac4c 9b00dbd8\n");
    assert_eq!(text("--count 0"), "");
    assert_eq!(
        text(
            "--generator philox4x32 --rounds 7 --key deadbeef,0x12345678 --counter 0,10000000,20000000,30000000 --count 3"
        ),
        "40ba6a95 799e6a43 7dcabe10\n"
    );
    let stream = Stream::seeded(Generator::THREEFRY2X64.with_rounds(9).unwrap(), 5).unwrap();
    let [a, b, c] = values::<u64>(&stream, Bits, 1 << 40, 3)[..] else { panic!("three values") };
    assert_eq!(
        text("--generator threefry2x64-9 --seed 5 --offset 0x10000000000 --count 3"),
        format!("{a:016x} {b:016x}\n{c:016x}\n")
    );
}

#[test]
fn each_library_is_reproduced_from_its_own_seed() {
    let cases = [
        ("numpy --seed 42", "16092f00ecdab98a"),
        ("numpy --key 2a,0 --distribution uniform", "0.8201981478608876"),
        (
            "numpy --key 0,0 --counter fffffffffffffffe,ffffffffffffffff,ffffffffffffffff,ffffffffffffffff",
            "cd550d53f8be2384",
        ),
        ("curand --seed 0x123456789abcdef --subsequence 0x100000007 --offset 5", "4329900e"),
        ("jax --seed 42", "7d1c13a2"),
        ("jax --key 0,2a --distribution uniform-f32 --format hex", "3efa3824"),
        ("cpp --offset 9999 --format text", "1955073260"),
        ("cpp --generator philox4x64 --seed 20111115 --offset 9999 --format text", "3409172418970261260"),
    ];
    for (arguments, first) in cases {
        assert_eq!(text(&format!("--count 1 --like {arguments}")), format!("{first}\n"));
    }
}

#[test]
fn text_and_json_read_back_exactly() {
    let printed = text("--seed 3 --distribution normal-f64 --count 99");
    let parsed: Vec<f64> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(parsed, values::<f64>(&seeded(3), Normal, 0, 99));

    let scratch = Scratch::new();
    let report = scratch.json("random --count 2");
    assert_eq!((&report["generator"], &report["rounds"]), (&json!("philox4x32"), &json!(10)));
    assert_eq!(
        (&report["key"], &report["values"]),
        (&json!(["00000000", "00000000"]), &json!(["6627e8d5", "e169c58d"]))
    );
    assert_eq!(
        scratch.json("random --distribution u64 --format text --count 5")["values"],
        json!(values::<u64>(&seeded(0), Bits, 0, 5))
    );
    assert_eq!(scratch.json("random --count 0")["values"], json!([]));
}

#[test]
fn raw_and_npy_hold_the_same_values_over_several_batches() {
    let scratch = Scratch::new();
    let count = 300_001;
    let mut expected = vec![0_f32; count];
    seeded(9).fill(Uniform, 3, &mut expected).unwrap();
    let arguments = format!("--seed 9 --offset 3 --distribution uniform-f32 --count {count}");
    assert!(output(&format!("{arguments} --format raw")) == bytemuck::cast_slice::<_, u8>(&expected));

    assert_eq!(scratch.json(&format!("random {arguments} -o out.npy"))["count"], count);
    let array = npyz::NpyFile::new(fs::File::open(scratch.path("out.npy")).unwrap()).unwrap();
    assert_eq!(array.shape(), [count as u64]);
    assert!(array.into_vec::<f32>().unwrap() == expected);
}

/// The first bytes of a long output. The program must then end quietly.
fn head(arguments: &str, len: usize) -> Vec<u8> {
    let scratch = Scratch::new();
    let mut program = scratch.mote(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut bytes = vec![0; len];
    program.stdout.take().unwrap().read_exact(&mut bytes).unwrap();
    let ending = program.wait_with_output().unwrap();
    assert!(ending.status.success() && ending.stderr.is_empty(), "{arguments}: {ending:?}");
    bytes
}

#[test]
fn endless_and_enormous_outputs_stream_and_end_quietly_when_the_pipe_closes() {
    let expected = values::<u32>(&seeded(0), Bits, 0, 100);
    for count in ["", "--count 4294967299", "--count 18446744073709551615"] {
        assert_eq!(
            head(&format!("random --format raw {count}"), 400),
            bytemuck::cast_slice::<_, u8>(&expected)
        );
    }
    let start = head("random --format npy --count 4294967299", 400);
    assert_eq!(npyz::NpyFile::new(&start[..]).unwrap().shape(), [4_294_967_299]);
    assert_eq!(head("random --count 1000000000000", 8), b"6627e8d5");
    assert_eq!(head("random --count 1000000000000 --json", 1), b"{");
}

#[test]
fn wrong_usage_is_refused_with_what_is_right() {
    let cases = [
        ("--key 1,2,3", "key of 2 words of 32 bits, not 3"),
        ("--generator threefry4x64 --counter 1,2", "counter of 4 words of 64 bits, not 2"),
        ("--key 1,100000000", "32 bits"),
        ("--key 1,xyz", "`xyz` is not a hexadecimal word"),
        ("--key 1,2 --seed 3", "cannot be used with"),
        ("--generator mersenne", "threefry4x64"),
        ("--rounds 17", "1 to 16 rounds"),
        ("--generator philox4x32-7 --rounds 8", "disagree"),
        ("--generator philox4x32-10 --rounds 8", "disagree"),
        ("--generator philox2x32 --seed 0x100000000", "32-bit key"),
        ("--seed 0x10000000000000000", "64 bits"),
        ("--count 1e6", "whole number"),
        ("--offset 18446744073709551615 --count 2", "2^64"),
        ("--subsequence 1", "only for --like curand"),
        ("--like numpy --distribution normal", "not its normal-f64"),
        ("--like numpy --generator philox4x32", "philox4x64-10"),
        ("--like curand --rounds 7", "philox4x32-10"),
        ("--like curand --key 1,2", "no --key"),
        ("--like jax --counter 1,2", "no --counter"),
        ("--like jax --seed 0x100000000", "32 bits"),
        ("--like cpp --generator threefry2x32", "philox4x64-10"),
        ("--format raw --json", "-o FILE"),
        ("--format raw -o endless", "--count"),
    ];
    let scratch = Scratch::new();
    for (arguments, part) in cases {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("random {arguments}")), 2), &[part]);
    }
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("folder")).unwrap();
    for path in ["missing/out.npy", "folder"] {
        assert_mentions(
            &stderr_of(&mut scratch.mote(&format!("random -o {path}")), 1),
            &[path, "cannot be written"],
        );
    }
}

#[test]
fn the_benchmark_checks_and_reports_every_variant() {
    let scratch = Scratch::new();
    let mut command = scratch.mote("bench random");
    // The CPU's sizes would take seconds.
    if std::env::var_os("MOTE_DEVICE").is_none() {
        command.env("MOTE_DEVICE", "emulator");
    }
    let rows = json_of(&mut command)["rows"].as_array().unwrap().clone();
    let variants = "philox2x32-7 philox2x32-10 philox4x32-7 philox4x32-10 philox2x64-6 philox2x64-10 philox4x64-7 \
        philox4x64-10 threefry2x32-20 threefry4x32-12 threefry4x32-20 threefry2x64-13 threefry2x64-20 \
        threefry4x64-12 threefry4x64-20 threefry4x64-72";
    let registers = variants.split(' ').map(|variant| format!("random/registers/{variant}"));
    let fills = ["u32", "uniform-f32", "uniform-f64", "normal-f32", "normal-f64"]
        .map(|kind| format!("random/fill/{kind}"));
    for name in registers.chain(fills) {
        let row = rows.iter().find(|row| row["name"] == name).expect(&name);
        assert!(
            row["unit"] == "GB/s" && row["value"].as_f64() > Some(0.0) && row["error"].is_number(),
            "{row}"
        );
    }
}

#[test]
fn very_few_rounds_get_a_warning() {
    let said = stderr_of(&mut Scratch::new().mote("random --rounds 2"), 0);
    assert_mentions(&said, &["philox4x32-2", "too few rounds"]);
}
