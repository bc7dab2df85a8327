//! Stops a long call from another thread, for a host program that has its own handler of signals.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A request to stop. Clones share it.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// What the work unwinds with. Unlike an error, that also gets out of rayon's recursion and of callbacks.
struct Interrupted;

thread_local! {
    static GUARDING: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

impl Interrupt {
    /// Asks the work to stop.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether the work has been asked to stop.
    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Does `work`, unless it is stopped. Gravity evaluations and block steps in it poll by themselves. A `Gravity`
    /// that was stopped must not be used again, but an `Integrator` can go on.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outer = GUARDING.replace(Some(self.clone()));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        GUARDING.set(outer);
        match outcome {
            Err(panic) if !panic.is::<Interrupted>() => resume_unwind(panic),
            outcome => outcome.ok(),
        }
    }

    /// Leaves the guarded work, if that has been asked for.
    pub fn poll(&self) {
        if self.is_raised() {
            resume_unwind(Box::new(Interrupted));
        }
    }

    /// The one that guards this thread's work.
    pub(crate) fn current() -> Option<Self> {
        GUARDING.with_borrow(Clone::clone)
    }
}
