//! The host's side of the numbers that belong to no atom.

use kernels_gpu::molecules::global_state::{GlobalState, StepContext};

use crate::device::Buffer;
use crate::molecules::system::MolecularSystem;
use crate::{Device, Result};

pub struct Globals {
    words: Buffer<f64>,
    /// The seed of all noise.
    pub seed: u64,
}

impl Globals {
    pub fn new(device: &Device, system: &MolecularSystem) -> Result<Self> {
        let state = GlobalState {
            alarms: Default::default(),
            searched_at: system.first_step,
            box_vectors: system.box_vectors,
            coupling_energy: 0.0,
            clock: system.clock,
            lambda: 0.0,
        };
        Ok(Self { words: device.upload(bytemuck::cast_slice(&[state]))?, seed: 0 })
    }

    /// Waits for the device.
    pub fn read(&self) -> Result<GlobalState> {
        Ok(bytemuck::cast_slice(&self.words.read(self.words.len())?)[0])
    }

    /// Counts the ages of steps from `step`, with no alarms, and with the other numbers of `state`.
    pub fn restart(&mut self, step: i64, state: GlobalState) -> Result<()> {
        self.write(GlobalState { alarms: Default::default(), searched_at: step, ..state })
    }

    pub fn write(&mut self, state: GlobalState) -> Result<()> {
        self.words.write(0, bytemuck::cast_slice(&[state]))
    }

    /// For the kernels of the step of that age.
    pub fn context(&self, age: u32) -> StepContext {
        StepContext { words: self.words.span(), seed: self.seed, age, padding: 0 }
    }
}
