//! Forces, energy and virial of a Morse alloy, checked against a plain loop.

mod plain;

use std::env;

use mote::nonbonded::PairForces;
use mote::{Device, DeviceChoice};
use own_potential::MORSE;
use plain::{CUTOFF, alloy, check, parameters};

fn main() -> mote::Result<()> {
    let device = Device::open(env::var("MOTE_DEVICE").map_or(Ok(DeviceChoice::Auto), |name| name.parse())?)?;
    let atoms = alloy(8);
    let result = PairForces::new(&device, &MORSE, CUTOFF, &atoms, parameters)?.evaluate()?;
    println!("{}: {} pairs, energy {:.4}", device.info().name, result.pairs, result.energy);

    let [forces, energy, virial] = check(&result, &atoms);
    println!("relative errors: forces {forces:.1e}, energy {energy:.1e}, virial {virial:.1e}");
    Ok(())
}
