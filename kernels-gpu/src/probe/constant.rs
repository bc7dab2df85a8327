//! The chase in constant memory.

use super::laps::Course;
use crate::kernel;
use crate::simt::timing::declare_constants;
use crate::simt::{Kernel, thread_index};

/// One thread times a chain whose nodes hold offsets in bytes. A GPU reads it from the module's constant memory, and
/// the emulator from the course's array.
pub const CONSTANT_LAPS: Kernel<Course> =
    kernel!(probe_constant_laps, max_threads = 1, constant_laps => Course);

#[inline(always)]
fn constant_laps(Course { array, chain, laps }: Course) {
    declare_constants();
    let offset_at = |position| 4 * chain.index(position);
    // A start that seems to differ between threads keeps the loads off the path for uniform values.
    let mut position = thread_index();
    for lap in 0..laps.count {
        let end = chain.after(position, laps.loads() % chain.nodes().max(1));
        laps.run(lap, [offset_at(position), offset_at(end)], |offset| {
            array.cast::<u32>().follow_constant(offset)
        });
        position = end;
    }
}
