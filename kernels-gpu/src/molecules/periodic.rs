//! The geometry of a periodic box whose vectors form a lower triangle: nearest images, and what cutoffs it suits.
//!
//! The box's *brick* is the rectangular cell whose sides are that triangle's diagonal.

use crate::real::Scalar;
use crate::simt::{self, sqrt_f64};
use crate::unroll;
use crate::vector::{Vector, dot, scale_add, vector};

/// In a longer box `f32` positions would be too coarse to mean anything.
pub const MAX_LENGTH_IN_CUTOFFS: f64 = 2000.0;

/// A number that can be rounded to a whole count of box lengths.
pub trait Coordinate: Scalar {
    /// The nearest whole number.
    fn nearest_whole(self) -> Self;
}

impl Coordinate for f32 {
    #[inline(always)]
    fn nearest_whole(self) -> Self {
        simt::floor_f32(self + 0.5)
    }
}

#[cfg(not(target_os = "cuda"))]
impl Coordinate for f64 {
    fn nearest_whole(self) -> Self {
        self.round()
    }
}

/// The shortest of all periodic images of `offset`, in any box. `inverse_lengths` is one over the brick's sides.
#[inline(always)]
pub fn nearest_image<T: Coordinate>(
    vectors: &[Vector<T>; 3],
    inverse_lengths: Vector<T>,
    offset: Vector<T>,
) -> Vector<T> {
    let images = Images { vectors, inverse_lengths };
    if dot(offset, offset) < images.certain_squared() {
        return offset;
    }
    nearest_images(vectors, inverse_lengths, [offset])[0]
}

/// The shortest image of each of several offsets, with one branch for all of them.
#[inline(always)]
pub fn nearest_images<T: Coordinate, const N: usize>(
    vectors: &[Vector<T>; 3],
    inverse_lengths: Vector<T>,
    mut offsets: [Vector<T>; N],
) -> [Vector<T>; N] {
    let images = Images { vectors, inverse_lengths };
    let mut longest_squared = T::ZERO;
    unroll!(for which in 0..N {
        let in_brick = images.centred(images.centred(images.centred(offsets[which], 2), 1), 0);
        longest_squared = longest_squared.larger(dot(in_brick, in_brick));
        offsets[which] = in_brick;
    });
    if longest_squared >= images.certain_squared() {
        core::hint::cold_path();
        unroll!(for which in 0..N {
            offsets[which] = images.search(offsets[which]);
        });
    }
    offsets
}

/// The shortest of all periodic images of `offset`, on the host.
#[cfg(not(target_os = "cuda"))]
pub fn shortest_image(vectors: &[Vector<f64>; 3], offset: Vector<f64>) -> Vector<f64> {
    nearest_image(vectors, vector(|axis| vectors[axis][axis].recip()), offset)
}

struct Images<'a, T> {
    vectors: &'a [Vector<T>; 3],
    inverse_lengths: Vector<T>,
}

impl<T: Coordinate> Images<'_, T> {
    /// Images are at least the brick's shortest side apart, so one within half of that is the nearest.
    #[inline(always)]
    fn certain_squared(&self) -> T {
        let [a, b, c] = self.vectors;
        let shortest_side = -(-a[0]).larger(-b[1]).larger(-c[2]);
        shortest_side * shortest_side * T::round_from(0.25)
    }

    /// `offset`, moved along one of the box's vectors to be as short as it can along that axis.
    #[inline(always)]
    fn centred(&self, offset: Vector<T>, axis: usize) -> Vector<T> {
        let turns = (offset[axis] * self.inverse_lengths[axis]).nearest_whole();
        scale_add(-turns, self.vectors[axis], offset)
    }

    /// Schnorr and Euchner's enumeration: layers of images along z, and rows of a layer along y, each from the
    /// middle outwards until the rest are further away than the best so far.
    #[inline(always)]
    fn search(&self, in_brick: Vector<T>) -> Vector<T> {
        let sides = vector(|axis| self.vectors[axis][axis]);
        let mut nearest = in_brick;
        // An offset so long that rounding left it outside the brick must not make the loops endless.
        let mut least = -(-dot(nearest, nearest)).larger(-dot(sides, sides));
        let mut layer = Outwards::new();
        while layer.least_square(sides[2]) < least {
            let in_layer = self.centred(scale_add(layer.turns, self.vectors[2], in_brick), 1);
            let mut row = Outwards::new();
            while in_layer[2].mul_add(in_layer[2], row.least_square(sides[1])) < least {
                let image = self.centred(scale_add(row.turns, self.vectors[1], in_layer), 0);
                let squared = dot(image, image);
                if squared < least {
                    nearest = image;
                    least = squared;
                }
                row.advance();
            }
            layer.advance();
        }
        nearest
    }
}

/// Counts 0, 1, -1, 2, -2 and so on.
struct Outwards<T> {
    turns: T,
}

impl<T: Scalar> Outwards<T> {
    #[inline(always)]
    fn new() -> Self {
        Self { turns: T::ZERO }
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.turns = if self.turns > T::ZERO { -self.turns } else { T::round_from(1.0) - self.turns };
    }

    /// The least square of a centred coordinate that has been moved by this many sides.
    #[inline(always)]
    fn least_square(&self, side: T) -> T {
        let distance = (self.turns.magnitude() - T::round_from(0.5)).larger(T::ZERO) * side;
        distance * distance
    }
}

/// Half of the distance between an atom's images, and no more than the brick's shortest side. No vector may tilt by
/// much more than half of the side along it.
#[inline(always)]
pub fn longest_cutoff(vectors: &[Vector<f64>; 3]) -> f64 {
    let [a, b, c] = *vectors;
    let nearest_in_row = |[x, y, z]: Vector<f64>| {
        let image = [x.abs().min((x.abs() - a[0]).abs()), y, z];
        dot(image, image)
    };
    // Any other row of images is at least twice the shortest side away.
    let mut least = dot(a, a).min(nearest_in_row(b));
    unroll!(for row in 0..5 {
        least = least.min(nearest_in_row(scale_add(row as f64 - 2.0, b, c)));
    });
    shortest_side(vectors).min(0.5 * sqrt_f64(least))
}

/// The periodic cell of a box that is not periodic along z: `factor` times as tall, with the rest left empty.
#[inline(always)]
pub fn heightened([a, b, c]: [Vector<f64>; 3], factor: f64) -> [Vector<f64>; 3] {
    [a, b, [c[0], c[1], factor * c[2]]]
}

/// The true height of an atom that a search has wrapped into such a cell. Above the part `ceiling` of the cell's
/// height, which is the middle of the empty space, it has come from below the box.
#[inline(always)]
pub fn true_height(z: f32, cell_height: f32, ceiling: f32) -> f32 {
    if z > ceiling * cell_height { z - cell_height } else { z }
}

/// Whether an atom could meet two images of another within the cutoff.
#[inline(always)]
pub fn is_too_small(vectors: &[Vector<f64>; 3], cutoff: f64) -> bool {
    // A box from a file is rounded, and half of it may have been meant exactly.
    shortest_side(vectors) < 2.0 * cutoff && cutoff > longest_cutoff(vectors) * (1.0 + 1e-7)
}

/// Whether a side is past [`MAX_LENGTH_IN_CUTOFFS`].
#[inline(always)]
pub fn is_too_large(vectors: &[Vector<f64>; 3], cutoff: f64) -> bool {
    vectors[0][0].max(vectors[1][1]).max(vectors[2][2]) > MAX_LENGTH_IN_CUTOFFS * cutoff
}

#[inline(always)]
fn shortest_side(vectors: &[Vector<f64>; 3]) -> f64 {
    vectors[0][0].min(vectors[1][1]).min(vectors[2][2])
}
