//! The `mote` program: the only code that prints.

mod bench;
mod completions;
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

use std::env;
use std::ffi::OsString;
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
    /// Print a script that completes mote's commands in a shell.
    Completions(completions::Arguments),
}

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let itself = env::current_exe().map_or_else(|_| "mote".into(), OsString::from);
    exit_status(&[itself], env::args_os().skip(1)).into()
}

/// Runs the program inside this process. `itself` is the command that would start another copy of it.
pub fn exit_status(itself: &[OsString], arguments: impl IntoIterator<Item = OsString>) -> u8 {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let parsed = Arguments::try_parse_from([OsString::from("mote")].into_iter().chain(arguments));
    let outcome = parsed.map_err(anyhow::Error::from).and_then(|arguments| {
        let json = arguments.json;
        run(arguments, itself)?.map_or(Ok(()), |report| report.print(json))
    });
    outcome.map_or_else(complain, |()| 0)
}

/// Prints an error, and returns its exit status.
fn complain(error: anyhow::Error) -> u8 {
    match error.downcast::<clap::Error>() {
        // Wrong usage, or a request for help.
        Ok(usage) => {
            usage.print().ok();
            usage.exit_code() as u8
        }
        Err(error) => {
            writeln!(io::stderr(), "error: {error:#}").ok();
            1
        }
    }
}

/// A command that streams its output has nothing left to report.
fn run(Arguments { device, json, command }: Arguments, itself: &[OsString]) -> Result<Option<Report>> {
    let report = match command {
        None => tour::run(&Device::open(device)?),
        Some(Command::Gravity(arguments)) => gravity::run(&arguments, device),
        Some(Command::Nbody(arguments)) => nbody::run(&arguments, device),
        Some(Command::Init(command)) => init::run(&command, device),
        Some(Command::Energy(arguments)) => energy::run(&arguments, device),
        Some(Command::Md(arguments)) => md::run(&arguments, device),
        Some(Command::Random(arguments)) => return random::run(&arguments, device, json),
        Some(Command::Probe(arguments)) => probe::run(&arguments, device),
        Some(Command::Bench(arguments)) => bench::run(&arguments, device, itself),
        Some(Command::Tune(command)) => tune::run(&command, device),
        Some(Command::Devices) => devices::run(device),
        Some(Command::Completions(arguments)) => completions::run(&arguments),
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
