//! What the commands that run for hours share: their options, their progress bar, and how they stop.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{
    HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle,
};

use super::signals::{self, Phase};
use crate::run::{Earlier, Event, Folder, LongRun, Stop, Supervisor};

/// Lines that are printed through it do not run into a bar.
static TERMINAL: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(clap::Args)]
#[group(id = "long-run")]
pub struct Arguments {
    /// The folder for the results and the checkpoint.
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,

    /// Go on from the folder's checkpoint. In a folder that holds no run, start one.
    #[arg(long)]
    pub resume: bool,

    /// Replace the run in the folder. Other files there are left alone.
    #[arg(long, conflicts_with = "resume")]
    force: bool,

    /// The wall time between checkpoints.
    #[arg(long, value_name = "S", default_value = "300", value_parser = |text: &str| duration(text, 1.0))]
    checkpoint_seconds: Duration,

    /// Write a checkpoint and stop after this much wall time.
    #[arg(long, value_name = "H", value_parser = |text: &str| duration(text, 3600.0))]
    max_hours: Option<Duration>,
}

fn duration(text: &str, unit_seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(unit_seconds * text.parse::<f64>()?)
        .ok()
        .context("give a finite time, zero or more")
}

impl Arguments {
    pub fn claim_folder(&self, inputs: &[PathBuf], is_output: fn(&str) -> bool) -> Result<Folder> {
        self.claim(&self.output, inputs, is_output)
    }

    /// Claims a folder as the flags say, for one of several runs.
    pub fn claim(&self, path: &Path, inputs: &[PathBuf], is_output: fn(&str) -> bool) -> Result<Folder> {
        let earlier = match (self.resume, self.force) {
            (true, _) => Earlier::Resume,
            (_, true) => Earlier::Replace,
            _ => Earlier::Refuse,
        };
        Ok(Folder::claim(path, inputs, earlier, is_output)?)
    }

    pub fn supervisor(&self) -> Result<Supervisor> {
        Ok(Supervisor::new(signals::interrupt(), self.checkpoint_seconds, self.max_hours))
    }

    /// Says how to go on from `place`. Running out of time was asked for, but a signal fails the command.
    pub fn stopped(&self, stop: Stop, place: &str) -> Result<()> {
        let in_place = if self.force { " in place of --force" } else { "" };
        let rest =
            format!("at {place}, with a checkpoint: to go on, run the same command with --resume{in_place}");
        match stop {
            Stop::Signal => bail!("a signal stopped the run {rest}"),
            Stop::OutOfTime => note(&format!("--max-hours stopped the run {rest}")),
        }
        Ok(())
    }
}

/// Prints a line on standard error.
pub fn note(line: &str) {
    TERMINAL.suspend(|| writeln!(io::stderr(), "{}", labelled(line)).ok());
}

thread_local! {
    /// Which of several runs this thread has.
    static LABEL: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// From now on, all that this thread says starts with the name of its run.
pub fn label_thread(name: &str) {
    LABEL.set(Some(name.into()));
}

fn labelled(text: &str) -> String {
    LABEL.with_borrow(|label| match label {
        Some(label) => Vec::from_iter(text.lines().map(|line| format!("{label}: {line}"))).join("\n"),
        None => text.into(),
    })
}

/// Prints a line on standard error, in place of any bar.
pub fn last_note(line: &str) {
    TERMINAL.clear().ok();
    TERMINAL.set_draw_target(ProgressDrawTarget::hidden());
    note(line);
}

/// How far a run has come.
pub struct Status {
    /// In the unit of the `end` that [`drive`] is given.
    pub done: f64,
    pub text: String,
}

/// Drives a run that has been set up, with a bar if standard error is a terminal. `draw` follows each checkpoint
/// after which it goes on. Returns why the run stopped short of the end, if it did.
pub fn drive<R: LongRun>(
    run: &mut R,
    supervisor: &mut Supervisor,
    end: f64,
    status: impl Fn(&R) -> Status,
    draw: impl Fn(&R) -> Result<()>,
) -> Result<Option<Stop>> {
    signals::enter(Phase::Stepping { unsaved_since: Instant::now() });
    let progress = Progress::new(status(run).done, end);
    crate::run::drive(run, supervisor, |event, run| {
        match event {
            Event::Advanced => progress.show(&status(run)),
            Event::Saved => {
                draw(run)?;
                // Where there is no bar, as in a batch job's log, it prints what the bar would say.
                if progress.bar.is_hidden() {
                    note(&progress.line(&status(run)));
                }
                signals::enter(Phase::Stepping { unsaved_since: Instant::now() });
            }
            Event::Stopping => signals::enter(Phase::Stopping),
        }
        Ok(())
    })
}

/// A bar with the time left. It vanishes when dropped.
struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// Where this process began.
    from: f64,
    end: f64,
}

impl Progress {
    const TICKS: u64 = 1000;

    fn new(from: f64, end: f64) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {wide_msg}").expect("a valid template");
        let bar = ProgressBar::new(Self::TICKS).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar: TERMINAL.add(bar), started: Instant::now(), from, end }
    }

    fn show(&self, status: &Status) {
        self.bar.set_position((Self::TICKS as f64 * status.done / self.end) as u64);
        self.bar.set_message(labelled(&self.line(status)));
    }

    fn line(&self, Status { done, text }: &Status) -> String {
        let seconds_left = self.started.elapsed().as_secs_f64() * (self.end - done) / (done - self.from);
        match Duration::try_from_secs_f64(seconds_left) {
            Ok(left) => format!("{text}, {} left", HumanDuration(left)),
            Err(_) => text.clone(),
        }
    }
}
