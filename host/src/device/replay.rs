//! Launches that are recorded once, and then replayed: on a GPU at next to no cost to the host.

use std::sync::atomic::Ordering::Relaxed;

use super::emulation::Recording;
use super::graph::Graph;
use super::{Device, DeviceKind};
use crate::Result;

/// Recorded launches, with their arguments as they were then.
pub struct Replay {
    work: Work,
    device: Device,
}

enum Work {
    Gpu(Graph),
    Emulator(Recording),
}

// SAFETY: a graph's handle is this value's alone, and the driver takes it from any thread. The emulator's launches
// hold only function pointers and `Pod` arguments.
unsafe impl Send for Replay {}

impl Replay {
    /// Records, and does not do, what `queue` launches. It must not read, write or allocate buffers.
    ///
    /// # Panics
    /// On the `cpu` device, whose loops are no launches.
    pub fn record(device: &Device, queue: impl FnMut() -> Result<()>) -> Result<Self> {
        Self::record_with_carveout(device, None, queue)
    }

    /// As [`record`](Self::record), where every launch asks for this percentage of a multiprocessor's shared memory.
    ///
    /// A multiprocessor must be idle to change that share. So a kernel that needs none otherwise keeps out those that do.
    pub(crate) fn record_with_carveout(
        device: &Device,
        carveout: Option<u32>,
        mut queue: impl FnMut() -> Result<()>,
    ) -> Result<Self> {
        let work = match device.info().kind {
            DeviceKind::Gpu => Work::Gpu(Graph::capture(device, carveout, &mut queue)?),
            DeviceKind::Emulator => Work::Emulator(Recording::of(&mut queue)?),
            DeviceKind::Cpu => panic!("the cpu device cannot record"),
        };
        Ok(Self { work, device: device.clone() })
    }

    /// Queues the work.
    ///
    /// # Safety
    /// It must be as sound to make each of the launches now as it was when they were recorded.
    pub unsafe fn launch(&self) -> Result<()> {
        self.device.0.replays.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe {
            match &self.work {
                Work::Gpu(graph) => graph.launch()?,
                Work::Emulator(recording) => recording.replay(),
            }
        }
        Ok(())
    }
}
