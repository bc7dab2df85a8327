//! Steps that another thread stops.

use std::thread;
use std::time::Duration;

use mote::Particles;
use mote::device::Interrupt;
use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;

use super::settings;
use crate::common::devices;

#[test]
fn an_integrator_that_was_interrupted_goes_on_as_if_it_had_not_been() {
    let stars = Particles::plummer(40, 1);
    for device in devices() {
        let start =
            || Integrator::new(device, settings(Order::Four, Precision::Double, 0.14), &stars).unwrap();
        let mut stopped = start();
        for micros in [0, 300, 1000, 3000] {
            let interrupt = Interrupt::default();
            thread::scope(|scope| {
                scope.spawn(|| {
                    thread::sleep(Duration::from_micros(micros));
                    interrupt.raise();
                });
                assert!(interrupt.guard(|| stopped.advance(1e9, Duration::MAX).unwrap()).is_none());
            });
        }
        // At the time of its last step, it must know of exactly the steps that an unbroken run has taken.
        let mut whole = start();
        let past_rounding = stopped.time() * (1.0 + 1e-15);
        whole.advance(past_rounding, Duration::MAX).unwrap();
        assert_eq!(stopped.time(), whole.time());
        assert_eq!(stopped.particle_steps(), whole.particle_steps());
        for time in [stopped.time(), stopped.time() + 0.01] {
            let [found, expected] = [&mut stopped, &mut whole].map(|integrator| {
                integrator.advance(time, Duration::MAX).unwrap();
                integrator.particles_at(time).unwrap().position
            });
            assert_eq!(found, expected);
        }
    }
}
