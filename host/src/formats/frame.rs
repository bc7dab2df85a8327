//! One moment of a molecular run, as the writers of GROMACS's formats take it.

/// In GROMACS's units. An array that is empty is left out.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    pub step: i64,
    pub time: f64,
    /// Each row is a vector of the box.
    pub box_vectors: [[f64; 3]; 3],
    pub positions: &'a [[f32; 3]],
    pub velocities: &'a [[f32; 3]],
    pub forces: &'a [[f32; 3]],
}

impl Frame<'_> {
    pub(super) fn single_box(&self) -> [f32; 9] {
        std::array::from_fn(|index| self.box_vectors[index / 3][index % 3] as f32)
    }
}

/// Vectors in the precision of a frame.
pub fn single(vectors: &[[f64; 3]]) -> Vec<[f32; 3]> {
    vectors.iter().map(|vector| vector.map(|component| component as f32)).collect()
}
