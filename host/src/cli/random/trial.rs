//! A fill that is tuned, timed and checked: what the tour and the benchmark both run.

use anyhow::Result;
use bytemuck::Pod;

use crate::Device;
use crate::cli::trial::median_seconds;
use crate::random::oracle::{NORMAL_ULPS, Oracle};
use crate::random::{Bits, Distribution, Generator, Normal, RandomBuffer, Stream, Uniform, name_of};

/// Values that are checked against the oracle, spread from the last to the first.
const SAMPLE: usize = 1024;

pub struct Outcome {
    pub name: String,
    pub values: usize,
    /// In GB/s.
    pub rate: f64,
    pub parameters: String,
    /// The largest relative error. An integer that differs at all counts as 1.
    pub error: f64,
    pub limit: f64,
}

impl Outcome {
    pub fn passed(&self) -> bool {
        self.error <= self.limit
    }
}

/// A distribution that the oracle can judge.
pub trait Checked<T: Pod>: Distribution<T> {
    const LIMIT: f64 = 0.0;

    fn error(value: T, oracle: &Oracle, index: u128) -> f64;
}

impl<T: Pod + Into<u64>> Checked<T> for Bits
where
    Self: Distribution<T>,
{
    fn error(value: T, oracle: &Oracle, index: u128) -> f64 {
        (value.into() != oracle.bits(width::<T>(), index)).into()
    }
}

impl<T: Pod + Into<f64>> Checked<T> for Uniform
where
    Self: Distribution<T>,
{
    fn error(value: T, oracle: &Oracle, index: u128) -> f64 {
        relative_error(value.into(), oracle.uniform(width::<T>(), index))
    }
}

impl<T: Pod + Into<f64>> Checked<T> for Normal
where
    Self: Distribution<T>,
{
    const LIMIT: f64 = NORMAL_ULPS * if width::<T>() == 32 { f32::EPSILON as f64 } else { f64::EPSILON };

    fn error(value: T, oracle: &Oracle, index: u128) -> f64 {
        relative_error(value.into(), oracle.normal(width::<T>(), index))
    }
}

const fn width<T>() -> u32 {
    8 * size_of::<T>() as u32
}

fn relative_error(found: f64, truth: f64) -> f64 {
    if found == truth { 0.0 } else { ((found - truth) / truth).abs() }
}

pub struct Trial<'a> {
    pub device: &'a Device,
    pub generator: Generator,
    pub bytes: usize,
    /// The index of the first value.
    pub first: u64,
}

impl Trial<'_> {
    pub fn run<T: Pod, D: Checked<T>>(&self, distribution: D) -> Result<Outcome> {
        let Self { device, generator, bytes, first } = *self;
        let oracle = Oracle { generator, key: [1, 2, 3, 4], counter: [0; 4] };
        let stream = Stream::new(
            generator,
            &oracle.key[..generator.key_words()],
            &oracle.counter[..generator.words()],
        )?;
        let mut buffer = RandomBuffer::<T>::new(device, bytes / size_of::<T>())?;
        // Another stream, so that the check sees only what the timed fills wrote.
        let other = Stream::seeded(generator, 0)?;
        loop {
            buffer.fill(&other, distribution, first)?;
            device.synchronize()?;
            if buffer.is_tuned() {
                break;
            }
        }
        let seconds = median_seconds(device, || Ok(buffer.fill(&stream, distribution, first)?))?;

        // An odd step meets every place in a block.
        let indices: Vec<usize> = (0..buffer.len()).rev().step_by((buffer.len() / SAMPLE) | 1).collect();
        let found = buffer.values_at(&indices)?.into_iter().zip(indices);
        let errors = found.map(|(value, index)| D::error(value, &oracle, u128::from(first) + index as u128));
        let source = if generator == Generator::PHILOX4X32 { String::new() } else { format!("{generator}/") };
        Ok(Outcome {
            name: format!("random/fill/{source}{}", name_of(D::CONVERSION)),
            values: buffer.len(),
            rate: bytes as f64 / seconds * 1e-9,
            parameters: buffer.parameters(),
            // A magnitude that is NaN sorts last, and fails.
            error: errors.max_by(f64::total_cmp).unwrap_or(f64::NAN),
            limit: D::LIMIT,
        })
    }
}
