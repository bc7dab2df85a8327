//! Counter-based random numbers: the generators, their conversions to floats, and the table of their kernels.

pub mod block;
mod cipher;
pub mod convert;
mod example;
mod fill;
mod foreign;
mod gather;
mod named;
mod normal;
mod philox;
mod registers;
mod source;
mod threefry;
mod word;

pub use cipher::Cipher;
pub use example::NoiseArgs;
pub use fill::{FillArgs, MAX_FILL_WORDS};
pub use foreign::{Curand, Jax};
pub use gather::{GatherArgs, part};
pub use named::{NamedStream, Purpose};
pub use philox::Philox;
pub use registers::{RegistersArgs, Tally};
pub use source::{Blocks, LOOPED, Origin, Source};
pub use threefry::Threefry;
pub use word::{Long, Word};

use crate::kernel;
use crate::simt::Kernel;

/// A kernel that fills memory, and the pieces that it works in.
#[derive(Clone, Copy)]
pub struct Fill {
    /// The entry point.
    pub kernel: Kernel<FillArgs>,
    /// The 32-bit words in a piece.
    pub piece_words: u32,
    /// The blocks that a piece takes.
    pub piece_blocks: u32,
}

macro_rules! fill {
    ($name:ident, $source:ty) => {
        fill!($name, $source, fill::fill::<$source>)
    };
    ($name:ident, $source:ty, $function:expr) => {
        Fill {
            kernel: kernel!($name, max_threads = 512, $function => FillArgs),
            piece_words: <$source>::WORDS as u32,
            piece_blocks: <$source>::BLOCKS,
        }
    };
}

/// The kernels of one generator at one of its standard numbers of rounds.
pub struct Standard {
    /// That number.
    pub rounds: u32,
    /// Fills with any conversion.
    pub fill: Fill,
    /// Times it.
    pub registers: Kernel<RegistersArgs>,
}

/// One of the eight generators.
pub struct Family {
    /// Such as `philox4x32`.
    pub name: &'static str,
    /// The bits in a word.
    pub word_bits: u32,
    /// The words in a counter, and in a block.
    pub words: usize,
    /// The words in a key.
    pub key_words: usize,
    /// The most rounds that are defined.
    pub max_rounds: u32,
    /// The usual number of rounds first, then the others that Random123 times.
    pub standard: &'static [Standard],
    /// Fills at any number of rounds.
    pub looped: Fill,
}

macro_rules! family {
    ($name:literal, $cipher:ident<$word:ty, $words:literal>, $key_words:literal, [$($rounds:literal),*]) => {
        pastey::paste!(Family {
            name: $name,
            word_bits: <$word>::BITS,
            words: $words,
            key_words: $key_words,
            max_rounds: $cipher::<$word, $words>::MAX_ROUNDS,
            standard: &[$(Standard {
                rounds: $rounds,
                fill: fill!([<random_ $name _ $rounds>], Blocks<$cipher<$word, $words>, $rounds>),
                registers: kernel!(
                    [<random_ $name _ $rounds _registers>],
                    max_threads = 256,
                    registers::registers::<$cipher<$word, $words>, $rounds> => RegistersArgs
                ),
            }),*],
            looped: fill!([<random_ $name _looped>], Blocks<$cipher<$word, $words>, LOOPED>),
        })
    };
}

/// Every generator.
pub static FAMILIES: [Family; 8] = [
    family!("philox2x32", Philox<u32, 2>, 1, [10, 7]),
    family!("philox4x32", Philox<u32, 4>, 2, [10, 7]),
    family!("philox2x64", Philox<u64, 2>, 1, [10, 6]),
    family!("philox4x64", Philox<u64, 4>, 2, [10, 7]),
    family!("threefry2x32", Threefry<u32, 2>, 2, [20]),
    family!("threefry4x32", Threefry<u32, 4>, 4, [20, 12]),
    family!("threefry2x64", Threefry<u64, 2>, 2, [20, 13]),
    family!("threefry4x64", Threefry<u64, 4>, 4, [20, 12, 72]),
];

/// Philox4x32-10 has a kernel for each conversion.
#[allow(missing_docs, reason = "the fields are the conversions")]
pub struct FastFills {
    pub bits: Fill,
    pub uniform_f32: Fill,
    pub uniform_f64: Fill,
    pub normal_f32: Fill,
    pub normal_f64: Fill,
}

macro_rules! fast {
    ($name:ident, $conversion:ident, $quads:literal) => {
        fill!($name, Blocks<Philox<u32, 4>, 10>, fill::fill_fast::<{ convert::$conversion }, $quads>)
    };
}

/// The last number is the quads in a pass of the loop. Only normals have enough constants to gain by more than one.
pub static FAST: FastFills = FastFills {
    bits: fast!(random_fast_bits, BITS_32, 1),
    uniform_f32: fast!(random_fast_uniform_f32, UNIFORM_F32, 1),
    uniform_f64: fast!(random_fast_uniform_f64, UNIFORM_F64, 1),
    normal_f32: fast!(random_fast_normal_f32, NORMAL_F32, 4),
    normal_f64: fast!(random_fast_normal_f64, NORMAL_F64, 4),
};

/// cuRAND's values of 32 and of 64 bits.
pub static CURAND: [Fill; 2] = [fill!(random_curand_32, Curand<1>), fill!(random_curand_64, Curand<2>)];

/// JAX's fills, for values of 32 and of 64 bits.
pub static JAX: [Fill; 2] = [fill!(random_jax_32, Jax<1>), fill!(random_jax_64, Jax<2>)];

/// Copies chosen words of a buffer, so that one of many gigabytes can be checked from end to end.
pub const GATHER: Kernel<GatherArgs> =
    kernel!(random_gather, max_threads = 256, gather::gather => GatherArgs);

/// Draws a thermostat's noise from named streams.
pub const NOISE_EXAMPLE: Kernel<NoiseArgs> =
    kernel!(random_noise_example, max_threads = 256, example::noise => NoiseArgs);
