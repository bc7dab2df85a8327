//! The thread that encodes and writes, in order, while the device goes on with the run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::files::{Journals, Records};
use super::pull_tables::Texts;
use super::timetable::Outputs;
use crate::Result;
use crate::device::DeviceKind;
use crate::formats::Sections;
use crate::molecules::dynamics::Observation;
use crate::run::{Background, Folder, Identity, StoredKind};

/// The queue has room for this many bytes of the largest frames, within the limits on its length.
const QUEUE_BYTES: usize = 64 << 20;
const QUEUE_LENGTHS: [usize; 2] = [2, 64];

/// A position, a velocity and a force.
const BYTES_AN_ATOM: usize = size_of::<[[f32; 3]; 3]>();

/// How many frames of so many atoms may wait to be written.
pub fn queue_length(atoms: usize) -> usize {
    (QUEUE_BYTES / (BYTES_AN_ATOM * atoms.max(1))).clamp(QUEUE_LENGTHS[0], QUEUE_LENGTHS[1])
}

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
        observation: Box<Observation>,
        outputs: Outputs,
        is_last: bool,
    },
    PullRows(Texts),
    /// It counts the frames that were sent before it.
    Checkpoint {
        step: i64,
        state: Sections,
    },
}

pub struct Writer {
    folder: Arc<Folder>,
    thread: Background<Job>,
}

impl Writer {
    pub fn new(
        folder: Arc<Folder>,
        identity: Identity,
        device: DeviceKind,
        atoms: usize,
        mut journals: Journals,
    ) -> Self {
        let watched = Arc::clone(&folder);
        let thread = Background::new(queue_length(atoms), move |mut jobs| {
            jobs.try_for_each(|job| match job {
                Job::Frame { observation, outputs, is_last } => journals.add(*observation, outputs, is_last),
                Job::PullRows(texts) => journals.add_pull_rows(texts),
                Job::Checkpoint { step, state } => folder.save(
                    &identity,
                    &Progress { device, step, records: journals.settle()? },
                    &state.entries(),
                ),
            })?;
            journals.settle().map(drop)
        });
        Self { folder: watched, thread }
    }

    /// Waits only if the queue is full. An error is that of an earlier job.
    pub fn send(&mut self, job: Job) -> Result<()> {
        self.thread.send(job)
    }

    /// Fails if a job has failed, or the folder is gone.
    pub fn poll(&mut self) -> Result<()> {
        self.folder.check()?;
        self.thread.poll()
    }

    /// Waits until all that was sent is on the disk.
    pub fn close(&mut self) -> Result<()> {
        self.thread.close()
    }
}
