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
use crate::molecules::ensemble::side_by_side;
use crate::molecules::init::Liquid;
use crate::molecules::run::dhdl;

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
        let input = &input?;
        time(name, input, device, &mut measured).with_context(|| name.to_owned())?;
        time_ensemble(name, input, device, &mut measured).with_context(|| name.to_owned())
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
    fn new(input: &RunInput, device: &Device) -> Result<Self> {
        let simulation = Simulation::new(device, input, false)?;
        let conserved = simulation.terms().iter().position(|term| term.name == "Conserved En.");
        let longest = size_for(device, [5000, 200, 10]) as i64;
        let intervals = [input.parameters.output.nstenergy, dhdl::interval_of(&input.parameters)];
        let period = intervals.into_iter().map(i64::from).filter(|&steps| steps > 0).fold(longest, i64::min);
        Ok(Self { simulation, period, conserved })
    }

    /// Goes on until the tuners have settled and the steps are replayed, and returns as [`Self::next`] does.
    fn warm_up(&mut self, device: &Device) -> Result<(i64, Option<f64>)> {
        // Off a GPU, tuning would take far longer than the measurement.
        let is_gpu = device.info().kind == DeviceKind::Gpu;
        while is_gpu && self.simulation.tuned()?.is_none() {
            self.next()?;
        }
        let warm_until =
            self.simulation.step() + if is_gpu { WARM_PERIODS * self.period.max(200) } else { 1 };
        let mut latest = self.next()?;
        while latest.0 < warm_until {
            latest = self.next()?;
        }
        Ok(latest)
    }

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
    let is_gpu = device.info().kind == DeviceKind::Gpu;
    let mut laps = Laps::new(input, device)?;
    let first = laps.warm_up(device)?;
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

/// An input with other seeds: as many as it has lambda states, or else some if it is small. All keep its state, since its
/// atoms may overlap in others.
fn ensemble_of(input: &RunInput) -> Vec<RunInput> {
    const SMALL: usize = 10_000;
    const SEEDS: usize = 16;
    let states = input.parameters.rare.free_energy.as_ref().map(|options| options.states.len());
    let count = states.unwrap_or(if input.positions.len() < SMALL { SEEDS } else { 0 });
    let member = |number: usize| {
        let mut member = input.clone();
        member.parameters.ld_seed = input.parameters.ld_seed.wrapping_add(number as i64);
        member
    };
    (0..count).map(member).collect()
}

/// On a card, times an input's ensemble: the wall time over the steps of all its runs.
fn time_ensemble(name: &str, input: &RunInput, device: &Device, measured: &mut Measured) -> Result<()> {
    let inputs = ensemble_of(input);
    if inputs.len() < 2 || device.info().kind != DeviceKind::Gpu {
        return Ok(());
    }
    let warm = side_by_side(&inputs, |input| {
        let device = device.shared()?;
        let mut laps = Laps::new(input, &device)?;
        laps.warm_up(&device).map(|_| laps)
    });
    let mut all = warm.into_iter().collect::<Result<Vec<_>>>()?;
    let started = Instant::now();
    let steps = side_by_side(&mut all, |laps| {
        let first = laps.simulation.step();
        while started.elapsed() < 2 * LEAST_TIME {
            laps.next()?;
        }
        Ok(laps.simulation.step() - first)
    });
    let time = 1e6 * started.elapsed().as_secs_f64() / steps.into_iter().sum::<Result<i64>>()? as f64;
    let row = Row::new(format!("md/ensemble/{name}-{}", inputs.len()), time, "us");
    measured.rows.push(Row { parameters: all[0].simulation.tuned()?, ..row });
    Ok(())
}
