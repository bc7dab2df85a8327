//! Neighbour lists in `f64`, which few calls ask for. A thread keeps one source, and goes through the sinks.

use bytemuck::{Pod, Zeroable};

use super::records::Scene;
use crate::simt::{Span, block_index, global_index};
use crate::stars::gravity::distance_squared;

/// Sinks a block row in [`LIST`](super::LIST).
pub const LIST_SINKS: u32 = 512;

/// Arguments of [`LIST`](super::LIST). Launch a thread a source, and block rows to cover the sinks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ListArgs {
    /// The sources and the sinks.
    pub scene: Scene,
    /// Receives a sink's number and a neighbour's id, in any order, while there is room.
    pub pairs: Span<[u32; 2]>,
    /// Counts the pairs from zero, those without room too.
    pub pair_count: Span<u64>,
}

#[inline(always)]
pub(super) fn list<const R: usize>(ListArgs { scene, pairs, pair_count }: ListArgs) {
    if global_index() >= scene.source_count {
        return;
    }
    let record = scene.record::<R>(global_index());
    let position = record.predicted(scene.clock).position;
    let first = block_index()[1] * LIST_SINKS;
    for index in first..scene.sink_count.min(first + LIST_SINKS) {
        let sink = scene.sink::<R>(index);
        if distance_squared(sink.position, position) < sink.radius_squared && sink.id != record.id {
            let place = pair_count.fetch_add(0, 1);
            if place < pairs.len() {
                pairs.set(place as u32, [index, record.id]);
            }
        }
    }
}
