//! The tour's molecular dynamics: water under PME, which must keep its energy as its lattice melts.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Sizes, Stop};
use crate::Device;
use crate::formats::Electrostatics;
use crate::molecules::dynamics::{Simulation, Wanted};
use crate::molecules::init::Liquid;

/// Of the kinetic energy. Leapfrog's own swing in a step of 2 fs is about a tenth of this.
const LIMIT: f64 = 2e-2;

pub fn visit(device: &Device, sizes: Sizes) -> Result<Vec<Stop>> {
    let input = Liquid::water(sizes.pick([24_000, 1500, 648]), Electrostatics::Pme).run_input()?;
    let mut simulation = Simulation::new(device, &input, false)?;
    let column =
        |name| simulation.terms().iter().position(|term| term.name == name).context("a term is missing");
    let conserved = column("Conserved En.")?;
    let kinetic = column("Kinetic En.")?;
    let mut energies_at = |step: usize| -> Result<Vec<f64>> {
        simulation.advance(step as i64, Duration::MAX)?;
        Ok(simulation.observe(Wanted { energies: true, ..Wanted::default() })?.energies)
    };

    // The steps before the first reading have the driver compile the kernels.
    let start = sizes.pick([200, 2, 1]);
    let steps = sizes.pick([1000, 30, 2]);
    let first = energies_at(start)?;
    let started = Instant::now();
    let last = energies_at(start + steps)?;
    let value = 1e6 * started.elapsed().as_secs_f64() / steps as f64;
    let error = (last[conserved] - first[conserved]).abs() / last[kinetic];
    Ok(vec![Stop {
        name: "md/step/water-pme".into(),
        n: input.positions.len(),
        error,
        limit: LIMIT,
        passed: error <= LIMIT,
        value,
        unit: "us",
        parameters: simulation.tuned()?.unwrap_or_default(),
    }])
}
