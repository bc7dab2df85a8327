//! Caches of known shape, simulated access by access.

use std::time::Duration;

use mote::Result;
use mote::probe::Level;
use mote::probe::inside::{Chain, Hierarchy, Memory, Processor, infer};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    LeastRecentlyUsed,
    FirstInFirstOut,
    Random,
    /// Most new lines are the next to go, so that a part of too large a working set stays.
    Bimodal,
}

/// How a line's address chooses its set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sets {
    LowBits,
    /// Higher bits count too, but neighbouring lines still fill the sets evenly.
    Hashed,
    /// As if by chance.
    Scattered,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub bytes: u64,
    pub ways: u64,
    pub line: u64,
    pub sector: u64,
    pub fetch: u64,
    pub cycles: f64,
    pub policy: Policy,
    pub sets: Sets,
}

impl Shape {
    /// Eight ways, and lines that are fetched whole.
    pub fn plain(bytes: u64, line: u64, cycles: f64) -> Self {
        let policy = Policy::LeastRecentlyUsed;
        Self { bytes, ways: 8, line, sector: line, fetch: line, cycles, policy, sets: Sets::LowBits }
    }
}

#[derive(Clone, Copy, Default)]
struct Way {
    line: u64,
    /// A bit for each sector that is there.
    sectors: u32,
    /// The way with the least is replaced.
    stamp: u64,
}

struct Cache {
    shape: Shape,
    ways: Vec<Way>,
    time: u64,
}

impl Cache {
    fn new(shape: Shape) -> Self {
        Self { shape, ways: vec![Way::default(); (shape.bytes / shape.line) as usize], time: 1 }
    }

    /// Whether the address was there. If it was not, the whole sectors of the `fill` bytes around it now are.
    fn access(&mut self, address: u64, fill: u64, random: &mut TestRng) -> bool {
        let Shape { ways, line: line_bytes, sector, policy, .. } = self.shape;
        let line = address / line_bytes;
        let offset = address % line_bytes;
        let sets = self.ways.len() as u64 / ways;
        let mix = |value: u64| value.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let set = match self.shape.sets {
            Sets::LowBits => line,
            Sets::Hashed => line + (line / sets).pow(2),
            Sets::Scattered => mix(mix(mix(line))),
        } % sets;
        let set = &mut self.ways[(set * ways) as usize..][..ways as usize];
        self.time += 1;

        let found = set.iter().position(|way| way.stamp != 0 && way.line == line);
        let place = found.unwrap_or_else(|| {
            let oldest = (0..set.len()).min_by_key(|&way| set[way].stamp).unwrap();
            let at_random = policy == Policy::Random && set[oldest].stamp != 0;
            let place = if at_random { random.next_u32() as usize % set.len() } else { oldest };
            let on_trial = policy == Policy::Bimodal && !random.next_u32().is_multiple_of(32);
            set[place] = Way { line, sectors: 0, stamp: if on_trial { 1 } else { self.time } };
            place
        });
        let way = &mut set[place];
        if found.is_some() && policy != Policy::FirstInFirstOut {
            way.stamp = self.time;
        }
        let hit = way.sectors >> (offset / sector) & 1 == 1;
        if !hit {
            way.sectors |= ((1 << (fill / sector)) - 1) << (offset / fill * fill / sector);
        }
        hit
    }
}

/// What is added to a measurement, as fractions of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    /// Up to this much either way, always.
    pub jitter: f64,
    /// How often it is disturbed, and then takes up to three times as long.
    pub disturbances: f64,
}

pub struct Simulation {
    caches: Vec<Cache>,
    dram_cycles: f64,
    tlbs: Vec<Cache>,
    pub bytes: u64,
    pub noise: Noise,
    /// Whether a miss in the last cache also fetches a neighbouring line, half of the time.
    pub prefetches: bool,
    random: TestRng,
}

impl Simulation {
    pub fn new(shapes: &[Shape], dram_cycles: f64) -> Self {
        Self {
            caches: shapes.iter().copied().map(Cache::new).collect(),
            dram_cycles,
            tlbs: Vec::new(),
            // Past a bimodal cache, the latency takes long to level off.
            bytes: shapes
                .last()
                .map_or(1 << 20, |last| last.bytes * if last.policy == Policy::Bimodal { 32 } else { 8 }),
            noise: Noise::default(),
            prefetches: false,
            random: TestRng::from_seed(RngAlgorithm::XorShift, b"sixteen bytes..."),
        }
    }

    /// Adds a TLB behind the others that covers `reach` bytes, and whose misses cost `cycles` more.
    pub fn with_tlb(mut self, reach: u64, page: u64, cycles: f64) -> Self {
        self.tlbs.push(Cache::new(Shape::plain(reach, page, cycles)));
        self
    }

    pub fn hierarchy(&mut self) -> Hierarchy {
        infer(self, Processor::Cpu, Duration::MAX, &mut |_| {}).unwrap()
    }

    pub fn levels(&mut self) -> Vec<Level> {
        self.hierarchy().levels
    }

    fn load(&mut self, index: u32) -> f64 {
        let address = 4 * u64::from(index);
        let random = &mut self.random;
        let misses =
            |tlb: &mut Cache| (!tlb.access(address, tlb.shape.line, random)).then_some(tlb.shape.cycles);
        let walk: f64 = self.tlbs.iter_mut().map_while(misses).sum();
        let served = (self.caches.iter_mut())
            .find_map(|cache| cache.access(address, cache.shape.fetch, random).then_some(cache.shape.cycles));
        if served.is_none() && self.prefetches && random.next_u32().is_multiple_of(2) {
            let last = self.caches.last_mut().unwrap();
            last.access(address ^ last.shape.line, last.shape.fetch, random);
        }
        served.unwrap_or(self.dram_cycles) + walk
    }

    fn empty(&mut self) {
        self.caches.iter_mut().chain(&mut self.tlbs).for_each(|cache| *cache = Cache::new(cache.shape));
    }

    /// The mean latency in one round of a chain.
    fn measure(&mut self, chain: Chain) -> f64 {
        let total: f64 = (0..chain.nodes()).map(|position| self.load(chain.index(position))).sum();
        let [jitter, chance, length] =
            [(); 3].map(|()| f64::from(self.random.next_u32()) / f64::from(u32::MAX));
        let disturbance = if chance < self.noise.disturbances { 2.0 * length } else { 0.0 };
        total / f64::from(chain.nodes()) * (1.0 + self.noise.jitter * (2.0 * jitter - 1.0) + disturbance)
    }
}

impl Memory for Simulation {
    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        assert!(chain.bytes() <= self.bytes, "{chain:?} does not fit");
        self.empty();
        for step in 0..chain.nodes() * if chain.nodes() < 8192 { 2 } else { 1 } {
            self.load(chain.index(step % chain.nodes()));
        }
        Ok(self.measure(chain))
    }

    /// As on a GPU, writes go past the first cache, and the others keep the sectors that are written whole.
    fn latency_after_writing(&mut self, chain: Chain, width: u64) -> Result<Option<f64>> {
        self.empty();
        for cache in self.caches.iter_mut().skip(1).filter(|cache| width >= cache.shape.sector) {
            for position in 0..chain.nodes() {
                cache.access(
                    4 * u64::from(chain.index(position)),
                    width.min(cache.shape.line),
                    &mut self.random,
                );
            }
        }
        Ok(Some(self.measure(chain)))
    }
}
