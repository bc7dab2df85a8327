//! `mote bench nonbonded`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Measured, Row};
use crate::Device;
use crate::cli::molecular_trial::{MolecularTrial, TOLERANCE};
use crate::cli::report::progress;
use crate::device::DeviceKind;
use crate::formats::tpr;
use crate::molecules::forces::nonbonded::{Nonbonded, Output, Settings, System, samples};
use crate::molecules::run_input::from_run_input;

/// On a GPU this system is also repeated, to show how time an atom holds up at ten million.
const REPEATED: (&str, [usize; 3], &str) = ("water96k-rf", [5, 5, 4], "water10m-rf");

enum Source {
    File(PathBuf),
    Water { sides: [usize; 3], ewald: bool },
    Argon { side: usize },
}

impl Source {
    fn load(&self) -> Result<(Settings, System)> {
        match *self {
            Self::File(ref path) => {
                from_run_input(&tpr::read(path)?).with_context(|| path.display().to_string())
            }
            Self::Water { sides, ewald } => Ok(as_in_a_file(samples::water(sides, ewald))),
            Self::Argon { side } => Ok(as_in_a_file(samples::argon(side))),
        }
    }
}

/// A `.tpr` file holds `f32`. With more digits the oracle would get another input than the kernels, and judge that.
fn as_in_a_file((settings, mut system): (Settings, System)) -> (Settings, System) {
    let numbers = system.positions.iter_mut().chain(&mut system.cell).flatten();
    numbers.for_each(|number| *number = f64::from(*number as f32));
    (settings, system)
}

/// Stand-ins with the sizes, densities and cutoffs of the usual inputs, as far as the device can take them.
fn built_in(device: &Device) -> Vec<(String, Source)> {
    let (waters, (argon, side)): (&[_], _) = match device.info().kind {
        DeviceKind::Gpu => {
            (&[("24k", [18, 18, 24]), ("96k", [30, 30, 36]), ("1m", [66, 72, 72])], ("1m", 64))
        }
        DeviceKind::Cpu => (&[("24k", [18, 18, 24])], ("32k", 20)),
        DeviceKind::Emulator => (&[("1k", [7, 7, 7])], ("256", 4)),
    };
    let both = |&(size, sides)| {
        [("rf", false), ("pme", true)]
            .map(|(method, ewald)| (format!("water{size}-{method}"), Source::Water { sides, ewald }))
    };
    waters.iter().flat_map(both).chain([(format!("lj{argon}"), Source::Argon { side })]).collect()
}

/// Smallest first.
pub fn in_folder(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        let file = entry.path().join("topol.tpr");
        if file.is_file() {
            found.push((file.metadata()?.len(), entry.file_name().to_string_lossy().into_owned(), file));
        }
    }
    ensure!(!found.is_empty(), "{} has no systems: each is a file NAME/topol.tpr", folder.display());
    found.sort();
    Ok(found.into_iter().map(|(_, name, file)| (name, file)).collect())
}

pub fn measure(folder: Option<&Path>, device: &Device) -> Result<Measured> {
    if folder.is_none() {
        log::warn!("timing built-in lattices; --systems DIR times GROMACS's inputs");
    }
    let sources = match folder {
        Some(folder) => {
            in_folder(folder)?.into_iter().map(|(name, file)| (name, Source::File(file))).collect()
        }
        None => built_in(device),
    };
    let mut measured = Measured::default();
    let bar = progress(sources.len());
    for (name, source) in bar.wrap_iter(sources.into_iter()) {
        bar.set_message(name.clone());
        let (settings, system) = source.load()?;
        Bench::new(&name, &system, &mut measured).run(device, settings, &system)?;
        let (small, copies, large) = REPEATED;
        let bytes_needed = 2048 * (system.positions.len() * copies.iter().product::<usize>()) as u64;
        if name == small && device.bytes_free()?.is_some_and(|free| free > bytes_needed) {
            bar.set_message(large);
            let system = samples::replicated(&system, copies);
            Bench::new(large, &system, &mut measured).run(device, settings, &system)?;
        }
    }
    Ok(measured)
}

/// The rows of one system.
struct Bench<'a> {
    name: &'a str,
    /// Positions are `f32`, so the error grows with the box, as it does in GROMACS.
    tolerance: f64,
    measured: &'a mut Measured,
}

impl<'a> Bench<'a> {
    fn new(name: &'a str, system: &System, measured: &'a mut Measured) -> Self {
        let longest = (0..3).map(|axis| system.cell[axis][axis]).fold(0.0, f64::max);
        Self { name, tolerance: TOLERANCE * (longest / 10.0).max(1.0), measured }
    }

    fn note(&mut self, stage: &str, value: f64, unit: &'static str) -> &mut Row {
        self.measured.rows.push_mut(Row::new(format!("nonbonded/{stage}/{}", self.name), value, unit))
    }

    /// Times a way to add forces, and checks them.
    fn forces(
        &mut self,
        stage: &str,
        trial: &mut MolecularTrial,
        plan: String,
        mut add: impl FnMut(&mut Nonbonded) -> crate::Result<()>,
    ) -> Result<()> {
        let time = trial.time(&mut add)?;
        add(&mut trial.nonbonded)?;
        let forces = trial.nonbonded.take_sums()?;
        let error = trial.error(&forces);
        let tolerance = self.tolerance;
        let row = self.note(stage, time, "us");
        row.error = Some(error);
        row.parameters = Some(plan);
        let name = row.name.clone();
        let passed = error <= tolerance;
        self.measured.failures.extend((!passed).then_some(name));
        Ok(())
    }

    fn tuned_forces(&mut self, stage: &str, trial: &mut MolecularTrial, output: Output) -> Result<()> {
        let plan = trial.tune(output)?;
        self.forces(stage, trial, plan, |nonbonded| nonbonded.add_forces(output))
    }

    fn run(mut self, device: &Device, mut settings: Settings, system: &System) -> Result<()> {
        let trial = &mut MolecularTrial::new(device, settings, system)?;
        let output = trial.nonbonded.output_for_forces();
        self.tuned_forces("force", trial, output)?;
        for (name, plan) in trial.nonbonded.baselines()? {
            self.forces(&format!("force-{name}"), trial, String::new(), |nonbonded| {
                nonbonded.add_forces_by(output, &plan)
            })?;
        }
        self.note("step", trial.time(Nonbonded::step)?, "us");
        self.tuned_forces("energy", trial, Output::Everything)?;

        let radius = |buffer: f64| Some(format!("to {:.3}", settings.cutoff + buffer));
        self.note("search", trial.time(Nonbonded::rebuild)?, "us").parameters =
            radius(settings.search_buffer);
        self.note("prune", trial.time(Nonbonded::prune)?, "us").parameters = radius(settings.prune_buffer);
        let atoms = system.positions.len();
        self.note("memory", device.bytes_in_use() as f64 / atoms as f64, "bytes/atom").parameters =
            Some(format!("{atoms} atoms"));

        settings.deterministic = true;
        trial.nonbonded = Nonbonded::new(device, settings, system)?;
        self.tuned_forces("force-deterministic", trial, output)
    }
}

/// The error of the forces on the benchmark's argon with `side` cells along each axis, as a part of what it allows.
pub fn argon_error(device: &Device, side: usize) -> Result<f64> {
    let (settings, system) = Source::Argon { side }.load()?;
    let mut trial = MolecularTrial::new(device, settings, &system)?;
    let forces = trial.nonbonded.forces()?;
    Ok(trial.error(&forces) / TOLERANCE)
}
