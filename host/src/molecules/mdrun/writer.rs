//! The thread that writes a run's files, in order, while the device goes on.

use std::sync::mpsc::Sender;

use super::files::{Due, Files};
use super::handover::Layout;
use super::names::Names;
use super::restart;
use crate::Result;
use crate::device::DeviceKind;
use crate::formats::Sections;
use crate::formats::cpt::Cpt;
use crate::molecules::dynamics::Observation;
use crate::molecules::run::pull_tables::Texts;
use crate::molecules::run::queue_length;
use crate::run::{Background, Identity};

/// The section with the constraints' deviation at the last frame, which counts in the sums until the next.
const DEVIATION: &str = "constraint-deviation";

pub enum Job {
    Frame(Box<Observation>, Due),
    /// It counts the frames that were sent before it.
    Checkpoint {
        step: i64,
        time: f64,
        present: Sections,
        /// What mote goes on from.
        own: Sections,
    },
    Text(String),
    PullRows(Texts),
    Averages,
    /// Is told when all jobs before it are done.
    Signal(Sender<()>),
}

pub struct Writer {
    pub files: Files,
    pub names: Names,
    pub layout: Layout,
    pub identity: Identity,
    pub device: DeviceKind,
    /// Counts the run's starts, from 1.
    pub part: i32,
    /// Whether its checkpoints wait for those of other replicas.
    pub waits: bool,
}

impl Writer {
    /// `saved` is what the run goes on from.
    pub fn start(mut self, saved: Option<&Sections>) -> Result<Background<Job>> {
        self.files.columns.deviation =
            saved.map_or(Ok(None), |saved| saved.optional_value(DEVIATION))?.unwrap_or(0.0);
        Ok(Background::new(queue_length(self.layout.atoms), move |mut jobs| {
            jobs.try_for_each(|job| self.work(job))?;
            self.files.sync()
        }))
    }

    fn work(&mut self, job: Job) -> Result<()> {
        let files = &mut self.files;
        match job {
            Job::Frame(observation, due) => files.add(*observation, due),
            Job::Text(text) => files.say(&text),
            Job::PullRows(texts) => files.add_pull_rows(texts),
            Job::Averages => files.say_averages(),
            Job::Signal(done) => {
                done.send(()).ok();
                Ok(())
            }
            Job::Checkpoint { step, time, present, mut own } => {
                files.say(&format!("Writing checkpoint, step {step}\n\n"))?;
                own.put(DEVIATION, &[files.columns.deviation]);
                let (outputs, history) = files.settle(step)?;
                let cpt = Cpt {
                    part: self.part,
                    time,
                    history: Some(history),
                    outputs,
                    ..self.layout.cpt_of(&present, step)?
                };
                restart::write(&self.names, self.waits, &cpt, &self.identity, self.device, &own)
            }
        }
    }
}
