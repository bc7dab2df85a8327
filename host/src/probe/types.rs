//! What the probe finds.

use std::ops::RangeInclusive;

use super::Estimate;

/// A device's memory, as measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryMap {
    /// Shared memory if there is any, and then the levels from the nearest to the farthest.
    pub levels: Vec<Level>,
    /// A GPU's other ways to memory: `read-only`, `constant 1` and so on, and `remote shared` where a block can read
    /// another's. They have no bandwidths.
    pub paths: Vec<Level>,
    /// The TLBs that showed within the working set, from the nearest.
    pub tlbs: Vec<Tlb>,
    /// The cycles of a warp's load from shared memory, when its lanes are 1, 2, 3 and more words apart.
    pub conflict_cycles: Vec<f64>,
    /// What those cycles tell of the banks.
    pub banks: Option<Banks>,
    /// The rate of the clock whose cycles are counted.
    pub hertz: Estimate,
    /// Latency against size. The levels come from the first.
    pub curves: Vec<Curve>,
}

/// What a [`Level`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LevelKind {
    /// A GPU's shared memory.
    Shared,
    /// A cache, or a part of one that has a latency of its own. Only this kind has a capacity, a line, a sector,
    /// a fetch, ways and a replacement policy.
    Cache,
    /// Main memory.
    Dram,
    /// The last level of a sweep that was too short to tell a cache from main memory.
    Unidentified,
}

/// One level of memory. A figure is `None` if it could not be determined, or if this kind has no such figure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Level {
    /// Such as `shared`, `L1`, `L2 near`, `L2 far`, `L3` or `DRAM`.
    pub name: String,
    /// What it is.
    pub kind: LevelKind,
    /// The time of a dependent load that this level serves.
    pub latency_cycles: Option<Estimate>,
    /// The time of a dependent load that this level serves, in nanoseconds.
    pub latency_ns: Option<Estimate>,
    /// The capacity: the largest working set in which few loads go farther. At `high`, many do.
    pub bytes: Option<Estimate>,
    /// The unit in which the cache gives out its room.
    pub line_bytes: Option<u64>,
    /// The smallest part of a line that it can hold.
    pub sector_bytes: Option<u64>,
    /// How much a miss brings in from the next level.
    pub fetch_bytes: Option<u64>,
    /// The lines in a set. It is hidden where a hash of the address chooses the set.
    pub ways: Option<u64>,
    /// Whether it gives up the lines that were least recently used, or nearly so.
    pub lru: Option<bool>,
    /// How fast a whole GPU, or one core of a CPU, reads a working set from the middle of this level's range.
    pub bytes_per_second: Option<Estimate>,
    /// The working sets that have this latency.
    pub(crate) plateau: Option<RangeInclusive<u64>>,
}

impl Level {
    /// A level of which nothing is known yet.
    pub(super) fn new(name: impl Into<String>, kind: LevelKind) -> Self {
        Self {
            name: name.into(),
            kind,
            latency_cycles: None,
            latency_ns: None,
            bytes: None,
            line_bytes: None,
            sector_bytes: None,
            fetch_bytes: None,
            ways: None,
            lru: None,
            bytes_per_second: None,
            plateau: None,
        }
    }
}

/// A cache of address translations. A figure is `None` if it could not be determined.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tlb {
    /// The bytes that one entry translates.
    pub page_bytes: Option<u64>,
    /// The bytes that all its entries translate.
    pub reach_bytes: Option<Estimate>,
    /// What a miss adds to a load.
    pub miss_cycles: Option<Estimate>,
}

/// The banks of shared memory, each a word of 4 bytes wide.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Banks {
    /// How many there are.
    pub count: u64,
    /// What a load takes longer for each further lane in its busiest bank.
    pub conflict_cycles: Estimate,
}

/// The latency of one kind of chain, at rising sizes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curve {
    /// The chain has one node in every so many bytes.
    pub stride: u64,
    /// Whether it visits them in a random order, or a rising one.
    pub random: bool,
    /// The bytes that the chain spans, and the mean cycles of a load.
    pub points: Vec<(u64, f64)>,
}
