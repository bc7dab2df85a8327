//! The tour's random numbers: both families, and each kind of value.

use anyhow::Result;

use super::{Sizes, Stop};
use crate::Device;
use crate::cli::random::trial::{Outcome, Trial};
use crate::random::{Bits, Generator, Normal, Uniform};

pub fn visit(device: &Device, sizes: Sizes) -> Result<Vec<Stop>> {
    let bytes = sizes.pick([256 << 20, 4 << 20, 16 << 10]);
    let philox = Trial { device, generator: Generator::PHILOX4X32, bytes, first: 0 };
    let threefry = Trial { generator: Generator::THREEFRY4X32, ..philox };
    let outcomes =
        [philox.run::<f32, _>(Uniform)?, philox.run::<f64, _>(Normal)?, threefry.run::<u32, _>(Bits)?];
    let stop = |outcome: Outcome| Stop {
        passed: outcome.passed(),
        name: outcome.name,
        n: outcome.values,
        error: outcome.error,
        limit: outcome.limit,
        value: outcome.rate,
        unit: "GB/s",
        parameters: outcome.parameters,
    };
    Ok(outcomes.map(stop).into())
}
