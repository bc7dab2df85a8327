//! Evaluations that another thread may stop.

use mote::device::Interrupt;
use mote::gravity::{Order, Precision};

use super::{check_every_candidate, load, precisions, sphere};

#[test]
fn every_candidate_meets_every_pair_in_strips() {
    // Two strips on the emulator, the second of them ragged, and then some test particles.
    let mut bodies = sphere(1310);
    bodies[1300..].iter_mut().for_each(|body| body.mass = 0.0);
    for (device, settings) in precisions(Order::Two).filter(|it| it.1.precision == Precision::DoubleSingle) {
        Interrupt::default().guard(|| check_every_candidate(device, settings, &bodies)).unwrap();
    }
}

#[test]
fn a_raised_interrupt_stops_only_the_work_that_it_guards() {
    let bodies = sphere(10);
    let interrupt = Interrupt::default();
    interrupt.raise();
    for (device, settings) in precisions(Order::Four) {
        let evaluate = || load(device, settings, &bodies).fields().unwrap();
        assert_eq!(interrupt.guard(evaluate), None);
        assert_eq!(evaluate().potential.len(), 10);
    }
}
