//! The library's warnings wait here until a thread that may run Python issues them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

static WAITING: Waiting = Waiting(Mutex::new(Vec::new()));

struct Waiting(Mutex<Vec<String>>);

impl Waiting {
    fn messages(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl log::Log for Waiting {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        self.messages().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// It is not done on import, because the `mote` command has a logger of its own.
pub fn listen() {
    if log::set_logger(&WAITING).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

pub fn issue(py: Python) -> PyResult<()> {
    let messages = std::mem::take(&mut *WAITING.messages());
    messages.into_iter().try_for_each(|text| py.import("mote._warn")?.call_method1("warn", (text,)).map(drop))
}
