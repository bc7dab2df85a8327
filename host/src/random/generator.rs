//! A generator that is chosen at run time.

use std::fmt;
use std::str::FromStr;

use kernels_gpu::random::{FAMILIES, Family, Long, Standard, Word};

use crate::error::require;
use crate::{Error, Result};

/// One of the eight generators, with a number of rounds. As text it is `philox4x32-7`, or `philox4x32` for
/// the usual rounds: 10 for Philox and 20 for Threefry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Generator {
    /// Its place in the table of kernels.
    pub(super) family: usize,
    rounds: u32,
}

impl Generator {
    /// Philox with two words of 32 bits.
    pub const PHILOX2X32: Self = Self::usual(0);
    /// Philox with four words of 32 bits: the fastest on a GPU.
    pub const PHILOX4X32: Self = Self::usual(1);
    /// Philox with two words of 64 bits.
    pub const PHILOX2X64: Self = Self::usual(2);
    /// Philox with four words of 64 bits.
    pub const PHILOX4X64: Self = Self::usual(3);
    /// Threefry with two words of 32 bits.
    pub const THREEFRY2X32: Self = Self::usual(4);
    /// Threefry with four words of 32 bits.
    pub const THREEFRY4X32: Self = Self::usual(5);
    /// Threefry with two words of 64 bits.
    pub const THREEFRY2X64: Self = Self::usual(6);
    /// Threefry with four words of 64 bits.
    pub const THREEFRY4X64: Self = Self::usual(7);

    const fn usual(family: usize) -> Self {
        Self { family, rounds: FAMILIES[family].standard[0].rounds }
    }

    /// Every generator, at its usual rounds.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FAMILIES.len()).map(Self::usual)
    }

    /// This generator with 1 to [`max_rounds`](Self::max_rounds) rounds.
    pub fn with_rounds(self, rounds: u32) -> Result<Self> {
        let Family { name, max_rounds, .. } = *self.family();
        require!((1..=max_rounds).contains(&rounds), "{name} takes 1 to {max_rounds} rounds, not {rounds}");
        Ok(Self { rounds, ..self })
    }

    /// Its rounds.
    pub fn rounds(self) -> u32 {
        self.rounds
    }

    /// The most rounds that are defined.
    pub fn max_rounds(self) -> u32 {
        self.family().max_rounds
    }

    /// The bits in a word: 32 or 64.
    pub fn word_bits(self) -> u32 {
        self.family().word_bits
    }

    /// The words in a counter, and in a block.
    pub fn words(self) -> usize {
        self.family().words
    }

    /// The words in a key.
    pub fn key_words(self) -> usize {
        self.family().key_words
    }

    pub(crate) fn family(self) -> &'static Family {
        &FAMILIES[self.family]
    }

    /// The kernels for exactly these rounds, if there are any.
    pub(crate) fn standard(self) -> Option<&'static Standard> {
        self.family().standard.iter().find(|standard| standard.rounds == self.rounds)
    }

    /// Joins the words of a key or a counter, of which there must be `wanted`.
    pub(crate) fn pack(self, what: &str, words: &[u64], wanted: usize) -> Result<Long> {
        let Family { name, word_bits, .. } = *self.family();
        let found = words.len();
        let plural = if wanted == 1 { "" } else { "s" };
        require!(
            found == wanted,
            "{name} takes a {what} of {wanted} word{plural} of {word_bits} bits, not {found}"
        );
        let mut long = Long::default();
        for (place, &word) in words.iter().enumerate() {
            require!(
                word.unbounded_shr(word_bits) == 0,
                "the {what} word {word:#x} has more than {name}'s {word_bits} bits"
            );
            if word_bits == 32 { (word as u32).put(&mut long, place) } else { word.put(&mut long, place) }
        }
        Ok(long)
    }

    /// The first `count` words of a key, a counter or a block.
    pub(crate) fn unpack(self, long: Long, count: usize) -> Vec<u64> {
        let word =
            |place| if self.word_bits() == 32 { u32::get(long, place).into() } else { u64::get(long, place) };
        (0..count).map(word).collect()
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.family().name, self.rounds)
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Generator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            let names = FAMILIES.each_ref().map(|family| family.name).join(", ");
            Error::Invalid(format!("`{text}` is not a generator: choose from {names}"))
        };
        let (name, rounds) = text.split_once('-').map_or((text, None), |(name, rounds)| (name, Some(rounds)));
        let usual =
            Self::all().find(|usual| usual.family().name.eq_ignore_ascii_case(name)).ok_or_else(unknown)?;
        rounds.map_or(Ok(usual), |rounds| usual.with_rounds(rounds.parse().map_err(|_| unknown())?))
    }
}
