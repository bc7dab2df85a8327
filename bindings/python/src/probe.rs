//! The map of a device's memory.

use std::time::Duration;

use mote::probe::{self as library, Estimate, Limits};
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Numbers;
use crate::device::Device;
use crate::work::run;

#[derive(IntoPyObject)]
pub struct Level {
    name: String,
    bytes: Option<u64>,
    latency_cycles: Option<f64>,
    latency_ns: Option<f64>,
    bytes_per_second: Option<f64>,
    line_bytes: Option<u64>,
    sector_bytes: Option<u64>,
    fetch_bytes: Option<u64>,
    ways: Option<u64>,
    lru: Option<bool>,
}

#[derive(IntoPyObject)]
pub struct Tlb {
    page_bytes: Option<u64>,
    reach_bytes: Option<u64>,
    miss_cycles: Option<f64>,
}

#[derive(IntoPyObject)]
pub struct Banks {
    count: Option<u64>,
    conflict_cycles: Option<f64>,
    cycles_by_stride: Vec<f64>,
}

#[derive(IntoPyObject)]
pub struct Curve<'py> {
    stride: u64,
    random: bool,
    bytes: Numbers<'py, i64>,
    latency_cycles: Numbers<'py>,
}

#[derive(IntoPyObject)]
pub struct MemoryMap<'py> {
    clock_hz: f64,
    levels: Vec<Level>,
    paths: Vec<Level>,
    tlbs: Vec<Tlb>,
    banks: Option<Banks>,
    curves: Vec<Curve<'py>>,
}

#[pyfunction]
pub fn probe<'py>(
    py: Python<'py>,
    device: &Device,
    max_bytes: Option<u64>,
    max_seconds: f64,
) -> PyResult<MemoryMap<'py>> {
    let mut limits = Limits::default();
    limits.bytes = max_bytes;
    limits.time = Duration::try_from_secs_f64(max_seconds).map_err(|_| {
        PyValueError::new_err(format!("max_seconds is {max_seconds}, and must be zero or more"))
    })?;
    let map = run(py, |interrupt| library::map(&device.open, limits, |_| interrupt.poll()))?;

    let value = |figure: Option<Estimate>| figure.map(|figure| figure.value);
    let level = |level: library::Level| Level {
        name: level.name,
        bytes: value(level.bytes).map(|bytes| bytes as u64),
        latency_cycles: value(level.latency_cycles),
        latency_ns: value(level.latency_ns),
        bytes_per_second: value(level.bytes_per_second),
        line_bytes: level.line_bytes,
        sector_bytes: level.sector_bytes,
        fetch_bytes: level.fetch_bytes,
        ways: level.ways,
        lru: level.lru,
    };
    let tlbs = map.tlbs.into_iter().map(|tlb| Tlb {
        page_bytes: tlb.page_bytes,
        reach_bytes: value(tlb.reach_bytes).map(|bytes| bytes as u64),
        miss_cycles: value(tlb.miss_cycles),
    });
    let banks = (!map.conflict_cycles.is_empty()).then(|| Banks {
        count: map.banks.map(|banks| banks.count),
        conflict_cycles: map.banks.map(|banks| banks.conflict_cycles.value),
        cycles_by_stride: map.conflict_cycles,
    });
    let curves = map.curves.into_iter().map(|library::Curve { stride, random, points, .. }| {
        let (bytes, cycles): (Vec<_>, Vec<_>) =
            points.into_iter().map(|(bytes, cycles)| (bytes as i64, cycles)).unzip();
        Curve { stride, random, bytes: bytes.into_pyarray(py), latency_cycles: cycles.into_pyarray(py) }
    });
    Ok(MemoryMap {
        clock_hz: map.hertz.value,
        levels: map.levels.into_iter().map(level).collect(),
        paths: map.paths.into_iter().map(level).collect(),
        tlbs: tlbs.collect(),
        banks,
        curves: curves.collect(),
    })
}
