//! The field of a galaxy, as a sum of fixed potentials about the origin.

use bytemuck::{Pod, Zeroable};

use crate::stars::gravity::{Body, Double, Field, Pair};

/// One potential of the sum. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Component {
    /// Which potential it is.
    pub kind: u64,
    /// Masses include G.
    pub parameters: [f64; 5],
}

impl Component {
    /// Its field at `body`, with the first `R` time derivatives of the acceleration along the body's path.
    #[inline(always)]
    pub fn field<const R: usize>(&self, body: &Body<f64, R>) -> Field<f64, R> {
        let centre = body.map(|_| 0.0);
        let mut field = Field::splat(0.0);
        field.add(&Pair::between::<Double>(body, &centre, 0.0, |inverse| inverse), self.parameters[0]);
        field
    }
}
