//! The periodic box on the host, in `f64`.

use std::array;

use kernels_gpu::molecules::nonbonded::layout::{Cell, Image, Point};
use kernels_gpu::molecules::periodic::{self, MAX_LENGTH_IN_CUTOFFS};
use kernels_gpu::vector::{difference, length};

use crate::Result;
use crate::error::require;

/// In a longer box `f32` positions give forces an error of more than about 1e-4.
const EXACT_LENGTH_IN_CUTOFFS: f64 = 200.0;

/// Further out even an `f64` no longer says where in the box an atom is.
pub const MAX_BOX_LENGTHS_AWAY: f64 = 1e8;

/// A dodecahedron tilts by exactly half, give or take rounding. Its vectors must stay, since a mesh lies along them.
const MAX_TILT: f64 = 0.502;

/// The periodic images of a box, from vectors that tilt as little as possible.
pub struct Lattice {
    vectors: [[f64; 3]; 3],
}

impl Lattice {
    /// Refuses a box in which an atom could meet two images of another.
    pub fn new(cell: [[f64; 3]; 3], cutoff: f64) -> Result<Self> {
        require!(
            cell.as_flattened().iter().all(|value| value.is_finite()),
            "the box is {cell:?}, and must be finite"
        );
        require!(
            cell[0][1] == 0.0 && cell[0][2] == 0.0 && cell[1][2] == 0.0,
            "the box is {cell:?}: its rows are vectors, and the first must lie along x and the second in the xy plane"
        );
        let mut lattice = Self { vectors: cell };
        let lengths = lattice.lengths();
        require!(
            lengths.iter().all(|&length| length > 0.0),
            "the box's lengths are {lengths:?}, and must be above zero"
        );
        require!(
            !periodic::is_too_large(&cell, cutoff),
            "the box's lengths are {lengths:?}, and the limit is {MAX_LENGTH_IN_CUTOFFS} times the cutoff of {cutoff}"
        );
        for (row, axis) in [(2, 1), (2, 0), (1, 0)] {
            let tilt = lattice.vectors[row][axis] / lengths[axis];
            if tilt.abs() > MAX_TILT {
                lattice.vectors[row] = lattice.moved(lattice.vectors[row], axis, -tilt.round());
            }
        }

        require!(
            !periodic::is_too_small(&lattice.vectors, cutoff),
            "the cutoff of {cutoff} is too long for the box, which allows {}: half of the distance between an \
             atom's images, and no more than the box's length along any axis",
            periodic::longest_cutoff(&lattice.vectors)
        );
        Ok(lattice)
    }

    /// Warns if the box is so long that the rounding of positions shows in the forces.
    pub fn warn_of_rounding(&self, cutoff: f64) {
        let longest = self.lengths().into_iter().fold(0.0, f64::max);
        if longest > EXACT_LENGTH_IN_CUTOFFS * cutoff {
            log::warn!(
                "the box is {:.0} cutoffs long, so single precision rounds positions by up to {:.0e} of the cutoff, \
                 and forces are less accurate than in a smaller box",
                longest / cutoff,
                0.5 * f64::from(f32::EPSILON) * longest / cutoff
            );
        }
    }

    /// The sides of the brick that the box can be cut into.
    pub fn lengths(&self) -> [f64; 3] {
        array::from_fn(|axis| self.vectors[axis][axis])
    }

    /// The least of those, which is the longest radius that a list can have.
    pub fn thinnest(&self) -> f64 {
        self.lengths().into_iter().fold(f64::INFINITY, f64::min)
    }

    /// More than the error of any `f32` distance between images.
    pub fn rounding(&self) -> f64 {
        16.0 * f64::from(f32::EPSILON) * self.lengths().into_iter().fold(0.0, f64::max)
    }

    fn moved(&self, position: [f64; 3], along: usize, turns: f64) -> [f64; 3] {
        array::from_fn(|axis| position[axis] + turns * self.vectors[along][axis])
    }

    /// The image of an atom's position in the brick.
    pub fn wrap(&self, atom: usize, position: [f64; 3]) -> Result<[f64; 3]> {
        require!(
            position.iter().all(|value| value.is_finite()),
            "atom {atom} (counted from 0) is at {position:?}, which is not finite"
        );
        (0..3).rev().try_fold(position, |wrapped, axis| {
            let turns = (wrapped[axis] / self.vectors[axis][axis]).floor();
            require!(
                turns.abs() <= MAX_BOX_LENGTHS_AWAY,
                "atom {atom} (counted from 0) is at {position:?}, more than {MAX_BOX_LENGTHS_AWAY:e} box lengths away"
            );
            Ok(self.moved(wrapped, axis, -turns))
        })
    }

    /// The distance between the nearest images of two positions.
    pub fn distance(&self, a: [f64; 3], b: [f64; 3]) -> f64 {
        length(periodic::shortest_image(&self.vectors, difference(a, b)))
    }

    fn images() -> impl Iterator<Item = Image> {
        (0..Image::COUNT).map(Image::numbered)
    }

    fn offset(&self, image: Image) -> [f64; 3] {
        (0..3).fold([0.0; 3], |offset, along| self.moved(offset, along, image.0[along].into()))
    }

    /// Each image's offset, by its code.
    pub fn offsets(&self) -> Vec<Point> {
        let mut offsets = vec![[0.0; 4]; Image::CODES as usize];
        for image in Self::images() {
            offsets[image.code() as usize] = point(self.offset(image), 0.0);
        }
        offsets
    }

    pub fn cell(&self) -> Cell {
        Cell::rounded(self.vectors)
    }

    pub fn vectors(&self) -> [[f64; 3]; 3] {
        self.vectors
    }
}

pub fn point([x, y, z]: [f64; 3], fourth: f32) -> Point {
    [x as f32, y as f32, z as f32, fourth]
}
