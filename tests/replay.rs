//! Recorded launches, on the card and in the emulator alike.

use kernels_gpu::canary::BARRIER_CANARY;
use mote::device::{Buffer, Replay, Shape};
use mote::{Device, DeviceChoice};

use crate::common::kernel_device;

fn record_canary(device: &Device, out: &Buffer<u32>) -> Replay {
    // SAFETY: the canary writes one element a thread.
    Replay::record(device, || unsafe { device.launch(&BARRIER_CANARY, Shape::row(1, 2), out.span()) })
        .unwrap()
}

#[test]
fn a_recording_does_nothing_until_it_is_replayed_and_then_each_time() {
    let device = kernel_device();
    let mut out = device.upload(&[1, 1]).unwrap();
    let replay = record_canary(&device, &out);
    for _ in 0..2 {
        assert_eq!(out.read(2).unwrap(), [1, 1]);
        // SAFETY: the buffer is still alive.
        unsafe { replay.launch() }.unwrap();
        assert_eq!(out.read(2).unwrap(), [0, 7]);
        out.write(0, &[1, 1]).unwrap();
    }
}

#[test]
#[should_panic(expected = "barrier_canary is replayed with a buffer that has been freed")]
fn the_emulator_notices_a_buffer_that_was_replaced() {
    let device = Device::open(DeviceChoice::Emulator).unwrap();
    let replay = record_canary(&device, &device.upload(&[1, 1]).unwrap());
    let _perhaps_at_the_same_address = device.upload(&[1_u32, 1]).unwrap();
    // SAFETY: the emulator checks the buffers before it runs anything.
    unsafe { replay.launch() }.unwrap();
}

#[test]
#[should_panic(expected = "a buffer is written during a recording")]
fn the_emulator_notices_a_copy_that_a_replay_would_not_repeat() {
    let device = Device::open(DeviceChoice::Emulator).unwrap();
    let mut out = device.upload(&[1_u32]).unwrap();
    Replay::record(&device, || out.write(0, &[2])).unwrap();
}
