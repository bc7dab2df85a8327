//! The order in which a chase visits memory, as a pure function.

use bytemuck::{Pod, Zeroable};

/// Bytes in a word, the unit of a chain's indices.
const WORD: u64 = 4;

/// One cycle through an array that is cut into slots of equal size, with a node in each slot.
///
/// Any thread can tell where the n-th node is without following the chain, so a grid lays it, a block warms it in
/// order, and the host checks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Chain {
    slots: u32,
    /// Words in a slot.
    stride: u32,
    /// 1 if the slots are visited in a random order.
    shuffled: u32,
    /// The bits of a node's index that are random, which place it within its slot.
    scatter: u32,
    /// The bit in which the indices of a pair of nodes differ, or 0 without pairs.
    partner: u32,
    /// The slots that are visited again and again, or 0 if all are visited alike.
    hot: u32,
    seed: u32,
    _padding: u32,
}

impl Chain {
    /// The most bytes that a chain spans: indices and their sums then fit 32 bits.
    pub const MAX_BYTES: u64 = 8 << 30;

    /// How often a [`revisited`](Self::revisited) chain comes to each of its hot slots.
    pub const REVISITS: u32 = 4;

    /// The start of every `stride` bytes below `bytes`, in rising order. The stride is a multiple of 4.
    pub fn rising(bytes: u64, stride: u64) -> Self {
        Self { slots: bytes.div_ceil(stride) as u32, stride: (stride / WORD) as u32, ..Self::zeroed() }
    }

    /// This chain's nodes in a random order, which no prefetcher can predict.
    pub fn shuffled(self, seed: u32) -> Self {
        Self { shuffled: 1, seed, ..self }
    }

    /// Moves each node to a random multiple of 8 bytes in its slot, so that a long stride still reaches every set
    /// of a cache. The stride is a power of two, and 8 or more.
    pub fn scattered(self) -> Self {
        Self { scatter: self.stride - 2, ..self }
    }

    /// Visits nodes in pairs, whose addresses differ in the one bit `distance`. A distance within the stride
    /// doubles the nodes, and a longer one pairs off the slots, so the same slots are touched either way.
    /// The stride is a power of two, and the array a multiple of twice the distance.
    pub fn paired(self, distance: u64) -> Self {
        Self { partner: (distance / WORD) as u32, ..self }
    }

    /// Makes the first fifth of the slots hot. Every second load is from one of those, so that each has four nodes, side by
    /// side. The loads between go once through the other slots. The stride is 32 or more, and there are no pairs.
    pub fn revisited(self) -> Self {
        Self { hot: self.slots / (Self::REVISITS + 1), scatter: 0, ..self }
    }

    /// The size of the array.
    pub fn bytes(self) -> u64 {
        u64::from(self.slots) * u64::from(self.stride) * WORD
    }

    /// How many nodes there are.
    #[inline(always)]
    pub fn nodes(self) -> u32 {
        if self.hot != 0 {
            return 2 * Self::REVISITS * self.hot;
        }
        if self.partner != 0 && self.partner < self.stride { 2 * self.slots } else { self.slots }
    }

    /// The index, in words, of the node at a `position` below [`nodes`](Self::nodes).
    #[inline(always)]
    pub fn index(self, position: u32) -> u32 {
        if self.hot != 0 {
            return self.index_with_revisits(position);
        }
        let paired = u32::from(self.partner != 0);
        let visit = position >> paired;
        let visits = self.nodes() >> paired;
        let slot = if self.shuffled == 0 { visit } else { permute(visit, visits, self.seed) };
        let noise = mix(slot ^ self.seed.rotate_left(16));
        let mut index = slot * self.stride + (noise & self.scatter);
        if self.partner >= self.stride {
            // Opens a gap at the partner's bit.
            index += index & !(self.partner - 1);
        }
        // Either of a pair may come first, so that there is no direction to learn.
        if (position ^ (noise >> 31)) & 1 == 1 { index ^ self.partner } else { index }
    }

    #[inline(always)]
    fn index_with_revisits(self, position: u32) -> u32 {
        let round = position / 2 / self.hot;
        let slot = permute(position / 2 % self.hot, self.hot, self.seed);
        if position & 1 == 0 {
            slot * self.stride + 2 * round
        } else {
            (slot + (round + 1) * self.hot) * self.stride
        }
    }

    /// The nodes to leave between `laps` of `loads` each, so that they sample the whole chain. Timing only its
    /// start would not do: some caches keep just that.
    pub fn gap(self, laps: u32, loads: u32) -> u32 {
        (self.nodes() / laps).saturating_sub(loads)
    }

    /// The position that is `steps` after `position`. Both are at most [`nodes`](Self::nodes).
    #[inline(always)]
    pub fn after(self, position: u32, steps: u32) -> u32 {
        let sum = position + steps;
        if sum >= self.nodes() { sum - self.nodes() } else { sum }
    }
}

/// Odd, so that multiplying by one is a bijection modulo any power of two.
const MULTIPLIERS: [u32; 3] = [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35];

/// A bijection on the numbers below `2^bits`.
#[inline(always)]
fn scramble(mut value: u32, bits: u32, key: u32) -> u32 {
    crate::unroll!(for round in 0..3 {
        value = value.wrapping_add(key >> (8 * round)).wrapping_mul(MULTIPLIERS[round])
            & (u32::MAX >> (32 - bits));
        value ^= value >> bits.div_ceil(2);
    });
    value
}

#[inline(always)]
fn mix(value: u32) -> u32 {
    scramble(value, 32, MULTIPLIERS[0])
}

/// A bijection on the numbers below `count`: it scrambles until the result is one of them again.
#[inline(always)]
fn permute(mut value: u32, count: u32, seed: u32) -> u32 {
    let bits = ((count - 1) | 1).ilog2() + 1;
    let key = mix(seed);
    loop {
        value = scramble(value, bits, key);
        if value < count {
            return value;
        }
    }
}
