//! One evaluation of gravity, and the files of bodies.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use mote::Particles;
use mote::gravity::{
    Body, BorrowedBodies, Fields, Gravity, Order, Precision, Settings, fill_borrowed, with_rates,
};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{GivenNumbers, GivenRows, Numbers, Rows, into_rows, row_of, rows_of};
use crate::device::Device;
use crate::tensor::Tensor;
use crate::work::{chosen, exception, run};

/// The room for the last call's bodies. The page faults of fresh room cost more than all else that Python adds.
static SPARE: Mutex<Vec<Body>> = Mutex::new(Vec::new());

/// That is 57 MB. With more bodies the pairs take so long that it does not matter.
const MOST_SPARE: usize = 1 << 18;

/// Order, precision, softening, G, and whether it is deterministic.
#[derive(FromPyObject)]
pub struct Options(i64, String, f64, f64, bool);

impl Options {
    pub fn settings(&self) -> PyResult<Settings> {
        let &Self(order, ref precision, softening, g, deterministic) = self;
        let mut settings = Settings::new(
            chosen("order", &order.to_string(), &Order::ALL.map(|order| (order.to_string(), order)))?,
            chosen(
                "precision",
                precision,
                &Precision::ALL.map(|precision| (precision.to_string(), precision)),
            )?,
        );
        (settings.softening, settings.g, settings.deterministic) = (softening, g, deterministic);
        Ok(settings)
    }
}

/// Masses, positions and velocities.
#[derive(FromPyObject)]
pub struct GivenParticles<'py>(GivenNumbers<'py>, GivenRows<'py>, GivenRows<'py>);

impl GivenParticles<'_> {
    pub fn copied(&self) -> Particles {
        let Self(mass, position, velocity) = self;
        Particles {
            mass: mass.as_array().to_vec(),
            position: rows_of(position.as_array()),
            velocity: rows_of(velocity.as_array()),
        }
    }
}

pub type ParticleArrays<'py> = (Numbers<'py>, Rows<'py>, Rows<'py>);

pub fn into_arrays(py: Python<'_>, Particles { mass, position, velocity }: Particles) -> ParticleArrays<'_> {
    (mass.into_pyarray(py), into_rows(py, position), into_rows(py, velocity))
}

#[pyfunction]
pub fn read_particles(py: Python<'_>, path: PathBuf) -> PyResult<ParticleArrays<'_>> {
    Ok(into_arrays(py, run(py, |_| mote::formats::read_particles(path))?))
}

/// The potential, and the vectors of the order.
#[pyfunction]
pub fn gravity<'py>(
    py: Python<'py>,
    device: &Device,
    options: Options,
    particles: GivenParticles<'py>,
) -> PyResult<(Numbers<'py>, Vec<Rows<'py>>)> {
    let (device, settings) = (&device.open, options.settings()?);
    let (mass, position, velocity) = (particles.0.as_array(), particles.1.as_array(), particles.2.as_array());
    // Bodies come straight from the arrays. A copy as `Particles` would be most of what Python adds.
    let body = |row: usize| Body {
        id: row as u32,
        mass: mass[row],
        position: row_of(&position, row),
        velocity: row_of(&velocity, row),
        ..Body::default()
    };
    let Fields { potential, acceleration, jerk, snap, crackle, .. } = run(py, |_| {
        let spare = || SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bodies = std::mem::take(&mut *spare());
        bodies.clear();
        bodies.extend((0..mass.len()).map(body));
        let bodies = with_rates(device, settings, bodies)?;
        let mut gravity = Gravity::new(device, settings, &bodies)?;
        *spare() = Some(bodies).filter(|bodies| bodies.capacity() <= MOST_SPARE).unwrap_or_default();
        gravity.fields()
    })?;
    let vectors = [acceleration, jerk, snap, crackle].into_iter().take(settings.order.number() as usize / 2);
    Ok((potential.into_pyarray(py), vectors.map(|vectors| into_rows(py, vectors)).collect()))
}

/// Fills the same, in the same order.
#[pyfunction]
pub fn gravity_borrowed(
    py: Python,
    device: &Device,
    options: Options,
    particles: Vec<PyRef<Tensor>>,
    outputs: Vec<PyRef<Tensor>>,
) -> PyResult<()> {
    let tables =
        |tensors: &[PyRef<Tensor>]| tensors.iter().map(|it| it.table()).collect::<PyResult<Vec<_>>>();
    let (settings, given, filled) = (options.settings()?, tables(&particles)?, tables(&outputs)?);
    let bodies = BorrowedBodies { mass: given[0], position: given[1], velocity: given.get(2).copied() };
    // SAFETY: the loans last. The package has checked their device and that the outputs are writeable and
    // disjoint, and has ordered the device's stream behind the owners'.
    run(py, |_| unsafe { fill_borrowed(&device.open, settings, bodies, &filled) })
}

/// The seconds that a Rust program takes for the same evaluation, for `benchmark.py`.
#[pyfunction]
pub fn time_gravity(device: &Device, options: Options, particles: GivenParticles) -> PyResult<f64> {
    let (settings, particles) = (options.settings()?, particles.copied());
    let started = Instant::now();
    let fields = Gravity::of_particles(&device.open, settings, &particles).and_then(|mut it| it.fields());
    fields.map(drop).map_err(exception)?;
    Ok(started.elapsed().as_secs_f64())
}
