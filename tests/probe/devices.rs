//! The probe's loads on each device. The rigs check what every chase and stream has read, and fail if it is wrong.

use approx::assert_relative_eq;
use mote::Device;
use mote::device::DeviceKind;
use mote::probe::inside::{Chain, Path, open_rig};
use mote::probe::{CacheOperator, Chase, LevelKind, Limits, map, trace};

use crate::common::{assert_mentions, devices, fresh_devices, message};

fn indices(device: &Device, chase: &Chase) -> Vec<u64> {
    trace(device, chase).unwrap().accesses.iter().map(|access| access.index.into()).collect()
}

fn rising_indices(Chase { bytes, stride, accesses, .. }: Chase) -> Vec<u64> {
    (0..bytes / 4).step_by(stride as usize / 4).cycle().take(accesses).collect()
}

#[test]
fn a_trace_follows_the_stride_and_wraps_round() {
    let cases =
        [(4, 4, 1), (4096, 4, 512), (4096, 128, 513), (1000, 12, 300), (1000, 1000, 3), (1 << 17, 8, 4096)];
    for device in devices() {
        for (bytes, stride, accesses) in cases {
            let mut chase = Chase::new(bytes, stride);
            chase.accesses = accesses;
            assert_eq!(indices(device, &chase), rising_indices(chase), "{chase:?}");
        }
    }
}

#[test]
fn a_cold_random_trace_visits_the_same_elements_in_another_order() {
    for device in devices() {
        let mut chase = Chase::new(300 * 64, 64);
        chase.accesses = 300;
        chase.random = true;
        let mut warm = indices(device, &chase);
        chase.cold = true;
        assert_eq!(indices(device, &chase), warm);
        assert!(!warm.is_sorted());
        warm.sort();
        assert_eq!(warm, rising_indices(chase));
    }
}

#[test]
fn each_operator_reads_the_same_or_is_refused_by_name() {
    for device in devices() {
        for &operator in CacheOperator::ALL {
            let mut chase = Chase::new(2048, 32);
            chase.operator = operator;
            if device.info().kind == DeviceKind::Cpu && operator != CacheOperator::All {
                assert_mentions(&message(trace(device, &chase)), &[&format!("`{}`", operator.suffix())]);
            } else {
                assert_eq!(indices(device, &chase), rising_indices(chase));
            }
        }
    }
}

/// The emulator counts one cycle for a load, and one for reading the clock.
#[test]
fn the_cost_of_the_clock_is_taken_off() {
    let emulator = Device::open(mote::DeviceChoice::Emulator).unwrap();
    let found = trace(&emulator, &Chase::new(4096, 64)).unwrap();
    assert_eq!(found.clock_cycles, 1);
    assert!(found.accesses.iter().all(|access| access.cycles == 1));

    let levels = map(&emulator, Limits::default(), |_| {}).unwrap().levels;
    assert_eq!(
        Vec::from_iter(levels.iter().map(|level| level.kind)),
        [LevelKind::Shared, LevelKind::Unidentified]
    );
    for level in levels {
        assert_relative_eq!(level.latency_cycles.unwrap().value, 1.0, max_relative = 0.01);
    }
}

/// The assembler keeps this order, and a store cannot be issued before its value has come.
#[test]
fn a_store_of_the_loaded_value_stands_before_each_second_clock_read() {
    let ptx = include_str!("../../kernels-gpu/ptx/probe_short_trace.ptx");
    for operator in CacheOperator::ALL {
        let load = format!("%clock64; ld.global.{}.b32 ", operator.suffix());
        let timed: Vec<&str> = ptx.lines().filter_map(|line| Some(line.split_once(&load)?.1)).collect();
        assert!(!timed.is_empty(), "{load}");
        for rest in timed {
            let parts: Vec<&str> = rest.split(';').map(str::trim).collect();
            let value = parts[0].split(',').next().unwrap();
            assert!(parts[1].starts_with("st.volatile.shared") && parts[1].ends_with(value), "{rest}");
            assert!(parts[2].ends_with("%clock64"), "{rest}");
        }
    }
}

#[test]
fn every_kind_of_chain_and_stream_reads_what_was_laid() {
    const BYTES: u64 = 20 << 20;
    for device in devices() {
        let mut rig =
            open_rig(device, if device.info().kind == DeviceKind::Gpu { BYTES } else { BYTES / 32 }).unwrap();
        let random = Chain::rising(96 << 10, 128).shuffled(5);
        for chain in [
            Chain::rising(8, 8),
            random,
            random.scattered().paired(16),
            random.paired(512),
            random.revisited(),
        ] {
            assert!(rig.latency(chain).unwrap().is_finite());
        }
        let is_cpu = device.info().kind == DeviceKind::Cpu;
        for path in [Path::ReadOnly, Path::Constant] {
            let chain = Chain::rising(64 << 10, 64).shuffled(2).scattered();
            assert_eq!(rig.path(path).map(|mut memory| memory.latency(chain).unwrap()).is_none(), is_cpu);
        }
        assert_eq!(rig.conflicts().unwrap().len(), if is_cpu { 0 } else { 64 });
        assert!(rig.remote_shared().unwrap().is_none_or(|cycles| !is_cpu && cycles.value > 0.0));
        for width in [8, 32, 128] {
            let cycles = rig.latency_after_writing(random, width).unwrap();
            assert_eq!(cycles.is_none(), is_cpu);
        }
        for (sizes, first_level) in [(1024..=128 << 10, true), (1024..=rig.bytes(), false)] {
            assert!(rig.bandwidth(sizes, first_level).unwrap().is_some());
        }
    }
}

#[test]
fn a_map_keeps_to_its_memory_and_reports_progress() {
    for device in fresh_devices() {
        let mut limits = Limits::default();
        let mut fractions = Vec::new();
        let mut most_bytes = 0;
        limits.bytes = Some(100_001);
        let found = map(&device, limits, |done| {
            fractions.push(done);
            most_bytes = most_bytes.max(device.bytes_in_use());
        });
        let found = found.unwrap();
        assert!(fractions.is_sorted() && fractions[0] == 0.0 && fractions.last() == Some(&1.0));
        assert!(most_bytes < 2 << 20 && device.bytes_in_use() == 0);
        assert!(found.curves.iter().flat_map(|curve| &curve.points).all(|point| point.0 <= 100_001));
        assert_eq!(found.levels.last().unwrap().kind, LevelKind::Unidentified);
        assert_eq!(found.levels[0].kind == LevelKind::Shared, device.info().kind != DeviceKind::Cpu);
    }
}

#[test]
fn what_is_out_of_range_is_refused() {
    for device in devices() {
        let mut chase = Chase::new(4096, 64);
        chase.accesses = Chase::MAX_ACCESSES + 1;
        assert_mentions(&message(trace(device, &chase)), &["4097 accesses", "1 to 4096"]);
        let mut limits = Limits::default();
        limits.bytes = Some(0);
        assert_mentions(&message(map(device, limits, |_| {})), &["64 KiB"]);
        assert_mentions(&message(open_rig(device, 1 << 60)), &["1152921504606846976 bytes"]);
    }
}
