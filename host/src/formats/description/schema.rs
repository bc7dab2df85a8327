//! The keys of a description, and the values that they may have. Units are GROMACS's.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Deserialize;

use crate::formats::{Fault, Parsed, fault};

/// Declares tables, whose keys have hyphens, and which refuse a key that they do not know.
macro_rules! tables {
    ($($table:item)+) => {
        $(#[derive(Deserialize)] #[serde(rename_all = "kebab-case", deny_unknown_fields)] $table)+
    };
}

tables! {
    pub struct Description {
        /// A `.gro` file, relative to the description.
        pub coordinates: PathBuf,
        pub molecules: Molecules,
        pub particle: Option<Particle>,
        pub forces: Forces,
        pub run: Run,
        pub thermostat: Option<Thermostat>,
        pub barostat: Option<Barostat>,
        #[serde(default)]
        pub output: Output,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub enum Molecules { LennardJones, SpceWater }

    pub struct Particle { pub mass: f64, pub sigma: f64, pub epsilon: f64 }

    pub struct Forces {
        pub cutoff: f64,
        pub electrostatics: Option<Electrostatics>,
        pub grid_spacing: Option<f64>,
        pub permittivity: Option<f64>,
        #[serde(default)]
        pub dispersion_correction: bool,
        pub drift_tolerance: Option<f64>,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub enum Electrostatics { Pme, ReactionField }

    pub struct Run {
        #[serde(default)]
        pub integrator: Integrator,
        pub steps: i64,
        pub dt: Option<f64>,
        pub force_tolerance: Option<f64>,
        #[serde(default)]
        pub seed: i64,
    }

    #[derive(Clone, Copy, Default, PartialEq)]
    pub enum Integrator { #[default] Md, Sd, Steep }

    pub struct Thermostat { pub temperature: f64, pub tau: f64 }

    pub struct Barostat {
        #[serde(default)]
        pub method: BarostatMethod,
        pub pressure: f64,
        pub tau: f64,
        pub compressibility: f64,
    }

    #[derive(Clone, Copy, Default, PartialEq)]
    pub enum BarostatMethod { #[default] CRescale, ParrinelloRahman }

    /// Steps between outputs, but for the precision.
    #[serde(default)]
    pub struct Output {
        pub energies: i32,
        pub xtc: i32,
        pub xtc_precision: f64,
        pub positions: i32,
        pub velocities: i32,
        pub forces: i32,
    }
}

impl Default for Output {
    fn default() -> Self {
        Self { energies: 100, xtc: 0, xtc_precision: 1000.0, positions: 0, velocities: 0, forces: 0 }
    }
}

/// Positive, and with room for its powers in single precision.
const POSITIVE: RangeInclusive<f64> = 1e-9..=1e9;

impl Description {
    pub(super) fn parse(text: &str) -> Parsed<Self> {
        let description: Self =
            toml::from_str(text).map_err(|error| Fault::Contents(error.to_string().trim_end().into()))?;
        let faults: Vec<String> = description.misplaced_keys().chain(description.wrong_values()).collect();
        if !faults.is_empty() {
            fault!("{}", faults.join("; "));
        }
        Ok(description)
    }

    /// Keys that are needed and missing, or that are there and would have no effect.
    fn misplaced_keys(&self) -> impl Iterator<Item = String> {
        let Self { particle, forces, run, thermostat, barostat, output, .. } = self;
        let is_water = self.molecules == Molecules::SpceWater;
        let water = ("molecules = \"spce-water\"", is_water);
        let particles = ("molecules = \"lennard-jones\"", !is_water);
        let mesh = ("electrostatics = \"pme\"", forces.electrostatics == Some(Electrostatics::Pme));
        let field = (
            "electrostatics = \"reaction-field\"",
            forces.electrostatics == Some(Electrostatics::ReactionField),
        );
        let steep = ("integrator = \"steep\"", run.integrator == Integrator::Steep);
        let dynamics = ("integrator = \"md\" or \"sd\"", !steep.1);
        let langevin = ("integrator = \"sd\"", run.integrator == Integrator::Sd);
        let rescaling = barostat.as_ref().is_some_and(|barostat| barostat.method == BarostatMethod::CRescale);

        let needed = [
            ("[particle]", particle.is_some(), particles),
            ("forces.electrostatics", forces.electrostatics.is_some(), water),
            ("run.dt", run.dt.is_some(), dynamics),
            ("[thermostat]", thermostat.is_some(), langevin),
            ("[thermostat]", thermostat.is_some(), ("the c-rescale barostat", rescaling)),
        ];
        let allowed = [
            ("forces.grid-spacing", forces.grid_spacing.is_some(), mesh),
            ("forces.permittivity", forces.permittivity.is_some(), field),
            ("run.force-tolerance", run.force_tolerance.is_some(), steep),
            ("[thermostat]", thermostat.is_some(), dynamics),
            ("[barostat]", barostat.is_some(), dynamics),
            ("output.velocities", output.velocities != 0, dynamics),
        ];
        let missing = needed.into_iter().filter(|&(_, is_given, (_, holds))| holds && !is_given);
        let idle =
            needed.into_iter().take(3).chain(allowed).filter(|&(_, is_given, (_, holds))| is_given && !holds);
        missing
            .map(|(key, _, (case, _))| format!("{case} needs {key}"))
            .chain(idle.map(|(key, _, (case, _))| format!("{key} goes only with {case}")))
    }

    fn wrong_values(&self) -> impl Iterator<Item = String> {
        let Self { forces, run, output, .. } = self;
        let particle = self.particle.as_ref();
        let thermostat = self.thermostat.as_ref();
        let barostat = self.barostat.as_ref();
        let interval = |key, steps: i32| (key, Some(steps.into()), 0.0..=f64::INFINITY);
        let coupling = run.dt.unwrap_or(0.0)..=*POSITIVE.end();
        let limits = [
            ("particle.mass", particle.map(|particle| particle.mass), POSITIVE),
            ("particle.sigma", particle.map(|particle| particle.sigma), 0.01..=100.0),
            ("particle.epsilon", particle.map(|particle| particle.epsilon), POSITIVE),
            ("forces.cutoff", Some(forces.cutoff), POSITIVE),
            ("forces.grid-spacing", forces.grid_spacing, 0.01..=1.0),
            ("forces.permittivity", forces.permittivity, 1.0..=f64::INFINITY),
            ("forces.drift-tolerance", forces.drift_tolerance, POSITIVE),
            ("run.steps", Some(run.steps as f64), -1.0..=f64::INFINITY),
            ("run.dt", run.dt, POSITIVE),
            ("run.force-tolerance", run.force_tolerance, POSITIVE),
            ("thermostat.temperature", thermostat.map(|thermostat| thermostat.temperature), POSITIVE),
            ("thermostat.tau", thermostat.map(|thermostat| thermostat.tau), coupling.clone()),
            ("barostat.pressure", barostat.map(|barostat| barostat.pressure), -1e9..=1e9),
            ("barostat.tau", barostat.map(|barostat| barostat.tau), coupling),
            ("barostat.compressibility", barostat.map(|barostat| barostat.compressibility), POSITIVE),
            ("output.xtc-precision", Some(output.xtc_precision), POSITIVE),
            interval("output.energies", output.energies),
            interval("output.xtc", output.xtc),
            interval("output.positions", output.positions),
            interval("output.velocities", output.velocities),
            interval("output.forces", output.forces),
        ];
        limits.into_iter().filter_map(|(key, value, range)| {
            let value = value.filter(|value| !range.contains(value))?;
            Some(match range.into_inner() {
                (low, f64::INFINITY) => format!("{key} is {value}, and must be {low} or more"),
                (low, high) => format!("{key} is {value:?}, and must be from {low:?} to {high:e}"),
            })
        })
    }
}
