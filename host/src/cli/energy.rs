//! `mote energy`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::destination::check_destination;
use super::report::Report;
use crate::formats::{read_run_input, write_vectors};
use crate::nonbonded::{Coulomb, Nonbonded, from_run_input};
use crate::{Device, DeviceChoice};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run input file from `gmx grompp`, or a description in TOML.
    #[arg(value_name = "TOPOL.tpr")]
    file: PathBuf,

    /// Which terms to compute. So far only short-range is supported.
    #[arg(long, default_value = "all")]
    terms: Terms,

    /// Write the forces, in kJ/mol/nm and in input order, as an array of three columns.
    #[arg(long, value_name = "OUT.npy", value_parser = npy_path)]
    forces: Option<PathBuf>,

    /// Give the same bits in every run.
    #[arg(long)]
    deterministic: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Terms {
    /// The whole force field.
    All,
    /// LJ (SR) and Coulomb (SR).
    ShortRange,
}

fn npy_path(text: &str) -> Result<PathBuf> {
    ensure!(
        Path::new(text).extension().is_some_and(|end| end.eq_ignore_ascii_case("npy")),
        "the name must end in .npy"
    );
    Ok(text.into())
}

pub fn run(
    Arguments { file, terms, forces, deterministic }: &Arguments,
    device: DeviceChoice,
) -> Result<Report> {
    if let Some(output) = forces {
        check_destination(output, file)?;
    }
    let input = read_run_input(file)?;
    let (mut settings, system) = from_run_input(&input).with_context(|| file.display().to_string())?;
    ensure!(
        *terms == Terms::ShortRange,
        "--terms all is not supported: mote has no bonded or long-range terms. Add --terms short-range"
    );
    settings.deterministic = *deterministic;

    let device = Device::open(device)?;
    let evaluated = Nonbonded::new(&device, settings, &system).and_then(|mut nonbonded| nonbonded.evaluate());
    let result = evaluated.with_context(|| file.display().to_string())?;
    let distant = system.exclusions.len() as u64 - result.excluded_pairs;
    if distant > 0 && matches!(settings.coulomb, Coulomb::Ewald { .. }) {
        log::warn!(
            "{distant} excluded pairs lie beyond the cutoff: as in GROMACS, they get no Ewald correction"
        );
    }
    if let Some(output) = forces {
        write_vectors(output, &result.forces)?;
    }

    let (name, count) = (&device.info().name, system.positions.len());
    let mut text = format!("{count} atoms on {name}; short-range terms in kJ/mol\n");
    text += &format!("LJ (SR)       {:15.3}\nCoulomb (SR)  {:15.3}", result.lennard_jones, result.coulomb);
    for (label, [x, y, z]) in ["virial", "", ""].into_iter().zip(result.virial) {
        text += &format!("\n{label:14}{x:15.3} {y:15.3} {z:15.3}");
    }
    if let Some(output) = forces {
        text += &format!("\nwrote {}", output.display());
    }
    let json = json!({
        "n": count,
        "energies": { "LJ (SR)": result.lennard_jones, "Coulomb (SR)": result.coulomb },
        "virial": result.virial,
        "pair_counts": {
            "included_within_rcoulomb": result.pairs,
            "included_within_rvdw": result.lennard_jones_pairs,
            "excluded_within_rcoulomb": result.excluded_pairs,
            "excluded_total": system.exclusions.len(),
        },
        "device": name,
    });
    Ok(Report::new(text, json))
}
