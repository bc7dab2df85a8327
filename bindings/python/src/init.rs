//! Star clusters to start from.

use mote::init::{Binaries, ClusterSettings, King, Kroupa, Model, Units};
use pyo3::prelude::*;

use crate::device::Device;
use crate::gravity::{ParticleArrays, into_arrays};
use crate::work::run;

/// A King model if there is a `w0`, and otherwise a Plummer sphere. Without a device it is not scaled,
/// and without a total mass the masses stay as they are drawn.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn draw_cluster<'py>(
    py: Python<'py>,
    device: Option<&Device>,
    stars: u32,
    seed: u64,
    w0: Option<f64>,
    kroupa: Option<(f64, f64)>,
    binaries: (f64, Option<f64>, Option<f64>),
    units: (f64, Option<f64>, f64),
) -> PyResult<ParticleArrays<'py>> {
    let (fraction, a_min, a_max) = binaries;
    let (g, total_mass, virial_radius) = units;
    let cluster = run(py, |_| {
        let mut settings = ClusterSettings {
            model: w0.map(King::new).transpose()?.map_or(Model::Plummer, Model::King),
            stars,
            seed,
            mass_function: kroupa.map(|(lightest, heaviest)| Kroupa::new(lightest, heaviest)).transpose()?,
            binaries: Binaries { fraction, a_min, a_max },
            units: Units { g, total_mass: total_mass.unwrap_or(1.0), virial_radius },
        };
        if total_mass.is_none() {
            settings.units.total_mass = settings.draw(None)?.drawn_mass;
        }
        settings.draw(device.map(|device| &device.open))
    })?;
    Ok(into_arrays(py, cluster.particles))
}
