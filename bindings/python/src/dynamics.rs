//! A run of molecular dynamics, or a minimisation.

use std::path::PathBuf;

use mote::Error;
use mote::device::Interrupt;
use mote::md::description::RunDescription;
use mote::md::{self, Minimum, Observation, Simulation, Start, SteeredRun, Wanted, external};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arrays::{GivenRows, Numbers, Rows, into_rows, matrix_of, rows_of};
use crate::device::Device;
use crate::force_function::{ForceFunction, Raised};
use crate::run_input::RunInput;
use crate::tensor::Tensor;
use crate::work::{PATIENCE, Resident, exception, run};

/// How much longer than the first a box may be set. PME's grid stays as it is.
const MOST_STRETCH: f64 = 1.2;

enum Engine {
    Bare(Simulation),
    /// With the files of `mote mdrun`.
    Writing(Box<SteeredRun>),
}

impl Engine {
    fn simulation(&mut self) -> &mut Simulation {
        match self {
            Self::Bare(simulation) => simulation,
            Self::Writing(run) => run.simulation(),
        }
    }

    /// Works for a while, and returns whether it has come to that step or has ended.
    fn advance(&mut self, until: i64) -> mote::Result<bool> {
        match self {
            Self::Bare(simulation) => simulation.advance(until, PATIENCE),
            Self::Writing(run) => run.advance(until, PATIENCE),
        }
    }

    fn observe(&mut self) -> mote::Result<Observation> {
        let all = Wanted { energies: true, positions: true, velocities: true, forces: true };
        match self {
            Self::Bare(simulation) => simulation.observe(all),
            Self::Writing(run) => run.observe(all),
        }
    }
}

#[pyclass(module = "mote._native")]
pub struct Dynamics {
    engine: Resident<Engine>,
    input: Py<RunInput>,
    /// Observing a step also takes it, so it can be seen again only here.
    seen: Option<(Observation, Option<Minimum>)>,
    /// Whether the run has been changed since then.
    is_steered: bool,
    is_closed: bool,
    raised: Raised,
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
    differences: Option<Numbers<'py>>,
}

#[pymethods]
impl Dynamics {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        input: Py<RunInput>,
        deterministic: bool,
        output: Option<PathBuf>,
        forces: Option<(Py<PyAny>, Option<Py<Tensor>>)>,
    ) -> PyResult<Self> {
        let raised = Raised::default();
        let device = &device.open;
        let given = &input.get().0;
        let engine = run(py, |_| {
            let description = RunDescription::of(given)?;
            let term = forces.map(|(call, positions)| {
                let atoms = (0..given.positions.len() as u32).collect();
                let function = ForceFunction { call, positions, loan: None, atoms, raised: raised.clone() };
                external::term(device, &description.system, function)
            });
            let further_terms = Vec::from_iter(term.transpose()?);
            Ok(Resident::new(match output {
                Some(name) => Engine::Writing(
                    SteeredRun::new(device, given.clone(), &name, deterministic, further_terms)?.into(),
                ),
                None => {
                    let start = Start { deterministic, further_terms, ..Start::default() };
                    Engine::Bare(Simulation::start(device, &description, start)?)
                }
            }))
        });
        let engine = engine.map_err(|error| cause_of(py, error, &raised))?;
        Ok(Self { engine, input, seen: None, is_steered: false, is_closed: false, raised })
    }

    fn advance<'py>(&mut self, py: Python<'py>, steps: i64) -> PyResult<Frame<'py>> {
        let outcome = run(py, |interrupt| self.observe_after(steps, interrupt));
        let (seen, minimum) = outcome.map_err(|error| cause_of(py, error, &self.raised))?;
        let names = self.engine.get().simulation().terms().iter().map(|term| &term.name);
        Ok(Frame {
            step: seen.step,
            time: seen.time,
            cell: into_rows(py, seen.box_vectors.into()),
            positions: into_rows(py, seen.positions),
            velocities: minimum.is_none().then(|| into_rows(py, seen.velocities)),
            forces: into_rows(py, seen.forces),
            energies: names.zip(seen.energies).into_py_dict(py)?,
            converged: minimum.map(|minimum| minimum.converged),
            differences: seen.free_energy.map(|report| report.differences.into_pyarray(py)),
        })
    }

    /// The fewest that `advance` can be asked for.
    fn steps(&mut self) -> i64 {
        let next = self.engine.get().simulation().step();
        let was_seen = !self.is_steered && self.seen.as_ref().is_some_and(|(seen, _)| seen.step + 1 == next);
        next - i64::from(was_seen) - self.input.get().0.parameters.init_step
    }

    fn set_positions(
        &mut self,
        py: Python,
        positions: GivenRows<f32>,
        cell: Option<GivenRows>,
    ) -> PyResult<()> {
        let positions = rows_of(positions.as_array());
        let cell = cell.map(|cell| matrix_of(cell.as_array()));
        let input = &self.input.get().0;
        let is_stretched = |cell: [[f64; 3]; 3]| {
            (0..3).any(|axis| cell[axis][axis] > MOST_STRETCH * input.box_vectors[axis][axis])
        };
        if input.parameters.nonbonded.fourier_grid != [0; 3] && cell.is_some_and(is_stretched) {
            let reason = format!(
                "PME's grid would be too coarse for a box over {MOST_STRETCH} times as long as the first: start another run"
            );
            return Err(exception(Error::Invalid(reason)));
        }
        self.steer(py, |dynamics| {
            let cell = cell.map_or_else(|| dynamics.box_vectors(), Ok)?;
            dynamics.set_positions(cell, &positions)
        })
    }

    fn set_velocities(&mut self, py: Python, velocities: GivenRows<f32>) -> PyResult<()> {
        let velocities = rows_of(velocities.as_array());
        self.steer(py, |dynamics| dynamics.set_velocities(&velocities))
    }

    /// A single one is for all groups.
    fn set_temperatures(&mut self, py: Python, mut temperatures: Vec<f64>) -> PyResult<()> {
        if let [only] = temperatures[..] {
            temperatures.resize(self.input.get().0.parameters.thermostat.groups.len(), only);
        }
        self.steer(py, |dynamics| dynamics.set_temperatures(&temperatures))
    }

    fn set_lambda(&mut self, py: Python, value: f64) -> PyResult<()> {
        let obstacle = match (&self.input.get().0.parameters.rare.free_energy, self.engine.get()) {
            (None, _) => Some("the run has no lambda, since free-energy is no"),
            (Some(options), Engine::Writing(_)) if options.nstdhdl > 0 => {
                Some("the run's files name one lambda state: leave out `output`, or set nstdhdl to 0")
            }
            _ => None,
        };
        self.steer(py, |dynamics| match obstacle {
            Some(obstacle) => Err(Error::Invalid(obstacle.into())),
            None => dynamics.set_lambda(value),
        })
    }

    fn close(&mut self, py: Python) -> PyResult<()> {
        let was_open = self.check().is_ok();
        self.is_closed = true;
        let last = self.seen.as_ref().map(|(seen, _)| seen);
        match self.engine.get() {
            Engine::Writing(writing) if was_open => run(py, |_| writing.close(last)),
            _ => Ok(()),
        }
    }
}

/// The exception of the function of the forces, if that is behind an error.
fn cause_of(py: Python, error: PyErr, raised: &Raised) -> PyErr {
    raised.get().map_or(error, |cause| cause.clone_ref(py))
}

impl Dynamics {
    /// An exception in the function of the forces leaves a step half done.
    fn check(&self) -> mote::Result<()> {
        let has_ended = self.is_closed || self.raised.get().is_some();
        if has_ended { Err(Error::Invalid("the run is closed".into())) } else { Ok(()) }
    }

    fn steer(
        &mut self,
        py: Python,
        change: impl FnOnce(&mut md::Dynamics) -> mote::Result<()> + Send,
    ) -> PyResult<()> {
        self.check().map_err(exception)?;
        let dynamics = self.engine.get().simulation().dynamics();
        run(py, |_| change(dynamics.ok_or(Error::Invalid("a minimisation cannot be steered".into()))?))?;
        self.is_steered = true;
        Ok(())
    }

    fn observe_after(
        &mut self,
        steps: i64,
        interrupt: &Interrupt,
    ) -> mote::Result<(Observation, Option<Minimum>)> {
        self.check()?;
        let taken = self.steps();
        if steps < taken {
            return Err(Error::Invalid(format!(
                "the run has taken {taken} steps, and cannot go back to {steps}"
            )));
        }
        let input = &self.input.get().0;
        let engine = self.engine.get();
        let until = input.parameters.init_step.saturating_add(steps);
        if let Some((seen, minimum)) = &self.seen
            && (seen.step == until || minimum.is_some_and(|minimum| minimum.has_ended))
        {
            return Ok((seen.clone(), *minimum));
        }
        while !engine.advance(until)? {
            interrupt.poll();
        }
        let minimum = engine.simulation().minimum();
        let mut seen = engine.observe()?;
        if !input.parameters.periodic_molecules {
            input.topology.make_whole(&seen.box_vectors, &mut seen.positions);
        }
        self.is_steered = false;
        Ok(self.seen.insert((seen, minimum)).clone())
    }
}

/// Fails unless the runs of these inputs fit on the device at once.
#[pyfunction]
pub fn fit_together(py: Python, device: &Device, inputs: Vec<Py<RunInput>>) -> PyResult<()> {
    run(py, |_| md::fit_together(&device.open, inputs.iter().map(|input| &input.get().0)))
}

/// Advances the runs side by side, and returns each one's exception, if it has one.
#[pyfunction]
pub fn advance_all(
    py: Python,
    mut runs: Vec<PyRefMut<Dynamics>>,
    steps: i64,
) -> PyResult<Vec<Option<PyErr>>> {
    let runs = Vec::from_iter(runs.iter_mut().map(|run| &mut **run));
    let errors =
        run(py, |interrupt| Ok(md::side_by_side(runs, |run| run.observe_after(steps, interrupt).err())))?;
    Ok(errors.into_iter().map(|error| error.map(exception)).collect())
}
