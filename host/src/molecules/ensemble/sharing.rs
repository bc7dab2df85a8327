//! Runs side by side, as many at once as the device's memory holds.

use std::panic::resume_unwind;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::{Device, Result};

/// What a run is allowed for each atom, for each node of a mesh, and for its recorded launches.
const BYTES_AN_ATOM: u64 = 4096;
const BYTES_A_NODE: u64 = 48;
const BYTES_A_RUN: u64 = 16 << 20;

/// A card has so many queues, and more runs at once would only take memory.
const MOST_AT_ONCE: usize = 32;

fn bytes_for(input: &RunInput) -> u64 {
    let nodes = input
        .parameters
        .nonbonded
        .fourier_grid
        .iter()
        .fold(BYTES_A_NODE, |bytes, &count| bytes.saturating_mul(count.max(0) as u64));
    nodes.saturating_add(BYTES_A_RUN + BYTES_AN_ATOM * input.positions.len() as u64)
}

fn room_on(device: &Device) -> Result<u64> {
    Ok(device.bytes_free()?.into_iter().chain(device.info().memory).min().unwrap_or(u64::MAX))
}

/// Fails unless the runs of all these inputs fit on the device at once.
pub fn fit_together<'a>(device: &Device, inputs: impl ExactSizeIterator<Item = &'a RunInput>) -> Result<()> {
    let count = inputs.len();
    let wanted = inputs.map(bytes_for).fold(0, u64::saturating_add);
    let room = room_on(device)?;
    require!(
        count <= 1 || wanted <= room,
        "{count} replicas need about {} MiB at once, and {} has {} MiB free: share them among more ranks and cards",
        wanted >> 20,
        device.info().name,
        room >> 20
    );
    Ok(())
}

/// Does `work` on each item in a thread of its own, and returns the results in their order.
pub fn side_by_side<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(items.into_iter().map(|item| scope.spawn(|| work(item))));
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

/// The bytes that each run under way has been allowed.
#[derive(Default)]
struct Running {
    shares: Mutex<Vec<u64>>,
    has_changed: Condvar,
}

/// One run's share. It is given back even by a thread that panics.
struct Share<'a>(&'a Running, u64);

impl Running {
    /// Waits until so many bytes fit into `room` beside the others. A run that is alone may always try.
    fn admit(&self, bytes: u64, room: u64) -> Share<'_> {
        let is_full = |shares: &mut Vec<u64>| {
            let wanted = shares.iter().fold(bytes, |sum, &share| sum.saturating_add(share));
            !shares.is_empty() && (shares.len() >= MOST_AT_ONCE || wanted > room)
        };
        let shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        self.has_changed.wait_while(shares, is_full).unwrap_or_else(PoisonError::into_inner).push(bytes);
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut shares = self.0.shares.lock().unwrap_or_else(PoisonError::into_inner);
        let place = shares.iter().position(|&share| share == self.1).expect("it was admitted");
        shares.remove(place);
        self.0.has_changed.notify_one();
    }
}

/// Does `work` for each input and its job, with a stream of its own, in their order as there is room. Returns the results.
pub fn take_turns<J: Send, T: Send>(
    device: &Device,
    jobs: Vec<(RunInput, J)>,
    work: impl Fn(&Device, RunInput, J) -> T + Sync,
) -> Result<Vec<T>> {
    let room = room_on(device)?;
    let running = Running::default();
    let is_alone = jobs.len() == 1;
    let admitted = jobs.into_iter().map(|job| (running.admit(bytes_for(&job.0), room), job));
    let results = side_by_side(admitted, |(_share, (input, job))| {
        let own = if is_alone { device.clone() } else { device.shared()? };
        Ok(work(&own, input, job))
    });
    results.into_iter().collect()
}
