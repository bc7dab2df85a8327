//! A sequence of values that can be entered anywhere.

use bytemuck::Pod;
use kernels_gpu::random::convert::{BITS_32, BITS_64, Conversion};
use kernels_gpu::random::{CURAND, FAST, Fill, JAX, Long, Origin, convert};

use super::{Distribution, Generator, Library, NamedStream, StreamRng, cpu, name_of};
use crate::Result;
use crate::error::require;

/// The blocks of a generator under one key, from some counter on. It holds no position.
///
/// The counter is one number, with word 0 least significant. It carries through every word, and wraps.
/// A value takes as many bytes of the blocks as it has itself, so fills of different distributions from one
/// stream read the same bits: give each its own stream, or its own stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    pub(crate) generator: Generator,
    pub(crate) key: Long,
    pub(crate) counter: Long,
    /// The library whose values these are, if it is not mote.
    pub(crate) library: Option<Library>,
    /// Words of the first block that come before the stream.
    pub(crate) lead: u32,
}

impl Stream {
    /// The stream with this key and first counter, word 0 first. Words must fit the generator's.
    pub fn new(generator: Generator, key: &[u64], counter: &[u64]) -> Result<Self> {
        let key = generator.pack("key", key, generator.key_words())?;
        Ok(Self::of(generator, key, generator.pack("counter", counter, generator.words())?))
    }

    /// The stream whose key is the number `seed`, from counter 0. Philox2x32's key holds only 32 bits.
    pub fn seeded(generator: Generator, seed: u64) -> Result<Self> {
        let bits = generator.key_words() as u32 * generator.word_bits();
        require!(
            seed.unbounded_shr(bits) == 0,
            "the seed {seed} does not fit the {bits}-bit key of {generator}"
        );
        Ok(Self::of(generator, Long::from_words([seed]), Long::default()))
    }

    pub(super) fn of(generator: Generator, key: Long, counter: Long) -> Self {
        Self { generator, key, counter, library: None, lead: 0 }
    }

    /// Writes the values from index `first` on, using every core if there are many.
    ///
    /// It fails only if the stream is another library's, and mote does not reproduce that distribution of it.
    pub fn fill<T: Pod, D: Distribution<T>>(
        &self,
        _distribution: D,
        first: u64,
        values: &mut [T],
    ) -> Result<()> {
        cpu::fill(&self.cursor::<T>(D::CONVERSION, first)?, bytemuck::cast_slice_mut(values));
        Ok(())
    }

    /// A `rand_core` generator that reads this stream's `u32` values in order.
    pub fn rng(&self) -> StreamRng {
        StreamRng::new(*self)
    }

    /// Refuses values that would not be those of the library that the stream is named after.
    pub(crate) fn require(&self, conversion: Conversion) -> Result<()> {
        let Some(library) = self.library else { return Ok(()) };
        let offered = library.conversions();
        require!(
            offered.contains(&conversion),
            "mote reproduces {library}'s {}, but not its {}",
            offered.iter().map(|&offer| name_of(offer)).collect::<Vec<_>>().join(", "),
            name_of(conversion)
        );
        Ok(())
    }

    /// The place of value `first`.
    pub(super) fn cursor<T>(&self, conversion: Conversion, first: u64) -> Result<Cursor> {
        self.require(conversion)?;
        let words = size_of::<T>() / 4;
        Ok(self.start(conversion, words).plus(u128::from(first) * words as u128))
    }

    /// The place of the first value, if each has `words` words of 32 bits.
    pub(super) fn start(&self, conversion: Conversion, words: usize) -> Cursor {
        let Self { generator, key, counter, library, lead } = *self;
        let fill = match library {
            Some(Library::Curand) => &CURAND[words - 1],
            Some(Library::Jax) => &JAX[words - 1],
            _ if generator == Generator::PHILOX4X32 => match conversion {
                BITS_32 | BITS_64 => &FAST.bits,
                convert::UNIFORM_F32 => &FAST.uniform_f32,
                convert::UNIFORM_F64 => &FAST.uniform_f64,
                convert::NORMAL_F32 => &FAST.normal_f32,
                _ => &FAST.normal_f64,
            },
            _ => generator.standard().map_or(&generator.family().looped, |standard| &standard.fill),
        };
        let origin = Origin { key, counter, rounds: generator.rounds(), conversion, lead };
        Cursor { generator, library, fill, origin, skew: 0 }
    }
}

impl From<NamedStream> for Stream {
    /// Its draws end to end. After 2^32 of them it runs into the next particle's.
    fn from(named: NamedStream) -> Self {
        Self::of(Generator::PHILOX4X32, Long::from_words(named.key()), Long::from_words(named.counter(0)))
    }
}

/// A place in a stream's values, with the kernel that makes them.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub generator: Generator,
    pub library: Option<Library>,
    pub fill: &'static Fill,
    /// At the piece that holds the place.
    pub origin: Origin,
    /// Words of that piece that come before the place.
    pub skew: u32,
}

impl Cursor {
    /// The place that is `words` of 32 bits further on.
    pub fn plus(mut self, words: u128) -> Self {
        let piece_words = u128::from(self.fill.piece_words);
        let past = words % piece_words + u128::from(self.skew);
        let pieces = words / piece_words + past / piece_words;
        self.origin.counter = self.origin.counter.plus(pieces.wrapping_mul(self.fill.piece_blocks.into()));
        Self { skew: (past % piece_words) as u32, ..self }
    }
}
