//! Turns the plateaus of a curve into levels, with an experiment for each figure that the curve cannot give.

use super::gauge::Gauge;
use super::plateaus::{Plateau, Profile};
use super::{Processor, line, replacement, sector, translation, ways};
use crate::Result;
use crate::probe::{Curve, Level, LevelKind};

/// A plateau is flat if it rises by less than this factor.
const FLAT: f64 = 1.1;

/// A level for each plateau, but for those that a TLB makes.
pub fn find(
    gauge: &mut Gauge,
    processor: Processor,
    curve: &Curve,
    first_line: Option<u64>,
) -> Result<Vec<Level>> {
    let profile = Profile::new(&curve.points, processor);
    let stride = curve.stride;
    let mut plateaus = lasting_plateaus(gauge, &profile, stride)?.into_iter();
    let mut lower = plateaus.next().expect("a curve has a level");
    let mut levels: Vec<Level> = Vec::new();
    for upper in plateaus {
        if translation::explains(gauge, &lower, &upper, stride)? {
            lower.extend(&upper);
            continue;
        }
        let mut level = level_on(&lower);
        let whole = profile.step(&lower, &upper);
        if whole.is_none() {
            log::warn!(
                "the latency rises slowly past {} bytes: a level may be missing there",
                lower.sizes.end()
            );
        }
        if let Some(step) = whole.or_else(|| profile.first_part_of_step(&lower, &upper)) {
            if whole.is_some() && upper.cycles.is_some() {
                level.fetch_bytes = sector::fetch(gauge, step, &upper, stride)?;
            }
            level.line_bytes = match first_line {
                Some(line) if levels.is_empty() => Some(line),
                // A prefetcher that fills the cache with a line's neighbours makes the line seem longer.
                _ => line::find(gauge, step, stride)?
                    .filter(|&line| level.fetch_bytes.is_some() || Some(line) <= first_line),
            };
            // A chain whose stride is longer than the line spans more than it takes up.
            let line = level.line_bytes.or(first_line);
            level.bytes = line.filter(|&line| stride <= line).map(|_| step.bytes);
            if let Some((line, fetch)) = level.line_bytes.zip(level.fetch_bytes) {
                level.sector_bytes = sector::sector(gauge, step, line.min(fetch))?;
            }
            if let Some(line) = level.line_bytes.filter(|_| level.bytes.is_some()) {
                level.ways = ways::find(gauge, step, line)?;
                let nearer = levels.last().map_or(Some(0.0), |nearer| nearer.bytes.map(|bytes| bytes.value));
                // A known fetch rules out a prefetcher, and a flat plateau rules out early misses.
                let is_plain = level.fetch_bytes.is_some() && lower.top < FLAT * lower.foot;
                if let Some(nearer) = nearer.filter(|_| is_plain) {
                    level.lru = replacement::is_lru(gauge, step, line, nearer)?;
                }
            }
        }
        levels.push(level);
        lower = upper;
    }
    levels.push(level_on(&lower));
    Ok(levels)
}

/// The plateaus of a curve, without any short one between two others that is gone when it is measured again.
pub fn lasting_plateaus(gauge: &mut Gauge, profile: &Profile, stride: u64) -> Result<Vec<Plateau>> {
    const ALIKE: f64 = 0.08;
    let mut plateaus = profile.plateaus();
    for index in (1..plateaus.len() - 1).rev() {
        let Plateau { sizes, top, .. } = plateaus[index].clone();
        let still_there = |gauge: &mut Gauge| {
            let ends = [
                gauge.typical_latency(*sizes.start(), stride)?,
                gauge.typical_latency(*sizes.end(), stride)?,
            ];
            Ok(ends.iter().all(|cycles| (cycles / top - 1.0).abs() < ALIKE).then_some(()))
        };
        if profile.is_short(&plateaus[index]) && gauge.confirmed(still_there)?.is_none() {
            plateaus.remove(index);
        }
    }
    Ok(plateaus)
}

fn level_on(plateau: &Plateau) -> Level {
    let sizes = plateau.cycles.map(|_| plateau.sizes.clone());
    Level { latency_cycles: plateau.cycles, plateau: sizes, ..Level::new("", LevelKind::Cache) }
}

/// Names the levels by their order. The last is main memory only if the sweep went `past_caches`.
pub fn name(levels: &mut [Level], processor: Processor, past_caches: bool) {
    let Some((last, caches)) = levels.split_last_mut() else { return };
    let count = caches.len();
    for (number, cache) in (1..).zip(caches) {
        cache.name = match (number, count) {
            _ if processor == Processor::Cpu || number == 1 || count == 2 => format!("L{number}"),
            (2, _) => "L2 near".into(),
            (_, 3) => "L2 far".into(),
            _ => format!("L2 far {}", number - 2),
        };
    }
    let (name, kind) =
        if past_caches { ("DRAM", LevelKind::Dram) } else { ("unidentified", LevelKind::Unidentified) };
    last.name = name.into();
    last.kind = kind;
}
