//! A cluster as the sections of a checkpoint: the integrator's, and the ids. Its course goes with the progress.

use bytemuck::cast_slice;

use super::cluster::{Course, SavedCluster};
use super::sections::{sections_of, state_in};
use crate::Result;
use crate::run::checkpoint::Checkpoint;

const IDS: &str = "ids";

impl SavedCluster {
    pub fn sections(&self) -> Vec<(&str, &[u8])> {
        let mut sections = sections_of(&self.state);
        sections.push((IDS, cast_slice(&self.ids)));
        sections
    }

    pub fn read(checkpoint: &Checkpoint, course: Course) -> Result<Self> {
        // A checkpoint of version 1 has no course, and does not come here.
        let ids = checkpoint.arrays(|_| None)?.array(IDS)?;
        Ok(Self { course, ids, state: state_in(checkpoint)? })
    }
}
