//! The tour's orbits: a softened Plummer sphere, which must keep its energy.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Sizes, Stop};
use crate::stars::gravity::{self, Order, Precision, bodies_of, oracle};
use crate::stars::hermite::{Integrator, Settings};
use crate::{Device, Particles};

const UNTIL: f64 = 0.125;
const LIMIT: f64 = 1e-6;

pub fn visit(device: &Device, sizes: Sizes) -> Result<Vec<Stop>> {
    let start = Particles::plummer(sizes.pick([2048, 512, 40]), 1);
    let mut settings = Settings::new(gravity::Settings::new(Order::Four, Precision::DoubleSingle));
    settings.gravity.softening = 1.0 / 64.0;
    let mut integrator = Integrator::new(device, settings, &start)?;
    // This also has the driver compile the kernels.
    integrator.particles_at(0.0)?;

    let started = Instant::now();
    integrator.advance(UNTIL, Duration::MAX)?;
    let value = 1e6 * started.elapsed().as_secs_f64() / integrator.block_steps() as f64;

    let energy = |particles: &Particles| -> Result<f64> {
        let forces = gravity::Settings { order: Order::Two, ..settings.gravity };
        let bodies = bodies_of(device, forces, particles)?;
        Ok(particles.kinetic_energy()
            + particles.potential_energy(&oracle::fields(&forces, &bodies, &bodies).potential))
    };
    let error = (energy(&integrator.particles_at(UNTIL)?)? / energy(&start)? - 1.0).abs();
    Ok(vec![Stop {
        name: "nbody/4/double-single".into(),
        n: start.len(),
        error,
        limit: LIMIT,
        passed: error <= LIMIT,
        value,
        unit: "us/block step",
        parameters: String::new(),
    }])
}
