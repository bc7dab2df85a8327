//! CUDA graphs, by stream capture, with branches that run at once.

use std::cell::{Cell, RefCell};
use std::ptr;

use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUevent, CUevent_flags, CUgraphExec, CUstream, CUstreamCaptureMode};

use super::Device;
use super::status::{check, failed_to};
use crate::Result;

const ACTION: &str = "record a graph";

/// Makes a graph heed its kernels' priorities.
const USE_NODE_PRIORITY: u64 = 8;

/// The driver rounds this to the highest that the card has.
const URGENT: i32 = -100;

thread_local! {
    /// While this thread records, the stream that takes its work is the last. Other threads go on using the device.
    static STREAMS: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
    static CARVEOUT: Cell<Option<u32>> = const { Cell::new(None) };
}

pub fn recording_stream() -> Option<CUstream> {
    STREAMS.with_borrow(|streams| streams.last().map(Stream::as_inner))
}

/// What the launches of this thread's recording ask for.
pub fn carveout() -> Option<u32> {
    CARVEOUT.get()
}

fn open_stream(priority: Option<i32>) -> Result<CUstream> {
    let stream = Stream::new(StreamFlags::NON_BLOCKING, priority).map_err(failed_to(ACTION))?;
    Ok(STREAMS.with_borrow_mut(|streams| streams.push_mut(stream).as_inner()))
}

/// An executable graph.
pub struct Graph {
    graph: CUgraphExec,
    device: Device,
}

impl Graph {
    pub fn capture(
        device: &Device,
        carveout: Option<u32>,
        queue: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Self> {
        device.gpu().enter()?;
        let stream = open_stream(None)?;
        CARVEOUT.set(carveout.filter(|_| device.gpu().has_carveouts && device.info().runs_sm_90));
        let mut recorded = ptr::null_mut();
        let mut graph = ptr::null_mut();
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive.
        let queued =
            check(ACTION, unsafe { sys::cuStreamBeginCapture_v2(stream, mode) }).and_then(|()| queue());
        // SAFETY: the stream is still alive.
        let ended = check(ACTION, unsafe { sys::cuStreamEndCapture(stream, &mut recorded) });
        STREAMS.take();
        CARVEOUT.take();

        let flags = if device.gpu().has_graph_priorities { USE_NODE_PRIORITY } else { 0 };
        // SAFETY: the recording is whole.
        let instantiate =
            |()| check(ACTION, unsafe { sys::cuGraphInstantiateWithFlags(&mut graph, recorded, flags) });
        let made = queued.and(ended).and_then(instantiate);
        if !recorded.is_null() {
            // SAFETY: the executable graph does not need it.
            unsafe { sys::cuGraphDestroy(recorded) };
        }
        made.map(|()| Self { graph, device: device.clone() })
    }

    /// # Safety
    /// As for [`Replay::launch`](super::Replay::launch).
    pub unsafe fn launch(&self) -> Result<()> {
        let gpu = self.device.gpu();
        gpu.enter()?;
        // SAFETY: the caller's promise.
        check("replay a graph", unsafe { sys::cuGraphLaunch(self.graph, gpu.queue()) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.device.gpu().enter().is_ok() {
            // SAFETY: this is its only owner. The driver keeps what a launch in flight needs.
            unsafe { sys::cuGraphExecDestroy(self.graph) };
        }
    }
}

/// A point in the work, from which more can branch off. Only in a recording do the branches run at once.
pub struct Fork(Option<Event>);

impl Device {
    /// Marks the end of the work so far.
    pub(crate) fn fork(&self) -> Result<Fork> {
        // Beside other runs, branches only take the queues that those need.
        let forks = !self.info().is_shared;
        recording_stream().filter(|_| forks).map(Event::behind).transpose().map(Fork)
    }
}

impl Fork {
    /// Queues work that needs nothing since the fork, and does not race with it. All later work waits for both.
    ///
    /// Its blocks go first, so that a chain of small kernels can pass a large one.
    pub fn beside(&self, queue: impl FnOnce() -> Result<()>) -> Result<()> {
        let (Some(fork), Some(trunk)) = (&self.0, recording_stream()) else { return queue() };
        let branch = open_stream(Some(URGENT))?;
        fork.hold_up(branch)?;
        queue()?;
        // The branch must live until the recording ends.
        STREAMS.with_borrow_mut(|streams| streams.rotate_right(1));
        Event::behind(branch)?.hold_up(trunk)
    }
}

/// An event that, unlike `cust`'s, can be waited for more than once.
struct Event(CUevent);

impl Event {
    fn behind(stream: CUstream) -> Result<Self> {
        let mut event = ptr::null_mut();
        // SAFETY: it writes the handle.
        check(ACTION, unsafe {
            sys::cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32)
        })?;
        let recorded = Self(event);
        // SAFETY: both are alive.
        check(ACTION, unsafe { sys::cuEventRecord(recorded.0, stream) }).map(|()| recorded)
    }

    fn hold_up(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are alive.
        check(ACTION, unsafe { sys::cuStreamWaitEvent(stream, self.0, 0) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { sys::cuEventDestroy_v2(self.0) };
    }
}
