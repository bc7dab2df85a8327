//! Division of small numbers by a product, since the GPU has no instruction for it.

use crate::simt::{self, maths};

/// A divisor from 1 to 2^13, for dividends below 2^16.
#[derive(Clone, Copy)]
pub struct Divisor {
    value: u32,
    /// A little more than 2^31 over the value.
    inverse: u32,
}

impl Divisor {
    #[inline(always)]
    pub fn new(value: u32) -> Self {
        // The excess covers the reciprocal's error, and is too small to reach the next quotient.
        const ONE: f32 = ((1_u32 << 31) + (1 << 11)) as f32;
        Self { value, inverse: (ONE * simt::reciprocal_f32(value as f32)) as u32 + 1 }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn split(self, dividend: u32) -> [u32; 2] {
        let [_, quotient] = maths::wide_product_u32(2 * dividend, self.inverse);
        [quotient, dividend - quotient * self.value]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotients_are_exact_on_both_sides_of_every_multiple() {
        for value in 1..=1 << 13 {
            let divisor = Divisor::new(value);
            for multiple in (value..1 << 16).step_by(value as usize) {
                assert_eq!(divisor.split(multiple), [multiple / value, 0]);
                assert_eq!(divisor.split(multiple - 1), [multiple / value - 1, value - 1]);
            }
        }
    }
}
