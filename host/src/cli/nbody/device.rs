//! Which device a run takes. A GPU is slow to open, so that starts while the input is read.

use std::panic::resume_unwind;
use std::path::Path;
use std::thread::{Scope, ScopedJoinHandle};

use crate::device::DeviceKind;
use crate::stars::hermite::Integrator;
use crate::stars::run::Start;
use crate::{Device, DeviceChoice, Result};

/// A row of eight numbers with all their digits is shorter than this.
const BYTES_A_BODY: u64 = 200;

pub struct Opening<'scope> {
    choice: DeviceChoice,
    gpu: Option<ScopedJoinHandle<'scope, Result<Device>>>,
}

impl<'scope> Opening<'scope> {
    /// Starts to open a GPU if one is asked for, or if the input's size says that it will be wanted.
    pub fn new(scope: &'scope Scope<'scope, '_>, choice: DeviceChoice, input: &Path) -> Self {
        let bodies = input.metadata().map_or(0, |file| file.len() / BYTES_A_BODY) as usize;
        let number = match choice {
            DeviceChoice::Gpu(number) => Some(number),
            DeviceChoice::Auto if !Integrator::suits_cpu(bodies) => Some(0),
            _ => None,
        };
        Self {
            choice,
            gpu: number.map(|number| scope.spawn(move || Device::open(DeviceChoice::Gpu(number)))),
        }
    }

    pub fn device_for(self, start: &Start, needs_gpu: bool) -> Result<Device> {
        let choice = match (self.choice, start.device()) {
            (DeviceChoice::Auto, Some(DeviceKind::Cpu)) => DeviceChoice::Cpu,
            (DeviceChoice::Auto, Some(DeviceKind::Emulator)) => DeviceChoice::Emulator,
            (DeviceChoice::Auto, None) if Integrator::suits_cpu(start.bodies()) && !needs_gpu => {
                DeviceChoice::Cpu
            }
            (choice, _) => choice,
        };
        let gpu = self.gpu.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        match (choice, gpu) {
            (DeviceChoice::Gpu(_), Some(opened)) | (DeviceChoice::Auto, Some(opened @ Ok(_))) => opened,
            _ => Device::open(choice),
        }
    }
}
