//! The `mote` program: the only code that prints.

mod bench;
mod bodies;
mod completions;
mod destination;
mod devices;
mod energy;
mod ensemble;
mod gravity;
mod init;
mod launch;
mod long_run;
mod md;
mod mdrun;
mod molecular_trial;
mod nbody;
mod probe;
mod random;
mod report;
mod signals;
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

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::parallel::Ranks;
use crate::{Device, DeviceChoice};
pub use bench::argon_error;
pub use probe::plot::write_trace;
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

    /// Take the tour on tiny inputs, which a sanitizer can get through.
    #[arg(long)]
    tiny: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Gravitational forces and energies of the bodies in a file.
    Gravity(gravity::Arguments),
    /// Evolve the bodies in a file under their own gravity.
    Nbody(Box<nbody::Arguments>),
    /// Make a starting state.
    #[command(subcommand)]
    Init(init::Command),
    /// Energies, forces and virial of the system in a GROMACS run input file.
    Energy(energy::Arguments),
    /// Molecular dynamics, or a minimisation, of the system in a GROMACS run input file.
    Md(md::Arguments),
    /// Molecular dynamics with the flags and the files of `gmx mdrun`.
    Mdrun(mdrun::Arguments),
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

impl Command {
    /// The flag that goes on from its checkpoints, if it has any.
    fn resuming_flag(&self) -> Option<&'static str> {
        match self {
            Self::Nbody(_) | Self::Md(_) => Some("--resume"),
            Self::Mdrun(arguments) => arguments.is_long_run().then_some("-cpi"),
            _ => None,
        }
    }

    /// Whether ranks can share its work.
    fn is_shared(&self) -> bool {
        match self {
            Self::Gravity(_) | Self::Nbody(_) | Self::Tune(tune::Command::Run { .. }) => true,
            Self::Bench(arguments) => arguments.is_shared(),
            Self::Mdrun(arguments) => arguments.is_ensemble(),
            _ => false,
        }
    }
}

/// How many queues this process's command needs on a card, unless the driver's number will do. The commands for stars
/// launch nothing side by side, and each run of an ensemble needs its own.
pub fn queues_needed() -> Option<&'static str> {
    match Arguments::try_parse().ok()?.command? {
        Command::Gravity(_) | Command::Nbody(_) => Some("1"),
        Command::Md(arguments) if arguments.is_ensemble() => Some("32"),
        Command::Mdrun(arguments) if arguments.is_ensemble() => Some("32"),
        Command::Bench(arguments) if arguments.has_ensembles() => Some("32"),
        _ => None,
    }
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
    let words: Vec<OsString> = arguments.into_iter().collect();
    let parsed = Arguments::try_parse_from([&"mote".into()].into_iter().chain(&words));
    let is_shared = match &parsed {
        Ok(arguments) => arguments.command.as_ref().is_some_and(Command::is_shared),
        // So that it is said once.
        Err(usage) => usage.use_stderr(),
    };
    let status = launch::with_ranks(is_shared, |ranks, place_on_node| {
        let choice = parsed.as_ref().map_or(DeviceChoice::Auto, |arguments| arguments.device);
        let cards_on =
            launch::compare_commands(ranks, &words, choice).map(|same| if same { place_on_node } else { 0 });
        if !ranks.leads() {
            if let Err(error) = cards_on.and_then(|cards_on| follow(parsed?, ranks, cards_on)) {
                ranks.fail(&format!("{error:#}"));
            }
            return ranks.dismissal().unwrap_or(1);
        }
        let outcome = cards_on.and_then(|cards_on| {
            let arguments = parsed?;
            let json = arguments.json;
            signals::watch(arguments.command.as_ref().and_then(Command::resuming_flag))
                .context("signals cannot be caught")?;
            run(arguments, itself, ranks, cards_on)?.map_or(Ok(()), |report| report.print(json))
        });
        let status = outcome.map_or_else(complain, |()| 0);
        signals::enter(signals::Phase::Ended { status });
        ranks.dismiss(status).map_or_else(|error| complain(error.into()), |()| status)
    });
    status.unwrap_or_else(complain)
}

/// A rank other than the leader. Unless it has runs of its own, it prints nothing.
fn follow(Arguments { device, command, .. }: Arguments, ranks: &Ranks, cards_on: u32) -> Result<()> {
    if let Some(command @ Command::Mdrun(arguments)) = &command {
        signals::watch(command.resuming_flag()).context("signals cannot be caught")?;
        mdrun::run(arguments, device, ranks, cards_on)?;
        signals::enter(signals::Phase::Ended { status: 0 });
        // The leader has no orders, so this waits for its last word.
        return Ok(ranks.next_order().map(drop)?);
    }
    if let Some(Command::Nbody(_)) = command {
        launch::leave_signals_to_the_leader()?;
    }
    launch::serve(ranks, device, cards_on)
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
fn run(
    Arguments { device, json, tiny, command }: Arguments,
    itself: &[OsString],
    ranks: &Ranks,
    cards_on: u32,
) -> Result<Option<Report>> {
    let report = match command {
        None => tour::run(&Device::open(device)?, tiny),
        Some(_) if tiny => Err(usage::wrong_usage("--tiny is for the tour, which takes no command").into()),
        Some(Command::Gravity(arguments)) => gravity::run(&arguments, device, ranks),
        Some(Command::Nbody(arguments)) => nbody::run(&arguments, device, ranks),
        Some(Command::Init(command)) => init::run(&command, device),
        Some(Command::Energy(arguments)) => energy::run(&arguments, device),
        Some(Command::Md(arguments)) => md::run(&arguments, device),
        Some(Command::Mdrun(_)) if json => {
            Err(usage::wrong_usage("mdrun writes its results to files, and has no --json").into())
        }
        Some(Command::Mdrun(arguments)) => {
            return mdrun::run(&arguments, device, ranks, cards_on).map(|()| None);
        }
        Some(Command::Random(arguments)) => return random::run(&arguments, device, json),
        Some(Command::Probe(arguments)) => probe::run(&arguments, device),
        Some(Command::Bench(arguments)) => bench::run(&arguments, device, itself, ranks),
        Some(Command::Tune(command)) => tune::run(&command, device, ranks),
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
