//! Set points of temperature that change with time.

use kernels_gpu::molecules::dynamics::thermostats::annealing::{Schedules, temperature_at};

use crate::device::Buffer;
use crate::{Device, Result};

/// The schedule of one temperature group.
#[derive(Clone)]
pub struct Annealing {
    /// At least one. Each is a time and a temperature, and they are in order of time.
    pub points: Vec<[f64; 2]>,
    /// Whether it starts again after the last point. Otherwise that holds for ever.
    pub is_periodic: bool,
}

impl Annealing {
    /// The temperature to hold at a time.
    pub fn at(&self, time: f64) -> f64 {
        temperature_at(time, self.points.len() as u32, self.is_periodic, |point| self.points[point as usize])
    }
}

/// The schedules of all groups, on the device.
pub struct ScheduleBuffers {
    groups: Buffer<[u32; 4]>,
    points: Buffer<f64>,
}

impl ScheduleBuffers {
    pub fn new(device: &Device, schedules: &[Option<Annealing>]) -> Result<Self> {
        let mut groups = Vec::new();
        let mut points: Vec<[f64; 2]> = Vec::new();
        for schedule in schedules {
            let Some(schedule) = schedule else {
                groups.push([0; 4]);
                continue;
            };
            groups.push([points.len() as u32, schedule.points.len() as u32, schedule.is_periodic.into(), 0]);
            points.extend(&schedule.points);
        }
        if points.is_empty() {
            groups.clear();
        }
        Ok(Self { groups: device.upload(&groups)?, points: device.upload(points.as_flattened())? })
    }

    /// For a kernel.
    pub fn spans(&self) -> Schedules {
        Schedules { groups: self.groups.span(), points: self.points.span() }
    }
}
