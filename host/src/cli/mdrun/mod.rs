//! `mote mdrun`.

mod flags;

use std::cell::Cell;
use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::long_run::{Status, drive, note};
use super::signals;
use crate::formats::tpr::RunInput;
use crate::formats::xvg;
use crate::molecules::mdrun::{Appending, Names, Options, Run, rerun};
use crate::molecules::run::check;
use crate::run::{Stop, Supervisor};
use crate::{Device, DeviceChoice};
use flags::Flags;

const HELP: &str = "\
Usage: mote mdrun [FLAGS], in place of gmx mdrun

Files, with their default names:
  -s topol.tpr  -o traj.trr  -x traj_comp.xtc  -c confout.gro  -e ener.edr  -g md.log  -cpo state.cpt
  -px pullx.xvg  -pf pullf.xvg  -dhdl dhdl.xvg
  -deffnm NAME      one default name for them all
  -cpi state.cpt    go on from this checkpoint of mote or GROMACS, if it is there
  -rerun FILE       the energies of each frame of an xtc, trr or gro file; -rerunvsite places virtual sites anew
  -tableb FILES     the tables of tabulated terms, whose names end as _b0.xvg, _a0.xvg and _d0.xvg do

  -append, -noappend    add to the checkpoint's outputs, or start files named .partNNNN
  -cpt MINUTES      between checkpoints, or negative for none [default: 15]
  -maxh HOURS       stop with a checkpoint after 0.99 of this time
  -nsteps N         steps from the start or the checkpoint, or -1 for no limit
  -reprod           the same bits in every run on one kind of device
  -gpu_id N         the card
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
}

pub fn run(Arguments { words }: &Arguments, choice: DeviceChoice) -> Result<()> {
    let flags = Flags::parse(words).or_else(|error| {
        if words.iter().any(|word| word == "--help") { Flags::parse(&["-h".into()]) } else { Err(error) }
    })?;
    if flags.switch("h") == Some(true) {
        return Ok(io::Write::write_all(&mut io::stdout(), format!("{HELP}\n").as_bytes())?);
    }
    let minutes: f64 = flags.value("cpt")?.unwrap_or(15.0);
    let hours: Option<f64> = flags.value("maxh")?.filter(|&hours| hours > 0.0);
    let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let mut supervisor = Supervisor::new(
        signals::interrupt(),
        duration(60.0 * minutes),
        hours.map(|hours| duration(0.99 * 3600.0 * hours)),
    );
    let mut options = options_of(&flags, words, minutes >= 0.0)?;
    let choice = card_of(&flags)?.map_or(choice, DeviceChoice::Gpu);
    if !flags.placing.is_empty() {
        note(&format!("mote places its own work, so these have no effect: {}", flags.placing.join(" ")));
    }

    let file = flags.file("s")?;
    let mut input = RunInput::open(&file)?;
    xvg::add_tables(&mut input, &flags.tables)?;
    tell_tables_apart(&flags, &input, &mut options.names)?;
    if let Some(frames) = flags.given_file("rerun")? {
        ensure!(
            options.earlier_checkpoint.is_none(),
            "a rerun cannot go on from a checkpoint: leave out -cpi"
        );
        let count = rerun(
            &Device::open(choice)?,
            &input,
            &frames,
            flags.switch("rerunvsite") == Some(true),
            &options,
        )?;
        note(&format!("evaluated {count} frames of {}", frames.display()));
        return Ok(());
    }
    check(&input).with_context(|| file.display().to_string())?;
    let device = Device::open(choice)?;
    let atoms = input.positions.len();
    let mut run = Run::new(&device, input, &options)?;
    note(&format!("{atoms} atoms on {}, from step {}", device.info().name, run.step()));

    let is_verbose = flags.switch("v") == Some(true) && !io::stderr().is_terminal();
    let last_line = Cell::new(Instant::now());
    let show = |run: &Run| {
        let status = status(run);
        if is_verbose && last_line.get().elapsed() >= BETWEEN_LINES {
            last_line.set(Instant::now());
            note(&status.text);
        }
        status
    };
    let end =
        run.progress().1.filter(|_| run.minimum().is_none()).map_or(f64::INFINITY, |steps| steps as f64);
    let stop = drive(&mut run, &mut supervisor, end, show, |_| Ok(())).inspect_err(|error| {
        run.abandon(&format!("{error:#}")).ok();
    })?;
    note(run.conclude()?.trim_end());
    let way_on =
        if options.writes_checkpoints && run.minimum().is_none() { ": -cpi goes on from there" } else { "" };
    match stop {
        Some(Stop::Signal) => bail!("a signal stopped the run at step {}{way_on}", run.step()),
        Some(Stop::OutOfTime) => note(&format!("-maxh stopped the run at step {}{way_on}", run.step())),
        None => {}
    }
    Ok(())
}

/// `-deffnm` gives all tables one name, so those of pulling take suffixes if a run has several.
fn tell_tables_apart(flags: &Flags, input: &RunInput, names: &mut Names) -> Result<()> {
    let rare = &input.parameters.rare;
    let [values, forces] = rare.pull.as_ref().map_or([0; 2], |pull| [pull.nstxout, pull.nstfout]);
    let dhdl = rare
        .free_energy
        .as_ref()
        .filter(|options| options.separate_dhdl_file)
        .map_or(0, |options| options.nstdhdl);
    let tables = [(values, &names.pull[0]), (forces, &names.pull[1]), (dhdl, &names.dhdl)];
    let written =
        Vec::from_iter(tables.into_iter().filter(|&(interval, _)| interval > 0).map(|(_, path)| path));
    if let Some(shared) = written.iter().find(|path| written.iter().filter(|other| other == path).count() > 1)
    {
        let are_defaults = flags.given_file("px")?.or(flags.given_file("pf")?).is_none();
        ensure!(are_defaults, "two of -px, -pf and -dhdl name {}", shared.display());
        names.split_pull_tables();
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

fn options_of(flags: &Flags, words: &[OsString], writes_checkpoints: bool) -> Result<Options> {
    const FROM_THE_FILE: i64 = -2;
    let steps = flags.value("nsteps")?.filter(|&steps| steps != FROM_THE_FILE);
    ensure!(steps.is_none_or(|steps| steps >= -1), "-nsteps must be -2 or more");
    let most_backups =
        env::var("GMX_MAXBACKUP").map_or(Ok(99), |text| text.parse::<i64>()).context("GMX_MAXBACKUP")?;
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
    Ok(Options {
        names: Names {
            log: flags.file("g")?,
            edr: flags.file("e")?,
            trr: flags.file("o")?,
            xtc: flags.file("x")?,
            pull: [flags.file("px")?, flags.file("pf")?],
            dhdl: flags.file("dhdl")?,
            configuration: flags.file("c")?,
            checkpoint: flags.file("cpo")?,
        },
        earlier_checkpoint: flags.given_file("cpi")?,
        appending: match flags.switch("append") {
            None => Appending::WherePossible,
            Some(true) => Appending::Required,
            Some(false) => Appending::Never,
        },
        steps,
        deterministic: flags.switch("reprod") == Some(true),
        writes_checkpoints,
        writes_configuration: flags.switch("confout") != Some(false),
        resets_half_way: flags.switch("resethway") == Some(true),
        most_backups: most_backups.try_into().ok().filter(|_| flags.switch("backup") != Some(false)),
        command_line: format!("mote mdrun {}", words.join(" ")),
    })
}

/// The first of the cards that `-gpu_id` lists, as digits or with commas.
fn card_of(flags: &Flags) -> Result<Option<u32>> {
    let Some(list) = flags.value::<String>("gpu_id")?.filter(|list| !list.is_empty()) else {
        return Ok(None);
    };
    let first = list.split_once(',').map_or(list.get(..1), |(first, _)| Some(first));
    first.and_then(|first| first.parse().ok()).map(Some).with_context(|| format!("-gpu_id cannot be {list}"))
}
