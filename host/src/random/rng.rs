//! A stream as a `rand_core` generator.

use kernels_gpu::random::Long;
use kernels_gpu::random::convert::BITS_32;
use rand_core::{Infallible, SeedableRng, TryRng, utils};

use super::{Generator, Stream, cpu};

/// Words that are made at a time.
const BATCH: usize = 64;

/// Reads the `u32` values of a [`Stream`] in order, and seeks in constant time. A `u64` is the next two, low
/// half first; `fill_bytes` uses up whole values. It is not for cryptography.
///
/// ```
/// use mote::random::StreamRng;
/// use rand_core::{Rng, SeedableRng};
///
/// let mut rng = StreamRng::seed_from_u64(20111115);
/// rng.seek(9999);
/// assert_eq!(rng.next_u32(), 1955073260);
/// ```
#[derive(Clone, Debug)]
pub struct StreamRng {
    stream: Stream,
    position: u128,
    /// Which batch of the stream `words` holds.
    batch: Option<u128>,
    words: [u32; BATCH],
}

impl StreamRng {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, position: 0, batch: None, words: [0; BATCH] }
    }

    /// The index of the next `u32`.
    pub fn position(&self) -> u128 {
        self.position
    }

    /// Makes the `u32` with this index the next.
    pub fn seek(&mut self, position: u128) {
        self.position = position;
    }

    fn load(&mut self, batch: u128) {
        cpu::fill(&self.stream.start(BITS_32, 1).plus(batch * BATCH as u128), &mut self.words);
        self.batch = Some(batch);
    }
}

impl TryRng for StreamRng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        let batch = self.position / BATCH as u128;
        let place = self.position as usize % BATCH;
        if self.batch != Some(batch) {
            self.load(batch);
        }
        self.position = self.position.wrapping_add(1);
        Ok(self.words[place])
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// Philox4x32-10 with the seed as its key, like [`Stream::seeded`].
impl SeedableRng for StreamRng {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::seed_from_u64(u64::from_le_bytes(seed))
    }

    /// Keys need no scrambling: those that differ in one bit give unrelated streams.
    fn seed_from_u64(seed: u64) -> Self {
        Stream::of(Generator::PHILOX4X32, Long::from_words([seed]), Long::default()).rng()
    }
}
