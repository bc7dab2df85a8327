//! A body's numbers and the level of its step, in the forms that the device keeps.

use bytemuck::{Zeroable, cast_slice};
use kernels_gpu::stars::ahmad_cohen::LEVELS_A_THREAD;
use kernels_gpu::stars::ahmad_cohen::layout::{Row, level_word};
use rayon::prelude::*;

use super::inheritance::Inheritance;
use crate::stars::gravity::BODIES_A_TASK;

pub fn row_of(numbers: &[f64], inheritance: &Inheritance, body: u32) -> Row {
    let mut row = Row { links: inheritance.links(body), ..Row::zeroed() };
    bytemuck::bytes_of_mut(&mut row)[..size_of_val(numbers)].copy_from_slice(cast_slice(numbers));
    row
}

/// For `count` bodies, with room for the `most`.
pub fn level_words(count: u32, most: usize, step: impl Fn(u32) -> f64 + Sync) -> Vec<[u32; 4]> {
    let quads = (0..(most as u32).div_ceil(LEVELS_A_THREAD)).into_par_iter().with_min_len(BODIES_A_TASK);
    quads.map(|quad| quad_of_levels(quad, count, &step)).collect()
}

pub fn quad_of_levels(quad: u32, count: u32, step: impl Fn(u32) -> f64) -> [u32; 4] {
    let bodies = [0, 1, 2, 3].map(|part| LEVELS_A_THREAD * quad + part);
    bodies.map(|body| if body < count { level_word(step(body)) } else { 0 })
}
