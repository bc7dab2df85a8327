//! A run of molecular dynamics, or a minimisation.

use mote::Error;
use mote::device::Interrupt;
use mote::md::{Minimum, Observation, Simulation, Wanted};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arrays::{Rows, into_rows};
use crate::device::Device;
use crate::run_input::RunInput;
use crate::work::{PATIENCE, Resident, run};

#[pyclass(module = "mote._native")]
pub struct Dynamics {
    simulation: Resident<Simulation>,
    input: Py<RunInput>,
    /// Observing a step also takes it, so it can be seen again only here.
    seen: Option<(Observation, Option<Minimum>)>,
}

#[derive(IntoPyObject)]
struct Frame<'py> {
    step: i64,
    time: f64,
    #[pyo3(item("box"))]
    cell: Rows<'py>,
    positions: Rows<'py, f32>,
    velocities: Option<Rows<'py, f32>>,
    forces: Rows<'py, f32>,
    energies: Bound<'py, PyDict>,
    converged: Option<bool>,
}

#[pymethods]
impl Dynamics {
    #[new]
    fn new(py: Python, device: &Device, input: Py<RunInput>, deterministic: bool) -> PyResult<Self> {
        let simulation =
            run(py, |_| Simulation::new(&device.open, &input.get().0, deterministic).map(Resident::new))?;
        Ok(Self { simulation, input, seen: None })
    }

    fn advance<'py>(&mut self, py: Python<'py>, steps: i64) -> PyResult<Frame<'py>> {
        let (seen, minimum) = run(py, |interrupt| self.observe_after(steps, interrupt))?;
        let names = self.simulation.get().terms().iter().map(|term| &term.name);
        Ok(Frame {
            step: seen.step,
            time: seen.time,
            cell: into_rows(py, seen.box_vectors.into()),
            positions: into_rows(py, seen.positions),
            velocities: minimum.is_none().then(|| into_rows(py, seen.velocities)),
            forces: into_rows(py, seen.forces),
            energies: names.zip(seen.energies).into_py_dict(py)?,
            converged: minimum.map(|minimum| minimum.converged),
        })
    }

    /// The fewest that `advance` can be asked for.
    fn steps(&mut self) -> i64 {
        let next = self.simulation.get().step();
        let was_seen = self.seen.as_ref().is_some_and(|(seen, _)| seen.step + 1 == next);
        next - i64::from(was_seen) - self.input.get().0.parameters.init_step
    }
}

impl Dynamics {
    fn observe_after(
        &mut self,
        steps: i64,
        interrupt: &Interrupt,
    ) -> mote::Result<(Observation, Option<Minimum>)> {
        let taken = self.steps();
        if steps < taken {
            return Err(Error::Invalid(format!(
                "the run has taken {taken} steps, and cannot go back to {steps}"
            )));
        }
        let input = &self.input.get().0;
        let simulation = self.simulation.get();
        let until = input.parameters.init_step.saturating_add(steps);
        if let Some((seen, minimum)) = &self.seen
            && (seen.step == until || minimum.is_some_and(|minimum| minimum.has_ended))
        {
            return Ok((seen.clone(), *minimum));
        }
        while !simulation.advance(until, PATIENCE)? {
            interrupt.poll();
        }
        let minimum = simulation.minimum();
        let mut seen =
            simulation.observe(Wanted { energies: true, positions: true, velocities: true, forces: true })?;
        if !input.parameters.periodic_molecules {
            input.topology.make_whole(&seen.box_vectors, &mut seen.positions);
        }
        Ok(self.seen.insert((seen, minimum)).clone())
    }
}
