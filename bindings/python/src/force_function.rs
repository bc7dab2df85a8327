//! A function in Python that adds forces.

use std::sync::{Arc, OnceLock};

use mote::Error;
use mote::md::external::{Provider, Totals, Transfer};
use pyo3::prelude::*;

use crate::arrays::{GivenRows, into_rows, matrix_of, rows_of};
use crate::tensor::Tensor;

/// What the function has raised, which the engine knows only as an error.
pub type Raised = Arc<OnceLock<PyErr>>;

pub struct ForceFunction {
    /// Takes the box, and the positions unless they are on the device. Returns the forces, the energy and the virial.
    pub call: Py<PyAny>,
    /// The array on the device that takes the positions, if the function works there.
    pub positions: Option<Py<Tensor>>,
    /// The latest forces on the device, which a queued copy may still read.
    pub loan: Option<Py<Tensor>>,
    /// All of them.
    pub atoms: Vec<u32>,
    pub raised: Raised,
}

impl ForceFunction {
    fn attached<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> mote::Result<T> {
        Python::attach(work).map_err(|error| {
            self.raised.get_or_init(|| error);
            Error::Invalid("the function of the forces has raised an exception".into())
        })
    }

    /// `keep` makes the forces fit to leave Python.
    fn evaluate<T>(
        &self,
        cell: [[f64; 3]; 3],
        positions: Option<Vec<[f64; 3]>>,
        keep: fn(Bound<PyAny>) -> PyResult<T>,
    ) -> mote::Result<(T, Totals)> {
        self.attached(|py| {
            let arguments = (into_rows(py, cell.into()), positions.map(|positions| into_rows(py, positions)));
            let (forces, energy, virial): (_, _, GivenRows) =
                self.call.bind(py).call1(arguments)?.extract()?;
            Ok((keep(forces)?, Totals { energy, virial: matrix_of(virial.as_array()) }))
        })
    }
}

impl Provider for ForceFunction {
    fn energy_name(&self) -> Option<&'static str> {
        Some("External")
    }

    fn add_forces(&mut self, transfer: &mut Transfer) -> mote::Result<()> {
        transfer.choose(&self.atoms)?;
        let Some(positions) = &self.positions else {
            let (cell, positions) = transfer.fetch()?;
            let (forces, totals) = self.evaluate(cell, Some(positions), |forces| {
                Ok(rows_of(forces.extract::<GivenRows>()?.as_array()))
            })?;
            return transfer.add(&forces, totals);
        };
        let table = |tensor: &Py<Tensor>| tensor.get().table().expect("it has two axes");
        // SAFETY: the loan lasts as long as this does, and the last forces' loan has ordered the streams.
        let cell = unsafe { transfer.fetch_into(table(positions)) }?;
        let (forces, totals) = self.evaluate(cell, None, |forces| Ok(forces.extract()?))?;
        // SAFETY: the loan is kept until after the next fetch, which waits for the device.
        unsafe { transfer.add_from(table(self.loan.insert(forces)), totals) }
    }
}
