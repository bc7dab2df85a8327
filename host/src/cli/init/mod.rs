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
use crate::stars::init::{Binaries, ClusterSettings, King, Kroupa, Model, Units};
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
    /// The number of stars, with both members of each binary.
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

    /// The fraction of the stars that are in binaries, from 0 to 1.
    #[arg(long, value_name = "F")]
    binaries: Option<f64>,

    /// The binaries' least semi-major axis, in the cluster's unit of length [default: 4.85e-7 virial radii, which is
    /// 0.1 au of 1 pc]
    #[arg(long, value_name = "A", requires = "binaries", value_parser = positive)]
    a_min: Option<f64>,

    /// Their greatest [default: 2.42e-4 virial radii, which is 50 au of 1 pc]
    #[arg(long, value_name = "A", requires = "binaries", value_parser = positive)]
    a_max: Option<f64>,

    /// The gravitational constant in the units that are wanted.
    #[arg(long = "G", value_name = "G", default_value = "1", value_parser = constant)]
    g: f64,

    /// The sum of the masses.
    #[arg(long, value_name = "M", default_value = "1", value_parser = size)]
    total_mass: f64,

    /// G M² / (2 |W|), with each binary as one body.
    #[arg(long, value_name = "R", default_value = "1", value_parser = size)]
    virial_radius: f64,

    /// Leave the sample's energies as they fall. Scaling them exactly takes a time that grows as N².
    #[arg(long)]
    unscaled: bool,

    /// Where to write rows of `m x y z vx vy vz`: OUT.npy, OUT.csv, or else a table.
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

fn size(text: &str) -> Result<f64> {
    let size = text.parse()?;
    ensure!(Units::SIZES.contains(&size), "give a number between 1e-50 and 1e50");
    Ok(size)
}

impl Cluster {
    fn settings(&self, model: Model) -> Result<ClusterSettings, clap::Error> {
        let &Self { bodies, seed, a_min, a_max, g, total_mass, virial_radius, .. } = self;
        let settings = ClusterSettings {
            model,
            stars: bodies,
            seed,
            mass_function: self.mass_function()?,
            binaries: Binaries { fraction: self.binaries.unwrap_or(0.0), a_min, a_max },
            units: Units { g, total_mass, virial_radius },
        };
        settings.check().map_err(wrong_usage)?;
        Ok(settings)
    }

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
    let settings = cluster.settings(model)?;
    check_writable(output)?;

    let is_few = choice == DeviceChoice::Auto && bodies <= FEW_BODIES;
    let choice = if is_few { DeviceChoice::Cpu } else { choice };
    let device = if cluster.unscaled { None } else { Some(Device::open(choice)?) };
    let drawn = settings.draw(device.as_ref())?;
    write_particles(OutputFile::open(output)?, &drawn.particles)?;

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
    if let Model::King(king) = &settings.model {
        let concentration = king.concentration();
        let tidal_radius = king.tidal_radius() * virial_radius;
        text += &format!(
            "the model has concentration {concentration:.3} and tidal radius {}\n",
            rounded(tidal_radius)
        );
        json["concentration"] = concentration.into();
        json["tidal_radius"] = tidal_radius.into();
    }
    if cluster.binaries.is_some() {
        let [a_min, a_max] = settings.binaries.axes(virial_radius);
        text += &format!(
            "{} binaries with semi-major axes from {a_min:.3e} to {a_max:.3e}, and a binding energy of {} in all\n",
            drawn.binaries,
            rounded(drawn.binding_energy)
        );
        json["binaries"] = drawn.binaries.into();
        json["a_min"] = a_min.into();
        json["a_max"] = a_max.into();
        json["binding_energy"] = drawn.binding_energy.into();
    }
    if settings.mass_function.is_some() {
        let drawn_mass = drawn.drawn_mass;
        text += &format!("as drawn, the stars add up to {drawn_mass:?} solar masses\n");
        json["solar_masses"] = drawn_mass.into();
    }
    Ok(Report::new(format!("{text}wrote {}", output.display()), json))
}
