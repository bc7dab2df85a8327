//! What takes the block steps: a GPU, the emulator or the CPU. Times are in the longest step.

use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::stars::hermite::Correction;
use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};
use kernels_gpu::stars::hermite::layout::Clock;
use kernels_gpu::stars::hermite::schedule::Rule;

use super::ahmad_cohen::Statistics;
use super::rows::{Move, Rows};
use super::shared::Part;
use super::sources::Sources;
use super::state::Planes;
use crate::Result;
use crate::formats::Sections;
use crate::stars::external::ExternalField;
use crate::stars::gravity;

/// What an engine is made from.
pub struct Setup {
    pub gravity: gravity::Settings,
    pub frame: Frame,
    pub rule: Rule,
    pub encounters: Encounters,
    pub field: ExternalField,
    pub planes: Planes,
    /// One for each body that there can ever be, or none in a run without groups.
    pub reaches: Vec<Reach>,
    pub clock: Clock,
    pub part: Part,
}

/// Each method that takes steps returns where the run then stands.
pub trait Engine: Send {
    /// Takes `steps` block steps, or those that end by `limit`. It stops after one that leaves sightings.
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock>;

    /// Starts on the forces of the next block step, while the host works out its corrections. It need not follow.
    fn anticipate(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes the next block step. `corrections` are for active bodies, ascending.
    fn step(&mut self, corrections: &[Correction]) -> Result<Clock>;

    /// The planes of position and velocity, were every body to step to `time`.
    fn side_step(&mut self, time: f64, corrections: &[Correction]) -> Result<Vec<f64>>;

    /// Before the first step, compares these bodies with all others. Each comes with the level of its step.
    /// The neighbour scheme makes its first lists instead, and compares every body with its neighbours.
    fn survey(&mut self, watched: &[[u32; 2]]) -> Result<Clock>;

    /// The bodies as they are.
    fn planes(&self) -> Result<Planes>;

    /// By body, and zeros after them.
    fn reaches(&self) -> &[Reach];

    /// In a run with groups: the bodies as they are. Changes count once `reload` has been called.
    fn rows(&mut self) -> Result<Rows<'_>>;

    /// The [`rows`](Self::rows), and what pulls on bodies that leave or enter them.
    fn rows_and_sources(&mut self) -> Result<(Rows<'_>, Sources<'_>)> {
        Ok((self.rows()?, Sources::All))
    }

    /// What the last step or survey has sighted, ascending. A second call gives nothing.
    fn take_sightings(&mut self) -> Result<Vec<[u32; 2]>>;

    /// Goes on with the rows as they are now. It is not for ranks that share the sources.
    ///
    /// Only the bodies that `moves` lead to have changed. Without those any may have, but each has kept its number.
    fn reload(&mut self, count: u32, sources: u32, clock: Clock, moves: Option<&[Move]>) -> Result<()>;

    /// What the neighbour scheme needs to go on bit for bit.
    fn saved_lists(&self) -> Result<Sections> {
        Ok(Sections::default())
    }

    /// `None` unless it takes the neighbour scheme.
    fn statistics(&self) -> Option<Statistics> {
        None
    }
}
