//! `mote energy`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::destination::check_destination;
use super::report::Report;
use crate::formats::tpr::RunInput;
use crate::formats::{is_stream, write_vectors};
use crate::molecules::forces::nonbonded::{Coulomb, Nonbonded};
use crate::molecules::forces::{Potentials, single_point};
use crate::molecules::run_input::{from_run_input, warn_of_sites};
use crate::molecules::system::MolecularSystem;
use crate::{Device, DeviceChoice};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run input file from `gmx grompp`, or a description in TOML.
    #[arg(value_name = "TOPOL.tpr")]
    file: PathBuf,

    /// Which terms to compute.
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
    let path = Path::new(text);
    let is_npy = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"));
    ensure!(is_npy || is_stream(path), "the name must end in .npy");
    Ok(text.into())
}

pub fn run(
    Arguments { file, terms, forces, deterministic }: &Arguments,
    device: DeviceChoice,
) -> Result<Report> {
    if let Some(output) = forces {
        check_destination(output, file)?;
    }
    let input = RunInput::open(file)?;
    let evaluate = if *terms == Terms::All { all_terms } else { short_range };
    let Found { device, energies, virial, forces: vectors, pair_counts } =
        evaluate(&input, device, *deterministic).with_context(|| file.display().to_string())?;
    if let Some(output) = forces {
        write_vectors(output, &vectors)?;
    }

    let name = &device.info().name;
    let count = vectors.len();
    let which = if *terms == Terms::All { "all" } else { "short-range" };
    let mut text = format!("{count} atoms on {name}; {which} terms in kJ/mol");
    for (term, energy) in &energies {
        text += &format!("\n{term:14}{energy:15.3}");
    }
    for (label, [x, y, z]) in ["virial", "", ""].into_iter().zip(virial) {
        text += &format!("\n{label:14}{x:15.3} {y:15.3} {z:15.3}");
    }
    if let Some(output) = forces {
        text += &format!("\nwrote {}", output.display());
    }
    let energies: Map<_, _> =
        energies.into_iter().map(|(term, energy)| (term.into(), energy.into())).collect();
    let mut json = json!({ "n": count, "energies": energies, "virial": virial, "device": name });
    if let Some(counts) = pair_counts {
        json["pair_counts"] = counts;
    }
    Ok(Report::new(text, json))
}

struct Found {
    device: Device,
    energies: Vec<(&'static str, f64)>,
    virial: [[f64; 3]; 3],
    forces: Vec<[f64; 3]>,
    pair_counts: Option<Value>,
}

fn all_terms(input: &RunInput, choice: DeviceChoice, deterministic: bool) -> Result<Found> {
    let system = MolecularSystem::of(input)?;
    let device = Device::open(choice)?;
    let (Potentials { energies, virial, .. }, forces) = single_point(&device, &system, deterministic)?;
    Ok(Found { device, energies, virial, forces, pair_counts: None })
}

fn short_range(input: &RunInput, choice: DeviceChoice, deterministic: bool) -> Result<Found> {
    let (mut settings, system) = from_run_input(input)?;
    settings.deterministic = deterministic;
    warn_of_sites(input);
    let device = Device::open(choice)?;
    let result = Nonbonded::new(&device, settings, &system)?.evaluate()?;
    let distant = system.exclusions.len() as u64 - result.excluded_pairs;
    if distant > 0 && matches!(settings.coulomb, Coulomb::Ewald { .. }) {
        log::warn!(
            "{distant} excluded pairs lie beyond the cutoff: as in GROMACS, they get no Ewald correction here. \
             --terms all gives them theirs"
        );
    }
    let pair_counts = Some(json!({
        "included_within_rcoulomb": result.pairs,
        "included_within_rvdw": result.lennard_jones_pairs,
        "excluded_within_rcoulomb": result.excluded_pairs,
        "excluded_total": system.exclusions.len(),
    }));
    let energies = vec![("LJ (SR)", result.lennard_jones), ("Coulomb (SR)", result.coulomb)];
    Ok(Found { device, energies, virial: result.virial, forces: result.forces, pair_counts })
}
