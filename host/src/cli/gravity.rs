//! `mote gravity`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::bodies::{self, columns_clause};
use super::destination::check_destination;
use super::launch;
use super::report::Report;
use crate::DeviceChoice;
use crate::formats::{Array, Bodies, OutputFormat, write_arrays};
use crate::parallel::Ranks;
use crate::stars::gravity::{Fields, Gravity, Neighbours, Order, Precision, Settings};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// Rows of `m x y z vx vy vz`, CSV with named columns, npy, or a snapshot of NBODY6, PeTar, NEMO or Starlab.
    file: PathBuf,

    #[command(flatten)]
    bodies: bodies::Arguments,

    /// 2: potential and acceleration. 4: also jerk. 6: also snap. 8: also crackle.
    #[arg(long, default_value = "4", value_parser = order)]
    order: Order,

    /// single, double-single or double [default: double]
    #[arg(long, value_parser = precision)]
    precision: Option<Precision>,

    /// The Plummer softening length.
    #[arg(long, value_name = "EPS", default_value = "0", value_parser = softening)]
    softening: f64,

    /// The gravitational constant in the file's units.
    #[arg(long = "G", value_name = "G", default_value = "1", value_parser = constant)]
    g: f64,

    /// Also write the row of each body's nearest neighbour, from 0, and its distance.
    #[arg(long)]
    nearest: bool,

    /// Also write the rows of all bodies nearer than R.
    #[arg(long, value_name = "R", value_parser = radius)]
    neighbour_radius: Option<f64>,

    /// Give the same bits in every run. Slower on a GPU.
    #[arg(long)]
    deterministic: bool,

    /// Write the arrays to OUT.npz or OUT.csv.
    #[arg(short, long, value_name = "OUT", value_parser = output_path)]
    output: Option<PathBuf>,
}

pub fn order(text: &str) -> Result<Order> {
    Order::ALL.into_iter().find(|order| order.to_string() == text).context("choose 2, 4, 6 or 8")
}

pub fn precision(text: &str) -> Result<Precision> {
    let found = Precision::ALL.into_iter().find(|precision| precision.to_string() == text);
    found.context("choose single, double-single or double")
}

pub fn softening(text: &str) -> Result<f64> {
    let settings = Settings { softening: text.parse()?, ..Settings::default() };
    Ok(settings.check().map(|()| settings.softening)?)
}

pub fn constant(text: &str) -> Result<f64> {
    let settings = Settings { g: text.parse()?, ..Settings::default() };
    Ok(settings.check().map(|()| settings.g)?)
}

fn radius(text: &str) -> Result<f64> {
    Some(text.parse()?).filter(|radius| *radius >= 0.0).context("a radius is zero or more")
}

fn output_path(text: &str) -> Result<PathBuf> {
    OutputFormat::of(text.as_ref())?;
    Ok(text.into())
}

pub fn run(arguments: &Arguments, device: DeviceChoice, ranks: &Ranks) -> Result<Report> {
    let &Arguments { order, softening, g, deterministic, neighbour_radius, .. } = arguments;
    let precision = arguments.precision.unwrap_or_default();
    if let Some(output) = &arguments.output {
        check_destination(output, &arguments.file)?;
    }
    let Bodies { particles, by_position, .. } = arguments.bodies.read(&arguments.file)?;

    let device = launch::open(device, ranks)?;
    if arguments.precision.is_none() && device.info().has_slow_fp64() {
        log::warn!(
            "{} runs FP64 at 1/{} of its FP32 rate: --precision double-single is far quicker there, and good to about \
             seven digits",
            device.info().name,
            device.info().fp64_ratio
        );
    }
    let settings = Settings { order, precision, softening, g, deterministic };
    let mut gravity = Gravity::shared(&device, ranks, settings, &particles)?;
    let fields = gravity.fields()?;
    let kinetic = particles.kinetic_energy();
    let potential = particles.potential_energy(&fields.potential);
    ensure!(potential.is_finite(), "the potential energy overflows double precision");

    let wants_neighbours = arguments.nearest || neighbour_radius.is_some();
    if let Some(output) = &arguments.output {
        let radius_squared = neighbour_radius.unwrap_or(0.0).powi(2);
        let neighbours = wants_neighbours.then(|| gravity.shared_neighbours(radius_squared)).transpose()?;
        write(output, arguments, &fields, neighbours.as_ref())?;
    } else if wants_neighbours {
        log::warn!("neighbours go to the output file only: add -o OUT.npz or -o OUT.csv");
    }

    let name = launch::describe(ranks, &device);
    let count = particles.len();
    let mass = particles.total_mass();
    let columns = columns_clause(by_position);
    let mut text = format!("{count} bodies, order {order} in {precision} on {name}{columns}\n");
    text += &format!("mass       {mass:?}\nkinetic    {kinetic:?}\npotential  {potential:?}\n");
    text += &format!("total      {:?}", kinetic + potential);
    if let Some(output) = &arguments.output {
        text += &format!("\nwrote {}", output.display());
    }
    let json = json!({
        "n": count,
        "columns_by_position": by_position.map(|columns| columns.to_string()),
        "mass": mass,
        "kinetic": kinetic,
        "potential": potential,
        "order": order.number(),
        "precision": precision.to_string(),
        "device": device.info().name,
        "ranks": ranks.share().count,
    });
    Ok(Report::new(text, json))
}

fn write(path: &Path, arguments: &Arguments, fields: &Fields, neighbours: Option<&Neighbours>) -> Result<()> {
    let vectors = ["acc", "jerk", "snap", "crackle"].into_iter().zip(fields.vectors().map(Array::Vectors));
    let mut arrays: Vec<_> = vectors.take(arguments.order.number() as usize / 2).collect();
    arrays.push(("pot", Array::Numbers(&fields.potential)));

    let (rows, distances, counts): (Vec<i64>, Vec<f64>, Vec<i64>);
    if let (Some(Neighbours { nearest, .. }), true) = (neighbours, arguments.nearest) {
        let entry = |near: &Option<crate::stars::gravity::Nearest>| {
            near.map_or((-1, f64::INFINITY), |near| (near.address.into(), near.distance_squared.sqrt()))
        };
        (rows, distances) = nearest.iter().map(entry).unzip();
        arrays.extend([("nearest", Array::Indices(&rows)), ("nearest_distance", Array::Numbers(&distances))]);
    }
    if let (Some(Neighbours { offsets, addresses, .. }), Some(_)) = (neighbours, arguments.neighbour_radius) {
        counts = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as i64).collect();
        arrays.push(("neighbour_count", Array::Indices(&counts)));
        arrays.push(("neighbours", Array::Lists { offsets, values: addresses }));
    }
    Ok(write_arrays(path, fields.potential.len(), &arrays)?)
}
