//! Buffers and launches, on every device.

use kernels_gpu::canary::BARRIER_CANARY;
use mote::device::{DeviceKind, Kernel, Shape};
use mote::tune::{Autotuner, Lap};
use mote::{Device, DeviceChoice, Error};

use crate::common::{assert_mentions, devices, fresh_devices, message};

fn run_canary(
    device: &Device,
    kernel: &Kernel<mote::device::Span<u32>>,
    threads: u32,
) -> mote::Result<Vec<u32>> {
    let out = device.upload(&vec![1; threads as usize])?;
    // SAFETY: the canary writes one element a thread.
    unsafe { device.launch(kernel, Shape::covering(threads, threads), out.span()) }?;
    out.read(out.len())
}

#[test]
fn the_device_under_test_is_the_one_asked_for() {
    let kinds: Vec<DeviceKind> = devices().iter().map(|device| device.info().kind).collect();
    match std::env::var("MOTE_DEVICE") {
        Ok(name) => assert_eq!(
            kinds == [DeviceKind::Gpu],
            name.starts_with("gpu") || name == "auto" && Device::gpu_count().is_ok()
        ),
        Err(_) => assert_eq!(kinds, [DeviceKind::Cpu, DeviceKind::Emulator]),
    }
}

#[test]
fn a_barrier_after_a_branch_holds_every_thread() {
    for device in devices() {
        let mut expected = vec![7; 200];
        expected[0] = 0;
        assert_eq!(run_canary(device, &BARRIER_CANARY, 200).unwrap(), expected);
    }
}

#[test]
fn buffers_keep_what_is_written_and_are_counted() {
    for device in fresh_devices() {
        let mut buffer = device.upload(&[1.0, 2.0, 3.0]).unwrap();
        buffer.write(1, &[5.0]).unwrap();
        assert_eq!(buffer.read(3).unwrap(), [1.0, 5.0, 3.0]);
        assert_eq!(device.bytes_in_use(), 24);
        buffer.zero().unwrap();
        assert_eq!(buffer.read(2).unwrap(), [0.0, 0.0]);
        drop(buffer);
        assert_eq!(device.bytes_in_use(), 0);
        assert_eq!(device.upload::<u32>(&[]).unwrap().read(0).unwrap(), [0; 0]);
    }
}

#[test]
fn exhausted_memory_gives_the_bytes_wanted_and_the_device_goes_on() {
    for device in devices() {
        let text = message(device.buffer::<f64>(1 << 55));
        assert_mentions(&text, &["out of memory", &format!("{} bytes wanted", 1_u64 << 58)]);
        assert_eq!(text.ends_with(" free"), device.info().kind == DeviceKind::Gpu, "{text}");
        assert_mentions(&message(device.buffer::<f64>(usize::MAX)), &["out of memory"]);
        assert_eq!(run_canary(device, &BARRIER_CANARY, 2).unwrap(), [0, 7]);
    }
}

#[test]
fn broken_ptx_gives_the_compilers_log_where_there_is_a_compiler() {
    let mut broken = BARRIER_CANARY;
    broken.ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { frobnicate; }";
    for device in devices() {
        let result = run_canary(device, &broken, 2);
        match device.info().kind {
            DeviceKind::Gpu => {
                assert_mentions(&message(result), &["could not compile barrier_canary", "frobnicate"])
            }
            _ => assert_eq!(result.unwrap(), [0, 7]),
        }
    }
}

#[test]
fn the_tuner_drops_block_sizes_that_the_device_refuses() {
    for device in devices() {
        assert!(matches!(run_canary(device, &BARRIER_CANARY, 2048), Err(Error::LaunchRefused { .. })));
        let mut tuner = Autotuner::new("canary", [2048, 64, 4096, 32], device.stopwatch()).unwrap();
        while !tuner.is_complete() {
            assert_eq!(
                tuner.run(|&threads| run_canary(device, &BARRIER_CANARY, threads)).unwrap()[..2],
                [0, 7]
            );
        }
        assert!(tuner.best() <= 64);
    }
}

#[test]
fn more_shared_memory_than_a_block_can_have_is_refused() {
    for device in devices() {
        let out = device.upload(&[1_u32]).unwrap();
        let shape = Shape::row(1, 1).with_shared::<u8>(1 << 20);
        // SAFETY: the canary writes one element a thread.
        let result = unsafe { device.launch(&BARRIER_CANARY, shape, out.span()) };
        assert_mentions(&message(result), &["barrier_canary", "1048576 bytes of shared memory"]);
    }
}

#[test]
fn a_stopwatch_gives_each_lap_once() {
    for device in fresh_devices() {
        run_canary(&device, &BARRIER_CANARY, 32).unwrap();
        let mut stopwatch = device.stopwatch();
        stopwatch.start();
        run_canary(&device, &BARRIER_CANARY, 32).unwrap();
        stopwatch.stop();
        device.synchronize().unwrap();
        assert!(matches!(stopwatch.poll(), Some(Lap::Took(_))));
        assert_eq!(stopwatch.poll(), None);
    }
}

#[test]
fn device_names_read_back() {
    for choice in [DeviceChoice::Auto, DeviceChoice::Gpu(3), DeviceChoice::Cpu, DeviceChoice::Emulator] {
        assert_eq!(choice.to_string().parse::<DeviceChoice>().unwrap(), choice);
    }
    assert_eq!("gpu".parse::<DeviceChoice>().unwrap(), DeviceChoice::Gpu(0));
    assert_mentions(&message("gpu:-1".parse::<DeviceChoice>()), &["gpu:-1", "gpu:N"]);
}

#[test]
fn a_gpu_that_is_not_there_is_never_replaced() {
    let error = Device::open(DeviceChoice::Gpu(4096)).err().expect("no such GPU");
    assert_eq!(
        matches!(error, Error::NoSuchGpu { wanted: 4096, .. }),
        Device::gpu_count().is_ok(),
        "{error}"
    );
}
