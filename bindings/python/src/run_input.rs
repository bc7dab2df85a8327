//! A molecular system from a file, and its whole force field at one set of positions.

use std::path::PathBuf;

use mote::formats::tpr;
use mote::md;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{GivenRows, Numbers, Rows, into_rows, matrix_of, rows_of};
use crate::device::Device;
use crate::work::{exception, run};

/// Terms by name, and the virial.
pub type Totals<'py> = (Vec<(&'static str, f64)>, Rows<'py>);

#[pyclass(frozen, module = "mote._native")]
pub struct RunInput(pub tpr::RunInput);

#[pymethods]
impl RunInput {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        run(py, |_| tpr::RunInput::open(path)).map(Self)
    }

    /// Positions, velocities and box.
    fn state<'py>(&self, py: Python<'py>) -> (Rows<'py>, Option<Rows<'py>>, Rows<'py>) {
        let tpr::RunInput { positions, velocities, box_vectors, .. } = &self.0;
        let rows = |vectors: &[[f64; 3]]| into_rows(py, vectors.to_vec());
        (rows(positions), velocities.as_deref().map(rows), rows(box_vectors))
    }

    /// This system in another state.
    fn with_state(
        &self,
        positions: GivenRows,
        velocities: Option<GivenRows>,
        cell: GivenRows,
    ) -> PyResult<Self> {
        let mut input = self.0.clone();
        input.positions = rows_of(positions.as_array());
        input.velocities = velocities.map(|velocities| rows_of(velocities.as_array()));
        input.set_box(matrix_of(cell.as_array())).map_err(exception)?;
        Ok(Self(input))
    }

    /// Masses, charges and names.
    fn atoms<'py>(&self, py: Python<'py>) -> (Numbers<'py>, Numbers<'py>, Vec<&str>) {
        let numbers =
            |of: fn(&tpr::Atom) -> f64| self.0.topology.atoms().map(of).collect::<Vec<_>>().into_pyarray(py);
        let names = self.0.topology.atoms().map(|atom| &*atom.name).collect();
        (numbers(|atom| atom.mass), numbers(|atom| atom.charge), names)
    }

    #[getter]
    fn dt(&self) -> f64 {
        self.0.parameters.dt
    }

    #[getter]
    fn nsteps(&self) -> i64 {
        self.0.parameters.nsteps
    }

    /// How many of the energy and the virial of further forces decide where the run goes.
    #[getter]
    fn totals_needed(&self) -> usize {
        match (self.0.parameters.integrator, self.0.parameters.barostat.pcoupl) {
            (tpr::Integrator::Steep | tpr::Integrator::Cg | tpr::Integrator::LBfgs, _) => 1,
            (_, tpr::PressureCoupling::No) => 0,
            _ => 2,
        }
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        device: &Device,
        deterministic: bool,
    ) -> PyResult<(Totals<'py>, Rows<'py>)> {
        let (md::Potentials { energies, virial, .. }, forces) =
            run(py, |_| md::evaluate(&device.open, &self.0, deterministic))?;
        Ok(((energies, into_rows(py, virial.into())), into_rows(py, forces)))
    }
}
