//! Under a watchdog, the forces of a long block step are summed for a strip of its active bodies at a time.

use bytemuck::{Zeroable, cast_slice};
use kernels_gpu::stars::gravity::Scheme;
use kernels_gpu::stars::hermite::layout::{Clock, Split, StepArgs};

use crate::Result;
use crate::device::{Buffer, Device};
use crate::stars::gravity::pair_cost;

pub struct Strips {
    /// The most active bodies in a launch.
    pub len: u32,
    /// Stands in for the run's clock, from which `force` reads only how many bodies are listed.
    clock: Buffer<u64>,
}

impl Strips {
    /// `None` if one launch may take all `count` bodies.
    pub fn new(
        device: &Device,
        scheme: &Scheme,
        rates: usize,
        count: u32,
        sources: u32,
    ) -> Result<Option<Self>> {
        let group = Split::group_len(rates);
        let len = device.sinks_a_launch(pair_cost(scheme), count, sources);
        if len.max(group) >= count {
            return Ok(None);
        }
        Ok(Some(Self {
            len: (len / group).max(1) * group,
            clock: device.upload(cast_slice(&[Clock::zeroed()]))?,
        }))
    }

    /// The arguments with which `force` takes only `len` of the active bodies, from `first` on.
    pub fn arguments(&mut self, step: StepArgs, first: u32, len: u32) -> Result<StepArgs> {
        self.clock.write(0, cast_slice(&[Clock { listed: len, ..Clock::zeroed() }]))?;
        Ok(StepArgs { clock: self.clock.span(), active: step.active.skip(first), ..step })
    }
}
