//! The thread that encodes and writes, in order, while the device goes on with the run.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};

use super::files::{Journals, Records};
use super::timetable::Outputs;
use crate::Result;
use crate::device::DeviceKind;
use crate::formats::Sections;
use crate::molecules::dynamics::Observation;
use crate::run::{Folder, Identity, StoredKind};

/// The queue has room for this many bytes of the largest frames, within the limits on its length.
const QUEUE_BYTES: usize = 64 << 20;
const QUEUE_LENGTHS: [usize; 2] = [2, 64];

/// A position, a velocity and a force.
const BYTES_AN_ATOM: usize = size_of::<[[f32; 3]; 3]>();

/// How far a run has come, as its checkpoint holds it. Names here are part of the file's format.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    #[serde(with = "StoredKind")]
    pub device: DeviceKind,
    /// The next step to take. The outputs of all before it have been written.
    pub step: i64,
    pub records: Records,
}

pub enum Job {
    Frame {
        observation: Observation,
        outputs: Outputs,
        is_last: bool,
    },
    /// It counts the frames that were sent before it.
    Checkpoint {
        step: i64,
        state: Sections,
    },
}

pub struct Writer {
    folder: Arc<Folder>,
    /// It is `None` once the writer is closed.
    open: Option<(SyncSender<Job>, JoinHandle<Result<()>>)>,
}

impl Writer {
    pub fn new(
        folder: Arc<Folder>,
        identity: Identity,
        device: DeviceKind,
        atoms: usize,
        mut journals: Journals,
    ) -> Self {
        let length = (QUEUE_BYTES / (BYTES_AN_ATOM * atoms.max(1))).clamp(QUEUE_LENGTHS[0], QUEUE_LENGTHS[1]);
        let (sender, jobs) = sync_channel(length);
        let watched = Arc::clone(&folder);
        let thread = thread::spawn(move || {
            jobs.into_iter().try_for_each(|job| match job {
                Job::Frame { observation, outputs, is_last } => journals.add(observation, outputs, is_last),
                Job::Checkpoint { step, state } => folder.save(
                    &identity,
                    &Progress { device, step, records: journals.settle()? },
                    &state.entries(),
                ),
            })?;
            journals.settle().map(drop)
        });
        Self { folder: watched, open: Some((sender, thread)) }
    }

    /// Waits only if the queue is full. An error is that of an earlier job.
    pub fn send(&mut self, job: Job) -> Result<()> {
        let (sender, _) = self.open.as_ref().expect("no job follows an error, or the end");
        sender.send(job).or_else(|_| self.close())
    }

    /// Fails if a job has failed, or the folder is gone.
    pub fn poll(&mut self) -> Result<()> {
        self.folder.check()?;
        if self.open.as_ref().is_some_and(|(_, thread)| thread.is_finished()) { self.close() } else { Ok(()) }
    }

    /// Waits until all that was sent is on the disk.
    pub fn close(&mut self) -> Result<()> {
        let Some((sender, thread)) = self.open.take() else { return Ok(()) };
        drop(sender);
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
