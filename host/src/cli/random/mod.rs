//! `mote random`.

mod output;
mod source;
pub(super) mod trial;

use std::fmt::Display;
use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;

use super::report::Report;
use crate::random::{Bits, Distribution, Normal, Stream, Uniform};
use crate::{Device, DeviceChoice};
use output::{Format, Request, Value};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: source::Arguments,

    /// How many values [default: one block's words, or with --format raw no end].
    #[arg(long, value_name = "N", value_parser = source::number::<u64>)]
    count: Option<u64>,

    /// The kind of value.
    #[arg(long, default_value = "words")]
    distribution: Kind,

    /// How to write values [default: npy for a file named so, hex for integers, text for floats].
    #[arg(long)]
    format: Option<Format>,

    /// Write to this file, not to standard output.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// The generator's own words: u32 or u64.
    Words,
    /// Integers of 32 bits.
    U32,
    /// Integers of 64 bits.
    U64,
    /// Multiples of 2^-24 in [0, 1).
    UniformF32,
    /// Multiples of 2^-53 in [0, 1).
    #[value(alias = "uniform")]
    UniformF64,
    /// Standard normal, in single precision.
    NormalF32,
    /// Standard normal, in double precision.
    #[value(alias = "normal")]
    NormalF64,
}

/// An error that ends the program with the status of wrong usage.
fn usage(message: impl Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{message}\n")).into()
}

pub fn run(arguments: &Arguments, device: DeviceChoice, json: bool) -> Result<Option<Report>> {
    let (stream, first) = arguments.source.stream().map_err(usage)?;
    let command = Command { arguments, stream, first, device, json };
    match arguments.distribution {
        Kind::Words if stream.generator.word_bits() == 32 => command.run::<u32, _>(Bits),
        Kind::U32 => command.run::<u32, _>(Bits),
        Kind::Words | Kind::U64 => command.run::<u64, _>(Bits),
        Kind::UniformF32 => command.run::<f32, _>(Uniform),
        Kind::UniformF64 => command.run::<f64, _>(Uniform),
        Kind::NormalF32 => command.run::<f32, _>(Normal),
        Kind::NormalF64 => command.run::<f64, _>(Normal),
    }
}

struct Command<'a> {
    arguments: &'a Arguments,
    stream: Stream,
    first: u64,
    device: DeviceChoice,
    json: bool,
}

impl Command<'_> {
    fn run<T: Value, D: Distribution<T>>(self, distribution: D) -> Result<Option<Report>> {
        let Self { arguments: Arguments { count, format, output, .. }, stream, first, device, json } = self;
        stream.require(D::CONVERSION).map_err(usage)?;
        let named_npy = output
            .as_ref()
            .and_then(|path| path.extension())
            .is_some_and(|end| end.eq_ignore_ascii_case("npy"));
        let format = format.unwrap_or(if named_npy { Format::Npy } else { T::USUAL_FORMAT });
        let count = match (*count, format) {
            (Some(count), _) => count,
            (None, Format::Raw) if output.is_some() => return Err(usage("a raw file needs --count")),
            (None, Format::Raw) => u64::MAX - first,
            (None, _) => stream.generator.words() as u64,
        };
        if first.checked_add(count.saturating_sub(1)).is_none() {
            return Err(usage("--offset and --count reach past index 2^64 - 1: move --counter instead"));
        }

        let request = Request { stream, distribution, first, count, format, value: PhantomData };
        match output {
            Some(path) => request.save(&Device::open(device)?, path).map(Some),
            None => {
                format.require_fit_for_standard_output(json).map_err(usage)?;
                request.print(&Device::open(device)?, json).map(|()| None)
            }
        }
    }
}
