//! A stream for each purpose, step and particle of a simulation.

use super::block::philox4x32;
use super::convert;

/// What a simulation draws numbers for. All purposes are listed here, so that no two share a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Purpose {
    /// Starting masses.
    Masses,
    /// Starting positions and orientations.
    Positions,
    /// Starting velocities.
    Velocities,
    /// A thermostat's noise.
    Thermostat,
    /// A barostat's noise.
    Barostat,
    /// For programs built on mote, which never uses these itself.
    User(u32),
    /// The starting orbits of binary stars.
    Binaries,
}

impl Purpose {
    /// Results depend on these numbers, so they never change.
    #[inline(always)]
    const fn number(self) -> u64 {
        match self {
            Self::Masses => 1,
            Self::Positions => 2,
            Self::Velocities => 3,
            Self::Thermostat => 4,
            Self::Barostat => 5,
            Self::Binaries => 6,
            Self::User(number) => 1 << 32 | number as u64,
        }
    }
}

/// The fraction of the root of two, made odd. Under one seed every purpose then has its own key, and seeds
/// that are close together share none.
const PURPOSE_STRIDE: u64 = 0x6a09_e667_f3bc_c909;

/// The Philox4x32-10 stream of one particle in one step, for one purpose. It has no state, so results do not
/// depend on the order of the particles, and a restart needs only the seed.
///
/// Each `draw` is 128 fresh bits. The methods read the same bits in different ways, so use a draw once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedStream {
    key: [u32; 2],
    counter: [u32; 4],
}

impl NamedStream {
    /// The stream with that name.
    #[inline(always)]
    pub const fn new(seed: u64, purpose: Purpose, step: u64, particle: u32) -> Self {
        let key = seed.wrapping_add(purpose.number().wrapping_mul(PURPOSE_STRIDE));
        Self {
            key: [key as u32, (key >> 32) as u32],
            counter: [0, particle, step as u32, (step >> 32) as u32],
        }
    }

    /// Its key.
    pub const fn key(self) -> [u32; 2] {
        self.key
    }

    /// The counter of a draw.
    #[inline(always)]
    pub const fn counter(self, draw: u32) -> [u32; 4] {
        [draw, self.counter[1], self.counter[2], self.counter[3]]
    }

    /// A draw as it is.
    #[inline(always)]
    pub fn bits(self, draw: u32) -> [u32; 4] {
        philox4x32::<10>(self.key, self.counter(draw))
    }

    /// A draw as multiples of 2^-24 in [0, 1).
    #[inline(always)]
    pub fn uniform_f32(self, draw: u32) -> [f32; 4] {
        convert::uniform_f32(self.bits(draw))
    }

    /// A draw as multiples of 2^-53 in [0, 1).
    #[inline(always)]
    pub fn uniform_f64(self, draw: u32) -> [f64; 2] {
        convert::uniform_f64(self.bits(draw))
    }

    /// A draw as standard normal numbers.
    #[inline(always)]
    pub fn normal_f32(self, draw: u32) -> [f32; 4] {
        convert::normal_f32(self.bits(draw))
    }

    /// The two standard normal `f64` of one draw.
    #[inline(always)]
    pub fn normal_f64(self, draw: u32) -> [f64; 2] {
        convert::normal_f64(self.bits(draw))
    }
}
