//! A box that is periodic along x and y alone. The forces see it at the bottom of a taller cell that is periodic.

use kernels_gpu::molecules::periodic::true_height;
use kernels_gpu::molecules::walls::WallPotential;

use crate::Result;
use crate::error::require;

/// `pbc = xy`, between two walls.
#[derive(Clone)]
pub struct Slab {
    /// How many times as tall as the box the cell is.
    pub height_factor: f64,
    /// The lower wall and then the upper.
    pub walls: [Wall; 2],
    /// Their form.
    pub potential: WallPotential,
}

/// A wall.
#[derive(Clone, Copy)]
pub struct Wall {
    /// Its row in the pair table.
    pub atom_type: usize,
    /// What an atom's `c6` and `c12` with that type are multiplied by.
    pub factors: [f64; 2],
}

impl Slab {
    /// The middle of the empty space, as a part of the cell's height.
    pub fn ceiling(&self) -> f32 {
        (0.5 + 0.5 / self.height_factor) as f32
    }

    /// Refuses atoms so far above or below a box that they could meet an image.
    pub fn check_heights(
        &self,
        box_height: f64,
        cutoff: f64,
        heights: impl Iterator<Item = f64>,
    ) -> Result<()> {
        let margin = 0.5 * ((self.height_factor - 1.0) * box_height - cutoff);
        for (atom, z) in heights.enumerate() {
            require!(
                z > -margin && z < box_height + margin,
                "atom {} is at z = {z:.3}, and under pbc = xy this box takes {:.3} to {:.3}: make it taller",
                atom + 1,
                -margin,
                box_height + margin
            );
        }
        Ok(())
    }

    /// Brings back the atoms below the box, which a search has wrapped to the top of the cell.
    pub fn unwrap(&self, box_height: f64, positions: &mut [[f32; 3]]) {
        let cell_height = (self.height_factor * box_height) as f32;
        positions.iter_mut().for_each(|[.., z]| *z = true_height(*z, cell_height, self.ceiling()));
    }
}
