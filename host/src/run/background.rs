//! A thread that does jobs in order, such as writing, while the device goes on with the run.

use std::panic::resume_unwind;
use std::sync::mpsc::{IntoIter, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use crate::Result;

/// It holds the queue and the thread until it is closed.
pub struct Background<Job>(Option<(SyncSender<Job>, JoinHandle<Result<()>>)>);

impl<Job: Send + 'static> Background<Job> {
    /// `work` takes the jobs as they come, of which so many may wait.
    pub fn new(queue_length: usize, work: impl FnOnce(IntoIter<Job>) -> Result<()> + Send + 'static) -> Self {
        let (sender, jobs) = sync_channel(queue_length);
        Self(Some((sender, thread::spawn(move || work(jobs.into_iter())))))
    }

    /// Waits only if the queue is full. An error is that of an earlier job.
    pub fn send(&mut self, job: Job) -> Result<()> {
        let (sender, _) = self.0.as_ref().expect("no job follows an error, or the end");
        sender.send(job).or_else(|_| self.close())
    }

    /// Fails if a job has failed.
    pub fn poll(&mut self) -> Result<()> {
        if self.0.as_ref().is_some_and(|(_, thread)| thread.is_finished()) { self.close() } else { Ok(()) }
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// Waits until all that was sent is done.
    pub fn close(&mut self) -> Result<()> {
        let Some((sender, thread)) = self.0.take() else { return Ok(()) };
        drop(sender);
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
