//! Answers SIGINT and SIGTERM on a thread of its own, so that no phase of a command can keep the user waiting.
//!
//! A long run survives being killed at any moment. So where it cannot stop by itself in time, the process just ends.

use std::ffi::c_int;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit};

use super::long_run::{last_note, note};
use crate::device::Interrupt;
use crate::formats::abandon_partial_files;

/// How long a run has to come out of its step. Signals meanwhile count as one, since `timeout` sends its own twice.
const GRACE: Duration = Duration::from_secs(1);

/// So much unsaved work is worth waiting for, if the device cannot leave its step.
const WORTH_SAVING: Duration = Duration::from_secs(60);

const POLL_INTERVAL: Duration = Duration::from_millis(20);

static INTERRUPT: LazyLock<Interrupt> = LazyLock::new(Interrupt::default);
static PHASE: Mutex<Phase> = Mutex::new(Phase::SetUp);

/// What a long run is doing.
#[derive(Clone, Copy)]
pub enum Phase {
    SetUp,
    Stepping {
        unsaved_since: Instant,
    },
    /// It is writing its last checkpoint and its plot.
    Stopping,
    /// All is said and written, but other ranks may still be in their step.
    Ended {
        status: u8,
    },
}

pub fn enter(phase: Phase) {
    *PHASE.lock().unwrap_or_else(PoisonError::into_inner) = phase;
}

fn phase() -> Phase {
    *PHASE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It is raised when a signal asks a long run to stop.
pub fn interrupt() -> Interrupt {
    INTERRUPT.clone()
}

/// From now on a signal stops a long run, which has a `resuming_flag`, with status 1. Any other command dies of it,
/// but leaves no partial file.
pub fn watch(resuming_flag: Option<&'static str>) -> io::Result<()> {
    // A limit on the size of files then fails the write, as a full disk does.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let wanted =
        [SIGINT, SIGTERM].into_iter().filter(|&signal| resuming_flag.is_some() || !is_ignored(signal));
    let mut signals = Signals::new(wanted)?;
    thread::Builder::new().spawn(move || {
        let signal = signals.forever().next().expect("nothing closes it");
        if let Some(flag) = resuming_flag {
            stop_run(&mut signals, flag);
        }
        abandon_partial_files();
        emulate_default_handler(signal).ok();
    })?;
    Ok(())
}

/// A shell shields the background jobs of a script from Ctrl-C in this way.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn stop_run(signals: &mut Signals, resuming_flag: &str) -> ! {
    let end_run = |when| end_run(when, resuming_flag);
    INTERRUPT.raise();
    if let Phase::SetUp = phase() {
        end_run("during its set-up, so no step is lost");
    }
    thread::sleep(GRACE);
    match phase() {
        Phase::Stepping { unsaved_since } if unsaved_since.elapsed() < WORTH_SAVING => {
            end_run("within a step, so the checkpoint before it stays")
        }
        Phase::Ended { status } => exit(status.into()),
        _ => {}
    }
    signals.pending().for_each(drop);
    note("the run stops once it is saved: send the signal again to stop it now");
    loop {
        thread::sleep(POLL_INTERVAL);
        if let Phase::Ended { status } = phase() {
            exit(status.into());
        }
        if signals.pending().next().is_some() {
            end_run("without waiting, so the last whole checkpoint stays");
        }
    }
}

fn end_run(when: &str, resuming_flag: &str) -> ! {
    last_note(&format!(
        "error: a signal stopped the run {when}: {resuming_flag} goes on from any checkpoint"
    ));
    abandon_partial_files();
    exit(1)
}
