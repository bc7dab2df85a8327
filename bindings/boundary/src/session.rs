//! The global state of an interface, and what becomes of an error.

use std::cell::UnsafeCell;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, process};

use anyhow::{Context, Result, anyhow, ensure};
use mote::grape::{Engine, Wanted, open_devices};

use crate::array;

/// Prints a line on standard error.
pub fn notify(message: &str) {
    writeln!(io::stderr(), "mote: {message}").ok();
}

/// Runs the body of the C function `symbol`. An error or a panic ends the process with status 1: most of these
/// functions return nothing, and clients ignore what the others return, so they would go on with stale forces.
#[inline]
pub fn guarded<T>(symbol: &str, body: impl FnOnce() -> Result<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(anyhow!("an internal error")));
    outcome.unwrap_or_else(|error| {
        notify(&format!("error in {symbol}: {error:#}"));
        process::exit(1)
    })
}

/// The GPUs that the arguments of a `*_special` function ask for.
///
/// # Safety
/// If `ndev` is positive, `list` must be null or that long.
pub unsafe fn wanted_gpus(ndev: i32, list: *const i32) -> Result<Option<Wanted>> {
    // SAFETY: the caller's promise.
    let list = unsafe { array(list, ndev.max(0).unsigned_abs(), "list") }?;
    Ok(Some(Wanted::new(ndev, list)?))
}

/// An engine, and the rest `S` of what a C interface remembers between calls.
pub struct Interface<const R: usize, S> {
    /// The function that must come first.
    opener: &'static str,
    /// Catches a client whose threads overlap. A lock would cost as much as all the rest of a store.
    in_use: AtomicBool,
    session: UnsafeCell<Option<(Engine<R>, S)>>,
}

// SAFETY: by the contract of `new`, one thread uses it at a time.
unsafe impl<const R: usize, S: Send> Sync for Interface<R, S> where Engine<R>: Send {}

impl<const R: usize, S: Default> Interface<R, S> {
    /// An interface that is closed.
    ///
    /// # Safety
    /// Only one thread may use it at a time.
    pub const unsafe fn new(opener: &'static str) -> Self {
        Self { opener, in_use: AtomicBool::new(false), session: UnsafeCell::new(None) }
    }

    /// Starts afresh, on the wanted GPUs or else on those of `sapporo2.config`.
    pub fn open(&self, wanted: Option<Wanted>) -> Result<()> {
        let wanted = wanted.map_or_else(|| Wanted::from_file(Path::new("sapporo2.config")), Ok)?;
        let choice = env::var("MOTE_DEVICE").ok().filter(|name| !name.is_empty());
        let opened = open_devices(choice.as_deref().unwrap_or("auto"), &wanted)?;
        opened.notices.iter().for_each(|notice| notify(notice));
        self.replace(Some((Engine::new(&opened.devices)?, S::default())))
    }

    /// Frees everything.
    pub fn close(&self) -> Result<()> {
        self.replace(None)
    }

    /// [`guarded`], with the state.
    #[inline]
    pub fn call<T>(&self, symbol: &str, body: impl FnOnce(&mut Engine<R>, &mut S) -> Result<T>) -> T {
        guarded(symbol, || {
            self.with_session(|session| {
                let (engine, state) =
                    session.as_mut().with_context(|| format!("call {} first", self.opener))?;
                body(engine, state)
            })
        })
    }

    fn replace(&self, next: Option<(Engine<R>, S)>) -> Result<()> {
        self.with_session(|session| {
            *session = next;
            Ok(())
        })
    }

    #[inline(always)]
    fn with_session<T>(&self, body: impl FnOnce(&mut Option<(Engine<R>, S)>) -> Result<T>) -> Result<T> {
        ensure!(!self.in_use.load(Ordering::Acquire), "another thread is in a call of this interface");
        self.in_use.store(true, Ordering::Relaxed);
        let _leaving = Leaving(&self.in_use);
        // SAFETY: no other thread is here, by the contract of `new`, and the flag keeps this one from coming twice.
        body(unsafe { &mut *self.session.get() })
    }
}

/// Frees an interface before any exit, whose handlers may close it.
struct Leaving<'a>(&'a AtomicBool);

impl Drop for Leaving<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}
