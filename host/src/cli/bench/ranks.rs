//! `mote bench ranks`: the work that ranks share, by the wall clock, with the messages that it takes.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Measured, Row};
use crate::cli::trial::{Case, Trial, size_for};
use crate::parallel::Ranks;
use crate::stars::gravity::Settings;
use crate::stars::hermite::{self, Integrator};
use crate::stars::run::potentials;
use crate::{Device, Particles};

/// Timed evaluations.
const RUNS: usize = 5;

const SOFTENING: f64 = 1.0 / 256.0;

/// The most energy error that the orbits may have.
const ENERGY_TOLERANCE: f64 = 1e-6;

pub fn measure(bodies: Option<usize>, device: &Device, ranks: &Ranks) -> Result<Measured> {
    let bodies = bodies.unwrap_or(size_for(device, [131_072, 32_768, 150]));
    let mut measured = Measured { bodies: Some(bodies), ..Measured::default() };
    gravity(bodies, device, ranks, &mut measured)?;
    orbits(bodies, device, ranks, &mut measured)?;
    Ok(measured)
}

/// The seconds of some work, and the bytes of its messages.
fn cost(ranks: &Ranks, work: impl FnOnce() -> crate::Result<()>) -> Result<(f64, f64)> {
    let started = Instant::now();
    let [_, bytes] = ranks.traffic();
    work()?;
    Ok((started.elapsed().as_secs_f64(), (ranks.traffic()[1] - bytes) as f64))
}

fn gravity(bodies: usize, device: &Device, ranks: &Ranks, measured: &mut Measured) -> Result<()> {
    let mut trial =
        Trial::shared(device, ranks, Case { settings: Settings::default(), bodies, other_sinks: None })?;
    let parameters = Some(trial.tune()?);
    let accuracy = trial.accuracy()?;
    let evaluations = (0..RUNS).map(|_| cost(ranks, || trial.gravity.fields().map(drop)));
    let mut costs = evaluations.collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (seconds, bytes) = costs[RUNS / 2];

    let row =
        Row { error: Some(accuracy.error), parameters, ..Row::new("ranks/gravity".into(), seconds, "s") };
    measured.failures.extend((!accuracy.passed).then(|| row.name.clone()));
    measured.rows.extend([row, Row::new("ranks/gravity/messages".into(), bytes, "bytes")]);
    Ok(())
}

fn orbits(bodies: usize, device: &Device, ranks: &Ranks, measured: &mut Measured) -> Result<()> {
    let until = 1.0 / size_for(device, [8, 64, 64]) as f64;
    let start = Particles::plummer(bodies, 1);
    let gravity = Settings { softening: SOFTENING, ..Settings::default() };
    let mut integrator = Integrator::shared(device, ranks, hermite::Settings::new(gravity), &start)?;
    let (seconds, bytes) = cost(ranks, || integrator.advance(until, Duration::MAX).map(drop))?;

    let energy = |particles: &Particles| -> Result<f64> {
        Ok(particles.kinetic_energy()
            + particles.potential_energy(&potentials(device, ranks, gravity, particles)?))
    };
    let error = (energy(&integrator.particles_at(until)?)? / energy(&start)? - 1.0).abs();
    let blocks = integrator.block_steps();
    let steps = integrator.particle_steps();
    let parameters = Some(format!("to t = {until}: {blocks} block steps, {steps} particle steps"));
    let row = Row { error: Some(error), parameters, ..Row::new("ranks/nbody".into(), seconds, "s") };
    measured.failures.extend((error > ENERGY_TOLERANCE).then(|| row.name.clone()));
    let messages = Row::new("ranks/nbody/messages".into(), bytes / blocks.max(1) as f64, "bytes/block");
    measured.rows.extend([row, messages]);
    Ok(())
}
