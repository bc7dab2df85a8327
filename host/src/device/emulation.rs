//! Launches in host memory, and their recording: the emulator's form of a CUDA graph.
//!
//! A recording freezes each launch's arguments as a graph does. So a value that should have been in device memory
//! goes stale here too, and a buffer that has been freed is noticed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use kernels_gpu::simt::{ThreadBody, emulate_block};

use super::{Shape, threads};
use crate::Result;

thread_local! {
    /// What this thread has queued since it began to record.
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

pub struct Launch {
    pub name: &'static str,
    pub shape: Shape,
    pub body: ThreadBody,
}

impl Launch {
    /// # Safety
    /// As for [`Device::launch`](super::Device::launch).
    unsafe fn run(&self) {
        let [columns, rows] = self.shape.blocks.map(|count| count as usize);
        threads::for_each_index(columns * rows, &|block| {
            let index = [(block % columns) as u32, (block / columns) as u32];
            // SAFETY: the caller's promise. This device's buffers are host memory.
            unsafe { emulate_block(self.name, self.shape, index, Arc::clone(&self.body)) }
        });
    }

    /// Runs it, unless this thread is recording. `arguments` are the bytes of those that it was made with.
    ///
    /// # Safety
    /// As for [`Device::launch`](super::Device::launch).
    pub unsafe fn queue(self, arguments: &[u8], allocations: &Allocations) {
        if !is_recording() {
            // SAFETY: the caller's promise.
            return unsafe { self.run() };
        }
        let words = arguments.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
        let buffers = words.filter_map(|word| allocations.containing(word)).collect();
        RECORDING.with_borrow_mut(|recording| recording.get_or_insert_default().0.push((self, buffers)));
    }
}

// SAFETY: a body holds a function pointer and `Pod` arguments, which belong to no thread.
unsafe impl Sync for Launch {}

/// The live buffers of a device by their addresses, each with its end and a token that goes when it is freed.
#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<u64, (u64, Arc<()>)>>);

impl Allocations {
    pub fn add(&self, address: u64, bytes: u64) {
        assert!(!is_recording(), "a buffer is allocated during a recording");
        if bytes > 0 {
            self.lock().insert(address, (address + bytes, Arc::default()));
        }
    }

    pub fn remove(&self, address: u64) {
        self.lock().remove(&address);
    }

    fn containing(&self, address: u64) -> Option<Weak<()>> {
        let live = self.lock();
        let (_, (end, token)) = live.range(..=address).next_back()?;
        (address < *end).then(|| Arc::downgrade(token))
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, (u64, Arc<()>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Launches, each with the buffers that its arguments point into.
#[derive(Default)]
pub struct Recording(Vec<(Launch, Vec<Weak<()>>)>);

impl Recording {
    pub fn of(queue: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        RECORDING.set(Some(Self::default()));
        let queued = queue();
        let recording = RECORDING.take().unwrap_or_default();
        queued.map(|()| recording)
    }

    /// # Safety
    /// As for [`Replay::launch`](super::Replay::launch).
    pub unsafe fn replay(&self) {
        for (launch, buffers) in &self.0 {
            let are_live = buffers.iter().all(|buffer| buffer.strong_count() > 0);
            assert!(are_live, "{} is replayed with a buffer that has been freed", launch.name);
            // SAFETY: the caller's promise.
            unsafe { launch.run() };
        }
    }
}

pub fn is_recording() -> bool {
    RECORDING.with_borrow(Option::is_some)
}
