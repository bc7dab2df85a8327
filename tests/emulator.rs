//! The emulator finds the mistakes that a GPU would hide.

use kernels_gpu::simt::{
    Shared, ballot, barrier, block_index, global_index, lane, shuffle_xor, thread_index,
};
use mote::device::{Kernel, Shape, Span};
use mote::{Device, DeviceChoice};

/// Runs two blocks over a fresh buffer of 128 numbers, and returns it.
fn emulate(threads: u32, thread: fn(Span<f64>)) -> Vec<f64> {
    let device = Device::open(DeviceChoice::Emulator).unwrap();
    let buffer = device.buffer(128).unwrap();
    let kernel = Kernel::new("test", "", 1024, thread);
    // SAFETY: the emulator checks bounds and barriers, and no two blocks write one element.
    unsafe { device.launch(&kernel, Shape::row(2, threads), buffer.span()) }.unwrap();
    buffer.read(128).unwrap()
}

#[test]
fn shuffles_and_votes_cross_the_warp() {
    let sums = emulate(64, |out| {
        let total = (0..5).fold(f64::from(global_index()), |sum, level| sum + shuffle_xor(sum, 1 << level));
        assert_eq!(ballot(lane() % 16 == 1), 0x0002_0002);
        out.set(global_index(), total);
    });
    assert_eq!(sums, [496.0, 1520.0, 2544.0, 3568.0].map(|sum| [sum; 32]).as_flattened());
}

#[test]
fn fresh_memory_is_poisoned() {
    let values = emulate(1, |out| out.set(block_index()[0], Shared::<f64>::declare::<4>().get(3)));
    assert!(values.iter().all(|value| value.is_nan()));
}

#[test]
fn a_missing_barrier_shows_whichever_warp_writes() {
    let values = emulate(64, |out| {
        let shared = Shared::<f64>::declare::<64>();
        shared.set(thread_index(), 1.0);
        out.set(global_index(), shared.get(thread_index() ^ 32));
    });
    assert!(values[0].is_nan() && values[64 + 32].is_nan());
}

#[test]
#[should_panic(expected = "out of bounds in global memory: index 128, length 128")]
fn a_global_index_is_checked() {
    emulate(64, |out| out.set(global_index() + 1, 0.0));
}

#[test]
#[should_panic(expected = "out of bounds in shared memory: index 8, length 8")]
fn a_shared_index_is_checked() {
    emulate(32, |_| Shared::<u32>::declare::<8>().set(thread_index(), 0));
}

#[test]
#[should_panic(expected = "waits at the barrier at")]
fn a_barrier_that_a_warp_misses_is_reported() {
    emulate(64, |_| {
        if thread_index() < 32 {
            barrier();
        }
    });
}

#[test]
#[should_panic(expected = "but thread 1 waits at the barrier at")]
fn different_barriers_are_reported() {
    emulate(32, |out| {
        if thread_index() == 0 {
            barrier();
            out.set(block_index()[0], 0.0);
        } else {
            barrier();
        }
    });
}

#[test]
#[should_panic(expected = "but thread 31 has finished")]
fn a_shuffle_that_a_lane_misses_is_reported() {
    emulate(32, |_| {
        if lane() < 31 {
            shuffle_xor(0_u32, 1);
        }
    });
}

#[test]
#[should_panic(expected = "needs a whole warp")]
fn a_shuffle_in_a_partial_warp_is_reported() {
    emulate(40, |_| {
        shuffle_xor(0_u32, 1);
    });
}

#[test]
#[should_panic(expected = "only inside a launch")]
fn a_made_up_span_cannot_be_used() {
    Span::<u32>::from_raw_parts(16, 1).get(0);
}
