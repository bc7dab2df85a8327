//! `mote init`.

mod liquid;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::destination::check_writable;
use super::gravity::constant;
use super::report::{Report, rounded};
use super::usage::{positive, wrong_usage};
use crate::formats::{OutputFile, write_particles};
use crate::stars::init::{King, Kroupa, Model, Units, draw_cluster, scale_to_equilibrium};
use crate::{Device, DeviceChoice, MAX_BODIES};

/// Up to this many bodies, the CPU has summed the potential before a GPU would be open.
const FEW_BODIES: u32 = 1 << 14;

#[derive(clap::Subcommand)]
pub enum Command {
    /// A Plummer sphere.
    Plummer(Cluster),
    /// A King model.
    King {
        /// The depth of the central potential, from 0.1 to 16.
        #[arg(long, alias = "W0", default_value = "6", allow_negative_numbers = true)]
        w0: f64,

        #[command(flatten)]
        cluster: Cluster,
    },
    /// A box of argon, and a run of it for `mote md`.
    LjFluid(liquid::LjFluid),
    /// A box of SPC/E water, and a run of it for `mote md`.
    Water(liquid::Water),
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Masses {
    Equal,
    Kroupa,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Cluster {
    /// The number of bodies.
    #[arg(short = 'n', long, alias = "n", value_name = "N", default_value = "1024")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..=MAX_BODIES as i64))]
    bodies: u32,

    /// A seed always gives the same cluster.
    #[arg(long, default_value = "0")]
    seed: u64,

    /// The mass function.
    #[arg(long, value_enum, default_value = "equal")]
    masses: Masses,

    /// For Kroupa's function, the lightest star in solar masses [default: 0.08]
    #[arg(long, value_name = "M", value_parser = positive)]
    lightest: Option<f64>,

    /// For Kroupa's function, the heaviest star in solar masses [default: 100]
    #[arg(long, value_name = "M", value_parser = positive)]
    heaviest: Option<f64>,

    /// The gravitational constant in the units that are wanted.
    #[arg(long = "G", value_name = "G", default_value = "1", value_parser = constant)]
    g: f64,

    /// The sum of the masses.
    #[arg(long, value_name = "M", default_value = "1", value_parser = size)]
    total_mass: f64,

    /// G M² / (2 |W|).
    #[arg(long, value_name = "R", default_value = "1", value_parser = size)]
    virial_radius: f64,

    /// Leave the sample's energies as they fall. Scaling them exactly takes a time that grows as N².
    #[arg(long)]
    unscaled: bool,

    /// Where to write rows of `m x y z vx vy vz`: OUT.npy, OUT.csv, or else a table.
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

/// Within this range, no number of the cluster overflows or underflows.
fn size(text: &str) -> Result<f64> {
    let size = text.parse()?;
    ensure!((1e-50..=1e50).contains(&size), "give a number between 1e-50 and 1e50");
    Ok(size)
}

impl Cluster {
    fn mass_function(&self) -> Result<Option<Kroupa>, clap::Error> {
        match (self.masses, self.lightest, self.heaviest) {
            (Masses::Equal, None, None) => Ok(None),
            (Masses::Equal, ..) => Err(wrong_usage("--lightest and --heaviest go with --masses kroupa")),
            (Masses::Kroupa, lightest, heaviest) => {
                Kroupa::new(lightest.unwrap_or(0.08), heaviest.unwrap_or(100.0))
                    .map(Some)
                    .map_err(wrong_usage)
            }
        }
    }
}

pub fn run(command: &Command, choice: DeviceChoice) -> Result<Report> {
    let (name, model, cluster) = match command {
        Command::Plummer(cluster) => ("plummer", Model::Plummer, cluster),
        Command::King { w0, cluster } => ("king", Model::King(King::new(*w0).map_err(wrong_usage)?), cluster),
        Command::LjFluid(fluid) => return fluid.run(),
        Command::Water(water) => return water.run(),
    };
    let &Cluster { bodies, seed, g, total_mass, virial_radius, ref output, .. } = cluster;
    let mass_function = cluster.mass_function()?;
    check_writable(output)?;

    let (mut particles, drawn_mass) = draw_cluster(&model, mass_function.as_ref(), bodies, seed);
    if !cluster.unscaled {
        let is_few = choice == DeviceChoice::Auto && bodies <= FEW_BODIES;
        scale_to_equilibrium(
            &Device::open(if is_few { DeviceChoice::Cpu } else { choice })?,
            &mut particles,
        )?;
    }
    Units { g, total_mass, virial_radius }.apply(&mut particles);
    write_particles(OutputFile::open(output)?, &particles)?;

    let mut text = format!(
        "{bodies} bodies with G = {g:?}, total mass {total_mass:?} and virial radius {virial_radius:?}\n"
    );
    let mut json = json!({
        "model": name,
        "n": bodies,
        "seed": seed,
        "G": g,
        "mass": total_mass,
        "virial_radius": virial_radius,
        "output": output.to_string_lossy(),
    });
    if let Model::King(king) = &model {
        let concentration = king.concentration();
        let tidal_radius = king.tidal_radius() * virial_radius;
        text += &format!(
            "the model has concentration {concentration:.3} and tidal radius {}\n",
            rounded(tidal_radius)
        );
        json["concentration"] = concentration.into();
        json["tidal_radius"] = tidal_radius.into();
    }
    if mass_function.is_some() {
        text += &format!("as drawn, the stars add up to {drawn_mass:?} solar masses\n");
        json["solar_masses"] = drawn_mass.into();
    }
    Ok(Report::new(format!("{text}wrote {}", output.display()), json))
}
