//! One evaluation of gravity, and the files of bodies.

use std::iter::once;
use std::path::PathBuf;
use std::time::Instant;

use mote::Particles;
use mote::device::{DeviceKind, Span, Strided};
use mote::gravity::{BorrowedBodies, Fields, Gravity, Order, Precision, Settings, fill_borrowed};
use numpy::IntoPyArray;
use numpy::ndarray::{ArrayView2, Axis};
use pyo3::prelude::*;

use crate::arrays::{GivenNumbers, GivenRows, Numbers, Rows, into_rows, rows_of};
use crate::device::Device;
use crate::tensor::Tensor;
use crate::work::{chosen, exception, run};

/// One for each body.
type Vectors = Vec<[f64; 3]>;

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
        settings.softening = softening;
        settings.g = g;
        settings.deterministic = deterministic;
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
pub fn read_particles(
    py: Python<'_>,
    path: PathBuf,
    columns: Option<String>,
) -> PyResult<ParticleArrays<'_>> {
    let particles =
        run(py, |_| mote::formats::read_particles_with(path, columns.map(|list| list.parse()).transpose()?))?;
    Ok(into_arrays(py, particles))
}

/// The potential, and the vectors of the order.
#[pyfunction]
pub fn gravity<'py>(
    py: Python<'py>,
    device: &Device,
    options: Options,
    particles: GivenParticles<'py>,
) -> PyResult<(Numbers<'py>, Vec<Rows<'py>>)> {
    let device = &device.open;
    let settings = options.settings()?;
    let (potential, vectors) = if device.info().kind == DeviceKind::Cpu {
        let particles = particles.copied();
        let Fields { potential, acceleration, jerk, snap, crackle, .. } =
            run(py, |_| Gravity::of_particles(device, settings, &particles)?.fields())?;
        (
            potential,
            [acceleration, jerk, snap, crackle].into_iter().take(vectors_at(settings.order)).collect(),
        )
    } else {
        let tables =
            [particles.0.as_array().insert_axis(Axis(1)), particles.1.as_array(), particles.2.as_array()];
        run(py, |_| through_the_device(device, settings, tables))?
    };
    Ok((potential.into_pyarray(py), vectors.into_iter().map(|vectors| into_rows(py, vectors)).collect()))
}

/// Acceleration and its derivatives.
fn vectors_at(order: Order) -> usize {
    order.number() as usize / 2
}

/// Sends mass, position and velocity as they are. Kernels check and order them in far less time than the host would.
fn through_the_device(
    device: &mote::Device,
    settings: Settings,
    tables: [ArrayView2<f64>; 3],
) -> mote::Result<(Vec<f64>, Vec<Vectors>)> {
    let count = tables[0].nrows();
    let upload =
        |table: &ArrayView2<f64>| device.upload(table.as_standard_layout().as_slice().expect("row by row"));
    let given = tables.iter().map(upload).collect::<mote::Result<Vec<_>>>()?;
    let potential = device.buffer::<f64>(count)?;
    let vectors = (0..vectors_at(settings.order)).map(|_| device.buffer::<[f64; 3]>(count));
    let vectors = vectors.collect::<mote::Result<Vec<_>>>()?;

    let table =
        |numbers: Span<f64>, columns| Strided::within(numbers, 0, [count as u64, columns], [columns, 1]);
    let [mass, position, velocity] =
        [(0, 1), (1, 3), (2, 3)].map(|(at, columns)| table(given[at].span(), columns));
    let filled = vectors.iter().map(|vectors| table(vectors.span().cast(), 3));
    let filled: Vec<Strided> = once(table(potential.span(), 1)).chain(filled).collect();
    // SAFETY: each table is a buffer of its own, which lives until the end of this function.
    unsafe {
        fill_borrowed(device, settings, BorrowedBodies { mass, position, velocity: Some(velocity) }, &filled)
    }?;
    Ok((
        potential.read(count)?,
        vectors.iter().map(|vectors| vectors.read(count)).collect::<mote::Result<_>>()?,
    ))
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
    let settings = options.settings()?;
    let given = tables(&particles)?;
    let filled = tables(&outputs)?;
    let bodies = BorrowedBodies { mass: given[0], position: given[1], velocity: given.get(2).copied() };
    // SAFETY: the loans last. The package has checked their device and that the outputs are writeable and
    // disjoint, and has ordered the device's stream behind the owners'.
    run(py, |_| unsafe { fill_borrowed(&device.open, settings, bodies, &filled) })
}

/// The seconds that a Rust program takes for the same evaluation, for `benchmark.py`.
#[pyfunction]
pub fn time_gravity(device: &Device, options: Options, particles: GivenParticles) -> PyResult<f64> {
    let settings = options.settings()?;
    let particles = particles.copied();
    let started = Instant::now();
    let fields = Gravity::of_particles(&device.open, settings, &particles).and_then(|mut it| it.fields());
    fields.map(drop).map_err(exception)?;
    Ok(started.elapsed().as_secs_f64())
}
