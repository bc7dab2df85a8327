//! A map of the memory as a table and as JSON.

use serde_json::{Value, json};

use super::sizes;
use crate::cli::report::{Report, rounded, table};
use crate::device::{DeviceInfo, DeviceKind};
use crate::probe::{Estimate, Level, LevelKind, MemoryMap};

const UNDETERMINED: &str = "?";

pub fn report(device: &DeviceInfo, map: &MemoryMap) -> Report {
    Report::new(text(device, map), json(device, map))
}

fn text(device: &DeviceInfo, map: &MemoryMap) -> String {
    let rows: Vec<_> = map.levels.iter().map(row).collect();
    let mut notes = vec![
        "Spreads are in brackets. Line, sector and fetch are in bytes; a fetch is what a miss brings in.",
    ];
    if device.kind == DeviceKind::Cpu {
        notes.push("Bandwidths are those of one core.");
    }
    if rows.iter().flatten().any(|cell| cell == UNDETERMINED) {
        notes.push("?: could not be determined.");
    }
    let header = ["level", "cycles", "ns", "capacity", "line", "sector", "fetch", "read, GB/s"];
    let clock = with_spread(map.hertz, 1e6, " MHz");
    format!("{} at {clock}\n\n{}\n\n{}", device.name, table(header, rows), notes.join("\n"))
}

fn row(level: &Level) -> [String; 8] {
    let cell = |figure: Option<String>| figure.unwrap_or(UNDETERMINED.into());
    let of_cache = |figure| if level.kind == LevelKind::Cache { cell(figure) } else { String::new() };
    let in_units_of =
        |unit, figure: Option<Estimate>| cell(figure.map(|figure| with_spread(figure, unit, "")));
    let whole = |bytes: Option<u64>| of_cache(bytes.map(|bytes| bytes.to_string()));
    let capacity = level.bytes.map(|bytes| {
        let (unit, name) = sizes::unit_for(bytes.value);
        with_spread(bytes, unit, &format!(" {name}"))
    });
    [
        level.name.clone(),
        in_units_of(1.0, level.latency_cycles),
        in_units_of(1.0, level.latency_ns),
        of_cache(capacity),
        whole(level.line_bytes),
        whole(level.sector_bytes),
        whole(level.fetch_bytes),
        in_units_of(1e9, level.bytes_per_second),
    ]
}

fn with_spread(figure: Estimate, unit: f64, suffix: &str) -> String {
    let [value, low, high] = [figure.value, figure.low, figure.high].map(|number| rounded(number / unit));
    format!("{value}{suffix} ({low}-{high})")
}

fn json(device: &DeviceInfo, map: &MemoryMap) -> Value {
    let caches = || map.levels.iter().filter(|level| level.kind == LevelKind::Cache);
    let reaches_dram = map.levels.iter().any(|level| level.kind == LevelKind::Dram);
    let curves = map.curves.iter().map(|curve| {
        let (bytes, cycles): (Vec<u64>, Vec<f64>) = curve.points.iter().copied().unzip();
        json!({ "stride": curve.stride, "random": curve.random, "bytes": bytes, "latency_cycles": cycles })
    });
    json!({
        "device": device.name,
        "clock_hz": map.hertz.value,
        "clock_hz_spread": [map.hertz.low, map.hertz.high],
        "levels": map.levels.iter().map(level_json).collect::<Vec<_>>(),
        "line_bytes": caches().next().and_then(|first| first.line_bytes),
        "sector_bytes": caches().next().and_then(|first| first.sector_bytes),
        "dram_fetch_bytes": caches().next_back().filter(|_| reaches_dram).and_then(|last| last.fetch_bytes),
        "curves": curves.collect::<Vec<_>>(),
    })
}

/// A figure is null if the level has none, and also if it is listed as undetermined.
fn level_json(level: &Level) -> Value {
    let capacity =
        level.bytes.map(|bytes| [bytes.value, bytes.low, bytes.high].map(|number| json!(number as u64)));
    let spread = |figure: Option<Estimate>| figure.map(|it| [it.value, it.low, it.high].map(Value::from));
    let is_cache = level.kind == LevelKind::Cache;
    let mut object = json!({ "name": level.name });
    let mut undetermined = Vec::new();
    for (key, figure, expected) in [
        ("bytes", capacity, is_cache),
        ("latency_cycles", spread(level.latency_cycles), true),
        ("latency_ns", spread(level.latency_ns), true),
        ("bytes_per_second", spread(level.bytes_per_second), true),
    ] {
        object[key] = json!(figure.as_ref().map(|[value, ..]| value));
        object[format!("{key}_spread")] = json!(figure.as_ref().map(|[_, ends @ ..]| ends));
        undetermined.extend((expected && figure.is_none()).then_some(key));
    }
    for (key, bytes) in [
        ("line_bytes", level.line_bytes),
        ("sector_bytes", level.sector_bytes),
        ("fetch_bytes", level.fetch_bytes),
    ] {
        object[key] = json!(bytes);
        undetermined.extend((is_cache && bytes.is_none()).then_some(key));
    }
    object["undetermined"] = json!(undetermined);
    object
}
