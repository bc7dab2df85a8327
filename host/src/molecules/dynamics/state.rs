//! A run between two steps, as the bytes of a checkpoint. `docs/internals/checkpoints.md` has the layout, which must last.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::dynamics::books::{Bath, MAX_LIFETIME};

use super::climate::Climate;
use crate::Result;
use crate::error::require;

pub struct State {
    /// The next step to take.
    pub step: i64,
    /// The step that all the rest is of. It may be somewhat earlier.
    pub arrays_step: i64,
    pub bath: Bath,
    pub climate: Climate,
    /// The length of a minimisation's next move.
    pub reach: f64,
    pub positions: Vec<[f32; 3]>,
    pub velocities: Vec<[f32; 3]>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    step: i64,
    arrays_step: i64,
    bath: Bath,
    climate: Climate,
    reach: f64,
}

impl State {
    pub fn to_bytes(&self) -> Vec<u8> {
        let head = Head {
            step: self.step,
            arrays_step: self.arrays_step,
            bath: self.bath,
            climate: self.climate,
            reach: self.reach,
        };
        [
            bytemuck::bytes_of(&head),
            bytemuck::cast_slice(&self.positions),
            bytemuck::cast_slice(&self.velocities),
        ]
        .concat()
    }

    pub fn from_bytes(bytes: &[u8], atoms: usize) -> Result<Self> {
        let expected = size_of::<Head>() + 2 * atoms * size_of::<[f32; 3]>();
        require!(bytes.len() == expected, "the saved run is not one of {atoms} atoms");
        let (head, arrays) = bytes.split_at(size_of::<Head>());
        let Head { step, arrays_step, bath, climate, reach } = bytemuck::pod_read_unaligned(head);
        let mut positions: Vec<[f32; 3]> = bytemuck::pod_collect_to_vec(arrays);
        let is_finite = positions.as_flattened().iter().all(|number| number.is_finite());
        let lag = step.saturating_sub(arrays_step);
        require!(
            is_finite && (0..=MAX_LIFETIME.into()).contains(&lag),
            "the saved run has numbers that are out of range"
        );
        let velocities = positions.split_off(atoms);
        Ok(Self { step, arrays_step, bath, climate, reach, positions, velocities })
    }
}
