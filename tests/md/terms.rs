//! A force term from outside the engine. Its kernel has no PTX, so these tests take the emulator.

use std::time::Duration;

use approx::assert_relative_eq;
use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::global_state::StepContext;
use kernels_gpu::molecules::places::Places;
use mote::device::{Buffer, Kernel, Shape, Span};
use mote::formats::Sections;
use mote::formats::tpr::{CommMode, PressureCoupling, RunInput, TemperatureCoupling};
use mote::md::description::RunDescription;
use mote::md::term::{Energies, EnergyKind, ForceStep, ForceTerm, VirialShare};
use mote::md::{Simulation, Start};
use mote::{Device, DeviceChoice, Result};

use super::{ENERGIES, EVERYTHING, couple_pressure, input, observe_at, term};

/// Pushes atom 0 along x with lambda times the time, and counts its evaluations. Its energy is that count.
struct Ramp {
    device: Device,
    count: Buffer<f64>,
}

/// Each diagonal element of the ramp's virial.
const VIRIAL: f64 = -4000.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RampArgs {
    context: StepContext,
    places: Places,
    count: Span<f64>,
    totals: Span<f64>,
}

fn push(RampArgs { context, places, count, totals }: RampArgs) {
    let force = context.lambda() * context.time();
    places.sums.add_in_any_layout(places.slot_of.get(0), [force as f32, 0.0, 0.0]);
    count.set(0, count.get(0) + 1.0);
    if !totals.is_empty() {
        (0..)
            .zip([count.get(0), 0.5, 0.0, 0.0, 0.5, 0.0, 0.5])
            .for_each(|(index, total)| totals.set(index, total));
    }
}

impl ForceTerm for Ramp {
    fn name(&self) -> &'static str {
        "ramp"
    }

    fn total_count(&self) -> usize {
        7
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 1, factor: 2.0 * VIRIAL }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let totals = step.totals.unwrap_or(Span::zeroed());
        let args =
            RampArgs { context: step.context, places: step.places(), count: self.count.span(), totals };
        // SAFETY: one thread, and the emulator checks its indices.
        unsafe { self.device.launch(&Kernel::new("ramp", "", 1, push), Shape::row(1, 1), args) }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::Restraint, "Ramp", totals[0]);
    }

    fn save(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.count.read(1)?[0].to_le_bytes().into()))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<()> {
        self.count.write(0, &[f64::from_le_bytes(saved.try_into().unwrap())])
    }
}

/// Twelve atoms that are too far apart to meet.
fn free_atoms() -> RunInput {
    let mut input = input("gas");
    input.parameters.thermostat.tcoupl = TemperatureCoupling::No;
    input.parameters.comm_mode = CommMode::None;
    input.parameters.output.nstenergy = 0;
    input.parameters.tinit = 2.0;
    input
}

fn with_ramp(device: &Device, input: &RunInput, saved: Option<&Sections>) -> Simulation {
    let ramp = Ramp { device: device.clone(), count: device.upload(&[0.0]).unwrap() };
    let start = Start { deterministic: true, saved, inherited: None, further_terms: vec![Box::new(ramp)] };
    Simulation::start(device, &RunDescription::of(input).unwrap(), start).unwrap()
}

#[test]
fn a_term_sees_the_time_and_lambda_in_steps_that_are_replayed() {
    let device = &Device::open(DeviceChoice::Emulator).unwrap();
    let input = free_atoms();
    let mut simulation = with_ramp(device, &input, None);
    simulation.advance(40, Duration::MAX).unwrap();
    let replays = device.replays();
    simulation.dynamics().unwrap().set_lambda(30.0).unwrap();
    let end = observe_at(&mut simulation, 80, EVERYTHING);
    assert_eq!(device.replays() - replays, 4);

    let dt = input.parameters.dt;
    let impulse: f64 = (40..80).map(|step| 30.0 * (2.0 + f64::from(step) * dt) * dt).sum();
    let gained = f64::from(end.velocities[0][0]) - input.velocities.as_ref().unwrap()[0][0];
    assert_relative_eq!(gained * input.topology.atoms().next().unwrap().mass, impulse, max_relative = 1e-4);
}

#[test]
fn a_term_s_energy_has_its_place_and_its_virial_drives_the_barostat() {
    let device = &Device::open(DeviceChoice::Emulator).unwrap();
    let mut input = free_atoms();
    couple_pressure(&mut input, PressureCoupling::ParrinelloRahman, 0.0, 1e-3, 1.0);
    let mut plain = Simulation::new(device, &input, true).unwrap();
    let mut ramped = with_ramp(device, &input, None);
    let names = Vec::from_iter(ramped.terms().iter().map(|term| term.name.as_str()));
    assert_eq!(names[..4], ["LJ (SR)", "Coulomb (SR)", "Ramp", "Potential"]);

    let [without, with] = [&mut plain, &mut ramped].map(|run| {
        let first = observe_at(run, 0, ENERGIES);
        let second = observe_at(run, 1, ENERGIES);
        [term(run, &first, "Vir-YY"), term(run, &first, "Pressure"), term(run, &second, "Box-Vel-XX")]
    });
    assert_eq!(with[0] - without[0], VIRIAL);
    assert_relative_eq!(with[2] / without[2], with[1] / without[1], max_relative = 1e-9);
}

#[test]
fn a_term_s_state_and_lambda_are_saved() {
    let device = &Device::open(DeviceChoice::Emulator).unwrap();
    let input = free_atoms();
    let mut unbroken = with_ramp(device, &input, None);
    unbroken.dynamics().unwrap().set_lambda(5.0).unwrap();
    unbroken.advance(14, Duration::MAX).unwrap();
    let mut resumed = with_ramp(device, &input, Some(&unbroken.state().unwrap()));
    let found = observe_at(&mut resumed, 20, EVERYTHING);
    assert_eq!(term(&resumed, &found, "Ramp"), 21.0);
    assert!(found == observe_at(&mut unbroken, 20, EVERYTHING));
}
