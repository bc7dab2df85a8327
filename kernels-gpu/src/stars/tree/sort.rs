//! Sorts the bodies along a Hilbert curve, on which every run is connected and compact.

use bytemuck::{Pod, Zeroable};

use super::TreeArgs;
use crate::simt::{self, Span};
use crate::stars::ahmad_cohen::layout::Rows;
use crate::unroll;
use crate::vector::{Vector, vector};

/// The most bodies of a sample.
pub const SAMPLED: u32 = 255;

/// Bits of a key for each axis.
const BITS: u32 = 21;

/// Beyond this coordinate in the frame, space is compressed, so that an escaper takes no resolution from the others.
const UNDISTORTED: f32 = 64.0;

/// The arguments of [`SAMPLE`](super::SAMPLE).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SampleArgs {
    /// The bodies.
    pub rows: Rows,
    /// Receives the position and the velocity of as many as it has room for.
    pub sample: Span<f64>,
    /// The time to which they are predicted, in the longest step.
    pub time: f64,
    /// The longest step.
    pub unit: f64,
    /// The number of bodies.
    pub count: u64,
}

/// A thread for each body of the sample.
#[inline(always)]
pub fn sample(args: SampleArgs) {
    let index = simt::global_index();
    let sampled = args.sample.len() / 6;
    if u64::from(index) >= sampled {
        return;
    }
    let body = (u64::from(index) * args.count / sampled) as u32;
    let predicted = args.rows.get(body).predicted::<1>(args.time, args.unit);
    unroll!(for axis in 0..3 {
        args.sample.set(6 * index + axis as u32, predicted.position[axis]);
        args.sample.set(6 * index + 3 + axis as u32, predicted.rates[0][axis]);
    });
}

/// A thread a body.
#[inline(always)]
pub fn key(args: TreeArgs) {
    let body = simt::global_index();
    if body >= args.count {
        return;
    }
    let placed = args.frame.place(args.rows.get(body).predicted::<0>(args.time, args.unit).position);
    let [x, y, z] = vector(|axis| placed[axis] as f32);
    let half = (1 << (BITS - 1)) as f32;
    let scale = half / (UNDISTORTED + x.abs().max(y.abs()).max(z.abs()));
    let on_grid = |coordinate: f32| ((half + scale * coordinate) as u32).min((1 << BITS) - 1);
    args.keys.set(body, [hilbert([on_grid(x), on_grid(y), on_grid(z)]), body.into()]);
}

/// The distance of a point of the grid along the curve (Skilling 2004, AIP Conference Proceedings 707, 381).
#[inline(always)]
fn hilbert(mut point: Vector<u32>) -> u64 {
    let mut code = 0;
    for bit in (0..BITS).rev() {
        // Each octant reflects or exchanges the axes for all finer levels.
        let finer = (1 << bit) - 1;
        unroll!(for axis in 0..3 {
            let is_upper = point[axis] >> bit & 1 == 1;
            let exchanged = if is_upper { 0 } else { (point[0] ^ point[axis]) & finer };
            point[0] ^= if is_upper { finer } else { exchanged };
            point[axis] ^= exchanged;
            code = code << 1 | u64::from(is_upper);
        });
    }
    // That is the distance's Gray code.
    unroll!(for step in 0..6 {
        code ^= code >> (1 << step);
    });
    code
}

/// The arguments of [`SORT`](super::SORT).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SortArgs {
    /// Any number of them.
    pub keys: Span<[u64; 2]>,
    /// The bits in which the places of two keys differ that are compared.
    pub partner: u64,
}

/// A thread for each pair of places, up to the next power of two. Every comparison puts the lesser key first, so the
/// missing keys can stand for the greatest.
#[inline(always)]
pub fn sort(SortArgs { keys, partner }: SortArgs) {
    let pair = simt::global_index();
    let below = (1 << (partner as u32 | 1).ilog2()) - 1;
    let first = (pair & !below) << 1 | pair & below;
    let second = first ^ partner as u32;
    if u64::from(second) >= keys.len() {
        return;
    }
    let earlier = keys.get(first);
    let later = keys.get(second);
    if later[0] < earlier[0] {
        keys.set(first, later);
        keys.set(second, earlier);
    }
}
