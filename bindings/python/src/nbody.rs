//! An N-body run.

use std::path::PathBuf;

use mote::external::ExternalField;
use mote::nbody::{Integrator, NeighbourScheme, Regularisation, Settings};
use mote::steering::{Binary, Cell, Event, EventKind, Physics, SavedRun, Stars, SteeredRun};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{GivenNumbers, Numbers};
use crate::device::Device;
use crate::gravity::{GivenParticles, Options, ParticleArrays, into_arrays};
use crate::work::{Resident, chosen, exception, run};

/// Eta, a fixed step, whether there are regularisation, slow-down and the neighbour scheme, and its error.
#[derive(FromPyObject)]
pub struct Stepping(Option<f64>, Option<f64>, bool, bool, Option<bool>, Option<f64>);

impl Stepping {
    fn settings(&self, options: &Options) -> PyResult<Settings> {
        let &Self(eta, step, regularisation, slow_down, neighbour_scheme, tree_error) = self;
        let mut settings = Settings::new(options.settings()?);
        settings.eta = eta.unwrap_or(settings.eta);
        settings.fixed_step = step;
        settings.regularisation = match (regularisation, slow_down) {
            (false, _) => Regularisation::Off,
            (true, false) => Regularisation::WithoutSlowDown,
            (true, true) => Regularisation::WithSlowDown,
        };
        settings.neighbour_scheme = match neighbour_scheme {
            None => NeighbourScheme::Auto,
            Some(true) => NeighbourScheme::On,
            Some(false) => NeighbourScheme::Off,
        };
        settings.tree_error = tree_error.unwrap_or(settings.tree_error);
        Ok(settings)
    }
}

/// Ids, particles, and radii or none.
#[derive(FromPyObject)]
pub struct GivenStars<'py>(GivenNumbers<'py, i64>, GivenParticles<'py>, GivenNumbers<'py>);

impl GivenStars<'_> {
    fn copied(&self) -> Stars {
        let Self(ids, particles, radii) = self;
        let ids = ids.as_array().iter().map(|&id| id as u64).collect();
        Stars { ids, particles: particles.copied(), radii: radii.as_array().to_vec() }
    }
}

/// The fields of `Event` in Python.
type EventFields = (f64, &'static str, u64, Option<u64>, Option<u64>, Option<f64>);

/// The columns of `binaries.csv` after the time.
type BinaryFields = (u64, u64, usize, usize, f64, f64, f64, f64, f64, String);

#[pyclass(module = "mote._native")]
pub struct Orbits(Resident<SteeredRun>);

#[pymethods]
impl Orbits {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        options: Options,
        stepping: Stepping,
        field: Vec<String>,
        stars: GivenStars,
    ) -> PyResult<Self> {
        let settings = stepping.settings(&options)?;
        let field = ExternalField::parse(&field, settings.gravity.g).map_err(exception)?;
        let physics = Physics { settings, field };
        let stars = stars.copied();
        run(py, |_| Ok(Self(Resident::new(SteeredRun::new(&device.open, &physics, stars)?))))
    }

    /// `choose` is told whether the run was on the CPU, and gives the device.
    #[staticmethod]
    fn load(py: Python, path: PathBuf, choose: Bound<PyAny>) -> PyResult<Self> {
        let saved = run(py, |_| SavedRun::read(&path))?;
        let device = choose.call1((saved.was_on_cpu(),))?.cast_into::<Device>()?.get().open.clone();
        run(py, |_| Ok(Self(Resident::new(saved.resume(&device)?))))
    }

    #[staticmethod]
    fn suits_cpu(bodies: usize) -> bool {
        Integrator::suits_cpu(bodies)
    }

    fn save(&mut self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, |_| self.0.get().save(&path))
    }

    fn advance(&mut self, py: Python, until: f64, stop_at: Vec<String>) -> PyResult<Vec<EventFields>> {
        let kinds = EventKind::ALL.map(|kind| (kind.name(), kind));
        let stop_at =
            stop_at.iter().map(|name| chosen("stop_at", name, &kinds)).collect::<PyResult<Vec<_>>>()?;
        Ok(run(py, |_| self.0.get().advance(until, &stop_at))?.iter().map(event_fields).collect())
    }

    fn stars<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<(Numbers<'py, i64>, ParticleArrays<'py>, Numbers<'py>)> {
        let Stars { ids, particles, radii } = run(py, |_| self.0.get().stars().cloned())?;
        Ok((into_ids(py, ids), into_arrays(py, particles), radii.into_pyarray(py)))
    }

    fn replace(&mut self, py: Python, stars: GivenStars) -> PyResult<()> {
        let stars = stars.copied();
        run(py, |_| self.0.get().replace(stars))
    }

    fn events(&mut self, py: Python) -> PyResult<Vec<EventFields>> {
        Ok(run(py, |_| self.0.get().events())?.iter().map(event_fields).collect())
    }

    fn energy_errors(&mut self, py: Python) -> PyResult<(f64, f64)> {
        let errors = run(py, |_| self.0.get().energy_errors())?;
        Ok((errors.total, errors.cluster))
    }

    fn diagnostics<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let row = PyDict::new(py);
        for (name, cell) in run(py, |_| self.0.get().diagnostics())? {
            match cell {
                Cell::Number(number) => row.set_item(name, number.unwrap_or(f64::NAN))?,
                Cell::Count(count) => row.set_item(name, count)?,
            }
        }
        Ok(row)
    }

    fn binaries(&mut self, py: Python) -> PyResult<Vec<BinaryFields>> {
        Ok(run(py, |_| self.0.get().binaries())?.into_iter().map(binary_fields).collect())
    }

    fn escapers<'py>(&mut self, py: Python<'py>) -> PyResult<Numbers<'py, i64>> {
        Ok(into_ids(py, run(py, |_| self.0.get().escapers())?))
    }

    fn cluster_energy(&mut self) -> f64 {
        self.0.get().cluster_energy()
    }

    fn time(&mut self) -> f64 {
        self.0.get().time()
    }

    fn steps(&mut self) -> (u64, u64) {
        self.0.get().steps().into()
    }
}

fn into_ids(py: Python<'_>, ids: Vec<u64>) -> Numbers<'_, i64> {
    Vec::from_iter(ids.into_iter().map(|id| id as i64)).into_pyarray(py)
}

fn event_fields(event: &Event) -> EventFields {
    (event.time, event.kind.name(), event.star, event.other, event.former, event.energy)
}

fn binary_fields(binary: Binary) -> BinaryFields {
    let Binary { ids, stars, masses, semi_major_axis, eccentricity, binding_energy, hierarchy } = binary;
    (
        ids[0],
        ids[1],
        stars[0],
        stars[1],
        masses[0],
        masses[1],
        semi_major_axis,
        eccentricity,
        binding_energy,
        hierarchy,
    )
}
