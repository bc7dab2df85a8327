//! A deterministic run does not depend on where it is stopped, or on who looks.

use std::time::Duration;

use mote::formats::tpr::{Integrator, PressureCoupling, RunInput, TemperatureCoupling};
use mote::md::{Simulation, Wanted};

use super::{EVERYTHING, couple_pressure, couple_temperature, distance, input, observe_at, quickest_device};
use crate::common::message;

fn coupled(name: &str, integrator: Integrator, method: PressureCoupling) -> RunInput {
    let mut input = input(name);
    couple_temperature(&mut input, 300.0, 0.1);
    couple_pressure(&mut input, method, 1.0, 4.5e-5, 2.0);
    input.parameters.integrator = integrator;
    input
}

fn under_nose_hoover(method: PressureCoupling) -> RunInput {
    let mut input = coupled("rods", Integrator::Md, method);
    input.parameters.thermostat.tcoupl = TemperatureCoupling::NoseHoover;
    input
}

#[test]
fn a_resumed_run_has_the_bits_of_an_unbroken_one() {
    // Lists live longer from step 200 on.
    for (input, end) in [
        (coupled("rods", Integrator::Sd, PressureCoupling::ParrinelloRahman), 320),
        (coupled("sites", Integrator::Md, PressureCoupling::CRescale), 160),
        (under_nose_hoover(PressureCoupling::ParrinelloRahman), 45),
        (under_nose_hoover(PressureCoupling::Berendsen), 45),
        (input("descent"), 20),
    ] {
        let device = quickest_device();
        let atoms = Wanted { energies: false, ..EVERYTHING };
        let truth = observe_at(&mut Simulation::new(device, &input, true).unwrap(), end, EVERYTHING);
        let mut simulation = Simulation::new(device, &input, true).unwrap();
        for stop in [0, end / 4 - 2, end / 4, end * 5 / 8, end * 7 / 8, end - 1] {
            simulation.advance(stop, Duration::MAX).unwrap();
            simulation = Simulation::resume(device, &input, true, &simulation.state().unwrap()).unwrap();
            assert_eq!(simulation.observe(atoms).unwrap().step, stop);
        }
        assert!(simulation.observe(EVERYTHING).unwrap() == truth);
    }
}

#[test]
fn an_ordinary_run_goes_on_from_where_it_was() {
    let input = coupled("rods", Integrator::Md, PressureCoupling::CRescale);
    let device = quickest_device();
    let mut first = Simulation::new(device, &input, false).unwrap();
    first.advance(13, Duration::MAX).unwrap();
    let mut state = first.state().unwrap();
    let second = Simulation::resume(device, &input, false, &state).unwrap();
    let [first, second] = [first, second].map(|mut simulation| observe_at(&mut simulation, 24, EVERYTHING));
    assert!(
        first
            .positions
            .iter()
            .zip(&second.positions)
            .all(|(&a, &b)| distance(&first.box_vectors, a, b) < 2e-5)
    );
    state.put("positions", &[[0.0_f32; 3]; 535]);
    assert!(message(Simulation::resume(device, &input, false, &state)).contains("536 atoms"));
}

/// On a GPU the unbroken run is replayed from graphs, and the pieces are too short for that.
#[test]
fn so_has_one_that_is_never_left_alone_for_long() {
    let mut input = coupled("sites", Integrator::Md, PressureCoupling::CRescale);
    let device = quickest_device();
    input.parameters.output.nstenergy = 0;
    input.parameters.nonbonded.verlet_buffer_tolerance = -1.0;
    let truth = observe_at(&mut Simulation::new(device, &input, true).unwrap(), 260, EVERYTHING);
    let mut simulation = Simulation::new(device, &input, true).unwrap();
    for stop in [195, 205, 215, 225, 235, 245, 255] {
        simulation.advance(stop, Duration::MAX).unwrap();
        simulation = Simulation::resume(device, &input, true, &simulation.state().unwrap()).unwrap();
    }
    assert!(observe_at(&mut simulation, 260, EVERYTHING) == truth);
}
