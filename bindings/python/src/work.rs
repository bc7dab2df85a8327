//! Every call into the library runs on a thread of its own.
//!
//! The caller's thread then has time for signals and warnings, and keeps the CUDA context that CuPy or PyTorch gave it.

use std::any::Any;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use mote::Error;
use mote::device::Interrupt;
use pyo3::exceptions::{PyArithmeticError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::{device, warnings};

/// How often the caller looks for signals, and how long a simulation steps before it looks up.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// As large as the stack of the program's main thread.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` without the GIL. If a signal's handler raises, it interrupts the work and waits until that has stopped.
pub fn run<T: Send>(py: Python, work: impl FnOnce(&Interrupt) -> mote::Result<T> + Send) -> PyResult<T> {
    device::refuse_after_fork()?;
    warnings::listen();
    let interrupt = &Interrupt::default();
    let outcome = py.detach(|| {
        thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _until_the_end = working;
                interrupt.guard(|| work(interrupt))
            })?;
            let mut attended = Ok(());
            while attended.is_ok() && ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                attended = Python::attach(|py| py.check_signals().and_then(|()| warnings::issue(py)));
            }
            if attended.is_err() {
                interrupt.raise();
            }
            let outcome = worker.join();
            attended.map(|()| outcome)
        })
    })?;
    warnings::issue(py)?;
    outcome.map_err(bug)?.expect("nothing interrupted it").map_err(exception)
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid(_) | Error::Unsupported { .. } | Error::Coincident { .. } | Error::Overlap { .. } => {
            PyValueError::new_err(message)
        }
        Error::Overflow { .. }
        | Error::Collision { .. }
        | Error::FallIntoCentre { .. }
        | Error::BlowUp { .. } => PyArithmeticError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        // Its kind picks the subclass of `OSError`, such as `FileNotFoundError`.
        Error::Io { cause, .. } => io::Error::new(cause.kind(), message).into(),
        Error::File { .. } => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

fn bug(panic: Box<dyn Any + Send>) -> PyErr {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    PyRuntimeError::new_err(format!("mote panicked: {}", message.unwrap_or("no reason was given")))
}

/// The value that goes by `name` among some `choices` of `what`.
pub fn chosen<T: Copy>(what: &str, name: &str, choices: &[(impl AsRef<str>, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0.as_ref() == name);
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0.as_ref()).collect();
        PyValueError::new_err(format!("{what} is `{name}`: choose from {}", names.join(", ")))
    })
}

/// State on a device, inside a Python object. Freeing it selects a CUDA context, so that has its own thread too.
pub struct Resident<T: Send>(Option<Mutex<T>>);

impl<T: Send> Resident<T> {
    pub fn new(state: T) -> Self {
        Self(Some(Mutex::new(state)))
    }

    /// The mutex is never locked: it only lets Python move the object between threads.
    pub fn get(&mut self) -> &mut T {
        self.0.as_mut().expect("not yet dropped").get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send> Drop for Resident<T> {
    fn drop(&mut self) {
        let state = self.0.take();
        thread::scope(|scope| drop(thread::Builder::new().spawn_scoped(scope, move || drop(state))));
    }
}
