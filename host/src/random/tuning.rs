//! The launch shapes of a fill, and an autotuner for each kind of fill.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use kernels_gpu::random::convert::{Conversion, NORMAL_F32, NORMAL_F64};

use super::stream::Cursor;
use super::{Generator, Library, name_of};
use crate::tune::{Autotuner, Cache, size_bucket};
use crate::{Device, Result};

/// Blocks that a multiprocessor should have at least, so that all finish at about the same time.
const BLOCKS_A_PROCESSOR: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub threads: u32,
    /// Pieces a thread.
    pub pieces: u32,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "threads={} pieces={}", self.threads, self.pieces)
    }
}

/// The best guess first.
fn candidates(device: &Device, cursor: &Cursor, words: usize) -> Vec<Plan> {
    // Memory is fastest when all blocks write close together. Arithmetic wants its set-up spread thin.
    let memory_bound = cursor.generator == Generator::PHILOX4X32
        && !matches!(cursor.origin.conversion, NORMAL_F32 | NORMAL_F64);
    let pieces = words / cursor.fill.piece_words as usize;
    let plenty = pieces / (256 * BLOCKS_A_PROCESSOR * device.info().processors as usize);
    let guess =
        Plan { threads: 256, pieces: 1 << plenty.clamp(1, if memory_bound { 2 } else { 32 }).ilog2() };

    let all = [128, 256, 512]
        .into_iter()
        .flat_map(|threads| [1, 2, 4, 8, 16, 32].map(|pieces| Plan { threads, pieces }));
    let others = all.filter(|&plan| plan != guess && (plan.threads * plan.pieces) as usize <= pieces);
    [guess].into_iter().chain(others).collect()
}

type Kind = (Generator, Option<Library>, Conversion);

/// The tuners of one buffer.
pub struct Tuning {
    cache: Option<Cache>,
    tuners: HashMap<Kind, Autotuner<Plan>>,
    latest: Option<Kind>,
}

impl Tuning {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache, tuners: HashMap::new(), latest: None }
    }

    /// The tuner for fills of `words` like this one.
    pub fn tuner(&mut self, device: &Device, cursor: &Cursor, words: usize) -> Result<&mut Autotuner<Plan>> {
        let kind @ (generator, library, conversion) =
            (cursor.generator, cursor.library, cursor.origin.conversion);
        self.latest = Some(kind);
        let place = match self.tuners.entry(kind) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(place) => place,
        };
        let source = library.map_or(generator.to_string(), |library| format!("{library}/{generator}"));
        let name = format!("random/fill/{source}/{}", name_of(conversion));
        let mut tuner = Autotuner::new(&name, candidates(device, cursor, words), device.stopwatch())?;
        if let Some(cache) = &self.cache {
            let size = format!("{} bytes", size_bucket(4 * words as u64));
            let key = device.info().tuning_key([cursor.fill.kernel.ptx], &size);
            tuner = tuner.with_cache(cache.clone(), key);
        }
        Ok(place.insert(tuner))
    }

    /// The tuner of the last fill, if that had one.
    pub fn latest(&self) -> Option<&Autotuner<Plan>> {
        self.tuners.get(&self.latest?)
    }
}
