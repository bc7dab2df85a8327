//! The `mote` command.

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

/// Returns the exit status.
#[pyfunction]
pub fn main(py: Python, itself: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| mote::cli::exit_status(&itself, arguments));
    // Only a Rust program's own `main` does this on its way out.
    io::stdout().flush().ok();
    status
}
