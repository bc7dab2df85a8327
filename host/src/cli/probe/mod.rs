//! `mote probe`.

mod compare;
mod json;
mod map;
pub mod plot;
mod sizes;
mod trace;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;

use super::destination::check_writable;
use super::report::{Report, progress};
use crate::formats::is_stream;
use crate::probe::{self, CacheOperator, Chase, Limits};
use crate::{Device, DeviceChoice};

#[derive(clap::Args)]
#[command(after_help = "A size is a number of bytes, or ends in KiB, MiB or GiB (or K, M or G).")]
pub struct Arguments {
    /// Also draw latency against size, or with --trace against the access.
    #[arg(long, value_name = "OUT.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,

    /// The largest working set [default: 1 GiB on a GPU, 512 MiB on the CPU; at most half of what is free].
    #[arg(long, value_name = "SIZE", value_parser = sizes::parse, conflicts_with = "trace")]
    max_bytes: Option<u64>,

    /// Begin no experiment after this long [default: 20].
    #[arg(long, value_name = "S", conflicts_with = "trace")]
    max_seconds: Option<u64>,

    /// Measure nothing, but set two outputs of `mote probe --json` side by side.
    #[arg(long, num_args = 2, value_names = ["A.json", "B.json"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["plot", "max_bytes", "max_seconds", "trace"])]
    compare: Vec<PathBuf>,

    #[command(flatten)]
    chase: ChaseArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "One chase")]
struct ChaseArguments {
    /// Follow j = a[j] with one thread, and print each access's index and cycles as CSV.
    #[arg(long, requires = "bytes", requires = "stride")]
    trace: bool,

    /// The size of the array, up to 8 GiB.
    #[arg(long, value_name = "B", value_parser = sizes::parse, requires = "trace")]
    bytes: Option<u64>,

    /// The bytes from one element of the chain to the next: a multiple of 4.
    #[arg(long, value_name = "S", value_parser = sizes::parse, requires = "trace")]
    stride: Option<u64>,

    /// How many accesses to record, up to 4096. More than 512 leave less of a GPU's L1 [default: 512].
    #[arg(long, value_name = "N", requires = "trace")]
    accesses: Option<usize>,

    /// Visit the elements in a random order.
    #[arg(long, requires = "trace")]
    random: bool,

    /// Empty the caches first, in place of warming them.
    #[arg(long, requires = "trace")]
    cold: bool,

    /// The loads' cache operator in PTX: ca, cg, cs, cv or nc [default: ca].
    #[arg(long, value_name = "OP", value_parser = operator, requires = "trace")]
    operator: Option<CacheOperator>,
}

impl ChaseArguments {
    fn chase(&self) -> Option<Chase> {
        let usual = Chase::new(self.bytes?, self.stride?);
        Some(Chase {
            accesses: self.accesses.unwrap_or(usual.accesses),
            random: self.random,
            cold: self.cold,
            operator: self.operator.unwrap_or(usual.operator),
            ..usual
        })
    }
}

fn operator(text: &str) -> Result<CacheOperator> {
    let found = CacheOperator::ALL.iter().copied().find(|operator| operator.suffix() == text);
    found.context("choose ca, cg, cs, cv or nc")
}

fn svg_path(text: &str) -> Result<PathBuf> {
    ensure!(
        text.to_ascii_lowercase().ends_with(".svg") || is_stream(text.as_ref()),
        "the plot's name must end in .svg"
    );
    Ok(text.into())
}

pub fn run(arguments: &Arguments, device: DeviceChoice) -> Result<Report> {
    if let [first, second] = &arguments.compare[..] {
        return compare::report([first, second]);
    }
    let time = arguments.max_seconds.map_or(Limits::default().time, Duration::from_secs);
    let limits = Limits { bytes: arguments.max_bytes, time };
    let chase = arguments.chase.chase();
    let checked = chase.map_or(limits.check(), |chase| chase.check());
    checked.map_err(|error| clap::Error::raw(ErrorKind::ValueValidation, format!("{error}\n")))?;
    let plot_path = arguments.plot.as_deref();
    plot_path.map(check_writable).transpose()?;

    let device = Device::open(device)?;
    let name = &device.info().name;
    if let Some(chase) = chase {
        let found = probe::trace(&device, &chase)?;
        plot_path.map(|path| plot::write_trace(path, name, &chase, &found)).transpose()?;
        return Ok(trace::report(name, &chase, &found));
    }
    let bar = progress(100);
    let found = probe::map(&device, limits, |done| bar.set_position((100.0 * done) as u64))?;
    plot_path.map(|path| plot::write_map(path, name, &found)).transpose()?;
    Ok(map::report(device.info(), &found))
}
