//! `mote bench md`: whole steps, with their searches, couplings and energies.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::nonbonded::in_folder;
use super::{Measured, Row};
use crate::Device;
use crate::cli::report::progress;
use crate::cli::trial::size_for;
use crate::device::DeviceKind;
use crate::formats::Electrostatics;
use crate::formats::tpr::RunInput;
use crate::molecules::dynamics::{Simulation, Wanted};
use crate::molecules::init::Liquid;

/// The least time that is measured. It is many lists' lifetimes.
const LEAST_TIME: Duration = Duration::from_millis(500);

/// A run of steps is replayed from its third time on, and the lists have a few phases within a period.
const WARM_PERIODS: i64 = 3;

/// Stand-ins with the sizes of the usual inputs, as far as the device can take them.
fn built_in(device: &Device) -> Vec<(String, Liquid)> {
    let (waters, argon): (&[_], _) = match device.info().kind {
        DeviceKind::Gpu => (&[("24k", 23_328), ("96k", 97_200), ("1m", 1_026_432)], ("1m", 1 << 20)),
        DeviceKind::Cpu => (&[("3k", 3000)], ("4k", 4000)),
        DeviceKind::Emulator => (&[], ("256", 256)),
    };
    let both = |&(size, atoms)| {
        [("rf", Electrostatics::ReactionField), ("pme", Electrostatics::Pme)]
            .map(|(name, method)| (format!("water{size}-{name}"), Liquid::water(atoms, method)))
    };
    waters.iter().flat_map(both).chain([(format!("lj{}", argon.0), Liquid::argon(argon.1))]).collect()
}

pub fn measure(folder: Option<&Path>, device: &Device) -> Result<Measured> {
    let mut measured = Measured::default();
    let mut add = |name: &str, input: crate::Result<RunInput>| {
        time(name, &input?, device, &mut measured).with_context(|| name.to_owned())
    };
    if let Some(folder) = folder {
        let files = in_folder(folder)?;
        progress(files.len())
            .wrap_iter(files.iter())
            .try_for_each(|(name, file)| add(name, RunInput::open(file)))?;
    } else {
        log::warn!("timing built-in liquids; --systems DIR times GROMACS's inputs");
        let liquids = built_in(device);
        progress(liquids.len())
            .wrap_iter(liquids.iter())
            .try_for_each(|(name, liquid)| add(name, liquid.run_input()))?;
    }
    Ok(measured)
}

/// A simulation that goes from one reading of its energies to the next, as `mote md` does.
struct Laps {
    simulation: Simulation,
    period: i64,
    conserved: Option<usize>,
}

impl Laps {
    /// Returns the step that was read, and what is conserved there. The device is then idle.
    fn next(&mut self) -> Result<(i64, Option<f64>)> {
        let due = (self.simulation.step().div_euclid(self.period) + 1) * self.period;
        self.simulation.advance(due, Duration::MAX)?;
        let energies = self.simulation.observe(Wanted { energies: true, ..Wanted::default() })?.energies;
        Ok((due, self.conserved.map(|column| energies[column])))
    }
}

fn time(name: &str, input: &RunInput, device: &Device, measured: &mut Measured) -> Result<()> {
    let parameters = &input.parameters;
    let atoms = input.positions.len();
    let simulation = Simulation::new(device, input, false)?;
    let conserved = simulation.terms().iter().position(|term| term.name == "Conserved En.");
    let longest = size_for(device, [5000, 200, 10]) as i64;
    let period = Some(parameters.output.nstenergy.into()).filter(|steps| (1..=longest).contains(steps));
    let mut laps = Laps { simulation, period: period.unwrap_or(longest), conserved };

    // Off a GPU, tuning would take far longer than the measurement.
    let is_gpu = device.info().kind == DeviceKind::Gpu;
    while is_gpu && laps.simulation.tuned()?.is_none() {
        laps.next()?;
    }
    let warm_until = laps.simulation.step() + if is_gpu { WARM_PERIODS * laps.period.max(200) } else { 1 };
    let mut first = laps.next()?;
    while first.0 < warm_until {
        first = laps.next()?;
    }
    let started = Instant::now();
    let mut last = laps.next()?;
    while started.elapsed() < LEAST_TIME {
        last = laps.next()?;
    }
    let seconds = started.elapsed().as_secs_f64();
    let steps = (last.0 - first.0) as f64;

    let drift = first
        .1
        .zip(last.1)
        .map(|(first, last)| (last - first).abs() / (atoms as f64 * steps * parameters.dt));
    let row = Row::new(format!("md/step/{name}"), 1e6 * seconds / steps, "us");
    let tolerance = parameters.nonbonded.verlet_buffer_tolerance;
    let drifts = is_gpu && tolerance > 0.0 && drift.is_some_and(|drift| drift > tolerance);
    measured.failures.extend(drifts.then(|| row.name.clone()));
    measured.rows.push(Row { error: drift, parameters: laps.simulation.tuned()?, ..row });
    let memory =
        Row::new(format!("md/memory/{name}"), device.bytes_in_use() as f64 / atoms as f64, "bytes/atom");
    measured.rows.push(Row { parameters: Some(format!("{atoms} atoms")), ..memory });
    Ok(())
}
