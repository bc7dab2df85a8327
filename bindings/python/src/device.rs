//! An open device.

use std::process;
use std::sync::OnceLock;

use mote::DeviceChoice;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::work::{exception, run};

/// The process that first opened a device.
static OWNER: OnceLock<u32> = OnceLock::new();

/// Neither rayon's threads nor a CUDA context outlive a fork, and a child that used them would hang.
pub fn refuse_after_fork() -> PyResult<()> {
    match OWNER.get() {
        Some(&owner) if owner != process::id() => Err(PyRuntimeError::new_err(
            "mote cannot work in a process that was forked after it had opened a device: use the start method \
             `spawn` of multiprocessing",
        )),
        _ => Ok(()),
    }
}

#[pyclass(frozen, module = "mote._native")]
pub struct Device {
    pub open: mote::Device,
    /// As users spell it, with `auto` settled.
    #[pyo3(get)]
    choice: String,
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, choice: &str) -> PyResult<Self> {
        let choice: DeviceChoice = choice.parse().map_err(exception)?;
        OWNER.get_or_init(process::id);
        let open = run(py, |_| mote::Device::open(choice))?;
        Ok(Self { choice: open.info().choice.to_string(), open })
    }

    /// This device, with a stream of its own for one of several runs.
    fn shared(&self, py: Python) -> PyResult<Self> {
        Ok(Self { choice: self.choice.clone(), open: run(py, |_| self.open.shared())? })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.open.info().name
    }

    #[getter]
    fn stream(&self) -> Option<usize> {
        self.open.stream()
    }
}
