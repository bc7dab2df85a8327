//! `mote bench random`. `docs/performance.md` gives the method.

use anyhow::Result;
use kernels_gpu::random::{Long, RegistersArgs, Standard, Tally};

use super::{Measured, Row};
use crate::Device;
use crate::cli::random::trial::{Outcome, Trial};
use crate::cli::report::progress;
use crate::cli::trial::{median_seconds, size_for};
use crate::device::Shape;
use crate::random::oracle::Oracle;
use crate::random::{Bits, Generator, Normal, Uniform};

const RATE: &str = "GB/s";

const KEY: [u64; 4] = [0xdead_beef, 0x1234_5678, 0xc0de_bad1, 0x3141_5926];

pub fn measure(device: &Device) -> Result<Measured> {
    let mut measured = Measured::default();
    let bar = progress(Generator::all().count() + 1);
    for usual in bar.wrap_iter(Generator::all()) {
        bar.set_message(usual.family().name);
        for standard in usual.family().standard {
            in_registers(device, usual.with_rounds(standard.rounds)?, standard, &mut measured)?;
        }
    }
    bar.set_message("fills");
    fills(device, &mut measured)?;
    Ok(measured)
}

fn in_registers(
    device: &Device,
    generator: Generator,
    standard: &Standard,
    measured: &mut Measured,
) -> Result<()> {
    let processors = device.info().processors;
    let shape =
        Shape::row(processors * size_for(device, [24, 8, 1]) as u32, size_for(device, [256, 4, 4]) as u32);
    let threads = (shape.blocks[0] * shape.threads) as usize;
    let blocks = size_for(device, [2048, 8192, 32]);
    let buffer = device.buffer::<Tally>(threads)?;
    let key = generator.pack("key", &KEY[..generator.key_words()], generator.key_words())?;
    let args =
        RegistersArgs { tallies: buffer.span().cast(), key, counter: Long::default(), blocks: blocks as u64 };
    // SAFETY: each thread writes a tally of its own, and nothing else.
    let seconds = median_seconds(device, || Ok(unsafe { device.launch(&standard.registers, shape, args) }?))?;
    let tallies = buffer.read(threads)?;

    let words = |long| generator.unpack(long, generator.words());
    let oracle = |thread: usize| Oracle { generator, key: KEY, counter: [0, thread as u64, 0, 0] };
    let last_is_right =
        |thread: usize| words(tallies[thread].last) == oracle(thread).block(blocks as u128 - 1);
    let xor = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a ^ b).collect();
    let checksum = (0..blocks as u128).map(|block| oracle(threads - 1).block(block)).reduce(xor);
    let passed = checksum == Some(words(tallies[threads - 1].checksum))
        && (0..threads).rev().step_by((threads / 256) | 1).all(last_is_right);

    let name = format!("random/registers/{generator}");
    let rate =
        (threads * blocks * generator.words()) as f64 * f64::from(generator.word_bits() / 8) / seconds * 1e-9;
    measured.failures.extend((!passed).then(|| name.clone()));
    measured.rows.push(Row { error: Some((!passed).into()), ..Row::new(name.clone(), rate, RATE) });
    let total = |part: fn(&Tally) -> u64| tallies.iter().map(|tally| part(tally) as f64).sum::<f64>();
    let gigahertz = total(|tally| tally.cycles) / total(|tally| tally.nanoseconds);
    if gigahertz.is_normal() {
        let row = Row::new(format!("{name}/cycles"), gigahertz * f64::from(processors) / rate, "cycles/byte");
        measured
            .rows
            .push(Row { parameters: Some(format!("{processors} processors at {gigahertz:.2} GHz")), ..row });
    }
    Ok(())
}

fn fills(device: &Device, measured: &mut Measured) -> Result<()> {
    // A small card gets the largest power of two that leaves it room.
    let room = device.bytes_free()?.map_or(usize::MAX, |free| 1 << (free / 4 * 3).max(1 << 20).ilog2());
    let bytes = size_for(device, [4 << 30, 32 << 20, 16 << 10]).min(room);
    let size = if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) };

    let mut buffer = device.buffer::<u8>(bytes)?;
    let memset = bytes as f64 / median_seconds(device, || Ok(buffer.zero()?))? * 1e-9;
    drop(buffer);
    measured
        .rows
        .push(Row { parameters: Some(size.clone()), ..Row::new("random/fill/memset".into(), memset, RATE) });

    let mut note = |outcome: Outcome, suffix: &str| {
        let name = format!("{}{suffix}", outcome.name);
        measured.failures.extend((!outcome.passed()).then(|| name.clone()));
        let parameters = Some(format!("{size} {}", outcome.parameters).trim_end().into());
        measured.rows.push(Row {
            name,
            value: outcome.rate,
            unit: RATE,
            error: Some(outcome.error),
            parameters,
        });
    };
    let trial = Trial { device, generator: Generator::PHILOX4X32, bytes, first: 0 };
    note(trial.run::<u32, _>(Bits)?, "");
    note(trial.run::<f32, _>(Uniform)?, "");
    note(trial.run::<f64, _>(Uniform)?, "");
    note(trial.run::<f32, _>(Normal)?, "");
    note(trial.run::<f64, _>(Normal)?, "");
    note(Trial { first: 1, ..trial }.run::<u32, _>(Bits)?, "/inside-a-block");
    let others = Generator::all().filter(|&other| other != trial.generator);
    for generator in others.chain([trial.generator.with_rounds(11)?]) {
        note(Trial { generator, ..trial }.run::<u32, _>(Bits)?, "");
    }
    Ok(())
}
