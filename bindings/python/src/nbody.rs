//! An N-body run.

use mote::EnergyAccount;
use mote::nbody::{Integrator, Settings};
use pyo3::prelude::*;

use crate::device::Device;
use crate::gravity::{GivenParticles, Options, ParticleArrays, into_arrays};
use crate::work::{PATIENCE, Resident, run};

#[pyclass(module = "mote._native")]
pub struct Orbits {
    integrator: Resident<Integrator>,
    device: mote::Device,
    settings: Settings,
    start: EnergyAccount,
    /// The last time that was asked for and reached. Block steps may end before it.
    reached: f64,
}

#[pymethods]
impl Orbits {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        options: Options,
        particles: GivenParticles,
        eta: Option<f64>,
        step: Option<f64>,
    ) -> PyResult<Self> {
        let device = device.open.clone();
        let particles = particles.copied();
        let mut settings = Settings::new(options.settings()?);
        settings.eta = eta.unwrap_or(settings.eta);
        settings.fixed_step = step;
        run(py, |_| {
            let integrator = Resident::new(Integrator::new(&device, settings, &particles)?);
            let start = EnergyAccount::at_start(&device, settings.gravity, &particles)?;
            Ok(Self { integrator, device, settings, start, reached: 0.0 })
        })
    }

    #[staticmethod]
    fn suits_cpu(bodies: usize) -> bool {
        Integrator::suits_cpu(bodies)
    }

    fn advance<'py>(&mut self, py: Python<'py>, until: f64) -> PyResult<ParticleArrays<'py>> {
        let particles = run(py, |interrupt| {
            let integrator = self.integrator.get();
            while !integrator.advance(until, PATIENCE)? {
                interrupt.poll();
            }
            let particles = integrator.particles_at(until)?;
            self.reached = until;
            Ok(particles)
        })?;
        Ok(into_arrays(py, particles))
    }

    fn energy_error(&mut self, py: Python) -> PyResult<f64> {
        let time = self.time();
        run(py, |_| {
            let particles = self.integrator.get().particles_at(time)?;
            Ok(EnergyAccount::of(&self.device, self.settings.gravity, &particles)?.error_since(&self.start))
        })
    }

    fn time(&mut self) -> f64 {
        self.reached.max(self.integrator.get().time())
    }

    fn block_steps(&mut self) -> u64 {
        self.integrator.get().block_steps()
    }

    fn particle_steps(&mut self) -> u64 {
        self.integrator.get().particle_steps()
    }
}
