//! A steered run in a file, which has the layout of a checkpoint.

use std::path::Path;

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};

use super::cluster::{Cluster, Course, SavedCluster};
use super::events::EventLog;
use super::physics::Physics;
use super::steering::SteeredRun;
use crate::device::DeviceKind;
use crate::error::require;
use crate::formats::OutputFile;
use crate::parallel::Ranks;
use crate::run::checkpoint::{self, Checkpoint};
use crate::run::{Identity, StoredKind, warn_of_another_device};
use crate::stars::external::ExternalField;
use crate::stars::gravity::{self, Order, Precision};
use crate::stars::hermite::{NeighbourScheme, Regularisation, Settings};
use crate::{Device, Error, Result};

const GALAXY: &str = "galaxy";

/// Names here are part of the file's format.
#[derive(Serialize, Deserialize)]
struct Progress {
    #[serde(with = "StoredKind")]
    device: DeviceKind,
    settings: StoredSettings,
    course: Course,
    log: EventLog,
}

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    order: String,
    precision: String,
    softening: f64,
    g: f64,
    deterministic: bool,
    eta: f64,
    fixed_step: Option<f64>,
    regularisation: bool,
    slow_down: bool,
    /// Older files lack these two.
    neighbour_scheme: Option<String>,
    tree_error: Option<f64>,
}

impl StoredSettings {
    fn of(settings: Settings) -> Self {
        let gravity::Settings { order, precision, softening, g, deterministic } = settings.gravity;
        Self {
            order: order.to_string(),
            precision: precision.to_string(),
            softening,
            g,
            deterministic,
            eta: settings.eta,
            fixed_step: settings.fixed_step,
            regularisation: settings.regularisation != Regularisation::Off,
            slow_down: settings.regularisation == Regularisation::WithSlowDown,
            neighbour_scheme: Some(settings.neighbour_scheme.to_string()),
            tree_error: Some(settings.tree_error),
        }
    }

    fn settings(&self) -> Option<Settings> {
        let &Self { softening, g, deterministic, eta, fixed_step, .. } = self;
        let order = Order::ALL.into_iter().find(|order| order.to_string() == self.order)?;
        let precision =
            Precision::ALL.into_iter().find(|precision| precision.to_string() == self.precision)?;
        let regularisation = match (self.regularisation, self.slow_down) {
            (false, _) => Regularisation::Off,
            (true, false) => Regularisation::WithoutSlowDown,
            (true, true) => Regularisation::WithSlowDown,
        };
        let gravity = gravity::Settings { order, precision, softening, g, deterministic };
        let defaults = Settings::new(gravity);
        let neighbour_scheme = match &self.neighbour_scheme {
            Some(name) => NeighbourScheme::ALL.into_iter().find(|choice| choice.to_string() == *name)?,
            None => defaults.neighbour_scheme,
        };
        let tree_error = self.tree_error.unwrap_or(defaults.tree_error);
        Some(Settings { gravity, eta, fixed_step, regularisation, neighbour_scheme, tree_error })
    }
}

fn identity() -> Identity {
    Identity::new("NBody.save", &[])
}

impl SteeredRun {
    /// Writes all that is needed to go on bit for bit. The file appears whole or not at all.
    pub fn save(&mut self, path: &Path) -> Result<()> {
        self.log.confirm(self.cluster.take_events());
        let saved = self.cluster.saved()?;
        let physics = self.cluster.physics();
        let progress = Progress {
            device: self.cluster.device().info().kind,
            settings: StoredSettings::of(physics.settings),
            course: saved.course,
            log: self.log.clone(),
        };
        let mut sections = saved.sections();
        sections.push((GALAXY, cast_slice(&physics.field.components)));
        checkpoint::write(OutputFile::open(path)?, &identity(), &progress, &sections)
    }
}

/// What [`SteeredRun::save`] has written, before a device is chosen for it.
pub struct SavedRun {
    device: DeviceKind,
    physics: Physics,
    cluster: SavedCluster,
    log: EventLog,
}

impl SavedRun {
    /// Refuses any other file, and one that is damaged.
    pub fn read(path: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::read(path, &identity()).map_err(without_advice)?;
        let Progress { device, settings, course, log } = checkpoint.progress().map_err(without_advice)?;
        let settings =
            settings.settings().ok_or_else(|| Error::Invalid("the saved run has unknown settings".into()))?;
        let field = ExternalField { components: checkpoint.arrays(|_| None)?.array(GALAXY)? };
        require!(field.is_valid(), "the saved run has an unknown potential");
        let cluster = SavedCluster::read(&checkpoint, course)?;
        Ok(Self { device, physics: Physics { settings, field }, cluster, log })
    }

    /// Whether it has run on the CPU.
    pub fn was_on_cpu(&self) -> bool {
        self.device == DeviceKind::Cpu
    }

    /// Goes on from where it was saved.
    pub fn resume(self, device: &Device) -> Result<SteeredRun> {
        warn_of_another_device(self.device, device.info().kind);
        Ok(SteeredRun::of(Cluster::resume(device, &Ranks::default(), &self.physics, self.cluster)?, self.log))
    }
}

/// The advice that ends a checkpoint's fault is for the command line.
fn without_advice(mut error: Error) -> Error {
    if let Error::File { reason, .. } = &mut error
        && let Some((fault, _)) = reason.rsplit_once(": ")
    {
        *reason = format!("{fault}: give a file that `save` has written");
    }
    error
}
