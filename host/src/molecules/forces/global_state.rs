//! The host's side of the numbers that belong to no atom.

use bytemuck::Zeroable;
use kernels_gpu::molecules::alchemy::lambdas::LambdaPath;
use kernels_gpu::molecules::global_state::{GlobalState, StepContext};

use super::alchemy::PathBuffers;
use crate::device::{Buffer, Span};
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::alchemy::Lambdas;
use crate::{Device, Result};

pub struct Globals {
    words: Buffer<f64>,
    /// The seed of all noise.
    pub seed: u64,
    /// The lambda states of a free-energy run.
    pub path: Option<PathBuffers>,
    /// The state's, which no kernel changes.
    lambda: f64,
    /// The step of age zero.
    pub searched_at: i64,
}

impl Globals {
    pub fn new(device: &Device, system: &MolecularSystem) -> Result<Self> {
        let state = GlobalState {
            alarms: Default::default(),
            searched_at: system.first_step,
            box_vectors: system.box_vectors,
            coupling_energy: 0.0,
            clock: system.clock,
            lambda: system.alchemy.as_ref().map_or(0.0, |alchemy| alchemy.path.start),
        };
        let path = system.alchemy.as_ref().map(|alchemy| PathBuffers::new(device, alchemy)).transpose()?;
        Ok(Self {
            words: device.upload(bytemuck::cast_slice(&[state]))?,
            seed: 0,
            path,
            lambda: state.lambda,
            searched_at: state.searched_at,
        })
    }

    /// Waits for the device.
    pub fn read(&self) -> Result<GlobalState> {
        Ok(bytemuck::cast_slice(&self.words.read(self.words.len())?)[0])
    }

    /// The state, for a read that waits less.
    pub fn span(&self) -> Span<f64> {
        self.words.span()
    }

    /// Counts the ages of steps from `step`, with no alarms, and with the other numbers of `state`.
    pub fn restart(&mut self, step: i64, state: GlobalState) -> Result<()> {
        self.write(GlobalState { alarms: Default::default(), searched_at: step, ..state })
    }

    pub fn write(&mut self, state: GlobalState) -> Result<()> {
        self.lambda = state.lambda;
        self.searched_at = state.searched_at;
        self.words.write(0, bytemuck::cast_slice(&[state]))
    }

    /// For kernels. Unless this is a free-energy run, it has no corners.
    pub fn path_spans(&self) -> LambdaPath {
        self.path.as_ref().map_or(LambdaPath::zeroed(), PathBuffers::spans)
    }

    /// The coupling parameters of a free-energy run, unless the steps change them.
    pub fn steady_lambdas(&self) -> Option<Lambdas> {
        let path = &self.path.as_ref()?.path;
        (path.rate == 0.0).then(|| path.at(self.lambda))
    }

    /// For the kernels of the step of that age.
    pub fn context(&self, age: u32) -> StepContext {
        StepContext { words: self.words.span(), seed: self.seed, age, padding: 0 }
    }
}
