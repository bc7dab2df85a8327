//! The `mote` program: the only code that prints.

mod bench;
mod destination;
mod devices;
mod energy;
mod gravity;
mod init;
mod long_run;
mod md;
mod molecular_trial;
mod nbody;
mod probe;
mod random;
mod report;
mod svg;
mod tour;
mod trial;
mod tune;
mod usage;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::{Device, DeviceChoice};
use report::Report;

/// GPU particle simulation. With no command, a tour: each family of kernels is tuned, checked and timed.
#[derive(Parser)]
#[command(name = "mote", version)]
struct Arguments {
    /// Where to compute: auto, gpu, gpu:N, cpu or emulator.
    #[arg(long, global = true, env = "MOTE_DEVICE", default_value = "auto")]
    device: DeviceChoice,

    /// Print one JSON object in place of the table.
    #[arg(long, global = true)]
    json: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Gravitational forces and energies of the bodies in a file.
    Gravity(gravity::Arguments),
    /// Evolve the bodies in a file under their own gravity.
    Nbody(nbody::Arguments),
    /// Make a starting state.
    #[command(subcommand)]
    Init(init::Command),
    /// Energies, forces and virial of the system in a GROMACS run input file.
    Energy(energy::Arguments),
    /// Molecular dynamics, or a minimisation, of the system in a GROMACS run input file.
    Md(md::Arguments),
    /// Philox and Threefry random numbers.
    Random(random::Arguments),
    /// Map the device's caches: latencies, capacities, line sizes and bandwidths.
    Probe(probe::Arguments),
    /// Measure speed, by the path that the other commands take.
    Bench(bench::Arguments),
    /// Fill, show, empty or check the autotuner's cache.
    #[command(subcommand)]
    Tune(tune::Command),
    /// List the devices that mote can use.
    Devices,
}

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let json = arguments.json;
    match run(arguments).and_then(|report| report.map_or(Ok(()), |report| report.print(json))) {
        Ok(()) => ExitCode::SUCCESS,
        // A command may find that its arguments do not fit together.
        Err(error) if error.is::<clap::Error>() => {
            error.downcast::<clap::Error>().map_or(ExitCode::FAILURE, |usage| usage.exit())
        }
        Err(error) => {
            writeln!(io::stderr(), "error: {error:#}").ok();
            ExitCode::FAILURE
        }
    }
}

/// A command that streams its output has nothing left to report.
fn run(Arguments { device, json, command }: Arguments) -> Result<Option<Report>> {
    let report = match command {
        None => tour::run(&Device::open(device)?),
        Some(Command::Gravity(arguments)) => gravity::run(&arguments, device),
        Some(Command::Nbody(arguments)) => nbody::run(&arguments, device),
        Some(Command::Init(command)) => init::run(&command, device),
        Some(Command::Energy(arguments)) => energy::run(&arguments, device),
        Some(Command::Md(arguments)) => md::run(&arguments, device),
        Some(Command::Random(arguments)) => return random::run(&arguments, device, json),
        Some(Command::Probe(arguments)) => probe::run(&arguments, device),
        Some(Command::Bench(arguments)) => bench::run(&arguments, device),
        Some(Command::Tune(command)) => tune::run(&command, device),
        Some(Command::Devices) => devices::run(device),
    };
    report.map(Some)
}

/// Shows the library's warnings on standard error.
struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        long_run::note(&format!("warning: {}", record.args()));
    }

    fn flush(&self) {}
}
