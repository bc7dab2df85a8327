//! The generators and distributions by their definitions, one value at a time, to check the kernels. It shares
//! no code with them, and is no part of the public API.

use std::f64::consts::TAU;

use super::Generator;

/// The most that a normal value differs from the exact formula, in units in the last place. For `f32` it
/// is the sum of the worst errors over all radii (2.6) and all angles (2.9), and the rounding of their product.
pub const NORMAL_ULPS: f64 = 6.0;

/// One of mote's own streams. Words past the generator's are ignored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Oracle {
    pub generator: Generator,
    pub key: [u64; 4],
    pub counter: [u64; 4],
}

impl Oracle {
    /// The block that is `index` blocks into the stream.
    pub fn block(&self, index: u128) -> Vec<u64> {
        let bits = self.generator.word_bits();
        let mut carry = index;
        let mut counter = self.counter[..self.generator.words()].to_vec();
        for word in &mut counter {
            let sum = u128::from(*word) + carry % (1 << bits);
            *word = self.wrap(sum);
            carry = (carry >> bits) + (sum >> bits);
        }
        if self.generator.key_words() < counter.len() { self.philox(counter) } else { self.threefry(counter) }
    }

    /// The integer of `width` bits with this index.
    pub fn bits(&self, width: u32, index: u128) -> u64 {
        if width == 64 {
            return self.bits(32, 2 * index + 1) << 32 | self.bits(32, 2 * index);
        }
        let halves = u128::from(self.generator.word_bits() / 32);
        let words = self.generator.words() as u128;
        let word = self.block(index / halves / words)[(index / halves % words) as usize];
        word >> (index % halves * 32) & 0xffff_ffff
    }

    /// The uniform of `width` bits with this index.
    pub fn uniform(&self, width: u32, index: u128) -> f64 {
        let digits = if width == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        (self.bits(width, index) >> (width - digits)) as f64 / (1_u64 << digits) as f64
    }

    /// The normal of `width` bits with this index, as well as `f64` can give it.
    pub fn normal(&self, width: u32, index: u128) -> f64 {
        let whole = 1_i128 << width;
        let fraction = |part: i128| part as f64 / whole as f64;
        let u = i128::from(self.bits(width, index & !1) | 1);
        let v = i128::from(self.bits(width, index | 1));
        let logarithm = if u > whole / 2 { fraction(u - whole).ln_1p() } else { fraction(u).ln() };
        // The cosine is the sine a quarter turn on. Measuring from the nearest zero keeps small values accurate.
        let angle = if index.is_multiple_of(2) { v + whole / 4 } else { v };
        let half_turns = (angle + whole / 4) / (whole / 2);
        let sine = (TAU * fraction(angle - half_turns * whole / 2)).sin();
        (-2.0 * logarithm).sqrt() * if half_turns % 2 == 0 { sine } else { -sine }
    }

    fn wrap(&self, number: u128) -> u64 {
        (number % (1 << self.generator.word_bits())) as u64
    }

    fn philox(&self, mut x: Vec<u64>) -> Vec<u64> {
        let bits = self.generator.word_bits();
        let multipliers: &[u128] = match (x.len(), bits) {
            (2, 32) => &[0xD256D193],
            (4, 32) => &[0xD2511F53, 0xCD9E8D57],
            (2, _) => &[0xD2B74407B1CE6E93],
            _ => &[0xD2E7470EE14C6C93, 0xCA5A826395121157],
        };
        let weyl = [0x9E3779B97F4A7C15_u128, 0xBB67AE8584CAA73B].map(|step| step >> (64 - bits));
        for round in 0..u128::from(self.generator.rounds()) {
            let key = |i: usize| self.wrap(u128::from(self.key[i]) + round * weyl[i]);
            let low = |i: usize| self.wrap(multipliers[i] * u128::from(x[2 * i]));
            let high = |i: usize| self.wrap((multipliers[i] * u128::from(x[2 * i])) >> bits);
            x = match x.len() {
                2 => vec![high(0) ^ key(0) ^ x[1], low(0)],
                _ => vec![high(1) ^ key(0) ^ x[1], low(1), high(0) ^ key(1) ^ x[3], low(0)],
            };
        }
        x
    }

    fn threefry(&self, mut x: Vec<u64>) -> Vec<u64> {
        let bits = self.generator.word_bits();
        let n = x.len();
        let rotations: &[u32] = match (n, bits) {
            (2, 32) => &[13, 15, 26, 6, 17, 29, 16, 24],
            (4, 32) => &[10, 26, 11, 21, 13, 27, 23, 5, 6, 20, 17, 11, 25, 10, 18, 20],
            (2, _) => &[16, 42, 12, 31, 16, 32, 24, 21],
            _ => &[14, 16, 52, 57, 23, 40, 5, 37, 25, 33, 46, 12, 58, 22, 32, 32],
        };
        let mut schedule = self.key[..n].to_vec();
        schedule.push(schedule.iter().fold(0x1BD11BDAA9FC1A22 >> (64 - bits), |parity, word| parity ^ word));
        let add = |a: u64, b: u64| self.wrap(u128::from(a) + u128::from(b));
        let inject = |x: &mut [u64], s: usize| {
            (0..n).for_each(|i| x[i] = add(x[i], schedule[(s + i) % (n + 1)]));
            x[n - 1] = add(x[n - 1], s as u64);
        };

        inject(&mut x, 0);
        let mut rotations = rotations.iter().cycle();
        for round in 1..=self.generator.rounds() as usize {
            let pairs = if n == 4 && round % 2 == 0 { [(0, 3), (2, 1)] } else { [(0, 1), (2, 3)] };
            for (&(a, b), rotation) in pairs[..n / 2].iter().zip(&mut rotations) {
                let shifted = u128::from(x[b]) << rotation;
                x[a] = add(x[a], x[b]);
                x[b] = self.wrap(shifted | shifted >> bits) ^ x[a];
            }
            if round % 4 == 0 {
                inject(&mut x, round / 4);
            }
        }
        x
    }
}
