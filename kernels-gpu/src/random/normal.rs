//! The Box-Muller transform: two words become `r cos(2 pi v)` and `r sin(2 pi v)`, where `r = sqrt(-2 ln u)`.
//!
//! Ranges are reduced in integers, which is exact, so small results are as accurate as large ones. The rest
//! is correctly rounded arithmetic, which gives the same bits on every device.

use core::f64::consts::LN_2;

use crate::real::Scalar;
use crate::simt::maths;

/// An `f32` or an `f64`, with the word of its size. The polynomials are weighted minimax fits, lowest power
/// first; their relative errors are given in half units in the last place of 1.
pub trait Float: Scalar {
    /// The unsigned integer of the same size.
    type Word: Copy;

    /// `-2 ln(1 + f) / f`, for `1 + f` between the roots of 1/2 and 2.
    const LOGARITHM: &[Self];

    /// `sin(pi t / 2) / t` in powers of `t * t`, for `t` between -1/2 and 1/2.
    const SINE: &[Self];

    /// `cos(pi t / 2)` likewise.
    const COSINE: &[Self];

    /// The word with its last bit set, as a fraction in (0, 1). So the logarithm is finite, and never zero.
    fn reduce(word: Self::Word) -> Reduced<Self>;

    /// The word as a fraction of a turn: the nearest quarter in the top two bits, and the quarters past it.
    fn quarters(word: Self::Word) -> (u32, Self);

    /// Negated, if the top bit of `bits` is set.
    fn flipped_by(self, bits: u32) -> Self;

    /// The root of a positive number.
    fn root(self) -> Self;
}

/// The number `(1 + excess) / 2^halvings`.
pub struct Reduced<T> {
    /// Between -0.293 and 0.415.
    pub excess: T,
    /// A whole number.
    pub halvings: T,
}

/// How often `x` must be doubled to lie between the roots of 1/2 and 2, if it is in units of `2^-bits`.
#[inline(always)]
pub fn doublings(x: f32, bits: u32) -> u32 {
    (core::f32::consts::SQRT_2.to_bits() + (bits << 23)).wrapping_sub(x.to_bits()) >> 23
}

macro_rules! float {
    ($float:ty, $word:ty, $signed:ty, $shift:path, $root:ident, $logarithm:expr, $sine:expr, $cosine:expr) => {
        impl Float for $float {
            type Word = $word;

            const LOGARITHM: &[Self] = &$logarithm;
            const SINE: &[Self] = &$sine;
            const COSINE: &[Self] = &$cosine;

            #[inline(always)]
            fn reduce(word: $word) -> Reduced<Self> {
                let halvings = doublings((word | 1) as f32, <$word>::BITS);
                // Read as signed, a fraction just below 1 is what it lacks, and one above has lost its 1.
                // The shift wraps only for the least fraction, where an excess of one bit is lost in rounding.
                let excess = $shift(word | 1, halvings) as $signed;
                Reduced { excess: excess as Self * (1.0 / <$word>::MAX as Self), halvings: halvings as Self }
            }

            #[inline(always)]
            fn quarters(word: $word) -> (u32, Self) {
                let nearest = ((word >> (<$word>::BITS - 32)) as u32).wrapping_add(1 << 29);
                (nearest, (word << 2) as $signed as Self * (1.0 / <$word>::MAX as Self))
            }

            #[inline(always)]
            fn flipped_by(self, bits: u32) -> Self {
                Self::from_bits(self.to_bits() ^ <$word>::from(bits & 1 << 31) << (<$word>::BITS - 32))
            }

            #[inline(always)]
            fn root(self) -> Self {
                maths::$root(self)
            }
        }
    };
}

// Errors: 0.52, 0.47 and 0.01.
float!(
    f32,
    u32,
    i32,
    maths::wrapping_shl_u32,
    ordinary_sqrt_f32,
    [-2.0, 0.9999998, -0.66667914, 0.5000358, -0.3992374, 0.33139506, -0.29838315, 0.2862503, -0.1747504],
    [core::f32::consts::FRAC_PI_2, -0.6459654, 0.07969675, -0.0046413676],
    [1.0, -1.2337005, 0.2536685, -0.020854926, 0.0008926944]
);

// Errors: 0.09, 0.38 and 0.01. A series in `f / (2 + f)` would be shorter, but needs an exact division.
float!(
    f64,
    u64,
    i64,
    u64::wrapping_shl,
    ordinary_sqrt_f64,
    [
        -2.0,
        1.0000000000000009,
        -0.6666666666666613,
        0.4999999999994566,
        -0.40000000000148267,
        0.33333333343175214,
        -0.28571428561693935,
        0.24999999184710486,
        -0.2222222205986315,
        0.20000036537726001,
        -0.18181859290478664,
        0.16665719410966381,
        -0.1538278398634926,
        0.14299899369130872,
        -0.13372750053173318,
        0.123894851461318,
        -0.11313153230881426,
        0.1134742241179756,
        -0.13066707775950923,
        0.12042091616692878,
        -0.05254877500248733
    ],
    [
        core::f64::consts::FRAC_PI_2,
        -0.645964097506229,
        0.07969262624531699,
        -0.004681754119769733,
        0.00016044105269643133,
        -3.59829198378758e-06,
        5.5868170848168834e-08
    ],
    [
        1.0,
        -1.2337005501361697,
        0.25366950790104154,
        -0.020863480763173185,
        0.0009192602725090134,
        -2.52020265735884e-05,
        4.710305555204659e-07,
        -6.28588293643282e-09
    ]
);

#[inline(always)]
fn polynomial<T: Float>(coefficients: &[T], x: T) -> T {
    let mut power = coefficients.len() - 1;
    let mut sum = coefficients[power];
    while power > 0 {
        power -= 1;
        sum = sum.mul_add(x, coefficients[power]);
    }
    sum
}

/// `sqrt(-2 ln u)`, for `u` below 1.
#[inline(always)]
pub fn radius<T: Float>(Reduced { excess, halvings }: Reduced<T>) -> T {
    excess.mul_add(polynomial(T::LOGARITHM, excess), halvings * T::round_from(2.0 * LN_2)).root()
}

/// The point at `radius` whose angle is the fraction `turn` of a full one.
#[inline(always)]
pub fn on_circle<T: Float>(radius: T, turn: T::Word) -> [T; 2] {
    let (quarter, past) = T::quarters(turn);
    let radius = radius.flipped_by(quarter);
    let squared = past * past;
    let cosine = polynomial(T::COSINE, squared);
    let sine = past * polynomial(T::SINE, squared);
    let (x, y) = if quarter & 1 << 30 == 0 { (cosine, sine) } else { (-sine, cosine) };
    [radius * x, radius * y]
}

/// Two independent standard normal numbers.
#[inline(always)]
pub fn normal_pair<T: Float>(u: T::Word, v: T::Word) -> [T; 2] {
    on_circle(radius(T::reduce(u)), v)
}
