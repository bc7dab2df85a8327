//! Follows circular orbits while the autotuner finds the best block, and checks where they end.

use std::env;

use mote::device::Shape;
use mote::tune::Autotuner;
use mote::{Device, DeviceChoice};
use own_kernel::{LEAPFROG, Orbits};

const COUNT: u32 = 1000;
const STEP: f64 = 1e-3;

fn main() -> mote::Result<()> {
    let device = Device::open(env::var("MOTE_DEVICE").map_or(Ok(DeviceChoice::Auto), |name| name.parse())?)?;
    let radii = || (0..COUNT).map(|particle| 1.0 + f64::from(particle) / f64::from(COUNT));
    let positions = device.upload(&radii().map(|r| [r, 0.0]).collect::<Vec<_>>())?;
    let velocities = device.upload(&radii().map(|r| [0.0, r.powf(-0.5)]).collect::<Vec<_>>())?;
    let args = Orbits { positions: positions.span(), velocities: velocities.span(), step: STEP };

    let sizes = (32..=1024).step_by(32).filter(|&threads| device.allows(&LEAPFROG, threads));
    let mut tuner = Autotuner::new("leapfrog", sizes, device.stopwatch())?;
    let mut steps = 0;
    while steps < 500 || !tuner.is_complete() {
        // SAFETY: the two buffers are alive and equally long, and each thread keeps to its own particle.
        tuner.run(|&threads| unsafe { device.launch(&LEAPFROG, Shape::covering(COUNT, threads), args) })?;
        steps += 1;
    }

    let time = f64::from(steps) * STEP;
    let misses = radii().zip(positions.read(positions.len())?).map(|(r, [x, y])| {
        let angle = time * r.powf(-1.5);
        (x - r * angle.cos()).hypot(y - r * angle.sin()).abs()
    });
    let error = misses.max_by(f64::total_cmp).unwrap();
    println!("{}: blocks of {} won; error {error:.1e} after {steps} steps", device.info().name, tuner.best());
    // A step that was lost or done twice would be a miss of about `STEP`.
    assert!(error < time * STEP * STEP, "the orbits have strayed");
    Ok(())
}
