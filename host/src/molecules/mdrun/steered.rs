//! A run that a program steers, with the files of `mote mdrun`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::driver::Run;
use super::names::{Appending, Names, Options, USUAL_BACKUPS, with_suffix};
use crate::formats::tpr::RunInput;
use crate::molecules::dynamics::{Observation, Simulation, Wanted};
use crate::molecules::forces::term::ForceTerm;
use crate::run::LongRun;
use crate::{Device, Result};

/// It has no last step.
pub struct SteeredRun(Run);

impl SteeredRun {
    /// Its files are named as under `-deffnm`. `further_terms` are the program's own forces.
    pub fn new(
        device: &Device,
        input: RunInput,
        name: &Path,
        deterministic: bool,
        further_terms: Vec<Box<dyn ForceTerm>>,
    ) -> Result<Self> {
        Run::with_terms(device, input, options_of(name, deterministic), further_terms).map(Self)
    }

    /// For changes between its steps.
    pub fn simulation(&mut self) -> &mut Simulation {
        self.0.simulation()
    }

    /// As [`Simulation::advance`], with the outputs on the way.
    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        self.0.advance_to(until, patience)?;
        Ok(self.0.step() >= until || self.0.is_at_end())
    }

    /// As [`Simulation::observe`], with the step's outputs.
    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        self.0.take_step(wanted)
    }

    /// Writes a checkpoint, the configuration that the program saw `last`, and the end of the log.
    pub fn close(&mut self, last: Option<&Observation>) -> Result<()> {
        self.0.save()?;
        last.map_or(Ok(()), |last| self.0.write_configuration(last))?;
        self.0.conclude().map(drop)
    }
}

fn options_of(name: &Path, deterministic: bool) -> Options {
    let with = |extension| name.with_added_extension(extension);
    let names = Names {
        folder: PathBuf::new(),
        log: with("log"),
        edr: with("edr"),
        trr: with("trr"),
        xtc: with("xtc"),
        pull: ["_pullx", "_pullf"].map(|suffix| with_suffix(&with("xvg"), suffix)),
        dhdl: with("xvg"),
        configuration: with("gro"),
        checkpoint: with("cpt"),
    };
    Options {
        names,
        earlier_checkpoint: None,
        appending: Appending::WherePossible,
        steps: Some(-1),
        deterministic,
        writes_checkpoints: true,
        writes_configuration: true,
        resets_half_way: false,
        most_backups: Some(USUAL_BACKUPS),
        exchange_interval: None,
        plumed: None,
        command_line: "(a program steers this run)".into(),
    }
}
