//! Where a run starts, worked out on the host alone so that the device can be opening meanwhile.

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::cluster::{Course, SavedCluster};
use super::merge::merge_binaries;
use super::options::Options;
use super::records::Records;
use super::sections::state_in;
use super::stars::Stars;
use super::structure::Structure;
use super::virial::Virial;
use crate::device::DeviceKind;
use crate::run::checkpoint::Checkpoint;
use crate::run::{Folder, Identity, StoredKind};
use crate::{Error, Particles, Result};

/// How far a run has come, as its checkpoint holds it. Names here are part of the file's format.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    #[serde(with = "StoredKind")]
    pub device: DeviceKind,
    /// Older checkpoints lack it.
    pub ranks: Option<u32>,
    pub time: f64,
    /// At the start, after merging.
    pub bodies: usize,
    pub records: Records,
    /// Older checkpoints lack it, and so does one that has no arrays.
    pub course: Option<Course>,
}

pub(super) enum Origin {
    Input {
        stars: Stars,
        merged_rows: Option<Vec<usize>>,
        /// The records of a run that was killed before it had saved any step.
        planned: Option<Records>,
    },
    Checkpoint {
        progress: Progress,
        saved: Box<SavedCluster>,
    },
}

pub struct Start {
    pub(super) identity: Identity,
    pub(super) origin: Box<Origin>,
    /// Whether stars can collide or be removed.
    pub(super) may_lose_stars: bool,
}

impl Start {
    /// `radii` is empty if the input has none.
    pub fn new(particles: Particles, radii: Vec<f64>, options: &Options, folder: &Folder) -> Result<Self> {
        options.check()?;
        let identity = options.identity(&particles, &radii);
        let may_lose_stars = options.removes_escapers || options.radius.is_some() || !radii.is_empty();
        let input = Stars::new(particles, radii);
        let origin = match folder.checkpoint(&identity)? {
            Some(checkpoint) if !checkpoint.is_at_start() => {
                let progress: Progress = checkpoint.progress()?;
                let saved = match progress.course {
                    Some(course) => SavedCluster::read(&checkpoint, course)?,
                    None => without_course(&checkpoint, &progress, prepared(input, options).0, options)?,
                };
                Origin::Checkpoint { progress, saved: Box::new(saved) }
            }
            checkpoint => {
                let progress = checkpoint.map(|checkpoint| checkpoint.progress::<Progress>()).transpose()?;
                let (stars, merged_rows) = prepared(input, options);
                Origin::Input { stars, merged_rows, planned: progress.map(|progress| progress.records) }
            }
        };
        Ok(Self { identity, origin: Box::new(origin), may_lose_stars })
    }

    /// How many bodies the integration began with.
    pub fn bodies(&self) -> usize {
        match &*self.origin {
            Origin::Input { stars, .. } => stars.ids.len(),
            Origin::Checkpoint { progress, .. } => progress.bodies,
        }
    }

    /// The kind of device that the run has been on so far.
    pub fn device(&self) -> Option<DeviceKind> {
        match &*self.origin {
            Origin::Input { .. } => None,
            Origin::Checkpoint { progress, .. } => Some(progress.device),
        }
    }
}

/// The stars that are integrated, and if pairs are merged, the row that each of the input's has become.
fn prepared(mut stars: Stars, options: &Options) -> (Stars, Option<Vec<usize>>) {
    if let Some(radius) = options.radius {
        stars.radii = vec![radius; stars.ids.len()];
    }
    let g = options.physics.gravity().g;
    let merged_rows = options.merge_radius.map(|radius| merge_binaries(&mut stars, radius, g));
    stars.shift(options.position, options.velocity);
    (stars, merged_rows)
}

/// A run from before ids and galaxies. What its account lacks is measured on its input.
fn without_course(
    checkpoint: &Checkpoint,
    progress: &Progress,
    stars: Stars,
    options: &Options,
) -> Result<SavedCluster> {
    let start = progress.records.starting_energy;
    let start = start.ok_or_else(|| Error::Invalid("the saved run has no starting energy".into()))?;
    let virial = Virial { kinetic: start.internal_kinetic, potential: start.potential };
    let structure = Structure::of(&stars.particles, &options.physics);
    let account = Account::new(start, virial, &stars.particles, &structure, &options.physics);
    let course = Course::new(account, stars.ids.len(), progress.time);
    Ok(SavedCluster { course, ids: stars.ids, state: state_in(checkpoint)? })
}
