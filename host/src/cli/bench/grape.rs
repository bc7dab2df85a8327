//! `mote bench grape`: the wall time of a block step, as a client of the GRAPE-6 interface sees it.

use std::time::Instant;

use anyhow::Result;

use super::{Measured, Row, default_bodies};
use crate::cli::trial::size_for;
use crate::particles::SplitMix;
use crate::stars::grape::{Answer, Engine, Sink, Source};
use crate::stars::gravity::{Body, Order, Precision, Settings, oracle};
use crate::{Device, Particles};

const SINKS: [usize; 4] = [1, 32, 256, 1024];
const SOFTENING: f64 = 1.0 / 256.0;
const TIME_STEP: f64 = 1.0 / 65536.0;

/// The most sinks of a row that are checked against the oracle.
const SAMPLE: usize = 64;

/// A client whose stars drift in straight lines, so that the oracle needs no predictor.
struct Client {
    engine: Engine<1>,
    stars: Particles,
    time: f64,
    random: SplitMix,
    /// The stars of the last step, which the next one stores.
    block: Vec<Body>,
    answers: Vec<Answer<1>>,
}

pub fn measure(device: &Device) -> Result<Measured> {
    let bodies = default_bodies(device);
    let calls = size_for(device, [1001, 31, 1]);
    let mut client = Client::new(device, bodies)?;
    let mut measured = Measured { bodies: Some(bodies), ..Measured::default() };
    for sinks in SINKS {
        let steps = (0..=calls).map(|_| client.step(sinks));
        // The first step stores a block of another size, and may compile a kernel.
        let mut times = steps.collect::<Result<Vec<f64>>>()?.split_off(1);
        times.sort_by(f64::total_cmp);
        let name = format!("grape/call/{sinks}");
        let error = client.error();
        if error.is_nan() || error > Precision::DoubleSingle.tolerance() {
            measured.failures.push(name.clone());
        }
        measured.rows.push(Row { error: Some(error), ..Row::new(name, times[calls / 2] * 1e6, "us") });
    }
    Ok(measured)
}

impl Client {
    fn new(device: &Device, bodies: usize) -> Result<Self> {
        let engine = Engine::new(std::slice::from_ref(device))?;
        let stars = Particles::plummer(bodies, 1);
        let mut client =
            Self { engine, stars, time: 0.0, random: SplitMix(2), block: Vec::new(), answers: Vec::new() };
        client.block = client.all_stars();
        Ok(client)
    }

    fn star(&self, row: usize) -> Body {
        let time = self.time;
        let velocity = self.stars.velocity[row];
        let position = std::array::from_fn(|axis| self.stars.position[row][axis] + time * velocity[axis]);
        Body { id: row as u32, mass: self.stars.mass[row], time, position, velocity, ..Body::default() }
    }

    fn all_stars(&self) -> Vec<Body> {
        (0..self.stars.len()).map(|row| self.star(row)).collect()
    }

    /// The seconds that it takes to store the last block, predict, and get forces and neighbours for a new one.
    fn step(&mut self, sinks: usize) -> Result<f64> {
        self.time += TIME_STEP;
        let count = self.stars.len();
        let rows: Vec<usize> =
            (0..sinks).map(|_| (self.random.uniform() * count as f64) as usize % count).collect();
        let block: Vec<Body> = rows.into_iter().map(|row| self.star(row)).collect();

        let start = Instant::now();
        for &Body { id, mass, time, position, velocity, derivatives: [acceleration, jerk, ..] } in &self.block
        {
            self.engine.store(
                id,
                id,
                Source { mass, time, position, velocity, derivatives: [[acceleration, jerk]] },
            )?;
        }
        self.engine.predict(self.time)?;
        let sink = |star: &Body| Sink::new(star.id, &star.position, [&star.velocity], 0.0);
        self.engine.start(count as u32, SOFTENING * SOFTENING, block.iter().map(sink))?;
        self.engine.finish(true)?.clone_into(&mut self.answers);
        let seconds = start.elapsed().as_secs_f64();

        self.block = block;
        Ok(seconds)
    }

    /// The median relative error of the last step's accelerations.
    fn error(&self) -> f64 {
        let settings = Settings { softening: SOFTENING, ..Settings::new(Order::Four, Precision::Double) };
        let sample = SAMPLE.min(self.block.len());
        let truth = oracle::fields(&settings, &self.block[..sample], &self.all_stars());
        let found: Vec<[f64; 3]> = self.answers[..sample].iter().map(|answer| answer.acceleration).collect();
        oracle::relative_errors(&found, &truth.acceleration)[sample / 2]
    }
}
