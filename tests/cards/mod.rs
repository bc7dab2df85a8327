//! The paths that lesser cards take, on the emulator or on a card that acts as one of them.

mod baseline;
mod slow_fp64;
mod watchdog;

use std::process::Command;

use mote::device::DeviceKind;
use mote::{Device, DeviceChoice, Particles};

use crate::common::{Scratch, assert_mentions, devices, stderr_of};

/// The card under test, or else the emulator.
fn card() -> DeviceChoice {
    let gpu = devices().iter().find(|device| device.info().kind == DeviceKind::Gpu);
    gpu.map_or(DeviceChoice::Emulator, |gpu| gpu.info().choice)
}

pub fn acting_as(words: &str) -> Device {
    Device::open_as(card(), words).unwrap()
}

/// One size for a card, and one for the emulator.
pub fn sized<T>(on_a_card: T, on_the_emulator: T) -> T {
    if card() == DeviceChoice::Emulator { on_the_emulator } else { on_a_card }
}

/// A folder with these bodies in `in.txt`.
pub fn with_input(Particles { mass, position, velocity }: &Particles) -> Scratch {
    let rows = mass.iter().zip(position).zip(velocity);
    let rows =
        rows.map(|((m, [x, y, z]), [vx, vy, vz])| format!("{m:?} {x:?} {y:?} {z:?} {vx:?} {vy:?} {vz:?}\n"));
    let scratch = Scratch::new();
    scratch.write("in.txt", format!("m x y z vx vy vz\n{}", rows.collect::<String>()));
    scratch
}

/// The program on [`card`].
pub fn mote_as(scratch: &Scratch, words: &str, arguments: &str) -> Command {
    let mut command = scratch.mote(arguments);
    command.env("MOTE_DEVICE", card().to_string()).env("MOTE_ACT_AS", words);
    command
}

#[test]
fn an_unknown_word_is_refused_on_every_device() {
    let scratch = with_input(&Particles::plummer(2, 1));
    for device in ["auto", "cpu", "emulator"] {
        let mut command = mote_as(&scratch, "baseline,slow", &format!("gravity in.txt --device {device}"));
        assert_mentions(&stderr_of(&mut command, 1), &["MOTE_ACT_AS has `slow`", "slow-fp64"]);
    }
}
