//! `mote init lj-fluid` and `mote init water`.

use std::fs;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::cli::destination::check_writable;
use crate::cli::report::Report;
use crate::cli::usage::wrong_usage;
use crate::formats::{Electrostatics, Frame, gro, is_description, single, write_whole};
use crate::molecules::forces::nonbonded::samples::ARGON_DENSITY;
use crate::molecules::init::{Liquid, Substance};

/// With room for the lattice to come out larger, within the limit of a run.
const MOST_ATOMS: usize = 16_000_000;

const WAY_OUT: &str = "choose another name, or add --force";

#[derive(clap::Args)]
pub struct LjFluid {
    /// Atoms to a cube of side sigma, from 0.001 to 1.2.
    #[arg(long, default_value_t = ARGON_DENSITY, value_parser = |text: &str| within(text, 0.001..=1.2))]
    density: f64,

    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Water {
    /// The treatment of Coulomb forces.
    #[arg(long, value_enum, default_value = "pme")]
    electrostatics: Method,

    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    Pme,
    ReactionField,
}

#[derive(clap::Args)]
struct Common {
    /// About so many atoms: the nearest number that fills a lattice.
    #[arg(short = 'n', long, alias = "n", value_name = "N", default_value = "4000")]
    atoms: usize,

    /// In kelvin [default: 120 for lj-fluid, 300 for water]
    #[arg(long, value_name = "T", value_parser = |text: &str| within(text, 0.001..=1e4))]
    temperature: Option<f64>,

    /// Of the velocities, and of the run's thermostat.
    #[arg(long, default_value = "0")]
    seed: u32,

    /// Where to describe the run. The atoms go to OUT.gro, beside it.
    #[arg(short, long, value_name = "OUT.toml")]
    output: PathBuf,

    /// Replace OUT.toml and OUT.gro if they are there.
    #[arg(long)]
    force: bool,
}

fn within(text: &str, range: RangeInclusive<f64>) -> Result<f64> {
    let number = text.parse()?;
    ensure!(range.contains(&number), "give a number from {} to {}", range.start(), range.end());
    Ok(number)
}

fn holds_data(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)
}

impl LjFluid {
    pub fn run(&self) -> Result<Report> {
        let substance = Substance::Argon { density: self.density };
        self.common.write(
            "lj-fluid",
            Liquid::FEWEST_ARGON,
            Liquid { substance, ..Liquid::argon(self.common.atoms) },
        )
    }
}

impl Water {
    pub fn run(&self) -> Result<Report> {
        let electrostatics = match self.electrostatics {
            Method::Pme => Electrostatics::Pme,
            Method::ReactionField => Electrostatics::ReactionField,
        };
        self.common.write("water", Liquid::FEWEST_WATER, Liquid::water(self.common.atoms, electrostatics))
    }
}

impl Common {
    fn write(&self, model: &str, fewest: usize, usual: Liquid) -> Result<Report> {
        let &Self { atoms, temperature, seed, ref output, force } = self;
        if !(fewest..=MOST_ATOMS).contains(&atoms) {
            return Err(wrong_usage(format!(
                "-n counts atoms, and {model} takes from {fewest} to {MOST_ATOMS}"
            ))
            .into());
        }
        if !is_description(output) {
            return Err(wrong_usage("the output's name must end in .toml").into());
        }
        check_writable(output)?;
        let coordinates = output.with_extension("gro");
        let name = coordinates
            .file_name()
            .and_then(|name| name.to_str())
            .context("the output's name must be UTF-8")?;
        check_writable(&coordinates)?;
        // The user has not named this file, and may not expect to lose it.
        ensure!(force || !holds_data(&coordinates), "{} exists: {WAY_OUT}", coordinates.display());

        let liquid = Liquid { temperature: temperature.unwrap_or(usual.temperature), seed, ..usual };
        let input = liquid.run_input()?;
        let box_vectors = input.box_vectors;
        let count = input.positions.len();
        let description = liquid.description(name, box_vectors);
        // A description is made to be edited.
        let is_edited =
            holds_data(output) && !fs::read(output).is_ok_and(|old| old == description.as_bytes());
        ensure!(force || !is_edited, "{} exists, with other contents: {WAY_OUT}", output.display());

        let positions = &single(&input.positions);
        let velocities = &single(&input.velocities.unwrap_or_default());
        gro::write(
            &coordinates,
            &input.topology,
            &Frame { box_vectors, positions, velocities, ..Frame::default() },
        )?;
        write_whole(output, |file| file.write_all(description.as_bytes()))?;

        let lengths @ [x, y, z] = [0, 1, 2].map(|axis| box_vectors[axis][axis]);
        let text = format!(
            "{}: {count} atoms at {} K, in a box of {x:.3} x {y:.3} x {z:.3} nm\nwrote {} and {}",
            input.topology.name,
            liquid.temperature,
            output.display(),
            coordinates.display()
        );
        let json = json!({
            "model": model,
            "n": count,
            "seed": seed,
            "temperature": liquid.temperature,
            "box": lengths,
            "output": output.to_string_lossy(),
            "coordinates": coordinates.to_string_lossy(),
        });
        Ok(Report::new(text, json))
    }
}
