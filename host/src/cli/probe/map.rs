//! A map of the memory as tables.

use super::json::json;
use super::sizes;
use crate::cli::report::{Report, rounded, table};
use crate::device::{DeviceInfo, DeviceKind};
use crate::probe::{Estimate, Level, LevelKind, MemoryMap, Tlb};

pub const UNDETERMINED: &str = "?";

pub fn report(device: &DeviceInfo, map: &MemoryMap) -> Report {
    Report::new(text(device, map), json(device, map))
}

fn text(device: &DeviceInfo, map: &MemoryMap) -> String {
    let levels = map.levels.iter().map(|level| row(level, in_units_of(1e9, level.bytes_per_second)));
    let paths = map.paths.iter().map(|path| row(path, String::new()));
    let header =
        ["level", "cycles", "ns", "capacity", "line", "sector", "fetch", "ways", "LRU", "read, GB/s"];
    let mut tables = vec![table(header, levels.chain(paths)), tlb_table(&map.tlbs)];
    if !map.conflict_cycles.is_empty() {
        tables.push(bank_table(map));
    }
    let tables = tables.join("\n\n");

    let mut notes = vec![
        "Spreads are in brackets. Line, sector and fetch are in bytes; a fetch is what a miss brings in.",
    ];
    if device.kind == DeviceKind::Cpu {
        notes.push("Bandwidths are those of one core.");
    }
    if tables.contains(UNDETERMINED) {
        notes.push("?: could not be determined.");
    }
    let clock = with_spread(map.hertz, 1e6, " MHz");
    format!("{} at {clock}\n\n{tables}\n\n{}", device.name, notes.join("\n"))
}

fn row(level: &Level, bandwidth: String) -> [String; 10] {
    let of_cache = |cell| if level.kind == LevelKind::Cache { cell } else { String::new() };
    let whole = |number: Option<u64>| of_cache(cell(number));
    [
        level.name.clone(),
        in_units_of(1.0, level.latency_cycles),
        in_units_of(1.0, level.latency_ns),
        of_cache(size(level.bytes)),
        whole(level.line_bytes),
        whole(level.sector_bytes),
        whole(level.fetch_bytes),
        whole(level.ways),
        of_cache(cell(level.lru.map(yes_or_no))),
        bandwidth,
    ]
}

fn tlb_table(tlbs: &[Tlb]) -> String {
    let rows = (1..).zip(tlbs).map(|(number, tlb): (u32, _)| {
        let page = cell(tlb.page_bytes.map(|bytes| sizes::show(bytes as f64)));
        [number.to_string(), page, size(tlb.reach_bytes), in_units_of(1.0, tlb.miss_cycles)]
    });
    let unseen = tlbs.is_empty().then(|| [UNDETERMINED; 4].map(String::from));
    table(["TLB", "page", "reach", "miss, cycles"], rows.chain(unseen))
}

fn bank_table(map: &MemoryMap) -> String {
    let strides = (1..).zip(&map.conflict_cycles).filter(|(stride, _): &(u32, _)| stride.is_power_of_two());
    let by_stride: Vec<_> =
        strides.map(|(stride, &cycles)| format!("{stride}: {}", rounded(cycles))).collect();
    let count = cell(map.banks.map(|banks| banks.count));
    let conflict = in_units_of(1.0, map.banks.map(|banks| banks.conflict_cycles));
    table(
        ["banks", "conflict, cycles", "cycles by stride in words"],
        [[count, conflict, by_stride.join(", ")]],
    )
}

pub fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

fn cell(figure: Option<impl ToString>) -> String {
    figure.map_or(UNDETERMINED.into(), |figure| figure.to_string())
}

fn in_units_of(unit: f64, figure: Option<Estimate>) -> String {
    cell(figure.map(|figure| with_spread(figure, unit, "")))
}

fn size(figure: Option<Estimate>) -> String {
    cell(figure.map(|bytes| {
        let (unit, name) = sizes::unit_for(bytes.value);
        with_spread(bytes, unit, &format!(" {name}"))
    }))
}

fn with_spread(figure: Estimate, unit: f64, suffix: &str) -> String {
    let [value, low, high] = [figure.value, figure.low, figure.high].map(|number| rounded(number / unit));
    format!("{value}{suffix} ({low}-{high})")
}
