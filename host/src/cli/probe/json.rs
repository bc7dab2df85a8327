//! A map of the memory as JSON.

use serde_json::{Map, Value, json};

use crate::device::DeviceInfo;
use crate::probe::{Estimate, Level, LevelKind, MemoryMap, Tlb};

pub fn json(device: &DeviceInfo, map: &MemoryMap) -> Value {
    let caches = || map.levels.iter().filter(|level| level.kind == LevelKind::Cache);
    let reaches_dram = map.levels.iter().any(|level| level.kind == LevelKind::Dram);
    let levels = map
        .levels
        .iter()
        .map(|level| figures_of(level).estimate("bytes_per_second", level.bytes_per_second, true).finish());
    let curves = map.curves.iter().map(|curve| {
        let (bytes, cycles): (Vec<u64>, Vec<f64>) = curve.points.iter().copied().unzip();
        json!({ "stride": curve.stride, "random": curve.random, "bytes": bytes, "latency_cycles": cycles })
    });
    json!({
        "device": device.name,
        "clock_hz": map.hertz.value,
        "clock_hz_spread": [map.hertz.low, map.hertz.high],
        "levels": levels.collect::<Vec<_>>(),
        "paths": map.paths.iter().map(|path| figures_of(path).finish()).collect::<Vec<_>>(),
        "tlbs": (1..).zip(&map.tlbs).map(|(number, tlb)| tlb_json(number, tlb)).collect::<Vec<_>>(),
        "banks": (!map.conflict_cycles.is_empty()).then(|| banks_json(map)),
        "line_bytes": caches().next().and_then(|first| first.line_bytes),
        "sector_bytes": caches().next().and_then(|first| first.sector_bytes),
        "dram_fetch_bytes": caches().next_back().filter(|_| reaches_dram).and_then(|last| last.fetch_bytes),
        "curves": curves.collect::<Vec<_>>(),
    })
}

fn figures_of(level: &Level) -> Figures {
    let is_cache = level.kind == LevelKind::Cache;
    Figures::named(&level.name)
        .size("bytes", level.bytes, is_cache)
        .estimate("latency_cycles", level.latency_cycles, true)
        .estimate("latency_ns", level.latency_ns, true)
        .exact("line_bytes", level.line_bytes, is_cache)
        .exact("sector_bytes", level.sector_bytes, is_cache)
        .exact("fetch_bytes", level.fetch_bytes, is_cache)
        .exact("ways", level.ways, is_cache)
        .exact("lru", level.lru, is_cache)
}

fn tlb_json(number: u32, tlb: &Tlb) -> Value {
    Figures::named(&format!("TLB {number}"))
        .exact("page_bytes", tlb.page_bytes, true)
        .size("reach_bytes", tlb.reach_bytes, true)
        .estimate("miss_cycles", tlb.miss_cycles, true)
        .finish()
}

fn banks_json(map: &MemoryMap) -> Value {
    Figures::named("banks")
        .exact("count", map.banks.map(|banks| banks.count), true)
        .estimate("conflict_cycles", map.banks.map(|banks| banks.conflict_cycles), true)
        .exact("cycles_by_stride", Some(&map.conflict_cycles[..]), true)
        .finish()
}

/// An object of figures. One that is missing is null, and is listed as undetermined if it was `expected`.
struct Figures {
    object: Map<String, Value>,
    undetermined: Vec<&'static str>,
}

impl Figures {
    fn named(name: &str) -> Self {
        Self { object: Map::from_iter([("name".into(), name.into())]), undetermined: Vec::new() }
    }

    fn exact(mut self, key: &'static str, figure: Option<impl Into<Value>>, expected: bool) -> Self {
        self.undetermined.extend((expected && figure.is_none()).then_some(key));
        self.object.insert(key.into(), figure.into());
        self
    }

    fn with_spread<T: Into<Value>>(
        self,
        key: &'static str,
        figure: Option<Estimate>,
        expected: bool,
        number: fn(f64) -> T,
    ) -> Self {
        let mut figures = self.exact(key, figure.map(|figure| number(figure.value)), expected);
        let spread = figure.map(|figure| [number(figure.low), number(figure.high)]);
        figures.object.insert(format!("{key}_spread"), spread.into());
        figures
    }

    fn estimate(self, key: &'static str, figure: Option<Estimate>, expected: bool) -> Self {
        self.with_spread(key, figure, expected, |number| number)
    }

    fn size(self, key: &'static str, figure: Option<Estimate>, expected: bool) -> Self {
        self.with_spread(key, figure, expected, |bytes| bytes as u64)
    }

    fn finish(mut self) -> Value {
        self.object.insert("undetermined".into(), self.undetermined.into());
        self.object.into()
    }
}
