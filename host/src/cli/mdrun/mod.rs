//! `mote mdrun`.

mod flags;
mod multidir;
mod options;

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::long_run::{Status, drive, note};
use super::{launch, signals};
use crate::formats::tpr::RunInput;
use crate::formats::xvg;
use crate::molecules::mdrun::{Options, Run, rerun};
use crate::molecules::run::check;
use crate::parallel::Ranks;
use crate::run::{Stop, Supervisor};
use crate::{Device, DeviceChoice};
use flags::Flags;
use options::{cards_of, exchange_of, minutes_of, options_of, tell_tables_apart};

const HELP: &str = "\
Usage: mote mdrun [FLAGS], in place of gmx mdrun

Files, with their default names:
  -s topol.tpr  -o traj.trr  -x traj_comp.xtc  -c confout.gro  -e ener.edr  -g md.log  -cpo state.cpt
  -px pullx.xvg  -pf pullf.xvg  -dhdl dhdl.xvg
  -deffnm NAME      one default name for them all
  -cpi state.cpt    go on from this checkpoint of mote or GROMACS, if it is there
  -rerun FILE       the energies of each frame of an xtc, trr or gro file; -rerunvsite places virtual sites anew
  -tableb FILES     the tables of tabulated terms, whose names end as _b0.xvg, _a0.xvg and _d0.xvg do
  -plumed plumed.dat    bias and analyse with the PLUMED that PLUMED_KERNEL names

  -multidir DIRS    a run in each of these folders, all at once on one card, or shared among the ranks of mpirun
  -replex STEPS     exchange their temperatures or lambda states so often; -nex and -reseed are as in GROMACS

  -append, -noappend    add to the checkpoint's outputs, or start files named .partNNNN
  -cpt MINUTES      between checkpoints, or negative for none [default: 15]
  -maxh HOURS       stop with a checkpoint after 0.99 of this time
  -nsteps N         steps from the start or the checkpoint, or -1 for no limit
  -reprod           the same bits in every run on one kind of device
  -gpu_id N         the card, or one for each rank of a node
  -v  -noconfout  -resethway  -nobackup

Flags that only place work, such as -nt, -ntomp, -nb and -pin, have no effect. Any other is refused.";

/// Where standard error is no terminal, `-v` says so often how far the run has come.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// The flags of `gmx mdrun`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Arguments {
    /// A rerun has no checkpoints.
    pub fn is_long_run(&self) -> bool {
        !self.words.iter().any(|word| word == "-rerun")
    }

    /// Whether it has several runs.
    pub fn is_ensemble(&self) -> bool {
        self.words.iter().any(|word| word == "-multidir" || word == "--multidir")
    }
}

pub fn run(
    Arguments { words }: &Arguments,
    choice: DeviceChoice,
    ranks: &Ranks,
    place_on_node: u32,
) -> Result<()> {
    let flags = Flags::parse(words).or_else(|error| {
        if words.iter().any(|word| word == "--help") { Flags::parse(&["-h".into()]) } else { Err(error) }
    })?;
    if flags.switch("h") == Some(true) {
        return Ok(io::Write::write_all(&mut io::stdout(), format!("{HELP}\n").as_bytes())?);
    }
    let hours: Option<f64> = flags.value("maxh")?.filter(|&hours| hours > 0.0);
    let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let supervisor = Supervisor::new(
        signals::interrupt(),
        duration(60.0 * minutes_of(&flags)?),
        hours.map(|hours| duration(0.99 * 3600.0 * hours)),
    );
    if !flags.placing.is_empty() && ranks.leads() {
        note(&format!("mote places its own work, so these have no effect: {}", flags.placing.join(" ")));
    }
    if exchange_of(&flags)?.is_none()
        && flags.value("nex")?.is_some_and(|pairs: u32| pairs > 0)
        && ranks.leads()
    {
        note("-nex has no effect without -replex");
    }
    let cards = cards_of(&flags)?;
    let open = || match cards.get(place_on_node as usize % cards.len().max(1)) {
        Some(&card) => Device::open(DeviceChoice::Gpu(card)),
        None if place_on_node == 0 => Device::open(choice),
        None => launch::open_further_on(choice, place_on_node),
    };
    if !flags.folders.is_empty() {
        ensure!(flags.given_file("plumed")?.is_none(), "mote mdrun does not support -plumed with -multidir");
        return multidir::run(&flags, words, open, supervisor, ranks);
    }
    ensure!(exchange_of(&flags)?.is_none(), "an exchange needs two replicas or more: give -multidir");
    let (input, options) = prepare(&flags, words)?;
    run_one(&open()?, &flags, input, options, supervisor)
}

/// Reads the input of the flags' folder, and refuses all that can be refused without a device.
fn prepare(flags: &Flags, words: &[OsString]) -> Result<(RunInput, Options)> {
    let mut options = options_of(flags, words)?;
    let file = flags.file("s")?;
    let mut input = RunInput::open(&file)?;
    xvg::add_tables(&mut input, &Vec::from_iter(flags.tables.iter().map(|table| flags.folder.join(table))))?;
    tell_tables_apart(flags, &input, &mut options.names)?;
    if flags.given_file("rerun")?.is_some() {
        ensure!(
            options.earlier_checkpoint.is_none(),
            "a rerun cannot go on from a checkpoint: leave out -cpi"
        );
        ensure!(options.exchange_interval.is_none(), "a rerun has no exchanges: leave out -replex");
    } else {
        check(&input).with_context(|| file.display().to_string())?;
    }
    Ok((input, options))
}

fn run_one(
    device: &Device,
    flags: &Flags,
    input: RunInput,
    options: Options,
    mut supervisor: Supervisor,
) -> Result<()> {
    if let Some(frames) = flags.given_file("rerun")? {
        let count = rerun(device, &input, &frames, flags.switch("rerunvsite") == Some(true), &options)?;
        note(&format!("evaluated {count} frames of {}", frames.display()));
        return Ok(());
    }
    let atoms = input.positions.len();
    let mut run = Run::new(device, input, options)?;
    note(&format!("{atoms} atoms on {}, from step {}", device.info().name, run.step()));
    let end = end_of(&run);
    let stop = drive(&mut run, &mut supervisor, end, showing(flags), |_| Ok(())).inspect_err(|error| {
        run.abandon(&format!("{error:#}")).ok();
    })?;
    note(run.conclude()?.trim_end());
    explain(stop, flags, &run)
}

/// The steps that a run is to take, as far as anybody knows.
fn end_of(run: &Run) -> f64 {
    run.progress().1.filter(|_| run.minimum().is_none()).map_or(f64::INFINITY, |steps| steps as f64)
}

/// Gives a run's status, and under `-v` prints it now and then where there is no bar.
fn showing(flags: &Flags) -> impl Fn(&Run) -> Status {
    let is_verbose = flags.switch("v") == Some(true) && !io::stderr().is_terminal();
    let last_line = Cell::new(Instant::now());
    move |run| {
        let status = status(run);
        if is_verbose && last_line.get().elapsed() >= BETWEEN_LINES {
            last_line.set(Instant::now());
            note(&status.text);
        }
        status
    }
}

/// Says why a run has stopped short, if it has. A signal fails the command.
fn explain(stop: Option<Stop>, flags: &Flags, run: &Run) -> Result<()> {
    let way_on =
        if minutes_of(flags)? >= 0.0 && run.minimum().is_none() { ": -cpi goes on from there" } else { "" };
    match stop {
        Some(Stop::Signal) => bail!("a signal stopped the run at step {}{way_on}", run.step()),
        Some(Stop::OutOfTime) => note(&format!("-maxh stopped the run at step {}{way_on}", run.step())),
        None => {}
    }
    Ok(())
}

fn status(run: &Run) -> Status {
    let of_minimum = run
        .minimum()
        .map(|minimum| format!(", Epot {:.5e}, Fmax {:.3e}", minimum.potential, minimum.largest_force));
    Status {
        done: run.progress().0 as f64,
        text: format!("step {}{}", run.step(), of_minimum.unwrap_or_default()),
    }
}
