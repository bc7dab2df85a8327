//! The streams of other libraries, so that results made with them can be reproduced.

use std::fmt;

use kernels_gpu::random::Long;
use kernels_gpu::random::convert::{BITS_32, BITS_64, Conversion, NORMAL_F32, UNIFORM_F32, UNIFORM_F64};

use super::{Generator, Stream, numpy_key, threefry2x32};

/// The seed of a default-constructed C++ engine.
pub const CPP_DEFAULT_SEED: u32 = 20_111_115;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Library {
    Numpy,
    Curand,
    Jax,
    Cpp,
}

impl Library {
    /// The values that mote reproduces.
    pub fn conversions(self) -> &'static [Conversion] {
        match self {
            Self::Numpy | Self::Jax => &[BITS_32, BITS_64, UNIFORM_F32, UNIFORM_F64],
            Self::Curand => &[BITS_32, UNIFORM_F32, UNIFORM_F64, NORMAL_F32],
            // The standard leaves the algorithms of its distributions open.
            Self::Cpp => &[BITS_32, BITS_64],
        }
    }

    fn stream(self, generator: Generator, key: Long, counter: Long) -> Stream {
        Stream { library: Some(self), ..Stream::of(generator, key, counter) }
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Numpy => "NumPy",
            Self::Curand => "cuRAND",
            Self::Jax => "JAX",
            Self::Cpp => "C++",
        })
    }
}

impl Stream {
    /// NumPy's `Philox(key=key, counter=counter)`. `Bits` are its `random_raw`, and `Uniform` its
    /// `Generator.random`. `Normal` is refused.
    pub fn numpy(key: [u64; 2], counter: [u64; 4]) -> Self {
        // NumPy counts before each block.
        Library::Numpy.stream(Generator::PHILOX4X64, Long::from_words(key), Long::from_words(counter).plus(1))
    }

    /// NumPy's `Philox(seed)`, whose key comes from a `SeedSequence`.
    pub fn numpy_seeded(seed: u128) -> Self {
        Self::numpy(numpy_key(seed), [0; 4])
    }

    /// cuRAND's `curandStatePhilox4_32_10_t` after `curand_init(seed, subsequence, offset)`.
    ///
    /// `Bits` as `u32` are `curand`, `Uniform` is `curand_uniform` or `curand_uniform_double`, which lie in
    /// (0, 1], and `Normal` as `f32` is `curand_normal`, less the error of its fast sine. Others are refused.
    pub fn curand(seed: u64, subsequence: u64, offset: u64) -> Self {
        let key = Long::from_words([seed]);
        let counter = Long::from_words([offset / 4, subsequence]);
        Self { lead: (offset % 4) as u32, ..Library::Curand.stream(Generator::PHILOX4X32, key, counter) }
    }

    /// `jax.random.bits` and `jax.random.uniform` under `key`, with the default `jax_threefry_partitionable`.
    /// Its uniforms have 23 and 52 bits. `Normal` is refused.
    pub fn jax(key: JaxKey) -> Self {
        Library::Jax.stream(Generator::THREEFRY2X32, Long::from_words(key.0), Long::default())
    }

    /// C++26's `std::philox4x32(seed)`, as `Bits`. The default seed there is 20111115.
    pub fn cpp_philox4x32(seed: u32) -> Self {
        Library::Cpp.stream(Generator::PHILOX4X32, Long::from_words([seed]), Long::default())
    }

    /// C++26's `std::philox4x64(seed)`.
    pub fn cpp_philox4x64(seed: u64) -> Self {
        Library::Cpp.stream(Generator::PHILOX4X64, Long::from_words([seed]), Long::default())
    }
}

/// A key of JAX's, as `jax.random.key_data` shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JaxKey(pub [u32; 2]);

impl JaxKey {
    /// `jax.random.key(seed)`. What JAX makes of a larger seed depends on its 64-bit mode.
    pub fn seeded(seed: u32) -> Self {
        Self([0, seed])
    }

    /// `jax.random.fold_in(key, data)`.
    pub fn fold_in(self, data: u32) -> Self {
        Self(threefry2x32::<20>(self.0, [0, data]))
    }

    /// `jax.random.split(key, count)`.
    pub fn split(self, count: u32) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| self.fold_in(index))
    }
}
