//! The options of `mote nbody`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::gravity::{constant, order, precision, softening};
use crate::cli::usage::{positive, wrong_usage};
use crate::cli::{bodies, long_run};
use crate::stars::external::ExternalField;
use crate::stars::gravity::{self, Order, Precision};
use crate::stars::hermite::{NeighbourScheme, Regularisation, Settings};
use crate::stars::run::{Options, Physics, SnapshotFormat};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// The bodies at time 0, in any format that `mote gravity` reads.
    pub file: PathBuf,

    #[command(flatten)]
    pub bodies: bodies::Arguments,

    /// The time at which the run ends. If it is negative, the run goes backwards.
    #[arg(long, value_name = "T", value_parser = finite, allow_hyphen_values = true)]
    until: f64,

    /// 2: leapfrog with one step for all bodies. 4, 6 or 8: Hermite with a step for each.
    #[arg(long, default_value = "4", value_parser = order)]
    order: Order,

    /// Of the forces: single, double-single or double [default: double, or double-single where FP64 is slow]
    #[arg(long, value_parser = precision)]
    pub precision: Option<Precision>,

    /// The Plummer softening length.
    #[arg(long, value_name = "EPS", default_value = "0", value_parser = softening)]
    softening: f64,

    /// The gravitational constant in the file's units.
    #[arg(long = "G", value_name = "G", default_value = "1", value_parser = constant)]
    g: f64,

    /// Scales the time steps, as in ph4. The default is the classic 0.02 under the square root.
    #[arg(long, default_value_t = Settings::new(gravity::Settings::default()).eta, value_parser = positive)]
    eta: f64,

    /// A constant time step, for order 2.
    #[arg(long, value_name = "DT", value_parser = positive, conflicts_with = "eta")]
    step: Option<f64>,

    /// Give every star its own block steps, however close it comes to another. Softened runs always do.
    #[arg(long)]
    no_regularisation: bool,

    /// Follow every orbit of a perturbed binary, which keeps its phase.
    #[arg(long, conflicts_with = "no_regularisation")]
    no_slow_down: bool,

    /// Sum distant stars less often than neighbours, through a tree: auto, on or off. Auto takes it where it is faster.
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = neighbour_scheme)]
    neighbour_scheme: NeighbourScheme,

    /// In the neighbour scheme, the most root mean square relative error of the distant stars' pull: from 1e-5 to 1e-2.
    #[arg(long, value_name = "E", default_value = "1e-4", value_parser = positive)]
    tree_error: f64,

    /// A potential of the galaxy, such as MWPotential2014 or plummer:mass=1e10,a=500. Several are summed.
    #[arg(long, value_name = "SPEC")]
    field: Vec<String>,

    /// The cluster's place in the galaxy, which is added to every star's.
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    position: Option<[f64; 3]>,

    /// The cluster's velocity, which is added to every star's.
    #[arg(long, value_name = "VX,VY,VZ", value_parser = vector, allow_hyphen_values = true)]
    velocity: Option<[f64; 3]>,

    /// At each row of diagnostics, take out the stars that have left the cluster.
    #[arg(long)]
    remove_escapers: bool,

    /// Give every star this radius, and merge those that touch. A column named radius in --columns gives each its own.
    #[arg(long, value_name = "R", value_parser = positive)]
    radius: Option<f64>,

    /// At the start, replace bound pairs that are closer than R by their centres of mass.
    #[arg(long, value_name = "R", value_parser = positive)]
    merge_binaries: Option<f64>,

    /// Without regularisation, stop if a bound pair would need more steps than this.
    #[arg(long, value_name = "N", default_value = "1e8", value_parser = positive)]
    max_pair_steps: f64,

    /// The time between rows of diagnostics.csv [default: from the dynamical time]
    #[arg(long, value_name = "DT", value_parser = positive)]
    every: Option<f64>,

    /// The time between snapshots [default: no snapshots]
    #[arg(long, value_name = "DT", value_parser = positive)]
    snapshot_every: Option<f64>,

    /// npy, xyz, or both [default: npy,xyz]
    #[arg(long, value_name = "F", value_delimiter = ',', value_parser = format, requires = "snapshot_every")]
    snapshot_format: Option<Vec<SnapshotFormat>>,

    /// Give the same bits in every run on one kind of device, resumed or not.
    #[arg(long)]
    deterministic: bool,

    #[command(flatten)]
    pub long_run: long_run::Arguments,
}

fn finite(text: &str) -> Result<f64> {
    // Adding zero takes the sign from a negative one.
    Some(text.trim().parse::<f64>()? + 0.0)
        .filter(|number| number.is_finite())
        .context("give a finite number")
}

fn vector(text: &str) -> Result<[f64; 3]> {
    let numbers = text.split(',').map(finite).collect::<Result<Vec<_>>>()?;
    numbers.try_into().ok().context("give three numbers, with commas between them")
}

fn neighbour_scheme(text: &str) -> Result<NeighbourScheme> {
    NeighbourScheme::ALL
        .into_iter()
        .find(|choice| choice.to_string() == text)
        .context("choose auto, on or off")
}

fn format(text: &str) -> Result<SnapshotFormat> {
    SnapshotFormat::ALL.into_iter().find(|format| format.extension() == text).context("choose npy or xyz")
}

impl Arguments {
    /// The regularisation that is asked for. A resumed run that asks for none keeps its own.
    pub fn regularisation(&self) -> Option<Regularisation> {
        let off = self.no_regularisation.then_some(Regularisation::Off);
        off.or(self.no_slow_down.then_some(Regularisation::WithoutSlowDown))
    }

    pub fn options(&self) -> Result<Options, clap::Error> {
        let precision = self.precision.unwrap_or_default();
        let &Self { order, softening, g, deterministic, .. } = self;
        let mut settings = Settings::new(gravity::Settings { order, precision, softening, g, deterministic });
        settings.eta = self.eta;
        settings.fixed_step = self.step;
        settings.neighbour_scheme = self.neighbour_scheme;
        settings.tree_error = self.tree_error;
        settings.check().map_err(wrong_usage)?;
        let field = ExternalField::parse(&self.field, g).map_err(wrong_usage)?;
        Ok(Options {
            physics: Physics { settings, field },
            field_specs: self.field.clone(),
            position: self.position.unwrap_or_default(),
            velocity: self.velocity.unwrap_or_default(),
            radius: self.radius,
            removes_escapers: self.remove_escapers,
            merge_radius: self.merge_binaries,
            until: self.until,
            row_interval: self.every,
            snapshot_interval: self.snapshot_every,
            snapshot_formats: self.snapshot_format.clone(),
            max_pair_steps: self.max_pair_steps,
        })
    }
}
